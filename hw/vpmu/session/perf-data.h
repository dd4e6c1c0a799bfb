/*
 * Virtual PMU: writing a session as perf.data
 *
 * An address space appears as a process: its name is the address of its top
 * page table, from which its id is made.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_PERF_DATA_H
#define HW_VPMU_SESSION_PERF_DATA_H

#include "hw/vpmu/session/layout.h"

/* @cycles have passed since the branch before it. */
uint64_t vpmu_perf_branch_flags(const VPMUBranch *branch, uint16_t cycles);

typedef struct VPMUPerfData VPMUPerfData;

/*
 * @fd is an empty regular file, at the absolute @path.  All three must outlive
 * the result.
 */
VPMUPerfData *vpmu_perf_data_new(int fd, const char *path,
                                 const VPMUPerfLayout *layout);
void vpmu_perf_data_free(VPMUPerfData *data);

/* These only add to a buffer.  The first three take a slot of their lane. */
void vpmu_perf_data_add_sample(VPMUPerfData *data, unsigned cpu,
                               const VPMUSample *sample);
void vpmu_perf_data_add_code(VPMUPerfData *data, unsigned cpu,
                             const VPMUSample *slot);
void vpmu_perf_data_add_trace(VPMUPerfData *data, unsigned cpu,
                              const VPMUSample *slot);
void vpmu_perf_data_add_lost(VPMUPerfData *data, unsigned cpu, uint64_t count);
size_t vpmu_perf_data_buffered(const VPMUPerfData *data);

/*
 * Empties the buffer into the file.  Returns 0 or a negative errno.  Either
 * way the file is whole afterwards, as of the last flush that succeeded.
 */
int vpmu_perf_data_flush(VPMUPerfData *data);

/* After the last flush: adds the index of a trace.  It returns as that does. */
int vpmu_perf_data_finish(VPMUPerfData *data);

#endif
