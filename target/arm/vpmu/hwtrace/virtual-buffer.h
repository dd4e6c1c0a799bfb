/*
 * Virtual PMU: a profiling or trace buffer at a virtual address
 *
 * SPE and TRBE write through the translation regime of the exception level that
 * owns their buffer, whichever level is running.  A field of MDCR_EL2 names the
 * owner, and their status registers report a fault in the same bits.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_HWTRACE_VIRTUAL_BUFFER_H
#define TARGET_ARM_VPMU_HWTRACE_VIRTUAL_BUFFER_H

#include "cpu.h"
#include "cpregs.h"
#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/unit.h"

/* What PMBSR_EL1 and TRBSR_EL1 have in common. */
FIELD(BUFFER_STATUS, MSS, 0, 16)
FIELD(BUFFER_STATUS, EA, 18, 1)
FIELD(BUFFER_STATUS, EC, 26, 6)

/* Each is the position of its field in MDCR_EL2. */
typedef enum VPMUBufferKind {
    VPMU_PROFILING_BUFFER = 12,
    VPMU_TRACE_BUFFER = 24,
} VPMUBufferKind;

typedef struct VPMUVirtualBuffer {
    VPMUCpu *vc;
    VPMUBufferKind kind;
    /* Addresses are the owner's intermediate ones, or physical under EL2. */
    bool skips_stage1;
    /* Why the last write failed, in the fields of BUFFER_STATUS. */
    uint32_t syndrome;
} VPMUVirtualBuffer;

/* 1 or 2. */
unsigned vpmu_arm_buffer_owner(CPUARMState *env, VPMUBufferKind kind);

/* Whether EL2 traps the current level's access to the buffer's registers. */
CPAccessResult vpmu_arm_buffer_access(CPUARMState *env, VPMUBufferKind kind);

/*
 * For a ring whose layout gives virtual addresses.  It cannot read.  A write
 * may refill QEMU's TLB, and never leaves by an exception.
 */
VPMUGuestRam vpmu_arm_buffer_ram(VPMUVirtualBuffer *buffer);

/* The syndrome of a write to something that is not RAM. */
uint32_t vpmu_arm_buffer_external_abort(void);

#endif
