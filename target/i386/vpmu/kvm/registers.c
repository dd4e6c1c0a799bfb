/*
 * Virtual PMU: reading and writing the registers of KVM's PMU on x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/kvm.h>
#include "vpmu/x86.h"
#include "glue.h"
#include "qemu/error-report.h"
#include "system/kvm.h"

/* A struct kvm_msrs, with room. */
typedef struct Batch {
    uint32_t count;
    uint32_t padding;
    struct kvm_msr_entry entries[VPMU_KVM_REGISTERS];
} Batch;

QEMU_BUILD_BUG_ON(offsetof(Batch, entries) != sizeof(struct kvm_msrs));

static void add(Batch *batch, uint32_t msr, uint64_t value)
{
    batch->entries[batch->count++] = (struct kvm_msr_entry) {
        .index = msr,
        .data = value,
    };
}

static bool transfer(CPUState *cs, unsigned long request, Batch *batch)
{
    return kvm_vcpu_ioctl(cs, request, batch) == batch->count;
}

/* KVM has agreed to the shape, so it should have these. */
static void transfer_known(CPUState *cs, unsigned long request, Batch *batch)
{
    if (!transfer(cs, request, batch)) {
        error_report_once("vpmu: KVM refuses one of its PMU's registers");
    }
}

/* The counters, then the controls. */
static void list_all(VPMUCpu *vc, Batch *batch)
{
    const VPMUX86FrontEnd *front_end = vpmu_x86_front_end(vc->vpmu);
    uint32_t controls[VPMU_KVM_REGISTERS];
    unsigned count = front_end->control_msrs(vpmu_shape(vc), controls);

    *batch = (Batch) {};
    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        add(batch, front_end->counter_msr(vpmu_shape(vc), i), 0);
    }
    for (unsigned i = 0; i < count; i++) {
        add(batch, controls[i], 0);
    }
}

bool vpmu_x86_kvm_set_msr(CPUState *cs, uint32_t msr, uint64_t value)
{
    Batch batch = {};

    add(&batch, msr, value);
    return transfer(cs, KVM_SET_MSRS, &batch);
}

uint64_t vpmu_x86_kvm_tsc(CPUState *cs)
{
    Batch batch = {};

    add(&batch, MSR_IA32_TSC, 0);
    transfer_known(cs, KVM_GET_MSRS, &batch);
    return batch.entries[0].data;
}

void vpmu_x86_kvm_fetch(VPMUCpu *vc, uint64_t registers[VPMU_KVM_REGISTERS])
{
    Batch batch;

    list_all(vc, &batch);
    transfer_known(vc->cs, KVM_GET_MSRS, &batch);
    for (unsigned i = 0; i < batch.count; i++) {
        registers[i] = batch.entries[i].data;
        if (i < vpmu_counter_count(vc)) {
            vpmu_counter_write(&vc->counters[i], registers[i]);
        } else {
            /* It refuses the status, which QMP does not show. */
            vpmu_x86_front_end(vc->vpmu)->wrmsr(vc, batch.entries[i].index,
                                                registers[i]);
        }
    }
}

bool vpmu_x86_kvm_store(VPMUCpu *vc,
                        const uint64_t registers[VPMU_KVM_REGISTERS])
{
    Batch batch;

    list_all(vc, &batch);
    for (unsigned i = 0; i < batch.count; i++) {
        batch.entries[i].data = registers[i];
    }
    return transfer(vc->cs, KVM_SET_MSRS, &batch);
}

void vpmu_x86_kvm_reset(VPMUCpu *vc)
{
    Batch batch;

    list_all(vc, &batch);
    for (unsigned i = 0; i < batch.count; i++) {
        uint64_t value = 0;

        vpmu_x86_front_end(vc->vpmu)->rdmsr(vc, batch.entries[i].index, &value);
        batch.entries[i].data = value;
    }
    transfer_known(vc->cs, KVM_SET_MSRS, &batch);
}

void vpmu_x86_kvm_publish(VPMUCpu *vc, uint64_t counters)
{
    const VPMUX86FrontEnd *front_end = vpmu_x86_front_end(vc->vpmu);
    Batch batch;

    batch.count = batch.padding = 0;
    VPMU_FOREACH_BIT(i, counters) {
        add(&batch, front_end->counter_msr(vpmu_shape(vc), i),
            vc->counters[i].value);
    }
    transfer_known(vc->cs, KVM_SET_MSRS, &batch);
}

/* cpu_synchronize_state() would fetch, and then store, all there is. */
void vpmu_x86_kvm_look(CPUState *cs, VPMUView *view)
{
    struct kvm_regs regs = {};
    struct kvm_sregs sregs = {};

    kvm_vcpu_ioctl(cs, KVM_GET_REGS, &regs);
    kvm_vcpu_ioctl(cs, KVM_GET_SREGS, &sregs);
    view->pc = sregs.cs.l ? regs.rip : (uint32_t)(sregs.cs.base + regs.rip);
    view->sp = regs.rsp;
    view->fp = sregs.cs.l ? regs.rbp : (uint32_t)regs.rbp;
    view->context = sregs.ss.dpl ? VPMU_X86_USER : 0;
    view->word_size = sregs.cs.l ? 8 : sregs.cs.db ? 4 : 0;
    vpmu_x86_view_paging(view, &(VPMUX86Paging) {
        sregs.cr0, sregs.cr3, sregs.cr4, sregs.efer
    });
}
