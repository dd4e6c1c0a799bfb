/*
 * Virtual PMU, tcg source: what reporting a branch depends on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_TCG_FLOW_H
#define HW_VPMU_SOURCE_TCG_FLOW_H

#include "hw/vpmu/source/tcg/state.h"
#include "vpmu/tcg/pc.h"

static inline bool vpmu_reports_outcome(const VPMUInsn *insn)
{
    return VPMU_IS_COND >> insn->reported_kind & 1;
}

/* Whether translated code shifts such a branch into VPMUFlow.outcomes. */
static inline bool vpmu_is_collected(VPMUClass kind)
{
    return VPMU_TARGET_COLLECTS >> kind & 1;
}

#endif
