/*
 * Telling the CPU that a thread only waits
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

static inline void yield_cpu(void)
{
    __asm__ volatile("yield");
}
