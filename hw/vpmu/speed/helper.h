/*
 * Virtual PMU: what translated code calls when the jump cache misses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

DEF_HELPER_FLAGS_2(vpmu_find_target, TCG_CALL_NO_WG, cptr, env, i32)
