/*
 * The numbers that stand for sets of instrumentation
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/tcg/modes.h"

static void test_a_set_keeps_its_number(void)
{
    VPMUModes modes = {};
    unsigned wide = vpmu_mode_for(&modes, 7);
    unsigned narrow = vpmu_mode_for(&modes, 1);

    g_assert_cmpuint(vpmu_mode_for(&modes, 0), ==, 0);
    g_assert_cmpuint(modes.sets[wide], ==, 7);
    g_assert_cmpuint(modes.sets[narrow], ==, 1);
    g_assert_cmpuint(vpmu_mode_for(&modes, 7), ==, wide);
    g_assert_cmpuint(vpmu_mode_for(&modes, 1), ==, narrow);
}

static void test_a_full_table_gives_the_smallest_superset(void)
{
    VPMUModes modes = {};

    /* These are 3, 6, 12 and so on, and take all but the first and the last. */
    for (unsigned i = 0; i < VPMU_MODES - 2; i++) {
        g_assert_cmpuint(modes.sets[vpmu_mode_for(&modes, 3u << i)], ==,
                         3u << i);
    }
    g_assert_cmpuint(modes.sets[vpmu_mode_for(&modes, 1)], ==, 3);
    g_assert_cmpuint(modes.sets[vpmu_mode_for(&modes, 5)], ==, UINT32_MAX);
    g_assert_cmpuint(vpmu_mode_for(&modes, 0), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/modes/stable", test_a_set_keeps_its_number);
    g_test_add_func("/modes/full",
                    test_a_full_table_gives_the_smallest_superset);
    return g_test_run();
}
