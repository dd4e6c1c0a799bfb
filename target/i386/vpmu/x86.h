/*
 * Virtual PMU: what the Intel and AMD front ends share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_I386_VPMU_X86_H
#define TARGET_I386_VPMU_X86_H

#include "cpu.h"
#include "hw/registerfields.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/unit.h"

#define VPMU_X86_COUNTER_WIDTH 48

/* These hold bits of the PMU, among others. */
#define VPMU_X86_MISC_ENABLE 0x1a0
#define VPMU_X86_DEBUGCTL 0x1d9

/* A context is a combination of these; GUEST is SVM's guest mode. */
#define VPMU_X86_USER 1
#define VPMU_X86_GUEST 2

/* Sets of contexts */
#define VPMU_X86_IN_KERNEL (BIT(0) | BIT(VPMU_X86_GUEST))
#define VPMU_X86_IN_USER (VPMU_X86_IN_KERNEL << VPMU_X86_USER)
#define VPMU_X86_IN_HOST (BIT(0) | BIT(VPMU_X86_USER))
#define VPMU_X86_IN_GUEST (VPMU_X86_IN_HOST << VPMU_X86_GUEST)

/* Besides the fields of a raw event code */
FIELD(EVTSEL, USR, 16, 1)
FIELD(EVTSEL, OS, 17, 1)
FIELD(EVTSEL, INT, 20, 1)
FIELD(EVTSEL, EN, 22, 1)

typedef struct VPMUCpuid {
    uint32_t eax, ebx, ecx, edx;
} VPMUCpuid;

/* An operation that returns false raises #GP, and has changed nothing. */
typedef struct VPMUX86FrontEnd {
    VPMUFrontEnd common;

    /* The highest CPUID leaf, basic or extended, that the guest must reach. */
    uint32_t (*last_leaf)(const VPMUShape *shape);
    void (*cpuid)(const VPMUState *s, uint32_t leaf, VPMUCpuid *regs);
    const VPMUEventTable *(*events)(unsigned family, unsigned model);

    /* The register that holds counter @index. */
    uint32_t (*counter_msr)(const VPMUShape *shape, unsigned index);
    /* Lists the others that hold state, and returns their number. */
    unsigned (*control_msrs)(const VPMUShape *shape, uint32_t *msrs);

    bool (*has_msr)(uint32_t msr);
    bool (*rdmsr)(VPMUCpu *vc, uint32_t msr, uint64_t *value);
    bool (*wrmsr)(VPMUCpu *vc, uint32_t msr, uint64_t value);
    bool (*rdpmc)(VPMUCpu *vc, uint32_t index, uint64_t *value);
    /* Optional */
    void (*lvtpc_written)(VPMUCpu *vc);
} VPMUX86FrontEnd;

/* Every unit of an x86 front end is one of these. */
typedef struct VPMUX86Unit {
    VPMUUnit common;

    bool (*has_msr)(VPMUCpu *vc, uint32_t msr);
    bool (*rdmsr)(VPMUCpu *vc, uint32_t msr, uint64_t *value);
    bool (*wrmsr)(VPMUCpu *vc, uint32_t msr, uint64_t value);
    /* Optional, as in the front end. */
    uint32_t last_leaf;
    void (*cpuid)(const VPMUState *s, CPUState *cs, uint32_t leaf,
                  uint32_t subleaf, VPMUCpuid *regs);
    /* Optional: the bits of the front end's @msr that exist for this unit. */
    uint64_t (*shared_bits)(VPMUCpu *vc, uint32_t msr);
    /* Optional: whether a register of its own gives @code a @meaning. */
    bool (*decode)(VPMUCpu *vc, uint64_t code, VPMUExtraTerm *extra,
                   VPMUEventRow *meaning);
    /* Optional: each fails unless it has the local APIC's register @index. */
    bool (*apic_read)(VPMUCpu *vc, unsigned index, uint32_t *value);
    bool (*apic_write)(VPMUCpu *vc, unsigned index, uint32_t value);
    /* Optional: whether CPUID must raise #GP. */
    bool (*forbids_cpuid)(VPMUCpu *vc);
} VPMUX86Unit;

