/*
 * Virtual PMU: the call that the translator makes for an A64 hint
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_SPE_HINT_HOOKS_H
#define TARGET_ARM_VPMU_SPE_HINT_HOOKS_H

struct DisasContext;

/* The current instruction is a hint that QEMU itself ignores. */
void vpmu_spe_gen_hint(struct DisasContext *s);

#endif
