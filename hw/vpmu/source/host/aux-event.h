/*
 * Virtual PMU: one of the host kernel's perf events that has an AUX ring
 *
 * aux-event.c makes the system calls.  The unit tests simulate them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_AUX_EVENT_H
#define HW_VPMU_SOURCE_HOST_AUX_EVENT_H

/* After so much trace, or a page if that is more, the kernel signals. */
#define VPMU_AUX_WATERMARK (16 * 1024)

/* The first page, and the ring that says which parts of the trace are ready. */
#define VPMU_AUX_CONTROL_PAGES (1 + 2)

/* As in a perf_event_attr.  User mode is always traced. */
typedef struct VPMUAuxSpec {
    uint64_t config[3];
    uint64_t period;
    bool kernel;
} VPMUAuxSpec;

typedef struct VPMUAuxEvent {
    int fd;
    /* The ring of records follows it, where it says. */
    struct perf_event_mmap_page *page;
    const uint8_t *trace;
    size_t trace_size;
} VPMUAuxEvent;

/*
 * Opens it disabled, on the calling thread.  The kernel never overwrites trace
 * that has not been read.  Fails with errno set: to EPERM, if the rings would
 * lock too much memory.
 */
bool vpmu_aux_event_open(VPMUAuxEvent *event, uint32_t pmu,
                         const VPMUAuxSpec *spec, size_t trace_size);
void vpmu_aux_event_close(VPMUAuxEvent *event);

/* When it has been disabled, all its trace is in the ring. */
void vpmu_aux_event_enable(VPMUAuxEvent *event, bool enable);

/* Replaces the address filters, which are spelled as the kernel has them. */
bool vpmu_aux_event_set_filter(VPMUAuxEvent *event, const char *filter);

#endif
