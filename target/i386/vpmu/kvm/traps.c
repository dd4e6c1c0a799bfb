/*
 * Virtual PMU: the front ends under KVM on x86: MSR exits in, interrupts out
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/kvm.h>
#include "vpmu/x86.h"
#include "glue.h"
#include "kvm/kvm_i386.h"
#include "hw/i386/apic_internal.h"
#include "hw/i386/apic-msidef.h"
#include "hw/pci/msi.h"
#include "hw/vpmu/x86-hooks.h"
#include "qapi/error.h"
#include "qemu/bitmap.h"

#define RANGE_MSRS 0x800

/* Offsets in the APIC's page */
#define APIC_ID 0x20
#define APIC_LVTPC 0x340
/* Its vector and delivery mode, which a message has in the same bits. */
#define LVT_MESSAGE 0x7ff

/* A set bit leaves an MSR to KVM. */
static struct {
    uint32_t base;
    DECLARE_BITMAP(passed, RANGE_MSRS);
} ranges[] = { { 0 }, { 0xc0000000 }, { 0xc0010000 } };

static bool trapping;

/* KVM needs the other bits of those two, and cannot be given a part. */
static bool is_trapped(const VPMUState *s, uint32_t msr)
{
    return (vpmu_x86_front_end(s)->has_msr(msr) ||
            vpmu_x86_has_msr(vpmu_cpu(first_cpu), msr)) &&
           msr != VPMU_X86_MISC_ENABLE && msr != VPMU_X86_DEBUGCTL;
}

bool vpmu_x86_kvm_trap_registers(VPMUState *s, Error **errp)
{
    if (!kvm_vm_check_extension(kvm_state, KVM_CAP_X86_MSR_FILTER)) {
        error_setg(errp, "source=host needs KVM's MSR filter, from Linux "
                   "5.10; use source=kvm");
        return false;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(ranges); i++) {
        bitmap_zero(ranges[i].passed, RANGE_MSRS);
        for (unsigned n = 0; n < RANGE_MSRS; n++) {
            if (!is_trapped(s, ranges[i].base + n)) {
                set_bit(n, ranges[i].passed);
            }
        }
    }

    trapping = true;
    if (kvm_install_msr_filters(kvm_state)) {
        error_setg(errp, "KVM refuses the filter for the PMU's MSRs");
        return false;
    }
    return true;
}

/* The first range that holds an MSR decides, so QEMU's own come first. */
void vpmu_x86_kvm_filter(struct kvm_msr_filter *filter, unsigned used)
{
    for (unsigned i = 0; trapping && i < ARRAY_SIZE(ranges); i++) {
        assert(used + i < ARRAY_SIZE(filter->ranges));
        filter->ranges[used + i] = (struct kvm_msr_filter_range) {
            .flags = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE,
            .nmsrs = RANGE_MSRS,
            .base = ranges[i].base,
            .bitmap = (uint8_t *)ranges[i].passed,
        };
    }
}

bool vpmu_x86_kvm_exit(CPUState *cs, struct kvm_run *run)
{
    VPMUCpu *vc = vpmu_cpu(cs);
    uint64_t value = 0;

    if (!trapping || (run->exit_reason != KVM_EXIT_X86_RDMSR &&
                      run->exit_reason != KVM_EXIT_X86_WRMSR) ||
        !is_trapped(vc->vpmu, run->msr.index)) {
        return false;
    }
    if (run->exit_reason == KVM_EXIT_X86_WRMSR) {
        run->msr.error = !vpmu_x86_write(vc, run->msr.index, run->msr.data);
    } else {
        run->msr.error = !vpmu_x86_read(vc, run->msr.index, &value);
        run->msr.data = value;
    }
    return true;
}

/*
 * No ioctl fires LVTPC, so we send what it describes as a message.  We do not
 * mask it: KVM would not tell us when it is unmasked, to send what came since.
 */
bool vpmu_x86_kvm_send_pmi(CPUState *cs)
{
    X86CPU *cpu = X86_CPU(cs);
    struct kvm_lapic_state apic;
    uint32_t lvt, id;

    if (kvm_vcpu_ioctl(cs, KVM_GET_LAPIC, &apic)) {
        return false;
    }
    lvt = ldl_le_p(apic.regs + APIC_LVTPC);
    if (lvt & APIC_LVT_MASKED) {
        return false;
    }

    id = cpu_get_apic_base(cpu->apic_state) & MSR_IA32_APICBASE_EXTD
         ? cpu->apic_id : ldl_le_p(apic.regs + APIC_ID) >> 24 & 0xff;
    kvm_irqchip_send_msi(kvm_state, (MSIMessage) {
        .address = APIC_DEFAULT_ADDRESS |
                   (id & 0xff) << MSI_ADDR_DEST_ID_SHIFT |
                   (uint64_t)(id & ~0xff) << 32,
        .data = lvt & LVT_MESSAGE,
    });
    return true;
}
