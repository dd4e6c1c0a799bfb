/*
 * Virtual PMU: the SPE record of an A64 instruction that the models have seen
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/spe/operation-record.h"

#define DIRECT (VPMU_IS_COND | VPMU_IS(JUMP) | VPMU_IS(CALL))

/* In cycles, under timing=ideal */
#define PLAIN_LATENCY 1
#define MISPREDICTED_LATENCY 16
#define WALK_LATENCY 64

/* A latency has 12 bits, of which the wait may take up to half. */
#define MAX_LATENCY 4095
#define MAX_WAIT (MAX_LATENCY / 2)

/*
 * The sources are those of Neoverse cores, the only ones that perf knows.  By
 * default "perf mem" drops what takes under 30 cycles, so a hit takes more.
 */
static const struct {
    uint8_t source;
    uint16_t latency;
} levels[] = {
    [VPMU_L1D] = { 0x0, 32 },
    [VPMU_L2] = { 0x8, 48 },
    [VPMU_LLC] = { 0xb, 128 },
    [VPMU_MEMORY] = { 0xe, 256 },
    [VPMU_PEER] = { 0x9, 128 },
    [VPMU_WRITER] = { 0x9, 192 },
};

/* The first row that matches decides. */
static const struct {
    uint32_t mask;
    uint32_t bits;
    uint8_t subclass;
} access_forms[] = {
    { 0x3fa00000, 0x08a00000, VPMU_SPE_ATOMIC },    /* CAS */
    { 0xbfa00000, 0x08200000, VPMU_SPE_ATOMIC },    /* CASP */
    { 0x3f808000, 0x08000000, VPMU_SPE_EXCLUSIVE }, /* LDXR, STXP... */
    { 0x3f808000, 0x08008000, VPMU_SPE_EXCLUSIVE | VPMU_SPE_ORDERED },
    { 0x3f800000, 0x08800000, VPMU_SPE_ORDERED },   /* LDAR, STLR */
    { 0x3f200c00, 0x19000000, VPMU_SPE_ORDERED },   /* LDAPUR, STLUR */
    { 0x3f20fc00, 0x3820c000, VPMU_SPE_ORDERED },   /* LDAPR */
    { 0x3fe00c00, 0x38200000, VPMU_SPE_ATOMIC },    /* LDADD and its kin */
    { 0x3f200c00, 0x38200000, VPMU_SPE_ATOMIC | VPMU_SPE_ORDERED },
    { 0x3b200c00, 0x19000400, 0 },                  /* CPY*, SET* */
    { 0x0e000000, 0x0c000000, VPMU_SPE_SIMD },
    { 0x9a000000, 0x80000000, VPMU_SPE_SIMD },      /* SVE, SME */
};

static uint8_t access_subclass(uint32_t opcode)
{
    bool is_ordered_cas = (opcode & 0x3f000000) == 0x08000000 &&
                          (opcode & 0x00408000);

    for (unsigned i = 0; i < G_N_ELEMENTS(access_forms); i++) {
        uint8_t subclass = access_forms[i].subclass;

        if ((opcode & access_forms[i].mask) == access_forms[i].bits) {
            return subclass == VPMU_SPE_ATOMIC && is_ordered_cas
                   ? subclass | VPMU_SPE_ORDERED : subclass;
        }
    }
    return 0;
}

/* STADD and its kin: an LDADD with no acquire, whose result goes nowhere. */
static bool returns_nothing(uint32_t opcode)
{
    return (opcode & 0x3fa08c1f) == 0x3820001f;
}

/* SVC, HVC and SMC */
static bool is_system_call(uint32_t opcode)
{
    return (opcode & 0xffe0001c) == 0xd4000000;
}

/* CCMP, CCMN, CSEL and its kin, FCCMP and FCSEL */
static bool is_conditional(uint32_t opcode)
{
    return (opcode & 0x1fe00000) == 0x1a400000 ||
           (opcode & 0x1fe00000) == 0x1a800000 ||
           (opcode & 0xff200400) == 0x1e200400;
}

