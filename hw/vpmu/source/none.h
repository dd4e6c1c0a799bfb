/*
 * Virtual PMU: no PMU for the guest, and sessions by the clock alone
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_NONE_H
#define HW_VPMU_SOURCE_NONE_H

#include "hw/vpmu/front-end.h"

extern const VMStateDescription vmstate_vpmu_no_registers;

void vpmu_do_nothing(VPMUCpu *vc);

/* For VPMUTarget.no_front_end.  Sessions need a table to refuse events by. */
#define VPMU_ABSENT_FRONT_END(describe_shape) { \
    .kind = VPMU_KIND_NONE,                     \
    .cpu_size = sizeof(VPMUCpu),                \
    .vmsd = &vmstate_vpmu_no_registers,         \
    .describe = (describe_shape),               \
    .reset = vpmu_do_nothing,                   \
    .program = vpmu_do_nothing,                 \
}

#endif
