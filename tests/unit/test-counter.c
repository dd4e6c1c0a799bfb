/*
 * Counter arithmetic
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/counter.h"

static void test_wrap(void)
{
    VPMUCounter c = { .width = 48, .overflow_width = 48 };

    vpmu_counter_write(&c, -5);
    g_assert_cmphex(c.value, ==, 0xfffffffffffb);
    g_assert_cmpuint(vpmu_counter_headroom(&c), ==, 4);
    g_assert_false(vpmu_counter_add(&c, 4));
    g_assert_true(vpmu_counter_add(&c, 1));
    g_assert_cmpuint(c.value, ==, 0);
    g_assert_cmpuint(c.overflows, ==, 1);
}

static void test_overflow_below_the_top(void)
{
    VPMUCounter c = { .width = 64, .overflow_width = 32, .value = 0x7ffffffff };

    g_assert_cmpuint(vpmu_counter_headroom(&c), ==, 0);
    g_assert_true(vpmu_counter_add(&c, 1));
    g_assert_cmphex(c.value, ==, 0x800000000);
}

static void test_full_width(void)
{
    VPMUCounter c = { .width = 64, .overflow_width = 64 };

    g_assert_cmpuint(vpmu_counter_headroom(&c), ==, UINT64_MAX);
    c.prescale = 6;
    g_assert_cmpuint(vpmu_counter_headroom(&c), ==, UINT64_MAX);
}

static void test_prescaler(void)
{
    VPMUCounter c = {
        .width = 64, .overflow_width = 32, .prescale = 6, .value = 0xfffffffe,
    };

    g_assert_cmpuint(vpmu_counter_headroom(&c), ==, 127);
    g_assert_false(vpmu_counter_add(&c, 100));
    g_assert_cmphex(c.value, ==, 0xffffffff);
    g_assert_cmpuint(vpmu_counter_headroom(&c), ==, 27);
    g_assert_false(vpmu_counter_add(&c, 27));
    g_assert_true(vpmu_counter_add(&c, 1));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counter/wrap", test_wrap);
    g_test_add_func("/counter/overflow-below-the-top",
                    test_overflow_below_the_top);
    g_test_add_func("/counter/full-width", test_full_width);
    g_test_add_func("/counter/prescaler", test_prescaler);
    return g_test_run();
}
