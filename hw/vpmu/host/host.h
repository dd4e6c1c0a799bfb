/*
 * Virtual PMU: counting with the host's perf events
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HOST_HOST_H
#define HW_VPMU_HOST_HOST_H

#include "hw/vpmu/core/pool.h"
#include "hw/vpmu/vpmu.h"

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
    /* How the host counts each event, if it is in @translated. */
    uint64_t translated;
    VPMUHostSpec specs[VPMU_EVENTS];
} VPMUHost;

/* A source's state for a vCPU begins with this. */
typedef struct VPMUHostCpu {
    VPMUPool *pool;
    /* The counters have changed, and the guest has not run since. */
    bool changed;
    /* Sets the vCPU's origin, for a sample. */
    void (*locate)(VPMUCpu *vc);
} VPMUHostCpu;

/* host.c */

/* The names of the host's core PMUs.  @pmus gets their types. */
strList *vpmu_host_find_pmus(VPMUHostPmus *pmus);

/* Fails, with the remedy, unless this process may open @spec. */
bool vpmu_host_check_access(const VPMUHostSpec *spec, Error **errp);

/* Sets @s->host and the shape's events.  @native: the host takes their codes */
bool vpmu_host_init(VPMUState *s, bool in_guest, bool native, Error **errp);

/* What source=host refuses and gives up under any accelerator. */
bool vpmu_host_fit_machine(VPMUState *s, Error **errp);

void vpmu_host_describe(const VPMUState *s, VpmuInfo *info);

/* events.c */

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
