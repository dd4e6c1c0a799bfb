/*
 * Virtual PMU, timing model: reducing a block to micro-ops
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/uops.h"

#define FLAG_REGISTERS (1u << VPMU_REG_FLAGS | 1u << VPMU_REG_CARRY)
#define READS_MEMORY (VPMU_IS(LOAD) | VPMU_IS(LOAD_STORE))

/* How many operations a block has for each sort of port. */
typedef struct Demand {
    unsigned slots, alu, vector, load, vector_load, store;
} Demand;

typedef struct Builder {
    const VPMUCore *core;
    GArray *uops;
    Demand demand;
} Builder;

static void emit(Builder *b, VPMUUop uop)
{
    g_array_append_val(b->uops, uop);
}

static void emit_plain(Builder *b, unsigned result, unsigned first,
                       unsigned second, unsigned cycles)
{
    emit(b, (VPMUUop) {
        .type = VPMU_UOP_PLAIN,
        .inputs = { first, second },
        .result = result,
        .latency = cycles * VPMU_CYCLE,
    });
}

static unsigned count_of(const uint8_t *operands)
{
    return strnlen((const char *)operands, VPMU_MAX_OPERANDS);
}

/* A micro-op has two inputs, so any more wait for each other first. */
static void join(Builder *b, uint8_t *inputs, unsigned most)
{
    for (unsigned count = count_of(inputs); count > most; count--) {
        emit_plain(b, VPMU_REG_PARTIAL, inputs[count - 2], inputs[count - 1],
                   0);
        inputs[count - 2] = VPMU_REG_PARTIAL;
        inputs[count - 1] = VPMU_REG_NONE;
    }
}

static bool uses_vectors(const VPMUInsnInfo *insn)
{
    for (unsigned i = 0; i < VPMU_MAX_OPERANDS; i++) {
        if (insn->reads[i] >= VPMU_REG_VECTOR ||
            insn->writes[i] >= VPMU_REG_VECTOR) {
            return true;
        }
    }
    return false;
}

static unsigned ports_taken(const Builder *b, VPMUAccessInfo access)
{
    return (access.size + b->core->ports.bytes - 1) / b->core->ports.bytes;
}

static void emit_load(Builder *b, const VPMUInsnInfo *insn, unsigned result,
                      unsigned further_cycles)
{
    const VPMUCore *core = b->core;
    bool is_vector = uses_vectors(insn);
    unsigned cycles = core->of[VPMU_L1_LATENCY] + further_cycles +
                      (is_vector ? core->vector_load_latency :
                       insn->index ? core->index_latency : 0);

    b->demand.load += ports_taken(b, insn->load);
    b->demand.vector_load += is_vector ? ports_taken(b, insn->load) : 0;
    emit(b, (VPMUUop) {
        .type = insn->load.size ? VPMU_UOP_LOAD : VPMU_UOP_TOLD,
        .inputs = { insn->base, insn->index },
        .result = result,
        .latency = cycles * VPMU_CYCLE,
        .access = insn->load,
    });
}

/* Its latency is the time until a load can have the data. */
static void emit_store(Builder *b, const VPMUInsnInfo *insn, unsigned data)
{
    const VPMUCore *core = b->core;
    bool is_renamed = (!insn->index || core->renames_indexed) &&
                      insn->store.size >= sizeof(uint32_t);
    unsigned cycles = uses_vectors(insn)
                      ? core->forward_latency + core->vector_load_latency
                      : is_renamed ? core->renamed_latency
                                   : core->forward_latency;

    b->demand.store += ports_taken(b, insn->store);
    emit(b, (VPMUUop) {
        .type = VPMU_UOP_STORE,
        .inputs = { data, insn->index ?: insn->base },
        .result = VPMU_REG_PARTIAL,
        .latency = cycles * VPMU_CYCLE,
        .access = insn->store,
    });
}

static bool is_costed(const VPMUCore *core, VPMUOpKind kind)
{
    return core->costs[kind].interval || vpmu_op_serializes(kind);
}

static void emit_operation(Builder *b, const VPMUInsnInfo *insn,
                           uint8_t *inputs, unsigned result)
{
    const VPMUOpCost *cost = &b->core->costs[insn->kind];
    unsigned late = insn->accumulator ? cost->accumulation : 0;

    if (!late) {
        vpmu_add_operand(inputs, insn->accumulator);
    }
    join(b, inputs, 2);
    emit(b, (VPMUUop) {
        .type = is_costed(b->core, insn->kind) ? VPMU_UOP_COSTED
                                               : VPMU_UOP_PLAIN,
        .inputs = { inputs[0], inputs[1] },
        .result = late ? VPMU_REG_PARTIAL : result,
        .latency = (cost->latency - late) * VPMU_CYCLE,
        .kind = insn->kind,
    });
    if (late) {
        emit_plain(b, result, VPMU_REG_PARTIAL, insn->accumulator, late);
    }
}

