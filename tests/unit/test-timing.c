/*
 * The timing model, on loops whose time follows from a core's parameters
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/timed-cpu.h"

#define R(n) (VPMU_REG_GENERAL + (n))
#define INSN_SIZE 4
#define CODE 0x400000
#define DATA 0x10000000
#define LINE 64
#define PASSES 20000

/* Round figures, so that each test's arithmetic is plain. */
#define WIDTH 4
#define WINDOW 128
#define L1 4
#define L2 12
#define MEMORY 400
#define PENALTY 20
#define MULTIPLY 3
#define DIVIDE 20
#define DIVIDE_INTERVAL 10
#define FORWARD 6
#define BUFFERS 8
#define LINE_TIME 8
/* What the model adds for a page that it has not used lately. */
#define SECOND_TLB 7

static const VPMUCore core = {
    .of = { 1000, WIDTH, WINDOW, L1, L2, L2, MEMORY, 30, PENALTY,
            1000 * LINE / LINE_TIME, 100 },
    .geometry.of = { 32 << 10, 8, 32 << 10, 8, 256 << 10, 8, 0, 16, LINE,
                     512, 512, 16384, 1024, 16 },
    .ports = { .alu = 3, .vector = 2, .load = 2, .vector_load = 2, .store = 1,
               .address = 3, .bytes = 16 },
    .fetch_width = 8, .decode_width = 2, .taken_per_cycle = 1,
    .decoded_lines = 64, .btb_entries = 1024,
    .forward_latency = FORWARD, .renamed_latency = FORWARD,
    .miss_buffers = BUFFERS, .l2_interval = 2,
    .costs = {
        [VPMU_OP_ALU] = { 1 },
        [VPMU_OP_MULTIPLY_64] = { MULTIPLY, 4, 0, 1 },
        [VPMU_OP_DIVIDE_64] = { DIVIDE, 4 * DIVIDE_INTERVAL },
        [VPMU_OP_FENCE] = { 10 },
    },
};

typedef struct Machine {
    VPMUCore core;
    VPMUModels models;
    VPMUTimedCpu cpu;
    uint64_t insns;
    /* How many blocks have gone through the pipeline. */
    unsigned piped;
    VPMUTally tally;
} Machine;

static bool translate(void *opaque, uint64_t address, unsigned space,
                      VPMUAccess access, VPMUMapping *mapping)
{
    *mapping = (VPMUMapping) { address, .page_bits = 40, .cached = true };
    return true;
}

static Machine *machine_new(unsigned detail)
{
    Machine *m = g_new0(Machine, 1);

    g_random_set_seed(1);
    m->core = core;
    m->core.of[VPMU_DETAIL] = detail;
    vpmu_models_init(&m->models, &core.geometry, translate, NULL);
    vpmu_models_run(&m->models, VPMU_RUNS_FETCH | VPMU_RUNS_DATA |
                    VPMU_RUNS(OUTER));
    vpmu_timed_start(&m->cpu, &m->core, WIDTH, &m->models, 0);
    return m;
}

static void machine_free(Machine *m)
{
    vpmu_pipeline_destroy(&m->cpu.pipeline);
    vpmu_models_destroy(&m->models);
    g_free(m);
}

