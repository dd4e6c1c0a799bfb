/*
 * Virtual PMU: which pages of code may have changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/code-versions.h"
#include "qemu/atomic.h"

/* Pages that share a slot only seem to change more often. */
#define SLOTS 16384

static unsigned versions[SLOTS];

void vpmu_code_translated(uint64_t first, uint64_t last)
{
    uint64_t page = first / VPMU_CODE_PAGE;

    qatomic_inc(&versions[(page - 1) % SLOTS]);
    qatomic_inc(&versions[page % SLOTS]);
    qatomic_inc(&versions[last / VPMU_CODE_PAGE % SLOTS]);
}

unsigned vpmu_code_version(uint64_t address)
{
    return qatomic_read(&versions[address / VPMU_CODE_PAGE % SLOTS]);
}
