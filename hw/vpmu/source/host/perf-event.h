/*
 * Virtual PMU: one of the host kernel's perf events
 *
 * host/perf-event.c makes the system calls.  The unit tests simulate them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_PERF_EVENT_H
#define HW_VPMU_SOURCE_HOST_PERF_EVENT_H

/* A period that is never reached. */
#define VPMU_NO_PERIOD (1ull << 62)

#define VPMU_MAX_GROUP 32

typedef enum VPMUHostKind {
    /* The code is perf's own number for the event. */
    VPMU_HOST_GENERIC,
    VPMU_HOST_CACHE,
    VPMU_HOST_RAW,
    /* Nanoseconds of the thread's CPU time. */
    VPMU_HOST_CLOCK,
    /* It counts nothing, needs no counter, and is enabled from the start. */
    VPMU_HOST_LEADER,
} VPMUHostKind;

typedef struct VPMUHostSpec {
    VPMUHostKind kind;
    uint64_t code;
    /* The levels of a KVM guest that count; with none, the host's user mode. */
    unsigned guest_levels;
    /* For a raw code that has a further register, such as OFFCORE_RSP. */
    uint64_t extra;
} VPMUHostSpec;

typedef struct VPMUReading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
} VPMUReading;

/* What has happened since the last look. */
typedef struct VPMUInterrupts {
    unsigned count;
    /* The kernel has stopped the event; a new period starts it again. */
    bool throttled;
} VPMUInterrupts;

typedef struct VPMUHostEvent VPMUHostEvent;

/*
 * Opens it disabled, on the calling thread, which it signals on overflow.
 * @pmu is the type of one of several core PMUs, or 0.  Fails with errno set.
 */
VPMUHostEvent *vpmu_host_event_open(const VPMUHostSpec *spec, uint32_t pmu,
                                    VPMUHostEvent *leader);
void vpmu_host_event_close(VPMUHostEvent *event);

void vpmu_host_event_enable(VPMUHostEvent *event, bool enable);

/* It overflows after each @period events from now. */
void vpmu_host_event_set_period(VPMUHostEvent *event, uint64_t period);

/* One system call.  A leader's also gets the counts of its group. */
bool vpmu_host_event_read(VPMUHostEvent *event, VPMUReading *reading);

/* As of @leader's last read. */
uint64_t vpmu_host_event_member_count(const VPMUHostEvent *leader,
                                      const VPMUHostEvent *member);

/*
 * No system call.  Fails unless the event is on a counter that user space may
 * read.  @missed_ns is its time enabled less its time running.
 */
bool vpmu_host_event_peek(VPMUHostEvent *event, uint64_t *count,
                          uint64_t *missed_ns);

/* No system call. */
VPMUInterrupts vpmu_host_event_take_interrupts(VPMUHostEvent *event);

#endif
