/*
 * Virtual PMU: a build without libpfm4 names only the events that it supplies
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"

char *vpmu_x86_event_name(CPUState *cs, uint64_t code)
{
    return NULL;
}
