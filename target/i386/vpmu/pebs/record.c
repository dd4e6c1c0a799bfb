/*
 * Virtual PMU: the formats of a PEBS record
 *
 * They follow Linux's reader of them, arch/x86/events/intel/ds.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "pebs.h"
#include "vpmu/lbr/lbr.h"
#include "vpmu/tcg/pc.h"

FIELD(BASIC, SIZE, 48, 16)

/* The data source.  For a store, some models have only the bit for a hit. */
FIELD(SOURCE, STORE_HIT, 0, 1)
FIELD(SOURCE, TLB_MISS, 4, 1)
FIELD(SOURCE, LOCKED, 5, 1)
#define SOURCE_UNCACHED 0xf

FIELD(LATENCY, INSN, 0, 16)
FIELD(LATENCY, CACHE, 32, 16)

#define RECORDED_REGISTERS 16

static uint64_t source_of(const PebsCpu *s, const PebsSample *sample)
{
    const VPMUOperation *op = &sample->op;
    VPMULevel level = vpmu_operation_level(op);
    const uint8_t sources[] = {
        [VPMU_L1D] = 0x1, [VPMU_L2] = 0x3, [VPMU_LLC] = 0x4,
        [VPMU_MEMORY] = 0xa, [VPMU_PEER] = s->layout->peer_source,
        [VPMU_WRITER] = 0x7,
    };
    uint64_t source = op->cached ? sources[level] : SOURCE_UNCACHED;

    if (sample->is_of_stores) {
        source = level == VPMU_L1D ? R_SOURCE_STORE_HIT_MASK : 0;
    }
    source = FIELD_DP64(source, SOURCE, TLB_MISS, vpmu_operation_walked(op));
    return FIELD_DP64(source, SOURCE, LOCKED,
                      !!(op->insn_classes & VPMU_IS(LOCKED)));
}

static uint64_t latency_of(const PebsCpu *s, const VPMUOperation *op)
{
    uint64_t latency = vpmu_operation_latency(op, s->core);

    if (!s->layout->has_store_latency) {
        return latency;
    }
    return MIN(latency, UINT16_MAX) << R_LATENCY_CACHE_SHIFT |
           MIN(latency + op->waiting, UINT16_MAX) << R_LATENCY_INSN_SHIFT;
}

/* Each of these returns where the record goes on. */

static uint64_t *put_memory(uint64_t *next, const PebsCpu *s,
                            const PebsSample *sample)
{
    bool accessed = sample->op.accessed;

    *next++ = accessed ? sample->op.address : 0;
    *next++ = accessed ? source_of(s, sample) : 0;
    *next++ = accessed ? latency_of(s, &sample->op) : 0;
    return next;
}

static uint64_t *put_registers(uint64_t *next, CPUX86State *env, bool in_order)
{
    static const uint8_t old_order[] = {
        R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP
    };

    *next++ = cpu_compute_eflags(env);
    *next++ = vpmu_target_pc(env);
    for (unsigned i = 0; i < RECORDED_REGISTERS; i++) {
        unsigned n = in_order || i >= ARRAY_SIZE(old_order) ? i : old_order[i];

        *next++ = n < CPU_NB_REGS ? env->regs[n] : 0;
    }
    return next;
}

static uint64_t *put_xmm(uint64_t *next, const CPUX86State *env)
{
    for (unsigned n = 0; n < RECORDED_REGISTERS; n++) {
        *next++ = n < CPU_NB_REGS ? env->xmm_regs[n].ZMM_Q(0) : 0;
        *next++ = n < CPU_NB_REGS ? env->xmm_regs[n].ZMM_Q(1) : 0;
    }
    return next;
}

static uint64_t *put_branches(uint64_t *next, VPMULbr *lbr, unsigned count)
{
    for (unsigned age = 0; age < count; age++) {
        VPMUBranchEntry entry = {};

        if (lbr && age < lbr->stack.depth) {
            entry = *vpmu_branch_stack_at(&lbr->stack, age);
        }
        *next++ = entry.from;
        *next++ = entry.to;
        *next++ = entry.info;
    }
    return next;
}

static uint64_t tsc_of(CPUX86State *env)
{
    return cpu_get_tsc(env) + env->tsc_offset;
}

/* Each format adds to the one before. */
static uint64_t *put_fixed(uint64_t *next, const PebsCpu *s,
                           const PebsSample *sample)
{
    CPUX86State *env = cpu_env(s->vc->cs);

    next = put_registers(next, env, false);
    if (s->layout->format >= 1) {
        *next++ = sample->counters;
        next = put_memory(next, s, sample);
    }
    if (s->layout->format >= 2) {
        *next++ = sample->op.pc;
        /* This would tell of a transaction. */
        *next++ = 0;
    }
    if (s->layout->format >= 3) {
        *next++ = tsc_of(env);
    }
    return next;
}

static uint64_t *put_adaptive(uint64_t *record, const PebsCpu *s,
                              const PebsSample *sample)
{
    CPUX86State *env = cpu_env(s->vc->cs);
    uint64_t groups = sample->groups;
    uint64_t *next = record + 1;

    *next++ = sample->op.pc;
    *next++ = sample->counters;
    *next++ = tsc_of(env);
    if (groups & R_DATA_CFG_MEMORY_MASK) {
        next = put_memory(next, s, sample);
        /* This would tell of a transaction. */
        *next++ = 0;
    }
    if (groups & R_DATA_CFG_REGISTERS_MASK) {
        next = put_registers(next, env, true);
    }
    if (groups & R_DATA_CFG_XMM_MASK) {
        next = put_xmm(next, env);
    }
    if (groups & R_DATA_CFG_LBR_MASK) {
        next = put_branches(next, vpmu_lbr(s->vc),
                            FIELD_EX64(groups, DATA_CFG, LBRS_LESS_1) + 1);
    }
    record[0] = FIELD_DP64(groups, BASIC, SIZE,
                           (next - record) * sizeof(*next));
    return next;
}

unsigned pebs_make_record(const PebsCpu *s, const PebsSample *sample,
                          uint64_t record[DS_MAX_RECORD])
{
    return (pebs_is_adaptive(s) ? put_adaptive(record, s, sample)
                                : put_fixed(record, s, sample)) - record;
}
