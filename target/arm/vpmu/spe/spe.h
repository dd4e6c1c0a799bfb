/*
 * Virtual PMU: Arm's Statistical Profiling Extension, what its parts share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_SPE_H
#define TARGET_ARM_VPMU_SPE_H

#include "hw/vpmu/hwtrace/spe/buffer.h"
#include "hw/vpmu/hwtrace/spe/interval.h"
#include "vpmu/hwtrace/board.h"
#include "vpmu/hwtrace/virtual-buffer.h"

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

/* What the CPU's other registers mean for a sample.  It has no padding. */
typedef struct SpeSetting {
    uint64_t virtual_offset;
    /* Only TGE and E2H */
    uint64_t hcr;
    uint32_t context_el1;
    uint32_t context_el2;
    /* The level that owns the buffer, and whether there is an EL2 at all */
    uint32_t owner;
    uint32_t has_el2;
} SpeSetting;

typedef struct SpeCpu SpeCpu;
struct SpeCpu {
    VPMUCpu *vc;
    /* Only if the host samples: submits all that it has taken so far. */
    void (*catch_up)(SpeCpu *s);
    uint64_t regs[SPE_REGS];
    /* The state of the generator of jitter. */
    uint64_t random;
    /* The operator wants the next sample to collide. */
    bool collides;

    VPMUSampler sampler;
    /* The level of the instructions that it will next be told of. */
    unsigned sampled_el;
    VPMUSpeBuffer buffer;
    VPMUVirtualBuffer memory;
    VPMUPpi interrupt;
};

static inline SpeCpu *spe_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_SPE];
}

static inline bool spe_is_enabled(const SpeCpu *s)
{
    return (s->regs[SPE_PMBLIMITR] & R_PMBLIMITR_E_MASK) &&
           ((s->regs[SPE_PMSCR_EL1] | s->regs[SPE_PMSCR_EL2]) &
            (R_PMSCR_EL0_MASK | R_PMSCR_OWN_EL_MASK));
}

static inline bool spe_is_stopped(const SpeCpu *s)
{
    return s->regs[SPE_PMBSR] & R_PMBSR_S_MASK;
}

/* spe.c: for whatever supplies the samples */

SpeSetting spe_setting(const SpeCpu *s);

bool spe_profiles_level(const SpeCpu *s, const SpeSetting *setting,
                        unsigned el);

/* Whether an operation that the CPU begins in its current state counts. */
bool spe_is_profiling(const SpeCpu *s);

/*
 * Filters @record, gives it the contexts and no more than the registers allow,
 * and writes it.  Its timestamp is the physical count.
 */
void spe_submit(SpeCpu *s, const SpeSetting *setting, VPMUSpeRecord *record);

/* A sample was lost.  The guest knows of only one way for that to happen. */
void spe_collide(SpeCpu *s);

/* The parts of a unit that do not depend on who samples */
bool spe_check(const VPMUState *s, Error **errp);
void spe_attach(VPMUCpu *vc);
void spe_reset(VPMUCpu *vc);
void spe_describe(VPMUCpu *vc, VpmuTraceInfo *info);
bool spe_inject(VPMUCpu *vc, VpmuFault fault);
extern const VMStateDescription vmstate_vpmu_spe;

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