static unsigned event_if(bool condition, unsigned event)
{
    return condition ? event : 0;
}

static void describe_access(VPMUSpeRecord *record, const VPMUOperation *op)
{
    bool walked = vpmu_operation_walked(op);
    VPMULevel level = vpmu_operation_level(op);

    record->has = VPMU_SPE_HAS_ADDRESS | VPMU_SPE_HAS_PHYSICAL |
                  (record->types & VPMU_SPE_LOAD ? VPMU_SPE_HAS_SOURCE : 0);
    record->address = op->address;
    record->physical = op->physical;
    record->source = levels[level].source;
    record->translation_latency = walked ? WALK_LATENCY : 0;
    record->latency = levels[level].latency + record->translation_latency;
    record->events |=
        VPMU_SPE_TLB_ACCESS | event_if(walked, VPMU_SPE_TLB_WALK) |
        event_if(op->cached, VPMU_SPE_L1D_ACCESS) |
        event_if(op->classes & VPMU_EITHER(L1D_, _MISS), VPMU_SPE_L1D_REFILL) |
        event_if(op->classes & (VPMU_IS(LLC_LOAD) | VPMU_IS(LLC_STORE)),
                 VPMU_SPE_LLC_ACCESS) |
        event_if(op->classes & VPMU_EITHER(LLC_, _MISS), VPMU_SPE_LLC_MISS);
}

static void describe_branch(VPMUSpeRecord *record, const VPMUOperation *op,
                            VPMUClassSet classes)
{
    record->types = VPMU_SPE_BRANCH;
    record->subclass = (classes & VPMU_IS_COND ? VPMU_SPE_CONDITIONAL : 0) |
                       (classes & DIRECT ? 0 : VPMU_SPE_INDIRECT);
    if (op->classes & VPMU_IS(COND_NOT_TAKEN)) {
        record->events |= VPMU_SPE_NOT_TAKEN;
    } else {
        record->has = VPMU_SPE_HAS_TARGET;
        record->target = op->target;
        record->target_el = op->target_context;
    }
    if (op->classes & VPMU_IS_MISPREDICT) {
        record->events |= VPMU_SPE_MISPREDICTED;
        record->latency = MISPREDICTED_LATENCY;
    }
}

static uint8_t access_types(uint32_t opcode, VPMUClassSet classes)
{
    if (classes & VPMU_IS(LOAD)) {
        return VPMU_SPE_LOAD;
    }
    return (classes & VPMU_IS(STORE)) || returns_nothing(opcode)
           ? VPMU_SPE_STORE : VPMU_SPE_LOAD | VPMU_SPE_STORE;
}

static void take_modelled_latencies(VPMUSpeRecord *record,
                                    const VPMUOperation *op)
{
    record->issue_latency = MIN(op->waiting, MAX_WAIT);
    record->latency = MIN(record->issue_latency + MAX(op->executing, 1),
                          MAX_LATENCY);
    record->translation_latency = MIN(op->walking,
                                      record->latency - record->issue_latency);
}

VPMUSpeRecord vpmu_spe_record_of(const VPMUOperation *op, VPMUClassSet classes)
{
    VPMUSpeRecord record = {
        .pc = op->pc,
        .el = op->context,
        .events = VPMU_SPE_RETIRED,
        .latency = PLAIN_LATENCY,
    };

    if (classes & VPMU_IS_BRANCH) {
        describe_branch(&record, op, classes);
    } else if (classes & VPMU_IS_ACCESS) {
        record.types = access_types(op->opcode, classes);
        record.subclass = access_subclass(op->opcode);
        if (op->accessed) {
            describe_access(&record, op);
        }
    } else {
        record.subclass = is_conditional(op->opcode) ? VPMU_SPE_CONDITIONAL : 0;
        record.events |= event_if(is_system_call(op->opcode),
                                  VPMU_SPE_EXCEPTION);
    }
    if (op->timed) {
        take_modelled_latencies(&record, op);
    }
    return record;
}
