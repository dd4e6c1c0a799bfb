/*
 * Virtual PMU: the way of a session's samples from the vCPUs to its file
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_RECORDER_H
#define HW_VPMU_SESSION_RECORDER_H

#include "hw/vpmu/session/perf-data.h"
#include "qapi/qapi-types-vpmu.h"

typedef struct VPMURecorder VPMURecorder;

/* Opens the file, and leaves it as it is.  The arguments must outlive it. */
VPMURecorder *vpmu_recorder_new(const VpmuSessionConfig *config,
                                const VPMUPerfLayout *layout, Error **errp);
void vpmu_recorder_free(VPMURecorder *r);

/* Whether both have one file open. */
bool vpmu_recorder_same_file(const VPMURecorder *a, const VPMURecorder *b);

/* Gives @cpu its rings, if it has none.  Without them, all of it is lost. */
bool vpmu_recorder_add_cpu(VPMURecorder *r, unsigned cpu, Error **errp);

/* Empties the file, and starts the thread that writes to it. */
bool vpmu_recorder_start(VPMURecorder *r, Error **errp);
/*
 * Writes what is left, and closes the file.  The rings stay, since vCPUs may
 * still be running when QEMU exits.
 */
void vpmu_recorder_stop(VPMURecorder *r);

/* For the thread of @cpu, which never waits here.  NULL means it is lost. */
VPMUSample *vpmu_recorder_reserve(VPMURecorder *r, unsigned cpu, VPMULane lane);
void vpmu_recorder_publish(VPMURecorder *r, unsigned cpu, VPMULane lane);
/* Counts @samples that were never taken as lost. */
void vpmu_recorder_skip(VPMURecorder *r, unsigned cpu, uint64_t samples);

uint64_t vpmu_recorder_lost(VPMURecorder *r);
/* Why the file is incomplete, newly allocated; or NULL. */
char *vpmu_recorder_error(VPMURecorder *r);

#endif
