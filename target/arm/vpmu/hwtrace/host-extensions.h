/*
 * Virtual PMU: a unit's registers under the Virtualization Host Extensions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_HWTRACE_HOST_EXTENSIONS_H
#define TARGET_ARM_VPMU_HWTRACE_HOST_EXTENSIONS_H

#include "cpu.h"
#include "cpregs.h"

static inline bool vpmu_arm_has_e2h(CPUARMState *env)
{
    return arm_hcr_el2_eff(env) & HCR_E2H;
}

/* For the EL12 name of an EL1 register. */
static inline CPAccessResult
vpmu_arm_el12_access(CPUARMState *env, const ARMCPRegInfo *ri, bool isread)
{
    return arm_current_el(env) == 1 || vpmu_arm_has_e2h(env)
           ? CP_ACCESS_OK : CP_ACCESS_UNDEFINED;
}

#endif
