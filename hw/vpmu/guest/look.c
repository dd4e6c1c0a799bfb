/*
 * Virtual PMU: taking a view of a vCPU, under any accelerator
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/guest/look.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/target.h"
#include "system/kvm.h"

void vpmu_look_at(VPMUCpu *vc, VPMUView *view)
{
    *view = (VPMUView) { .ram = vpmu_guest_ram(vc) };
    if (kvm_enabled()) {
        vpmu_target.kvm->look(vc->cs, view);
    } else {
        vpmu_target.look(vc->cs, view);
    }
}
