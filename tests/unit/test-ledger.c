/*
 * Budgets, against a model that counts one instruction at a time
 *
 * Random blocks run as translated code would run them, in random contexts, and
 * fault at random.  Every overflow must be seen at the very instruction at
 * which the model has it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/encoding-x86.h"
#include "hw/vpmu/source/tcg/ledger.h"

#define SEEDS 300
#define BLOCKS 400
#define MAX_LENGTH 24
#define COUNTERS 5

typedef struct Model {
    uint64_t period;
    uint64_t events;
    bool held;
    /* The number of the instruction that last completed a period. */
    uint64_t due_at;
} Model;

typedef struct Machine {
    GRand *rand;
    VPMUMeter meter;
    VPMULedger ledger;
    VPMUBank bank;
    VPMUCounter counters[COUNTERS];
    Model models[COUNTERS];
    uint64_t retired;
    uint64_t grants;
} Machine;

static Machine m;

static unsigned pick(unsigned choices)
{
    return g_rand_int_range(m.rand, 0, choices);
}

static void overflow(VPMUBank *bank, uint64_t overflowed)
{
    VPMU_FOREACH_BIT(i, overflowed) {
        g_assert_cmpuint(m.counters[i].value, ==, 0);
        g_assert_cmpuint(m.models[i].due_at, ==, m.retired);
        m.counters[i].value = -m.models[i].period;
    }
}

static void set_counter(unsigned i, VPMUEvent event, uint64_t code,
                        unsigned contexts, uint64_t period)
{
    m.models[i].period = period;
    m.counters[i] = (VPMUCounter) {
        .selector = vpmu_event_select(&vpmu_encoding_intel, event, code),
        .contexts = contexts,
        .width = 64,
        .overflow_width = 64,
        .value = -period,
    };
    m.bank.live |= 1u << i;
}

static void start(guint32 seed)
{
    g_clear_pointer(&m.rand, g_rand_free);
    m = (Machine) {
        .rand = g_rand_new_with_seed(seed),
        .ledger.meter = &m.meter,
        .bank = { .counters = m.counters, .overflow = overflow },
    };
}

static void model_retire(unsigned context, VPMUClassSet classes)
{
    m.retired++;
    VPMU_FOREACH_BIT(i, m.bank.live) {
        const VPMUSelector *sel = &m.counters[i].selector;
        Model *model = &m.models[i];
        bool holds = (m.counters[i].contexts & (1u << context)) &&
                     !(sel->classes & classes) == sel->invert;

        if (holds && !(sel->edge && model->held) &&
            ++model->events % model->period == 0) {
            model->due_at = m.retired;
        }
        model->held = holds;
    }
}

static void make_block(VPMUInsn *block, unsigned context)
{
    unsigned length = 1 + pick(MAX_LENGTH);
    uint32_t branch = 1u << pick(VPMU_CLASS_FAR + 1);

    branch = branch & VPMU_IS_COND ? VPMU_IS_COND : branch;
    for (unsigned i = 0; i < length; i++) {
        block[i] = (VPMUInsn) {
            .classes = VPMU_IS(INSN) | (i == length - 1 ? branch : 0) |
                       (pick(2) ? 1u << (VPMU_CLASS_LOAD + pick(3)) : 0),
            .left = length - i,
            .context = context,
        };
    }
}

static bool is_covered(const VPMUInsn *block)
{
    int32_t needs[VPMU_INSN_CLASSES];

    vpmu_block_needs(block, needs);
    for (unsigned cls = 0; cls < VPMU_INSN_CLASSES; cls++) {
        if (needs[cls] && needs[cls] > m.meter.budget[block->context][cls]) {
            return false;
        }
    }
    return true;
}

