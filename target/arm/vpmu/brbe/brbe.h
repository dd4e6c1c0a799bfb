/*
 * Virtual PMU: Arm's Branch Record Buffer Extension
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_BRBE_BRBE_H
#define TARGET_ARM_VPMU_BRBE_BRBE_H

#include "cpu.h"
#include "hw/registerfields.h"
#include "hw/vpmu/hwtrace/branch-stack.h"
#include "hw/vpmu/unit.h"

#define BRBE_DEPTH VPMU_MAX_BRANCH_DEPTH

/* Of BRBCR_EL1 and of BRBCR_EL2 */
FIELD(BRBCR, EL0, 0, 1)
FIELD(BRBCR, OWN_EL, 1, 1)
FIELD(BRBCR, CC, 3, 1)
FIELD(BRBCR, MPRED, 4, 1)
FIELD(BRBCR, TS, 5, 2)
FIELD(BRBCR, FZP, 8, 1)
FIELD(BRBCR, ERTN, 22, 1)
FIELD(BRBCR, EXCEPTION, 23, 1)

FIELD(BRBFCR, PAUSED, 7, 1)
/* The kinds are those to leave out. */
FIELD(BRBFCR, ENI, 16, 1)
FIELD(BRBFCR, KINDS, 17, 6)
FIELD(BRBFCR, BANK, 28, 2)

FIELD(BRBINF, HAS_TARGET, 0, 1)
FIELD(BRBINF, HAS_SOURCE, 1, 1)
FIELD(BRBINF, MPRED, 5, 1)
FIELD(BRBINF, EL, 6, 2)
FIELD(BRBINF, TYPE, 8, 6)
FIELD(BRBINF, CC, 32, 14)
FIELD(BRBINF, CCU, 46, 1)

typedef enum BrbeReg {
    BRBE_CR_EL1,
    BRBE_CR_EL2,
    BRBE_FCR,
    BRBE_TS,
    BRBE_INF_INJ,
    BRBE_SRC_INJ,
    BRBE_TGT_INJ,
    BRBE_REGS
} BrbeReg;

typedef struct BrbeCpu {
    VPMUCpu *vc;
    VPMUBranchListener listener;
    uint64_t regs[BRBE_REGS];
    /* An entry's info is its BRBINF. */
    VPMUBranchStack stack;
    /* The cycles since the last record, while the state is saved or loaded. */
    uint64_t elapsed;
} BrbeCpu;

static inline BrbeCpu *brbe_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_BRBE];
}

/* sysregs.c */
void brbe_attach_sysregs(VPMUCpu *vc);
bool brbe_regs_are_valid(const BrbeCpu *s);

#endif
