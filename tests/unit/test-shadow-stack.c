/*
 * The profiler's shadow stack, against a model that knows its true callers
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/profile/stack.h"

enum { FUNCTIONS = 6, KERNEL = FUNCTIONS - 1, MAX_DEPTH = 12, RUNS = 300 };

#define FUNCTION_SIZE 0x100
#define FRAME_SIZE 64

typedef struct Machine {
    GRand *random;
    /* As a call pushes on x86, and on Arm. */
    unsigned call_size;
    VPMUGraph graph;
    VPMUStack stack;
    /* For each function, its first block and a later one. */
    VPMUCode *code[FUNCTIONS][2];
    /* The model: how often each is live, and what it should have at the end. */
    unsigned live[FUNCTIONS];
    uint64_t calls[FUNCTIONS];
    uint64_t inclusive[FUNCTIONS];
} Machine;

static void spend(Machine *m, unsigned function, bool is_entry, uint64_t sp)
{
    VPMUCode *code = m->code[function][!is_entry];

    if (vpmu_stack_changes(&m->stack, code)) {
        vpmu_stack_enter_function(&m->stack, code, sp);
    }
    m->stack.transfer.site = code;
    m->stack.spent.of[VPMU_COST_INSNS]++;
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        m->inclusive[i] += m->live[i] != 0;
    }
}

/* Its handler has another stack, which lies above the task's. */
static void maybe_interrupt(Machine *m, uint64_t pc, uint64_t sp)
{
    if (g_rand_int_range(m->random, 0, 4)) {
        return;
    }
    vpmu_stack_interrupt(&m->stack, pc, sp);
    m->calls[KERNEL]++;
    m->live[KERNEL]++;
    spend(m, KERNEL, true, UINT64_MAX / 2);
    m->live[KERNEL]--;
    vpmu_stack_resume_user(&m->stack, pc, sp, m->call_size, false);
}

static unsigned pick(Machine *m, unsigned count)
{
    return g_rand_int_range(m->random, 0, (int)count);
}

/*
 * Runs @function, whose caller had @sp, and those that it tail-calls, which are
 * all of higher numbers.  Returns 0, or the depth that a longjmp() leads to.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static unsigned run(Machine *m, unsigned function, uint64_t sp, unsigned depth)
{
    uint64_t own_sp = sp - FRAME_SIZE;
    uint64_t return_pc = function * FUNCTION_SIZE + 8;
    unsigned landing = 0;

    maybe_interrupt(m, function * FUNCTION_SIZE, sp - m->call_size);
    m->calls[function]++;
    m->live[function]++;
    spend(m, function, true, sp - m->call_size);
    while (!landing && depth < MAX_DEPTH && pick(m, 2)) {
        m->stack.transfer.is_call = true;
        m->stack.transfer.return_pc = return_pc;
        m->stack.transfer.return_sp = own_sp;
        landing = run(m, pick(m, KERNEL), own_sp, depth + 1);
        if (!landing) {
            vpmu_stack_return(&m->stack, return_pc, own_sp);
        }
        if (!landing || landing == depth) {
            landing = 0;
            spend(m, function, false, own_sp);
        }
    }
    if (!landing && function + 1 < KERNEL && !pick(m, 3)) {
        landing = run(m, function + 1, sp, depth);
        /* This frame is gone, so the jump was to the tail-called one's. */
        g_assert_cmpuint(landing, <, depth);
    } else if (!landing && depth > 1 && !pick(m, 8)) {
        landing = 1 + pick(m, depth - 1);
        /* It goes by a function of the C library's, as a real one does. */
        m->stack.transfer = (VPMUTransfer) {
            .is_call = true, .return_pc = return_pc, .return_sp = own_sp
        };
        m->calls[KERNEL]++;
        m->live[KERNEL]++;
        spend(m, KERNEL, true, own_sp - m->call_size);
        m->live[KERNEL]--;
    }
    m->live[function]--;
    return landing;
}

static void start(Machine *m)
{
    const uint16_t offsets[] = { 0 };

    vpmu_graph_init(&m->graph);
    vpmu_stack_init(&m->stack, &m->graph, m->graph.root, false);
    m->stack.counts = true;
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        VPMUSymbol symbol = { .entry = (uint64_t)i * FUNCTION_SIZE };

        for (unsigned block = 0; block < 2; block++) {
            m->code[i][block] = vpmu_graph_code(
                &m->graph, vpmu_graph_function(&m->graph, &symbol),
                symbol.entry + block, offsets, 1);
        }
    }
}

static void test_random_programs(gconstpointer call_size)
{
    Machine m = {
        .random = g_rand_new_with_seed(1),
        .call_size = GPOINTER_TO_UINT(call_size),
    };
    uint64_t spent, in_paths = 0;

    start(&m);
    for (unsigned i = 0; i < RUNS; i++) {
        m.stack.transfer = (VPMUTransfer) {
            .is_call = true, .return_sp = 1 << 20
        };
        g_assert_cmpuint(run(&m, 0, 1 << 20, 1), ==, 0);
        vpmu_stack_return(&m.stack, 0, 1 << 20);
        g_assert_true(m.stack.top == m.stack.frames);
    }
    spent = m.stack.spent.of[VPMU_COST_INSNS];
    vpmu_stack_destroy(&m.stack);

    for (unsigned i = 0; i < FUNCTIONS; i++) {
        const VPMUFunction *function = m.code[i][0]->function;

        g_assert_cmpuint(m.calls[i], >, RUNS / 4);
        g_assert_cmpuint(function->calls, ==, m.calls[i]);
        g_assert_cmpuint(function->inclusive.of[VPMU_COST_INSNS], ==,
                         m.inclusive[i]);
    }
    for (unsigned i = 0; i < m.graph.paths.items->len; i++) {
        const VPMUPath *path = m.graph.paths.items->pdata[i];

        in_paths += path->self[VPMU_COST_INSNS];
    }
    g_assert_cmpuint(in_paths, ==, spent);
    vpmu_graph_destroy(&m.graph);
    g_rand_free(m.random);
}

static void test_endless_tail_calls_take_no_room(void)
{
    Machine m = {};

    start(&m);
    for (unsigned i = 0; i < 3000; i++) {
        spend(&m, i % 3, true, 1 << 20);
    }
    g_assert_cmpuint(m.stack.top - m.stack.frames, ==, 3);
    g_assert_cmpuint(m.code[1][0]->function->calls, ==, 1000);
    g_assert_cmpuint(m.graph.paths.items->len, ==, 1 + 3);
    vpmu_stack_destroy(&m.stack);
    vpmu_graph_destroy(&m.graph);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/shadow-stack/pushed-returns", GUINT_TO_POINTER(8),
                         test_random_programs);
    g_test_add_data_func("/shadow-stack/link-register", GUINT_TO_POINTER(0),
                         test_random_programs);
    g_test_add_func("/shadow-stack/tail-calls",
                    test_endless_tail_calls_take_no_room);
    return g_test_run();
}
