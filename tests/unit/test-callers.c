/*
 * Shadow stacks of sessions, and walks of a hostile guest's memory
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/shadow-stacks.h"
#include "hw/vpmu/guest/task.h"

#define RAM_SIZE 65536
#define USER_STACK 0x7000000
#define SPACE 0x5000

static uint8_t ram[RAM_SIZE];
static unsigned reads;

static bool read_ram(void *unused, uint64_t address, void *data, size_t size)
{
    reads++;
    if (address > RAM_SIZE || size > RAM_SIZE - address) {
        return false;
    }
    memcpy(data, ram + address, size);
    return true;
}

static void poke(uint64_t address, uint64_t value)
{
    value = GUINT64_TO_LE(value);
    memcpy(ram + address, &value, sizeof(value));
}

static bool any_call(uint64_t bytes)
{
    return true;
}

static VPMUShadowCpu start(VPMUShadowStacks *all)
{
    VPMUShadowCpu cpu;

    vpmu_shadow_init(&cpu);
    cpu.all = all;
    vpmu_shadow_clear(&cpu, false);
    return cpu;
}

static VPMUShadowPlace *at(uint64_t pc, uint64_t sp, bool in_user)
{
    static VPMUShadowPlace place;

    place = (VPMUShadowPlace) { pc, sp, 0, SPACE, in_user };
    return &place;
}

/* @expected has the callers in hexadecimal, and a bar before user mode. */
static void expect(const VPMUShadowCpu *cpu, uint64_t pc, const char *expected)
{
    g_autoptr(GString) text = g_string_new("");
    VPMUChain chain = {};

    vpmu_chain_add(&chain, pc, cpu->stack.in_kernel);
    vpmu_shadow_read(cpu, pc, &(VPMUView) {}, &chain);
    for (unsigned i = 1; i < chain.count; i++) {
        g_string_append_printf(text, "%s%" PRIx64 " ",
                               i == chain.in_kernel ? "| " : "",
                               chain.addresses[i]);
    }
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

/* A task sleeps on one vCPU, and wakes on another past calls that stuff. */
static void test_switch(void)
{
    VPMUShadowStacks *all = vpmu_shadow_stacks_new();
    VPMUShadowCpu first = start(all), second = start(all);

    vpmu_shadow_call(&first, 0xa0, 0xa5, USER_STACK);
    expect(&first, 0xa0, "");
    expect(&first, 1, "a5");
    vpmu_shadow_enter(&first, 0xb0, at(0xb2, USER_STACK - 8, true), false);
    vpmu_shadow_call(&first, 0xc0, 0xc5, 0x14000);
    expect(&first, 1, "c5 | b2 a5");
    vpmu_shadow_return(&first, 0xd0, at(0xe0, 0x24000, false));
    expect(&first, 1, "");

    vpmu_shadow_clear(&second, true);
    vpmu_shadow_call(&second, 0xc0, 0xc5, 0x34000);
    for (unsigned i = 0; i < 32; i++) {
        vpmu_shadow_call(&second, 0xf0, 0xf5, 0x14000 - 56 - 8 * i);
    }
    vpmu_shadow_return(&second, 0xd0, at(0xc5, 0x14000, false));
    expect(&second, 1, "| b2 a5");
    vpmu_shadow_leave(&second, 0xd8, at(0xb2, USER_STACK - 8, true), 8);
    expect(&second, 1, "a5");

    vpmu_shadow_return(&first, 0xd0, at(0xc5, 0x34000, false));
    expect(&first, 0xd0, "c5");
    g_assert_cmpuint(vpmu_shadow_stacks_bytes(all), ==, 0);
    vpmu_shadow_destroy(&first);
    vpmu_shadow_destroy(&second);
    vpmu_shadow_stacks_free(all);
}

static void test_deep_recursion_keeps_its_root(void)
{
    VPMUShadowStacks *all = vpmu_shadow_stacks_new();
    VPMUShadowCpu cpu = start(all);
    unsigned depth = 10 * VPMU_MAX_SHADOW_FRAMES;

    vpmu_shadow_call(&cpu, 0x10, 0x15, USER_STACK);
    for (unsigned i = 1; i <= depth; i++) {
        vpmu_shadow_call(&cpu, 0x20, 0x25, USER_STACK - 16 * i);
    }
    for (unsigned i = depth; i > 1; i--) {
        vpmu_shadow_return(&cpu, 0x30, at(0x25, USER_STACK - 16 * i, true));
    }
    expect(&cpu, 1, "25 15");
    vpmu_shadow_destroy(&cpu);
    vpmu_shadow_stacks_free(all);
}

/* Near to each other, so that frames match; or at the ends of the range. */
static uint64_t random_address(GRand *rand)
{
    uint64_t small = g_rand_int_range(rand, 0, 64);

    switch (g_rand_int_range(rand, 0, 4)) {
    case 0:
        return -small;
    case 1:
        return (uint64_t)g_rand_int(rand) << 8;
    default:
        return small * 8 + g_rand_int_range(rand, 0, 3) * 0x100000;
    }
}

static void random_step(VPMUShadowCpu *cpu, GRand *rand)
{
    VPMUShadowPlace *place = at(random_address(rand), random_address(rand),
                                g_rand_boolean(rand));

    switch (g_rand_int_range(rand, 0, 8)) {
    case 0:
        vpmu_shadow_return(cpu, 1, place);
        break;
    case 1:
        vpmu_shadow_jump(cpu, 1, place);
        break;
    case 2:
        vpmu_shadow_enter(cpu, 1, place, g_rand_boolean(rand));
        break;
    case 3:
        vpmu_shadow_leave(cpu, 1, place, 8);
        break;
    default:
        vpmu_shadow_call(cpu, 1, place->pc, place->sp);
    }
}

static void test_any_branches_stay_in_bounds(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    VPMUShadowStacks *all = vpmu_shadow_stacks_new();
    VPMUShadowCpu cpu = start(all);
    size_t most = 0;

    for (unsigned i = 0; i < 2000000; i++) {
        const VPMUShadowStack *s = &cpu.stack;
        unsigned signals = 0;

        random_step(&cpu, rand);
        g_assert_true(s->frames <= s->top && s->top <= s->limit);
        g_assert_true(s->frames <= cpu.last_top && cpu.last_top <= s->limit);
        g_assert_cmpint(s->limit - s->frames, <, VPMU_MAX_SHADOW_FRAMES);
        most = MAX(most, vpmu_shadow_stacks_bytes(all));
        for (const VPMUShadowFrame *f = s->top; f > s->frames; f--) {
            signals += f->kind == VPMU_FRAME_SIGNAL;
        }
        g_assert_cmpuint(signals, ==, s->signals);
    }
    g_assert_cmpuint(most, >, VPMU_MAX_PARKED_BYTES / 100 * 99);
    g_assert_cmpuint(most, <=, VPMU_MAX_PARKED_BYTES);
    vpmu_shadow_destroy(&cpu);
    vpmu_shadow_stacks_free(all);
}

/* Four levels of 4 KiB, as x86 has them: a page, and a block of 2 MiB. */
static void test_translation(void)
{
    VPMUPageTables tables = { 0x1000, 48, 12, 8, 0xffffffffff000, 0x80, 0x80 };
    VPMUView view = { .tables = { tables, tables }, .ram.read = read_ram };
    uint64_t physical;

    memset(ram, 0, sizeof(ram));
    poke(0x1000 + 8 * 511, 0x2001);
    poke(0x2000 + 8 * 510, 0x3001);
    poke(0x3000 + 8 * 8, 0x4001);
    poke(0x3000 + 8 * 9, 0x600081);
    poke(0x4000 + 8 * 3, 0x8000000000009001);
    g_assert_true(vpmu_view_translate(&view, 0xffffffff81003abc, &physical));
    g_assert_cmphex(physical, ==, 0x9abc);
    g_assert_true(vpmu_view_translate(&view, 0xffffffff81212345, &physical));
    g_assert_cmphex(physical, ==, 0x612345);
    g_assert_false(vpmu_view_translate(&view, 0xffffffff81004000, &physical));

    view.tables[1].root = 0x5000;
    g_assert_false(vpmu_view_translate(&view, 0xffffffff81003abc, &physical));
    view.hidden_root = 0x1000;
    g_assert_true(vpmu_view_translate(&view, 0xffffffff81003abc, &physical));
}

static void test_any_memory_ends_a_walk(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    unsigned longest = 0;

    for (unsigned round = 0; round < 2000; round++) {
        unsigned page_bits = 12 + 2 * g_rand_int_range(rand, 0, 3);
        VPMUPageTables tables = {
            0, round % 2 ? 0 : g_rand_int_range(rand, page_bits + 1, 58),
            page_bits, 4 << g_rand_boolean(rand), RAM_SIZE - (1 << page_bits), 2
        };
        VPMUView view = {
            .word_size = 4 << g_rand_boolean(rand),
            .has_signatures = g_rand_boolean(rand),
            .tables = { tables, tables },
            .ram.read = read_ram,
        };
        VPMUChain chain = {};
        VPMUTaskInfo task;

        for (unsigned at = 0; at < RAM_SIZE; at += 8) {
            poke(at, round % 4 == 1 ? at + 16
                                    : g_rand_int_range(rand, 0, RAM_SIZE));
        }
        reads = 0;
        vpmu_walk_frames(&view, (VPMUFrameWalk) { 8, 0, g_rand_boolean(rand) },
                         any_call, &chain);
        vpmu_task_read(&view, &(VPMUTaskLayout) { 8, 1, 2, 3, 4, 5, 6 }, &task);
        g_assert_cmpuint(reads, <, 20000);
        g_assert_true(g_str_is_ascii(task.name));
        longest = MAX(longest, chain.count);
    }
    g_assert_cmpuint(longest, ==, VPMU_MAX_CHAIN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/callers/switch", test_switch);
    g_test_add_func("/callers/deep", test_deep_recursion_keeps_its_root);
    g_test_add_func("/callers/random", test_any_branches_stay_in_bounds);
    g_test_add_func("/view/translation", test_translation);
    g_test_add_func("/view/random", test_any_memory_ends_a_walk);
    return g_test_run();
}
