/*
 * Virtual PMU: warnings that a guest can cause, each given once
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MONITOR_WARN_ONCE_H
#define HW_VPMU_MONITOR_WARN_ONCE_H

#define VPMU_MAX_WARNINGS 128

/* What tells one warning of a kind from the others. */
typedef struct VPMUWarningKey {
    uint64_t subject;
    uint64_t detail;
} VPMUWarningKey;

/* The warnings of one kind that have been given.  It starts as zeros. */
typedef struct VPMUWarnings {
    /* What they are about, in the plural. */
    const char *subjects;
    GMutex lock;
    unsigned count;
    bool overflowed;
    VPMUWarningKey keys[VPMU_MAX_WARNINGS];
} VPMUWarnings;

typedef enum VPMUWarningState {
    VPMU_WARNING_NEW,
    VPMU_WARNING_GIVEN,
    VPMU_WARNING_TOO_MANY,
} VPMUWarningState;

/*
 * The caller warns if @key is new.  This says so itself, once, when there are
 * too many.  Any thread may call.
 */
VPMUWarningState vpmu_warnings_add(VPMUWarnings *warnings, VPMUWarningKey key);

#endif
