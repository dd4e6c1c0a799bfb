/*
 * Virtual PMU: Arm's Statistical Profiling Extension, what its parts share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_SPE_H
#define TARGET_ARM_VPMU_SPE_H

#include "hw/vpmu/core/spe/buffer.h"
#include "hw/vpmu/core/spe/interval.h"
#include "vpmu/board.h"
#include "vpmu/virtual-buffer.h"

/* As Arm's Base System Architecture assigns it. */
#define SPE_INTID 21

/* Of EL1 and EL2 alike: each enables itself, and the EL0 that it hosts. */
FIELD(PMSCR, EL0, 0, 1)
FIELD(PMSCR, OWN_EL, 1, 1)
FIELD(PMSCR, CX, 3, 1)
FIELD(PMSCR, PA, 4, 1)
FIELD(PMSCR, TS, 5, 1)
FIELD(PMSCR, PCT, 6, 1)

FIELD(PMSIRR, RND, 0, 1)
FIELD(PMSIRR, INTERVAL, 8, 24)

FIELD(PMSFCR, FE, 0, 1)
FIELD(PMSFCR, FT, 1, 1)
FIELD(PMSFCR, FL, 2, 1)
FIELD(PMSFCR, TYPES, 16, 3)

FIELD(PMBLIMITR, E, 0, 1)
FIELD(PMBLIMITR, LIMIT, 12, 52)

/* Its other fields are those of BUFFER_STATUS. */
FIELD(PMBSR, COLL, 16, 1)
FIELD(PMBSR, S, 17, 1)
FIELD(PMBSR, DL, 19, 1)

/* Those that can be written. */
typedef enum SpeReg {
    SPE_PMSCR_EL1,
    SPE_PMSCR_EL2,
    SPE_PMSICR,
    SPE_PMSIRR,
    SPE_PMSFCR,
    SPE_PMSEVFR,
    SPE_PMSLATFR,
    SPE_PMBLIMITR,
    SPE_PMBPTR,
    SPE_PMBSR,
    SPE_REGS
} SpeReg;

typedef struct SpeCpu {
    VPMUCpu *vc;
    uint64_t regs[SPE_REGS];
    /* The state of the generator of jitter. */
    uint64_t random;
    /* The operator wants the next sample to collide. */
    bool collides;

    VPMUSampler sampler;
    VPMUSpeBuffer buffer;
    VPMUVirtualBuffer memory;
    VPMUPpi interrupt;
} SpeCpu;

static inline SpeCpu *spe_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_SPE];
}

/* spe.c: for whatever supplies the samples */

/* Whether an operation that the CPU begins in its current state counts. */
bool spe_is_profiling(const SpeCpu *s);

/*
 * Filters @record, gives it the contexts, the time and no more than the
 * registers allow, and writes it.
 */
void spe_submit(SpeCpu *s, VPMUSpeRecord *record);

/* A sample was dropped, since the one before it was still in flight. */
void spe_collide(SpeCpu *s);

/* sysregs.c */

void spe_attach_sysregs(VPMUCpu *vc);

/* Whether no reserved bit is set. */
bool spe_regs_are_valid(const SpeCpu *s);

/* sampler.c */

/* Samples from the source's instructions. */
extern const VPMUSampler spe_sampler;

/* firmware.c */

bool spe_check_units(const VPMUState *s, Error **errp);
void spe_describe_in_fdt(VPMUState *s);

#endif
