/*
 * Virtual PMU: what translated x86 code calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

DEF_HELPER_4(vpmu_bulk_string, void, env, i32, i32, i32)
DEF_HELPER_FLAGS_3(vpmu_ptwrite, TCG_CALL_NO_WG, void, env, tl, i32)
