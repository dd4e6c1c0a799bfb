/*
 * Virtual PMU: the device, and the interfaces between its parts
 *
 * A front end knows a PMU's registers, and no source.  A source knows events,
 * and no registers.  They meet in the counters of a VPMUCpu.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_VPMU_H
#define HW_VPMU_VPMU_H

#include "hw/core/cpu.h"
#include "hw/qdev-core.h"
#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/models/geometry.h"
#include "hw/vpmu/events/policy.h"
#include "hw/vpmu/hwtrace/flow.h"
#include "hw/vpmu/hwtrace/sampler.h"
#include "qapi/qapi-types-vpmu.h"
#include "qemu/notify.h"

#define TYPE_VPMU "vpmu"
OBJECT_DECLARE_SIMPLE_TYPE(VPMUState, VPMU)

#define VPMU_MAX_COUNTERS 32
#define VPMU_SOURCE_STATE_SIZE(cpu_size) ROUND_UP(cpu_size, 64)

typedef struct VPMUCpu VPMUCpu;
typedef struct VPMUKvmTarget VPMUKvmTarget;
typedef struct VPMUSession VPMUSession;
typedef struct VPMUUnit VPMUUnit;

/* What the guest's PMU looks like; the same on all vCPUs. */
typedef struct VPMUShape {
    const VPMUEventTable *events;
    unsigned version;
    unsigned general;
    unsigned general_width;
    unsigned max_general;
    unsigned fixed;
    unsigned fixed_width;
} VPMUShape;

typedef struct VPMUFrontEnd {
    VpmuKind kind;
    /* Of the front end's per-vCPU structure, which begins with a VPMUCpu. */
    size_t cpu_size;
    /* For that structure's registers. */
    const VMStateDescription *vmsd;
    /* Optional: those that this kind of PMU can have.  Ends in NULL. */
    const VPMUUnit *const *units;

    /* Whether this is the kind of PMU that @cs would have. */
    bool (*claims)(CPUState *cs);
    /* Fills in @shape.  Its @general is the user's choice already, or 0. */
    bool (*describe)(CPUState *cs, VPMUShape *shape, Error **errp);
    /* Optional: wires the registers into the CPU. */
    void (*attach)(VPMUCpu *vc);
    /* Gives the registers their reset values; the counters are zero. */
    void (*reset)(VPMUCpu *vc);
    /* Sets up every counter as the registers say. */
    void (*program)(VPMUCpu *vc);
    /* @counters, a bit mask, have overflowed. */
    void (*overflow)(VPMUCpu *vc, uint64_t counters);
} VPMUFrontEnd;

/* What differs between target architectures. */
typedef struct VPMUTarget {
    SysEmuTarget arch;
    /* Ends in NULL. */
    const VPMUFrontEnd *const *front_ends;
    /* For the error when none claims the CPU: what would work. */
    const char *cpu_hint;
    /* The others are the kernel's. */
    unsigned user_contexts;

    /* The context that @cs is in.  The flags of a TB must determine it. */
    unsigned (*context)(CPUState *cs);
    /* The register that points to the current process's top page table. */
    uint64_t (*page_table)(CPUState *cs);
    /* Its bits that hold the address, in the current format of page tables. */
    uint64_t (*page_table_mask)(CPUState *cs);
    /* Optional: whether the translator names classes in the current state. */
    bool (*classifies)(CPUState *cs);
    /*
     * An instruction that began in @context has left the translated code by
     * an exception, and the PC has not moved on.  Did it retire all the same?
     */
    bool (*trap_retires)(CPUState *cs, unsigned context);
    /* Fills in what @cs tells the guest of its caches and TLBs. */
    void (*describe_caches)(CPUState *cs, VPMUGeometry *geometry);
    /* Whether the host's CPU is of the same model as @cs. */
    bool (*is_host_model)(CPUState *cs);
    /* The name of a raw @code that has no row, or NULL.  Free it. */
    char *(*event_name)(CPUState *cs, uint64_t code);
    /* NULL in a build without KVM. */
    const VPMUKvmTarget *kvm;
} VPMUTarget;

extern const VPMUTarget vpmu_target;

