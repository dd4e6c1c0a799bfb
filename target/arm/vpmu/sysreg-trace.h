/*
 * Virtual PMU: the trace points on Arm's system registers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_SYSREG_TRACE_H
#define TARGET_ARM_VPMU_SYSREG_TRACE_H

#include "cpu.h"
#include "cpregs.h"
#include "hw/vpmu/trace.h"

/* Returns @value, for the end of a read function. */
static inline uint64_t vpmu_arm_traced_read(CPUARMState *env,
                                            const ARMCPRegInfo *ri,
                                            uint64_t value)
{
    trace_vpmu_arm_read(env_cpu(env)->cpu_index, ri->name, value);
    return value;
}

static inline void vpmu_arm_trace_write(CPUARMState *env,
                                        const ARMCPRegInfo *ri, uint64_t value)
{
    trace_vpmu_arm_write(env_cpu(env)->cpu_index, ri->name, value);
}

#endif
