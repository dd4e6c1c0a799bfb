/*
 * A CPU that wanders through endless random code, and tells an encoder
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "random-cpu.h"

#define NOP 0xd503201f
#define OFFSET_BITS 12
/* As translated code collects them. */
#define MOST_EARLIER 47

typedef struct Insn {
    uint32_t bits;
    VPMUClass kind;
    /* Of a direct branch: where its offset goes, and how wide that is. */
    unsigned shift;
    unsigned width;
} Insn;

/* The first three are as likely as all the others together. */
static const Insn insns[] = {
    { NOP, VPMU_CLASS_INSN },
    { 0x54000001, VPMU_CLASS_COND_TAKEN, 5, 19 },   /* B.NE */
    { 0x14000000, VPMU_CLASS_JUMP, 0, 26 },         /* B */
    { 0x94000000, VPMU_CLASS_CALL, 0, 26 },         /* BL */
    { 0xb4000000, VPMU_CLASS_COND_TAKEN, 5, 19 },   /* CBZ */
    { 0x37000000, VPMU_CLASS_COND_TAKEN, 5, 14 },   /* TBNZ */
    { 0xd61f0000, VPMU_CLASS_INDIRECT_JUMP },       /* BR */
    { 0xd63f0000, VPMU_CLASS_INDIRECT_CALL },       /* BLR */
    { 0xd65f03c0, VPMU_CLASS_RETURN },              /* RET */
    { 0xd65f0bff, VPMU_CLASS_RETURN },              /* RETAA */
    { 0xd69f03e0, VPMU_CLASS_FAR },                 /* ERET */
    { 0xd5033fdf, VPMU_CLASS_INSN },                /* ISB */
};
#define COMMON_INSNS 3

static uint64_t hash(uint64_t address)
{
    address *= 0x9e3779b97f4a7c15ULL;
    return (address ^ address >> 29) * 0xbf58476d1ce4e5b9ULL >> 24;
}

/* Some regions have nothing else, which makes for long runs of atoms. */
static const Insn *insn_at(uint64_t address)
{
    bool is_common = hash(address >> 16) % 4 == 0 || hash(address) % 2;

    return &insns[hash(address) / 2 %
                  (is_common ? COMMON_INSNS : G_N_ELEMENTS(insns))];
}

/* In instructions. */
static int64_t offset_at(uint64_t address)
{
    return (int64_t)(hash(address) >> 16 & ((1 << OFFSET_BITS) - 1)) -
           (1 << (OFFSET_BITS - 1));
}

bool random_code_fetch(uint64_t address, uint32_t *bits)
{
    const Insn *insn = insn_at(address);

    *bits = insn->bits |
            (offset_at(address) & ((1 << insn->width) - 1)) << insn->shift;
    return true;
}

static bool chance(RandomCpu *cpu, int one_in)
{
    return !g_rand_int_range(cpu->rand, 0, one_in);
}

/* Each length is as likely as any other. */
static uint64_t random_bits(RandomCpu *cpu)
{
    uint64_t bits = (uint64_t)g_rand_int(cpu->rand) << 32;

    bits |= g_rand_int(cpu->rand);
    return bits >> g_rand_int_range(cpu->rand, 0, 64);
}

/* It keeps away from both ends of the address space. */
static uint64_t random_target(RandomCpu *cpu)
{
    uint64_t target = (cpu->pc ^ random_bits(cpu)) & ~3ULL;

    return (target | 1ULL << 41) & ~(1ULL << 40);
}

static void note(RandomCpu *cpu, StepKind kind, uint64_t value, unsigned type)
{
    const VPMUEtmContext *context = &cpu->place.context;
    Step step = {
        kind, value, type, context->level, context->id, context->vmid
    };

    if (cpu->place.allowed) {
        g_array_append_val(cpu->ran, step);
    }
}

static void change_place(RandomCpu *cpu, bool may_change_level)
{
    if (may_change_level) {
        cpu->place.context.level = g_rand_int_range(cpu->rand, 0, 3);
    }
    if (chance(cpu, 2)) {
        cpu->place.context.id = g_rand_int(cpu->rand);
    }
    if (chance(cpu, 4)) {
        cpu->place.context.vmid = g_rand_int(cpu->rand);
    }
    cpu->place.allowed = !chance(cpu, 8);
}