/* The operations from @init on are optional. */
typedef struct VPMUSource {
    VpmuSource id;
    /* The name of the accelerator that it works under. */
    const char *accel;
    /* Of VPMUCpu.source_state. */
    size_t cpu_size;
    /* Optional: for that state. */
    const VMStateDescription *vmsd;
    /* The counters are only a copy, which sync() makes. */
    bool copies;

    VpmuQuality (*quality)(const VPMUState *s, const VPMUSelector *selector);
    void (*attach)(VPMUCpu *vc);
    /* Brings the counters' values up to date. */
    void (*sync)(VPMUCpu *vc);
    /* The counters were changed, perhaps @by_insn that has yet to retire. */
    void (*commit)(VPMUCpu *vc, bool by_insn);

    /* Fails if it cannot work here.  It may cut the shape down. */
    bool (*init)(VPMUState *s, Error **errp);
    /* The device is complete. */
    void (*start)(VPMUState *s);
    void (*detach)(VPMUCpu *vc);
    /* The registers have been given their reset values. */
    void (*reset)(VPMUCpu *vc);
    /* @policy is about to replace the device's. */
    bool (*set_policy)(VPMUState *s, const VPMUPolicy *policy, Error **errp);
    bool (*check_session)(VPMUSession *session, Error **errp);
    /* Adds what it has to say to the answer of query-vpmu. */
    void (*describe)(const VPMUState *s, VpmuInfo *info);
    /*
     * A source with this follows the control flow.  Returns a count that rises
     * by one with each instruction, while anyone follows.
     */
    uint64_t (*retired)(VPMUCpu *vc);
} VPMUSource;

extern const VPMUSource vpmu_source_tcg;
extern const VPMUSource vpmu_source_host_tcg;
extern const VPMUSource vpmu_source_host_kvm;
extern const VPMUSource vpmu_source_kvm;

/* How the guest has used a counter, in virtual time. */
typedef struct VPMUUsage {
    /* A VpmuCounterState */
    uint8_t state;
    /* Up to when the sums go. */
    int64_t until;
    uint64_t enabled_ns;
    uint64_t running_ns;
    /* The part of its time, from 0 to 1, that it lacks a host counter. */
    double missed;
} VPMUUsage;

/* Where an event happened. */
typedef struct VPMUOrigin {
    vaddr pc;
    uint64_t address_space;
    unsigned context;
} VPMUOrigin;

/* Names joined by '+', or NULL. */
typedef struct VPMUPolicyLists {
    char *allow;
    char *deny;
} VPMUPolicyLists;

/*
 * One vCPU's PMU.  There is no lock: only the vCPU's own thread touches it,
 * or any thread while the vCPU is stopped.
 */
struct VPMUCpu {
    /* First, so that translated code reaches it with short offsets. */
    VPMUFlow flow;
    VPMUState *vpmu;
    CPUState *cs;
    /* Its cpu_index, which it has lost by the time we hear of its unplug. */
    int index;
    /* The guest's counters: the general ones, then the fixed ones. */
    VPMUCounter counters[VPMU_MAX_COUNTERS];
    VPMUUsage usage[VPMU_MAX_COUNTERS];
    /* The bank of those, and the head of the list of all this vCPU's. */
    VPMUBank bank;
    /* The classes that the source wants to hear of. */
    uint32_t classes;
    /* Those of the events that the guest has selected since the last commit. */
    uint32_t selected_classes;
    /* The VPMUModel that run, as a bit mask. */
    unsigned models;
    /* Its own copy of the device's. */
    VPMUPolicy policy;
    /* Of the event that overflows a counter, while the bank is told of it. */
    VPMUOrigin origin;
    /* It lies just before, so translated code needs no pointer to it. */
    void *source_state;
    /* Optional, for a source that has retired().  Commit after a change. */
    VPMUSampler *sampler;
    /* The state of each of the device's units. */
    void *units[VPMU_FEATURE__MAX];

    /* Instructions that have retired outside translated code. */
    uint64_t delivered;

    /* For query-stats */
    uint64_t overflows;
    uint64_t register_writes;
};

struct VPMUState {
    DeviceState parent_obj;

    /* Properties */
    char *source_name;
    int64_t counters;
    VPMUPolicyLists start_lists;
    OnOffAuto wanted[VPMU_FEATURE__MAX];
    uint32_t spe_units;
    char *coresight_name;
    bool pt_on_amd;
    bool pt_host_ranges;
    /* All 0 unless the source has models. */
    VPMUGeometry geometry;

    const VPMUFrontEnd *front_end;
    const VPMUSource *source;
    /* NULL unless the source uses the host's perf events. */
    struct VPMUHost *host;
    /* NULL unless the source is KVM. */
    struct VPMUWatch *watch;
    VPMUShape shape;
    VpmuCoresight coresight;
    /* Those that have a unit, as a bit mask. */
    unsigned features;
    const VPMUUnit *units[VPMU_FEATURE__MAX];
    /* Set if there is no unit, or if the guest cannot find it. */
    Error *why_off[VPMU_FEATURE__MAX];
    VPMUPolicyLists policy_lists;
    VPMUPolicy policy;
    QTAILQ_HEAD(, VPMUSession) sessions;
    DeviceListener cpu_listener;
    Notifier exit_notifier;
};

/* NULL without the device. */
static inline VPMUCpu *vpmu_cpu(CPUState *cs)
{
    return cs->vpmu.owner;
}