static void execute(const VPMUInsn *block)
{
    int32_t *budget = m.meter.budget[block->context];

    for (unsigned i = 0; i < block->left; i++) {
        VPMU_FOREACH_BIT(cls, block[i].classes & VPMU_CHARGED_CLASSES) {
            budget[cls]--;
        }
    }
    for (unsigned i = 0; i < block->left; i++) {
        VPMUClassSet classes = block[i].classes;

        if (!pick(100)) {
            vpmu_ledger_refund(&m.ledger, &block[i]);
            return;
        }
        if (!pick(200)) {
            /* A read of a counter, from a helper. */
            m.meter.insn = &block[i];
            vpmu_ledger_settle(&m.ledger, &m.bank);
            g_assert_cmpuint(m.ledger.retired, ==, m.retired);
            m.meter.insn = NULL;
        }
        if ((classes & VPMU_IS_COND) && pick(2)) {
            budget[VPMU_CLASS_COND_NOT_TAKEN]++;
            budget[VPMU_CLASS_COND_TAKEN]--;
            classes &= ~VPMU_IS(COND_NOT_TAKEN);
        } else {
            classes &= ~VPMU_IS(COND_TAKEN);
        }
        model_retire(block->context, classes);
    }
}

static void run_block(unsigned context)
{
    VPMUInsn block[MAX_LENGTH] = {};

    make_block(block, context);
    if (!is_covered(block)) {
        unsigned lead;

        vpmu_ledger_settle(&m.ledger, &m.bank);
        lead = vpmu_ledger_grant(&m.ledger, &m.bank, block);
        m.grants++;
        g_assert_true(lead || is_covered(block));
        for (unsigned i = 0; i < lead; i++) {
            block[i].left = lead - i;
        }
    }
    execute(block);
    if (m.meter.due) {
        vpmu_ledger_settle(&m.ledger, &m.bank);
    }
}

static void check_totals(void)
{
    vpmu_ledger_settle(&m.ledger, &m.bank);
    VPMU_FOREACH_BIT(i, m.bank.live) {
        const Model *model = &m.models[i];

        g_assert_cmpuint(m.counters[i].overflows, ==,
                         model->events / model->period);
        g_assert_cmpuint(m.counters[i].value + model->period, ==,
                         model->events % model->period);
    }
}

static void test_random_programs(void)
{
    static const uint64_t qualifiers[] = {
        0, 0, 0, 0, 0, 0, VPMU_X86_INV, VPMU_X86_EDGE,
        VPMU_X86_INV | VPMU_X86_EDGE,
    };

    for (guint32 seed = 0; seed < SEEDS; seed++) {
        unsigned context = 0;

        start(seed);
        for (unsigned i = 0; i <= seed % COUNTERS; i++) {
            VPMUEvent event = 1 + pick(VPMU_EVENT_LOAD_STORES);
            uint64_t code = 1 << 24 | qualifiers[pick(9)];
            unsigned contexts = 1 + pick(VPMU_ALL_CONTEXTS);

            set_counter(i, event, code, contexts, 1 + pick(1u << pick(12)));
        }
        for (unsigned n = 0; n < BLOCKS; n++) {
            context = pick(8) ? context : pick(VPMU_CONTEXTS);
            run_block(context);
        }
        check_totals();
    }
}

/* What keeps system calls fast: a change of context needs no new grant. */
static void test_counting_needs_one_grant(void)
{
    start(1);
    set_counter(0, VPMU_EVENT_INSTRUCTIONS, 0, VPMU_ALL_CONTEXTS, 1ull << 47);
    set_counter(1, VPMU_EVENT_BRANCHES, 0, VPMU_ALL_CONTEXTS, 1ull << 31);
    for (unsigned n = 0; n < BLOCKS; n++) {
        run_block(n % VPMU_CONTEXTS);
    }
    check_totals();
    g_assert_cmpuint(m.grants, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ledger/random-programs", test_random_programs);
    g_test_add_func("/ledger/counting-needs-one-grant",
                    test_counting_needs_one_grant);
    return g_test_run();
}