/* Visits those of the device's units that are x86's own. */
#define VPMU_FOREACH_X86_UNIT(it, s)                                        \
    VPMU_FOREACH_UNIT(it##_common, s)                                       \
        for (const VPMUX86Unit *it = it##_common->front_end                 \
                 ? container_of(it##_common, VPMUX86Unit, common) : NULL;   \
             it; it = NULL)

extern const VPMUX86FrontEnd vpmu_intel;
extern const VPMUX86FrontEnd vpmu_amd;
extern const VPMUX86FrontEnd vpmu_x86_absent;

static inline const VPMUX86FrontEnd *vpmu_x86_front_end(const VPMUState *s)
{
    return container_of(s->front_end, VPMUX86FrontEnd, common);
}

/* Amends the CPU's own answer to @leaf. */
void vpmu_x86_amend_cpuid(const VPMUState *s, CPUState *cs, uint32_t leaf,
                          uint32_t subleaf, VPMUCpuid *regs);

/* Of the front end, or of a unit. */
bool vpmu_x86_has_msr(VPMUCpu *vc, uint32_t msr);

/* Each carries out the guest's access, or returns false for #GP. */
bool vpmu_x86_read(VPMUCpu *vc, uint32_t msr, uint64_t *value);
bool vpmu_x86_write(VPMUCpu *vc, uint32_t msr, uint64_t value);
bool vpmu_x86_read_counter(VPMUCpu *vc, uint32_t index, uint64_t *value);

/* For a front end: the shared_bits() of all its units. */
uint64_t vpmu_x86_unit_bits(VPMUCpu *vc, uint32_t msr);

/* As Linux and the manuals give them, with the extended fields applied. */
unsigned vpmu_x86_family(CPUState *cs);
unsigned vpmu_x86_model(CPUState *cs);

/* For VPMUTarget.event_name */
char *vpmu_x86_event_name(CPUState *cs, uint64_t code);

/* view.c: operations of the VPMUTarget, and a part of one that KVM shares */

typedef struct VPMUX86Paging {
    uint64_t cr0, cr3, cr4, efer;
} VPMUX86Paging;

void vpmu_x86_view_paging(VPMUView *view, const VPMUX86Paging *paging);
void vpmu_x86_look(CPUState *cs, VPMUView *view);
uint64_t vpmu_x86_frame_pointer(CPUState *cs);
bool vpmu_x86_ends_in_call(uint64_t bytes);
bool vpmu_x86_may_fork(CPUState *cs);

/* pt/outside.c */
extern const VPMUTraceFormat vpmu_x86_trace_format;

/* Warns if the #UD at @pc, in the mode of @hflags, is due to a gap in TCG. */
void vpmu_x86_report_missing_insn(CPUState *cs, vaddr pc, uint32_t hflags);

/* The address in CR3.  With 32-bit PAE, the top table has only 32 bytes. */
static inline uint64_t vpmu_x86_cr3_mask(uint64_t cr4, uint64_t efer)
{
    return (cr4 & CR4_PAE_MASK) && !(efer & MSR_EFER_LMA)
           ? MAKE_64BIT_MASK(5, 27) : PG_ADDRESS_MASK;
}

static inline unsigned vpmu_x86_context(uint32_t hflags)
{
    return (hflags & HF_CPL_MASK ? VPMU_X86_USER : 0) |
           (hflags & HF_GUEST_MASK ? VPMU_X86_GUEST : 0);
}

static inline unsigned vpmu_x86_ring_contexts(bool kernel, bool user)
{
    return (kernel ? VPMU_X86_IN_KERNEL : 0) | (user ? VPMU_X86_IN_USER : 0);
}

/* The contexts in which an event select register, by itself, counts. */
static inline unsigned vpmu_x86_evtsel_contexts(uint64_t evtsel)
{
    if (!(evtsel & R_EVTSEL_EN_MASK)) {
        return 0;
    }
    return vpmu_x86_ring_contexts(evtsel & R_EVTSEL_OS_MASK,
                                  evtsel & R_EVTSEL_USR_MASK);
}

/* Whether @msr is one of @count that begin at @base. */
static inline bool vpmu_x86_msr_in(uint32_t msr, uint32_t base, unsigned count)
{
    return msr - base < count;
}

/* Fails if @value has a bit that is not @valid. */
static inline bool vpmu_x86_set_register(uint64_t *reg, uint64_t value,
                                         uint64_t valid)
{
    if (value & ~valid) {
        return false;
    }
    *reg = value;
    return true;
}

/*
 * Sends a PMI through LVTPC, and then masks that entry if @mask_after.
 * Returns false if it was masked already.  KVM's APIC is never masked.
 */
bool vpmu_x86_send_pmi(VPMUCpu *vc, bool mask_after);

/* Under TCG: interrupts as the APIC would for an LVT entry with @value. */
void vpmu_x86_deliver_lvt(VPMUCpu *vc, uint32_t value);

#endif
