/*
 * Virtual PMU: Intel PT's registers and buffer, whatever makes the trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_PT_REGISTERS_H
#define TARGET_I386_VPMU_PT_REGISTERS_H

#include "vpmu/x86.h"
#include "hw/vpmu/hwtrace/pt/config.h"
#include "hw/vpmu/hwtrace/pt/output.h"
#include "migration/vmstate.h"

#define VPMU_PT_CPUID 0x14
#define VPMU_PT_CR3_IGNORED 0x1fULL

/* What a unit may have, beyond what all have. */
typedef struct VPMUPtAbilities {
    uint8_t ranges;
    bool mtc;
    /* With it comes a choice of the PSB period. */
    bool cyc;
    /* Addresses include the base of CS. */
    bool linear;
    bool ptwrite;
} VPMUPtAbilities;

/* A unit's state begins with this. */
typedef struct VPMUPt {
    VPMUCpu *vc;
    VPMUPtAbilities has;

    uint64_t ctl;
    uint64_t cr3_match;
    uint64_t addresses[2 * VPMU_PT_RANGES];
    /* STATUS.BYTES */
    uint32_t bytes_since_psb;

    /* It follows CTL.TRACE, once the WRMSR has retired. */
    bool running;
    VPMUPtOutput output;
} VPMUPt;

typedef struct VPMUPtUnit {
    VPMUX86Unit x86;
    /* A region of the buffer is full.  The caller syncs and commits. */
    void (*interrupt)(VPMUCpu *vc);
} VPMUPtUnit;

extern const VPMUPtUnit vpmu_intel_pt;
extern const VPMUPtUnit vpmu_intel_host_pt;

#define VMSTATE_VPMU_PT(field, type) \
    VMSTATE_STRUCT(field, type, 0, vmstate_vpmu_pt, VPMUPt)

extern const VMStateDescription vmstate_vpmu_pt;

void vpmu_pt_reset(VPMUPt *pt, VPMUCpu *vc, VPMUPtAbilities has);
void vpmu_pt_cpuid(VPMUPtAbilities has, uint32_t leaf, uint32_t subleaf,
                   VPMUCpuid *regs);

/* A unit's operations */
bool vpmu_pt_has_msr(VPMUCpu *vc, uint32_t msr);
bool vpmu_pt_wrmsr(VPMUCpu *vc, uint32_t msr, uint64_t value);
uint64_t vpmu_pt_shared_bits(VPMUCpu *vc, uint32_t msr);
void vpmu_pt_interrupt(VPMUCpu *vc);
void vpmu_pt_describe(VPMUCpu *vc, VpmuTraceInfo *info);

/* The last two are the manual's ContextEn and FilterEn. */
uint64_t vpmu_pt_read(const VPMUPt *pt, uint32_t msr, bool in_context,
                      bool in_range);

bool vpmu_pt_is_enabled(const VPMUPt *pt);
VPMUPtConfig vpmu_pt_config(const VPMUPt *pt);

/* Takes up the buffer, when the trace starts. */
void vpmu_pt_open_output(VPMUPt *pt);

/* Empties the stage, and interrupts if the buffer asks for that. */
void vpmu_pt_flush(VPMUPt *pt);

#endif