static void count_ports(Builder *b, const VPMUInsnInfo *insn, bool accesses)
{
    bool is_free = insn->kind == VPMU_OP_NOP || insn->kind == VPMU_OP_BRANCH ||
                   (insn->kind == VPMU_OP_MOVE &&
                    (accesses || !b->core->costs[VPMU_OP_MOVE].latency));

    if (vpmu_op_is_vector(insn->kind)) {
        b->demand.vector++;
    } else if (!is_free) {
        b->demand.alu++;
    }
    b->demand.alu += insn->updates_base;
}

/* Returns the register that has the outcome of @insn. */
static unsigned emit_computation(Builder *b, const VPMUInsnInfo *insn,
                                 unsigned result)
{
    bool loads = insn->load.size || (insn->classes & READS_MEMORY) ||
                 insn->prefetches;
    bool only_moves = insn->kind == VPMU_OP_BRANCH ||
                      insn->kind == VPMU_OP_NOP ||
                      (insn->kind == VPMU_OP_MOVE &&
                       (loads || !insn->writes[0]));
    uint8_t inputs[VPMU_MAX_OPERANDS];

    memcpy(inputs, insn->reads, sizeof(inputs));
    if (loads && !inputs[0] && !insn->accumulator &&
        !is_costed(b->core, insn->kind)) {
        /* One micro-op serves for the load and for what is done with it. */
        emit_load(b, insn, result,
                  only_moves ? 0 : b->core->costs[insn->kind].latency);
        return result;
    }
    if (loads) {
        emit_load(b, insn, VPMU_REG_LOADED, 0);
        vpmu_add_operand(inputs, VPMU_REG_LOADED);
    } else if (only_moves) {
        join(b, inputs, 1);
        if (!insn->writes[0]) {
            return inputs[0];
        }
    }
    emit_operation(b, insn, inputs, result);
    return result;
}

/* Of the flags, it writes only those in @live.  Returns as above. */
static unsigned emit_insn(Builder *b, const VPMUInsnInfo *insn, unsigned live)
{
    uint8_t results[VPMU_MAX_OPERANDS] = {};
    unsigned outcome;

    for (unsigned i = 0; i < count_of(insn->writes); i++) {
        unsigned reg = insn->writes[i];

        if (reg >= VPMU_REG_GENERAL || (live >> reg & 1)) {
            vpmu_add_operand(results, reg);
        }
    }
    count_ports(b, insn, insn->classes & VPMU_IS_ACCESS);
    outcome = emit_computation(b, insn, results[0] ?: VPMU_REG_LOADED);
    for (unsigned i = 1; i < count_of(results); i++) {
        emit_plain(b, results[i], outcome, VPMU_REG_NONE, 0);
    }
    if (insn->store.size) {
        /* What a call stores is known from the start. */
        emit_store(b, insn, insn->kind == VPMU_OP_BRANCH ? VPMU_REG_NONE
                                                         : outcome);
    }
    if (insn->updates_base && insn->base) {
        emit_plain(b, insn->base, insn->base, insn->index, 1);
    }
    return outcome;
}

static unsigned flags_in(const uint8_t *operands)
{
    unsigned flags = 0;

    for (unsigned i = 0; i < VPMU_MAX_OPERANDS; i++) {
        flags |= operands[i] < VPMU_REG_GENERAL ? 1u << operands[i] : 0;
    }
    return flags & FLAG_REGISTERS;
}

/*
 * Notes which flags are still needed after each instruction.  Few blocks read
 * flags that they have not set.  So at the end, only those are taken to be
 * needed that the block would read if it were a loop.
 */
static void find_live_flags(const VPMUInsnInfo *insns, unsigned length,
                            uint8_t *live_after)
{
    unsigned live = 0;

    for (unsigned pass = 0; pass < 2; pass++) {
        for (unsigned i = length; i--;) {
            live_after[i] = live;
            live = (live & ~flags_in(insns[i].writes)) |
                   flags_in(insns[i].reads);
        }
    }
}

static bool is_fused(const VPMUInsnInfo *insns, unsigned i)
{
    return i && insns[i - 1].fuses && (insns[i].classes & VPMU_IS_COND);
}

static VPMUTime spread(unsigned operations, unsigned ports)
{
    return (operations * VPMU_CYCLE + ports - 1) / ports;
}

