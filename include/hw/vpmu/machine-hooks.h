/*
 * Virtual PMU: the calls that the machine as a whole makes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MACHINE_HOOKS_H
#define HW_VPMU_MACHINE_HOOKS_H

#include "qapi/qapi-types-run-state.h"

/*
 * Whether the accelerator @name cannot serve the command line's vpmu device,
 * and TCG is there to fall back to.  If so, this has said why.
 */
bool vpmu_rules_out_accel(const char *name);

/* Any thread may call these three, before it acts on what has happened. */
void vpmu_guest_panicked(void);
void vpmu_watchdog_expired(void);
void vpmu_reset_requested(ShutdownCause cause);

#endif