static inline const VPMUShape *vpmu_shape(const VPMUCpu *vc)
{
    return &vc->vpmu->shape;
}

static inline unsigned vpmu_counter_count(const VPMUCpu *vc)
{
    return vpmu_shape(vc)->general + vpmu_shape(vc)->fixed;
}

static inline VpmuQuality vpmu_quality(const VPMUState *s,
                                       const VPMUSelector *selector)
{
    return s->source->quality(s, selector);
}

/* Whether the guest's raw event @code would count. */
static inline bool vpmu_supplies(const VPMUState *s, uint64_t code)
{
    VPMUSelector selector = vpmu_event_decode(s->shape.events, code);

    return vpmu_quality(s, &selector) != VPMU_QUALITY_UNSUPPORTED;
}

/* The machine retires one instruction a cycle. */
static inline uint64_t vpmu_cycles(VPMUCpu *vc)
{
    return vc->vpmu->source->retired(vc) + vc->delivered;
}

/* From VPMU_USER and VPMU_KERNEL to a set of contexts. */
static inline unsigned vpmu_contexts(unsigned levels)
{
    unsigned user = vpmu_target.user_contexts;

    return (levels & VPMU_USER ? user : 0) |
           (levels & VPMU_KERNEL ? VPMU_ALL_CONTEXTS & ~user : 0);
}

static inline uint64_t vpmu_address_space(CPUState *cs)
{
    return vpmu_target.page_table(cs) & vpmu_target.page_table_mask(cs);
}

/* device.c */

/* The machine's device, or an error. */
VPMUState *vpmu_find(Error **errp);

/* Changes nothing if a list is bad.  The vCPUs must then apply it. */
bool vpmu_set_policy(VPMUState *s, const char *allow, const char *deny,
                     Error **errp);

/* visit.c */

/*
 * Calls @fn for each vCPU in turn, with the BQL, at a point where that vCPU is
 * between instructions.  The BQL is dropped in between.
 */
void vpmu_on_each_cpu(void (*fn)(VPMUCpu *vc, void *opaque), void *opaque);

/* degraded.c */

/* Emits VPMU_DEGRADED, unless it just has for @reason.  Any thread may call. */
void vpmu_degraded(VpmuDegradedReason reason, int cpu_index);

/* unsupported.c */

/* The guest has enabled a counter with @selector, which no source feeds. */
void vpmu_report_unsupported(VPMUCpu *vc, const VPMUSelector *selector);

/* cpu.c */

/* Zeroed memory that shares no cache line; free it with qemu_vfree(). */
void *vpmu_alloc_private(size_t size);

void vpmu_cpu_attach(VPMUState *s, CPUState *cs);
void vpmu_cpu_detach(VPMUCpu *vc);
void vpmu_cpu_reset(VPMUCpu *vc);

/*
 * Call before a counter, or anything that an overflow sets, is read or
 * changed.  The instruction that is running is not yet counted.
 */
void vpmu_cpu_sync(VPMUCpu *vc);

/*
 * Call after a register write, from the writing instruction.  That must end
 * its TB without chaining, and counts under the new configuration.
 */
void vpmu_cpu_written(VPMUCpu *vc);

/* Call after any other change. */
void vpmu_cpu_commit(VPMUCpu *vc);

/* For program(): counter @index counts the raw event @code in @contexts. */
void vpmu_cpu_select(VPMUCpu *vc, unsigned index, uint64_t code,
                     unsigned contexts);

/* The same, for a @code that an off-core @response register makes @event. */
void vpmu_cpu_select_offcore(VPMUCpu *vc, unsigned index, VPMUEvent event,
                             uint64_t code, uint64_t response,
                             unsigned contexts);

/* Counts one observation of each of @classes that no TB was charged for. */
void vpmu_cpu_observe(VPMUCpu *vc, vaddr pc, unsigned context,
                      uint32_t classes);

/* For a source, before it advances counters that may overflow. */
void vpmu_cpu_set_origin(VPMUCpu *vc, vaddr pc, unsigned context);

void vpmu_cpu_apply_policy(VPMUCpu *vc);
void vpmu_cpu_add_bank(VPMUCpu *vc, VPMUBank *bank);
void vpmu_cpu_remove_bank(VPMUCpu *vc, VPMUBank *bank);

/* Brings the sums up to @now, on the virtual clock. */
void vpmu_usage_advance(VPMUUsage *usage, int64_t now);

/* stats.c */
void vpmu_stats_register(void);

/* migration.c */
extern const VMStateDescription vmstate_vpmu;

/* migration-cpu.c */
void vpmu_migration_add_cpu(VPMUCpu *vc);
void vpmu_migration_remove_cpu(VPMUCpu *vc);

#endif