/* The least time in which the block's operations get through the ports. */
static VPMUTime port_bound(const VPMUCore *core, const Demand *d)
{
    const VPMUTime bounds[] = {
        spread(d->slots, core->of[VPMU_WIDTH]),
        spread(d->alu, core->ports.alu),
        spread(d->vector, core->ports.vector),
        spread(d->load, core->ports.load),
        spread(d->vector_load, core->ports.vector_load),
        spread(d->store, core->ports.store),
        spread(d->load + d->store, core->ports.address),
    };
    VPMUTime bound = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(bounds); i++) {
        bound = MAX(bound, bounds[i]);
    }
    return bound;
}

/* Work of one group can wait for a port beside another's, so they share it. */
static void pace_groups(Builder *b)
{
    VPMUTime bound = port_bound(b->core, &b->demand);
    unsigned slots = MAX(b->demand.slots, 1);

    for (unsigned i = 0; i < b->uops->len; i++) {
        VPMUUop *uop = &g_array_index(b->uops, VPMUUop, i);

        if (uop->type == VPMU_UOP_GROUP) {
            uop->latency = MIN((bound * uop->slots + slots - 1) / slots,
                               UINT16_MAX);
        }
    }
}

static unsigned ending_of(const VPMUInsnInfo *last)
{
    if (last->repeats) {
        return VPMU_ENDS_REPEATING;
    }
    return last->classes & VPMU_IS_BRANCH
           ? __builtin_ctz(last->classes & VPMU_IS_BRANCH) : VPMU_CLASS_INSN;
}

VPMUUopBlock *vpmu_uop_block_new(const VPMUCore *core,
                                 const VPMUInsnInfo *insns, unsigned length,
                                 unsigned size)
{
    g_autoptr(GArray) uops = g_array_sized_new(false, false, sizeof(VPMUUop),
                                               2 * length + 2);
    VPMUInsnPlace *places = g_newa(VPMUInsnPlace, length);
    uint8_t *live_after = g_newa(uint8_t, length);
    Builder b = { core, uops };
    unsigned group = 0, addresses = 0, decider = VPMU_REG_NONE;
    size_t uops_size, places_size = length * sizeof(*places);
    VPMUUopBlock *block;

    find_live_flags(insns, length, live_after);
    for (unsigned i = 0; i < length; i++) {
        const VPMUInsnInfo *insn = &insns[i];
        uint16_t offset = insn->offset - insns[0].offset;
        /* A repeated instruction is paid for once, when it ends. */
        unsigned slots = insn->repeats || is_fused(insns, i)
                         ? 0 : 1 + core->costs[insn->kind].extra_slots;

        if (!i || (insn->offset ^ insn[-1].offset) >> VPMU_CODE_LINE_BITS ||
            g_array_index(uops, VPMUUop, group).slots + slots >
            VPMU_GROUP_SLOTS) {
            group = uops->len;
            emit(&b, (VPMUUop) { .type = VPMU_UOP_GROUP, .offset = offset });
        }
        g_array_index(uops, VPMUUop, group).slots += slots;
        b.demand.slots += slots;
        addresses += !!insn->load.size + !!insn->store.size;
        places[i] = (VPMUInsnPlace) { uops->len, offset };
        if (!insn->repeats) {
            decider = emit_insn(&b, insn, live_after[i]);
        }
    }
    emit(&b, (VPMUUop) { .type = VPMU_UOP_END });
    pace_groups(&b);

    uops_size = uops->len * sizeof(VPMUUop);
    block = g_malloc(sizeof(*block) + uops_size + places_size);
    *block = (VPMUUopBlock) {
        .length = length,
        .size = size,
        .ending = ending_of(&insns[length - 1]),
        .decider = decider,
        .addresses = addresses,
    };
    memcpy(block->uops, uops->data, uops_size);
    block->places = memcpy(&block->uops[uops->len], places, places_size);
    return block;
}

VPMUTime vpmu_uop_block_worst_case(const VPMUCore *core,
                                   const VPMUUopBlock *block)
{
    /* The walk can miss as well. */
    VPMUTime miss = (2 * core->of[VPMU_MEMORY_LATENCY] +
                     core->of[VPMU_WALK_LATENCY]) * VPMU_CYCLE;
    VPMUTime worst = core->of[VPMU_MISPREDICT_PENALTY] * VPMU_CYCLE;

    for (const VPMUUop *uop = block->uops; uop->type != VPMU_UOP_END; uop++) {
        worst += uop->latency;
        if (uop->type == VPMU_UOP_COSTED) {
            worst += core->costs[uop->kind].interval * (VPMU_CYCLE / 4);
        } else if (uop->type != VPMU_UOP_PLAIN) {
            worst += miss;
        }
    }
    return worst;
}