static void take_exception(RandomCpu *cpu, VPMUBranch *branch)
{
    static const VPMUEtmException types[] = {
        VPMU_ETM_CALL, VPMU_ETM_TRAP, VPMU_ETM_DATA_FAULT, VPMU_ETM_FIQ,
    };

    cpu->exception = types[g_rand_int_range(cpu->rand, 0, G_N_ELEMENTS(types))];
    note(cpu, STEP_EXCEPTION, cpu->pc, cpu->exception);
    *branch = (VPMUBranch) {
        .kind = VPMU_CLASS_EXCEPTION, .from = cpu->pc, .next = cpu->pc,
        .to = random_target(cpu),
    };
    change_place(cpu, true);
}

/* Returns false if it was one that no trace shows. */
static bool execute(RandomCpu *cpu, VPMUBranch *branch)
{
    const Insn *insn = insn_at(cpu->pc);
    uint64_t pc = cpu->pc;

    note(cpu, STEP_INSN, pc, 0);
    cpu->cycles++;
    *branch = (VPMUBranch) {
        .kind = insn->kind, .from = pc, .next = pc + 4, .to = pc + 4,
        .is_collected = insn->width,
    };
    if (insn->kind == VPMU_CLASS_COND_TAKEN &&
        chance(cpu, hash(pc >> 16) % 8 ? 2 : 20)) {
        branch->kind = VPMU_CLASS_COND_NOT_TAKEN;
    } else if (insn->width) {
        branch->to = pc + 4 * offset_at(pc);
    } else if (insn->kind != VPMU_CLASS_INSN) {
        branch->to = random_target(cpu);
    }

    if (insn->kind == VPMU_CLASS_FAR) {
        note(cpu, STEP_RETURN, 0, 0);
        change_place(cpu, true);
    } else if (insn->kind == VPMU_CLASS_INSN && insn->bits != NOP) {
        change_place(cpu, false);
    }
    return insn->bits != NOP;
}

void random_cpu_run(RandomCpu *cpu)
{
    VPMUOutcomes earlier = VPMU_NO_OUTCOMES;
    VPMUBranch branch;

    for (;;) {
        bool is_shown = true;

        if (chance(cpu, 100)) {
            take_exception(cpu, &branch);
        } else {
            is_shown = execute(cpu, &branch);
        }
        cpu->pc = branch.to;
        if (!is_shown) {
            continue;
        }
        if (!branch.is_collected ||
            vpmu_outcomes_count(earlier) == MOST_EARLIER) {
            break;
        }
        earlier = earlier << 1 | (branch.kind != VPMU_CLASS_COND_NOT_TAKEN);
    }
    vpmu_etm_branch(&cpu->encoder, earlier, &branch);
}

static VPMUEtmPlace get_place(void *opaque)
{
    return ((RandomCpu *)opaque)->place;
}

static VPMUEtmException get_exception(void *opaque)
{
    return ((RandomCpu *)opaque)->exception;
}

static uint64_t get_time(void *opaque)
{
    RandomCpu *cpu = opaque;

    cpu->time ^= random_bits(cpu);
    g_array_append_val(cpu->times, cpu->time);
    return cpu->time;
}

static uint64_t get_cycles(void *opaque)
{
    return ((RandomCpu *)opaque)->cycles;
}

void random_cpu_init(RandomCpu *cpu, unsigned seed, const VPMUEtmConfig *config)
{
    *cpu = (RandomCpu) {
        .rand = g_rand_new_with_seed(seed),
        .place.allowed = true,
        .ran = g_array_new(false, false, sizeof(Step)),
        .times = g_array_new(false, false, sizeof(uint64_t)),
    };
    cpu->pc = random_target(cpu);
    vpmu_etm_encoder_init(&cpu->encoder, &cpu->ring, (VPMUEtmCpu) {
        get_place, get_exception, get_time, get_cycles, cpu
    });
    vpmu_etm_configure(&cpu->encoder, config);
    cpu->encoder.started = true;
    vpmu_etm_start(&cpu->encoder, cpu->pc);
}

void random_cpu_clear(RandomCpu *cpu)
{
    g_rand_free(cpu->rand);
    g_array_unref(cpu->ran);
    g_array_unref(cpu->times);
}