static void block_free(VPMUTimedBlock *block)
{
    g_free((void *)block->uops);
    g_free(block);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VPMUTimedBlock, block_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

static VPMUInsnInfo op(VPMUOpKind kind, unsigned result, unsigned input)
{
    return (VPMUInsnInfo) {
        .kind = kind, .reads = { input }, .writes = { result }
    };
}

static VPMUInsnInfo load(unsigned result, unsigned base)
{
    return (VPMUInsnInfo) {
        .kind = VPMU_OP_MOVE, .writes = { result }, .base = base,
        .classes = VPMU_IS(LOAD), .load.size = 8
    };
}

static VPMUInsnInfo store(unsigned data)
{
    return (VPMUInsnInfo) {
        .kind = VPMU_OP_MOVE, .reads = { data }, .classes = VPMU_IS(STORE),
        .store.size = 8
    };
}

/* @body, @times over, and then a branch of the classes @ending. */
static VPMUTimedBlock *block_of(const VPMUInsnInfo *body, unsigned length,
                                unsigned times, VPMUClassSet ending)
{
    VPMUTimedBlock *block = g_new(VPMUTimedBlock, 1);
    unsigned total = length * times + 1;
    VPMUInsnInfo *insns = g_new(VPMUInsnInfo, total);

    for (unsigned i = 0; i < total; i++) {
        insns[i] = i + 1 < total
                   ? body[i % length]
                   : (VPMUInsnInfo) { .kind = VPMU_OP_BRANCH,
                                      .classes = ending };
        insns[i].offset = i * INSN_SIZE;
    }
    vpmu_estimate_init(&block->estimate);
    block->uops = vpmu_uop_block_new(&core, insns, total, total * INSN_SIZE);
    g_free(insns);
    return block;
}

/* What translated code does for a block, and its helper. */
static void run_block(Machine *m, VPMUTimedBlock *block, uint64_t pc,
                      uint64_t (*address)(void))
{
    VPMUTimedCpu *cpu = &m->cpu;
    int64_t account = cpu->account + vpmu_estimate_charge(&block->estimate);

    m->insns += block->uops->length;
    if (account >= 0) {
        cpu->account = account;
    } else {
        vpmu_timed_settle(cpu);
        if (cpu->block) {
            vpmu_timed_finish(cpu, pc);
        }
        vpmu_timed_begin(cpu, block, pc, m->insns, UINT64_MAX, UINT64_MAX);
        m->piped += cpu->in_window;
    }
    for (unsigned i = 0; i < block->uops->addresses; i++) {
        g_assert_true(cpu->notes.next < cpu->notes.log + VPMU_NOTES);
        *cpu->notes.next++ = address() << VPMU_NOTE_SHIFT;
    }
}

static void harvest(Machine *m)
{
    vpmu_timed_harvest(&m->cpu, &m->tally, m->insns, true, 0);
}

static uint64_t same_address(void)
{
    return DATA;
}

static uint64_t next_line(void)
{
    static uint64_t address = DATA;

    return address += LINE;
}

static uint64_t next_stride(void)
{
    static uint64_t address = DATA;

    return address += 5 * LINE + 8;
}

static uint64_t any_line(void)
{
    return DATA + (uint64_t)g_random_int_range(0, INT32_MAX) * LINE;
}

/* Four times the L1, and half the L2, in an order with no stride. */
static uint64_t line_in_l2(void)
{
    static uint64_t line;

    line = (line * 1021 + 1) % 2048;
    return DATA + line * LINE;
}

static void start_afresh(Machine *m)
{
    harvest(m);
    m->tally = (VPMUTally) {};
}

static double cycles_each(Machine *m)
{
    harvest(m);
    return (double)m->tally.count[VPMU_CLASS_CYCLE] / PASSES;
}

/* Returns the cycles of one pass, once warm. */
static double run_loop(Machine *m, const VPMUInsnInfo *body, unsigned length,
                       unsigned times, uint64_t (*address)(void))
{
    g_autoptr(VPMUTimedBlock) block = block_of(body, length, times,
                                               VPMU_IS(JUMP));

    for (unsigned pass = 0; pass < 2 * PASSES; pass++) {
        run_block(m, block, CODE, address);
        if (pass == PASSES - 1) {
            start_afresh(m);
        }
    }
    return cycles_each(m);
}

#define INSNS(...) ((VPMUInsnInfo[]) { __VA_ARGS__ })
#define CHECK_LOOP(wanted, times, address, ...)             \
    check_loop(wanted, times, address, INSNS(__VA_ARGS__),  \
               G_N_ELEMENTS(INSNS(__VA_ARGS__)))

#define assert_near(got, wanted) \
    g_assert_cmpfloat_with_epsilon(got, wanted, 0.03 * (wanted))

/* Estimates must come to what the pipeline does. */
static void check_loop(double wanted, unsigned times, uint64_t (*address)(void),
                       const VPMUInsnInfo *body, unsigned length)
{
    g_autoptr(Machine) full = machine_new(100);
    g_autoptr(Machine) estimating = machine_new(20);

    assert_near(run_loop(full, body, length, times, address), wanted);
    assert_near(run_loop(estimating, body, length, times, address), wanted);
    g_assert_cmpuint(full->piped, ==, 2 * PASSES);
    /* A new loop, and a change in its misses, each add a window. */
    g_assert_cmpuint(estimating->piped, >, 0.15 * 2 * PASSES);
    g_assert_cmpuint(estimating->piped, <, 0.35 * 2 * PASSES);
}

static void test_width_and_ports(void)
{
    CHECK_LOOP(40.0 / WIDTH, 39, NULL, op(VPMU_OP_NOP, 0, 0));
    CHECK_LOOP(30.0 / 3, 30, NULL, op(VPMU_OP_ALU, R(1), R(2)));
    CHECK_LOOP(20.0 / 2, 20, same_address, load(R(1), R(2)));
    CHECK_LOOP(10, 10, same_address, store(R(1)));
    CHECK_LOOP(10, 10, NULL, op(VPMU_OP_MULTIPLY_64, R(1), R(2)));
    CHECK_LOOP(DIVIDE_INTERVAL, 1, NULL,
               op(VPMU_OP_DIVIDE_64, R(1), R(2)));
    /* A taken branch takes a cycle. */
    CHECK_LOOP(1, 1, NULL, op(VPMU_OP_NOP, 0, 0));
}

static void test_chains(void)
{
    VPMUInsnInfo accumulation = op(VPMU_OP_MULTIPLY_64, R(1), R(2));

    CHECK_LOOP(10, 10, NULL, op(VPMU_OP_ALU, R(1), R(1)));
    CHECK_LOOP(MULTIPLY + DIVIDE, 1, NULL,
               op(VPMU_OP_MULTIPLY_64, R(1), R(2)),
               op(VPMU_OP_DIVIDE_64, R(2), R(1)));
    CHECK_LOOP(L1, 1, same_address, load(R(1), R(1)));
    CHECK_LOOP(FORWARD + 1, 1, same_address,
               load(R(1), R(2)), op(VPMU_OP_ALU, R(1), R(1)),
               store(R(1)));
    accumulation.accumulator = R(1);
    CHECK_LOOP(4, 4, NULL, accumulation);
    /* Nothing overlaps a fence. */
    CHECK_LOOP(10 + DIVIDE, 1, NULL,
               op(VPMU_OP_DIVIDE_64, R(1), R(2)),
               op(VPMU_OP_FENCE, 0, 0));
}

static void test_misses(void)
{
    VPMUInsnInfo body[2 * WINDOW] = { load(R(1), R(2)) };

    CHECK_LOOP(MEMORY + SECOND_TLB, 1, any_line, load(R(1), R(1)));
    CHECK_LOOP(L2, 1, line_in_l2, load(R(1), R(1)));
    CHECK_LOOP((double)MEMORY / BUFFERS, 1, any_line, load(R(1), R(2)));
    CHECK_LOOP((double)MEMORY / BUFFERS, 1, any_line, store(R(1)));

    /* With a window between them, each miss waits for the one before. */
    for (unsigned i = 1; i < G_N_ELEMENTS(body); i++) {
        body[i] = op(VPMU_OP_NOP, 0, 0);
    }
    check_loop(MEMORY + SECOND_TLB + (double)WINDOW / WIDTH, 1, any_line, body,
               G_N_ELEMENTS(body));
}

static void test_prefetchers(void)
{
    g_autoptr(Machine) m = machine_new(100);

    assert_near(run_loop(m, INSNS(load(R(1), R(1))), 1, 1, next_line),
                LINE_TIME);
    g_assert_cmpuint(m->tally.count[VPMU_CLASS_L1D_LOAD_MISS], ==, PASSES);
    g_assert_cmpuint(m->tally.count[VPMU_CLASS_L2_LOAD_MISS], ==, 0);
    CHECK_LOOP(LINE_TIME, 1, next_stride, load(R(1), R(2)));
}

/* The block leads to itself by a taken branch, or else by way of a jump. */
static void run_branches(Machine *m, bool (*outcome)(unsigned))
{
    VPMUInsnInfo nop = op(VPMU_OP_NOP, 0, 0);
    g_autoptr(VPMUTimedBlock) fork = block_of(&nop, 1, 3, VPMU_IS_COND);
    g_autoptr(VPMUTimedBlock) back = block_of(&nop, 1, 3, VPMU_IS(JUMP));

    for (unsigned pass = 0; pass < 2 * PASSES; pass++) {
        run_block(m, fork, CODE, same_address);
        if (pass == PASSES) {
            start_afresh(m);
        }
        if (!outcome(pass)) {
            run_block(m, back, CODE + fork->uops->size, same_address);
        }
    }
    if (m->cpu.block) {
        vpmu_timed_finish(&m->cpu, CODE);
    }
}

static bool by_chance(unsigned pass)
{
    return g_random_boolean();
}

static bool as_loop_of_40(unsigned pass)
{
    return pass % 40;
}

static void test_branches(const void *detail)
{
    g_autoptr(Machine) random = machine_new(GPOINTER_TO_UINT(detail));
    g_autoptr(Machine) regular = machine_new(GPOINTER_TO_UINT(detail));
    double cycles, misses;

    run_branches(regular, as_loop_of_40);
    assert_near(cycles_each(regular), 41.0 / 40);
    /* A hundredth of what a predictor with no history would miss. */
    g_assert_cmpuint(regular->tally.count[VPMU_CLASS_COND_MISS], <=,
                     PASSES / 40 / 100);

    run_branches(random, by_chance);
    cycles = cycles_each(random);
    misses = (double)random->tally.count[VPMU_CLASS_COND_MISS] / PASSES;
    g_assert_cmpfloat_with_epsilon(misses, 0.5, 0.05);
    g_assert_cmpfloat_with_epsilon(cycles, 1.5 + misses * PENALTY, 1);
}

static void test_code_beyond_the_decoded_lines(void)
{
    g_autoptr(Machine) m = machine_new(100);
    VPMUInsnInfo nop = op(VPMU_OP_NOP, 0, 0);
    g_autoptr(VPMUTimedBlock) block = block_of(&nop, 1, 15, 0);

    /* Each block is one line, and 128 of them take turns. */
    for (unsigned pass = 0; pass < 2 * PASSES; pass++) {
        run_block(m, block, CODE + pass % 128 * LINE, same_address);
        if (pass == PASSES - 1) {
            start_afresh(m);
        }
    }
    assert_near(cycles_each(m), 16.0 / 2);
    assert_near(m->tally.count[VPMU_CLASS_FIRST_SLOT +
                               VPMU_FATE_FETCH_BANDWIDTH], 16.0 * PASSES);
}

static VPMUInsnInfo random_insn(void)
{
    static const VPMUOpKind kinds[] = {
        VPMU_OP_ALU, VPMU_OP_ALU, VPMU_OP_NOP, VPMU_OP_MULTIPLY_64,
        VPMU_OP_DIVIDE_64, VPMU_OP_FENCE,
    };
    unsigned result = R(g_random_int_range(0, 4));
    unsigned input = R(g_random_int_range(0, 4));
    unsigned choice = g_random_int_range(0, G_N_ELEMENTS(kinds) + 3);

    return choice < G_N_ELEMENTS(kinds) ? op(kinds[choice], result, input) :
           choice % 2 ? store(input) : load(result, input);
}

static uint64_t slots_in(const VPMUTally *tally)
{
    uint64_t slots = 0;

    for (VPMUSlotFate fate = 0; fate < VPMU_SLOT_FATES; fate++) {
        slots += tally->count[VPMU_CLASS_FIRST_SLOT + fate];
    }
    return slots;
}

static uint64_t chosen_address;

static uint64_t near_chosen_address(void)
{
    return chosen_address += 24;
}

/* Looking at the model changes no time, and no slot is lost or made up. */
static void test_random_programs(const void *detail)
{
    g_autoptr(Machine) plain = machine_new(GPOINTER_TO_UINT(detail));
    g_autoptr(Machine) watched = machine_new(GPOINTER_TO_UINT(detail));
    const VPMUTally *tally = &watched->tally;
    VPMUTimedBlock *blocks[32][2];

    for (unsigned i = 0; i < G_N_ELEMENTS(blocks); i++) {
        VPMUInsnInfo body[40];
        unsigned length = g_random_int_range(1, G_N_ELEMENTS(body));

        for (unsigned j = 0; j < length; j++) {
            body[j] = random_insn();
        }
        blocks[i][0] = block_of(body, length, 1, VPMU_IS(INDIRECT_JUMP));
        blocks[i][1] = block_of(body, length, 1, VPMU_IS(INDIRECT_JUMP));
    }
    for (unsigned step = 0; step < PASSES; step++) {
        unsigned i = g_random_int_range(0, G_N_ELEMENTS(blocks));
        uint64_t address = DATA + g_random_int_range(0, 1 << 19);

        chosen_address = address;
        run_block(plain, blocks[i][0], CODE + 256 * i, near_chosen_address);
        chosen_address = address;
        run_block(watched, blocks[i][1], CODE + 256 * i, near_chosen_address);
        g_assert_cmpuint(vpmu_timed_now(&plain->cpu), ==,
                         vpmu_timed_now(&watched->cpu));
        if (watched->cpu.block) {
            vpmu_timed_run_to(&watched->cpu, blocks[i][1]->uops->length / 2);
        }
        if (g_random_boolean()) {
            harvest(watched);
        }
    }
    harvest(watched);
    g_assert_cmpfloat_with_epsilon(
        slots_in(tally), (double)WIDTH * tally->count[VPMU_CLASS_CYCLE],
        VPMU_SLOT_FATES + WIDTH);
    /* The last block has not yet gone through the pipeline. */
    g_assert_cmpfloat_with_epsilon(
        tally->count[VPMU_CLASS_FIRST_SLOT + VPMU_FATE_LIGHT], watched->insns,
        40);
    g_assert_cmpfloat_with_epsilon(
        tally->count[VPMU_CLASS_FIRST_CYCLE_SHARE + VPMU_FATE_RECOVERY],
        VPMU_RECOVERY_CYCLES * tally->count[VPMU_CLASS_INDIRECT_MISS], 10);
    for (unsigned i = 0; i < G_N_ELEMENTS(blocks); i++) {
        block_free(blocks[i][0]);
        block_free(blocks[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timing/width-and-ports", test_width_and_ports);
    g_test_add_func("/timing/chains", test_chains);
    g_test_add_func("/timing/misses", test_misses);
    g_test_add_func("/timing/prefetchers", test_prefetchers);
    g_test_add_data_func("/timing/branches", GUINT_TO_POINTER(100),
                         test_branches);
    g_test_add_data_func("/timing/estimated-branches", GUINT_TO_POINTER(20),
                         test_branches);
    g_test_add_func("/timing/code", test_code_beyond_the_decoded_lines);
    g_test_add_data_func("/timing/random-programs", GUINT_TO_POINTER(100),
                         test_random_programs);
    g_test_add_data_func("/timing/estimated-programs", GUINT_TO_POINTER(20),
                         test_random_programs);
    return g_test_run();
}
