/*
 * Virtual PMU: what the device needs to know of a target architecture
 *
 * Each target defines vpmu_target.  For source=tcg it also has vpmu/tcg/pc.h,
 * and its translator calls include/hw/vpmu/tcg-hooks.h.  docs/extending.rst
 * lists all three parts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_TARGET_H
#define HW_VPMU_TARGET_H

#include "hw/vpmu/device.h"
#include "hw/vpmu/events/counter.h"
#include "hw/vpmu/guest/view.h"

typedef struct VPMUTarget {
    SysEmuTarget arch;
    /* Ends in NULL. */
    const VPMUFrontEnd *const *front_ends;
    /* For source=none.  It claims any CPU, and has no register. */
    const VPMUFrontEnd *no_front_end;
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
    /* Optional: whether the translator tells all in the current state. */
    bool (*describes)(CPUState *cs);
    /*
     * An instruction that began in @context has left the translated code by
     * an exception, and the PC has not moved on.  Did it retire all the same?
     */
    bool (*trap_retires)(CPUState *cs, unsigned context);
    /* Fills in what @cs tells the guest of its caches and TLBs. */
    void (*describe_caches)(CPUState *cs, VPMUGeometry *geometry);
    /* The core of the timing model that is most like @cs. */
    VpmuCore (*nearest_core)(CPUState *cs);
    /* Whether the host's CPU is of the same model as @cs. */
    bool (*is_host_cpu_model)(CPUState *cs);
    /* Optional: the events of the host's own CPU model, or NULL. */
    const VPMUEventTable *(*host_events)(void);
    /* The name of a raw @code that has no row, or NULL.  Free it. */
    char *(*event_name)(CPUState *cs, uint64_t code);
    /* Under TCG: fills in @view, but for its RAM. */
    void (*look)(CPUState *cs, VPMUView *view);
    uint64_t (*frame_pointer)(CPUState *cs);
    /* Whether code that ends in these 8 little-endian bytes may be a call. */
    bool (*ends_in_call)(uint64_t bytes);
    /* Whether the system call that @cs makes is one of Linux's that fork. */
    bool (*may_fork)(CPUState *cs);
    /* What a session's trace is written in. */
    const VPMUTraceFormat *trace_format;
    /* NULL in a build without KVM. */
    const VPMUKvmTarget *kvm;
} VPMUTarget;

extern const VPMUTarget vpmu_target;

/* From VPMU_USER and VPMU_KERNEL to a set of contexts. */
static inline unsigned vpmu_contexts(unsigned levels)
{
    unsigned user = vpmu_target.user_contexts;

    return (levels & VPMU_USER ? user : 0) |
           (levels & VPMU_KERNEL ? VPMU_ALL_CONTEXTS & ~user : 0);
}

static inline bool vpmu_is_user(unsigned context)
{
    return vpmu_target.user_contexts >> context & 1;
}

static inline uint64_t vpmu_address_space(CPUState *cs)
{
    return vpmu_target.page_table(cs) & vpmu_target.page_table_mask(cs);
}

#endif
