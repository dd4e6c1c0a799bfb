/*
 * Virtual PMU: counting with the host's perf events
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_HOST_H
#define HW_VPMU_SOURCE_HOST_HOST_H

#include "hw/vpmu/source/host/pool.h"
#include "hw/vpmu/source/host/aux-session.h"
#include "hw/vpmu/cpu.h"

#define VPMU_HOST_PMU_FOLDER "/sys/bus/event_source/devices"

/* What an event that counts has mapped. */
#define VPMU_HOST_EVENT_PAGES 2

/* A context for time in which no guest code runs. */
#define VPMU_NOWHERE VPMU_CONTEXTS

typedef struct VPMUHost {
    /* The core PMUs, by name.  With none, only the clock counts. */
    strList *pmu_names;
    VPMUPoolConfig pool;
    /* The events count only inside a KVM guest. */
    bool in_guest;
    bool has_vendor_names;
    /* The guest's events, knowing of the host's. */
    VPMUEventTable table;
    /* How the host counts each event, where that is known. */
    bool translated[VPMU_EVENTS];
    VPMUHostSpec specs[VPMU_EVENTS];
    /* Those that back the guest's trace unit, if it has one. */
    strList *trace_names;
    VPMUAuxPmus trace_pmus;
} VPMUHost;

/* A trace unit that the host backs.  The vCPU's own thread calls it. */
typedef struct VPMUHostTracer VPMUHostTracer;
struct VPMUHostTracer {
    /* Guest code is about to run. */
    void (*enter)(VPMUHostTracer *tracer);
    /* It has stopped.  Nothing may be left for later. */
    void (*leave)(VPMUHostTracer *tracer);
    VPMUAuxSession *session;
};

/* A source's state for a vCPU begins with this. */
typedef struct VPMUHostCpu {
    VPMUPool *pool;
    /* The counters have changed, and the guest has not run since. */
    bool changed;
    /* Sets the vCPU's origin, for a sample. */
    void (*locate)(VPMUCpu *vc);
    /* NULL unless the guest is tracing. */
    VPMUHostTracer *tracer;
    /* The session that may have events open, and when to look at it again. */
    VPMUAuxSession *leased;
    QEMUTimer *lease;
    bool has_traced;
} VPMUHostCpu;

/* NULL if the source has no use of the host's events. */
static inline VPMUHost *vpmu_host(const VPMUState *s)
{
    return s->source_state;
}

/* host.c */

/* NULL if there is no such file. */
char *vpmu_host_read_pmu_file(const char *pmu, const char *name);

/* The names of the core PMUs that have a CPU.  @pmus gets their types. */
strList *vpmu_host_find_pmus(VPMUHostPmus *pmus);

/* From errno, for an event on @pmu that could not be opened. */
void vpmu_host_explain_refusal(const char *pmu, bool with_kernel, Error **errp);

/* Fails, with the remedy, unless this process may open @spec. */
bool vpmu_host_check_access(const VPMUHostSpec *spec, Error **errp);

/*
 * Sets up vpmu_host() and the shape's events.  With @native, the host's PMU
 * takes the guest's codes as they are.
 */
bool vpmu_host_init(VPMUState *s, bool in_guest, bool native, Error **errp);

/* What source=host refuses and gives up under any accelerator. */
bool vpmu_host_fit_machine(VPMUState *s, Error **errp);

/* describe.c */

void vpmu_host_describe(const VPMUState *s, VpmuInfo *info);

/* absent-events.c */

/* Whether @spec, which stands for @event, is seen to count nothing. */
bool vpmu_host_fails_trial(const VPMUHostPmus *pmus, VPMUEvent event,
                           const VPMUHostSpec *spec);

/* Asks the host about each row of @table, whose codes must be the host's. */
void vpmu_host_find_absent_events(VPMUEventTable *table);
bool vpmu_host_lacks(uint64_t code);

/* aux-lease.c */

/* For a unit's program().  @tracer is NULL while the guest is not tracing. */
void vpmu_host_set_tracer(VPMUCpu *vc, VPMUHostTracer *tracer);

/* aux-pmus.c */

/* 0 if there is no such file. */
uint64_t vpmu_host_pmu_number(const char *pmu, const char *file, unsigned base);

/*
 * Takes the PMUs whose names match @pattern, if each will open @spec.  @remedy
 * says what brings them up on a host that has the hardware.
 */
bool vpmu_host_find_trace(VPMUHost *host, const char *pattern,
                          const char *remedy, const VPMUAuxSpec *spec,
                          Error **errp);

/* event-map.c */

void vpmu_host_translate_events(VPMUHost *host);

/* Returns false if the host cannot count @selector. */
bool vpmu_host_spec(const VPMUHost *host, const VPMUSelector *selector,
                    VPMUHostSpec *spec);

VpmuQuality vpmu_host_quality(const VPMUState *s, const VPMUSelector *selector);

/* libpfm.c */

/* Returns whether it knows the host's core PMU. */
bool vpmu_libpfm_init(void);
bool vpmu_libpfm_find_code(const char *name, uint64_t *code);

/* perf-event.c */

struct perf_event_attr;

/* On the calling thread.  Returns a descriptor, or -1 with errno set. */
int vpmu_host_open_attr(struct perf_event_attr *attr, int leader);

/* Makes the event with @fd send the signal that kicks a vCPU. */
bool vpmu_host_signal_this_thread(int fd);

/* A bare descriptor, disabled, with KVM's own claim to a counter; or -1. */
int vpmu_host_open_pinned(const VPMUHostSpec *spec);

/* Of an event that is enabled. */
bool vpmu_host_event_may_peek(const VPMUHostEvent *event);

/* Ends the interrupts of the event with @fd.  A signal handler may call it. */
void vpmu_host_silence(int fd);

/* banks.c */

void vpmu_host_attach(VPMUCpu *vc, void (*locate)(VPMUCpu *vc));
void vpmu_host_detach(VPMUCpu *vc);
void vpmu_host_commit(VPMUCpu *vc, bool by_insn);

/* The vCPU's own thread calls these two, around guest code. */

void vpmu_host_resume(VPMUCpu *vc, unsigned context);
/* Advances the counters by what has happened in @context since. */
void vpmu_host_collect(VPMUCpu *vc, unsigned context);

/* under-kvm.c */

/* The operations that source=kvm uses for the operator's sessions. */
void vpmu_host_kvm_locate(VPMUCpu *vc);
bool vpmu_host_kvm_check_session(VPMUSession *session, Error **errp);

#endif
