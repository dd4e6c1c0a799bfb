/*
 * Virtual PMU: the performance-monitoring interrupt, through the local APIC
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "vpmu/kvm/glue.h"
#include "hw/i386/apic_internal.h"
#include "hw/vpmu/trace.h"
#include "hw/vpmu/x86-hooks.h"
#include "qemu/main-loop.h"
#include "system/kvm.h"

static bool deliver_pmi(VPMUCpu *vc, bool mask_after)
{
    APICCommonState *apic = APIC_COMMON(X86_CPU(vc->cs)->apic_state);

    if (kvm_enabled() && kvm_irqchip_in_kernel()) {
        return vpmu_x86_kvm_send_pmi(vc->cs);
    }

    BQL_LOCK_GUARD();
    if (!apic || (apic->lvt[APIC_LVT_PERFORM] & APIC_LVT_MASKED)) {
        return false;
    }
    apic_deliver_lvt(apic, APIC_LVT_PERFORM, apic->lvt[APIC_LVT_PERFORM]);
    if (mask_after) {
        apic->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;
    }
    return true;
}

bool vpmu_x86_send_pmi(VPMUCpu *vc, bool mask_after)
{
    bool delivered = deliver_pmi(vc, mask_after);

    trace_vpmu_x86_pmi(vc->index, delivered);
    return delivered;
}

void vpmu_x86_deliver_lvt(VPMUCpu *vc, uint32_t value)
{
    APICCommonState *apic = APIC_COMMON(X86_CPU(vc->cs)->apic_state);

    BQL_LOCK_GUARD();
    trace_vpmu_x86_pmi(vc->index, apic && !(value & APIC_LVT_MASKED));
    if (apic) {
        apic_deliver_lvt(apic, APIC_LVT_PERFORM, value);
    }
}

bool vpmu_x86_apic_read(CPUState *cs, unsigned index, uint32_t *value)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    if (!vc) {
        return false;
    }
    VPMU_FOREACH_X86_UNIT(unit, vc->vpmu) {
        if (unit->apic_read && unit->apic_read(vc, index, value)) {
            return true;
        }
    }
    return false;
}

bool vpmu_x86_apic_write(CPUState *cs, unsigned index, uint32_t value)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    if (!vc) {
        return false;
    }
    VPMU_FOREACH_X86_UNIT(unit, vc->vpmu) {
        if (unit->apic_write && unit->apic_write(vc, index, value)) {
            return true;
        }
    }
    return false;
}

void vpmu_x86_lvtpc_written(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    if (vc && vpmu_x86_front_end(vc->vpmu)->lvtpc_written) {
        vpmu_x86_front_end(vc->vpmu)->lvtpc_written(vc);
    }
}
