/*
 * Virtual PMU: checking the host's PT against the guest that it claims to show
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "witness.h"
#include "vpmu/kvm/glue.h"
#include "hw/vpmu/guest/look.h"
#include "hw/vpmu/hwtrace/guest-ram.h"

#define TSC_BITS 56
/* A packet's time is not ordered against the instructions around it. */
#define TSC_SLACK 1000000ull

static VPMUKvmWitness *kvm_witness(VPMUPtWitness *witness)
{
    return container_of(witness, VPMUKvmWitness, common);
}

static bool is_readable(const VPMUView *view, uint64_t ip)
{
    uint8_t byte;

    /* A shorter address would be cut down, and so pass for a mapped one. */
    return (!(ip >> 32) || view->tables[0].address_bits > 32) &&
           vpmu_view_read(view, ip, &byte, 1);
}

static bool maps(VPMUPtWitness *witness, uint64_t ip, uint64_t cr3)
{
    VPMUKvmWitness *w = kvm_witness(witness);
    VPMUView earlier;

    if (!w->has_view) {
        vpmu_look_at(w->vc, &w->view);
        w->has_view = true;
    }
    earlier = w->view;
    earlier.tables[0].root = earlier.tables[1].root = cr3;
    return is_readable(&w->view, ip) || is_readable(&earlier, ip);
}

static bool has_ram(VPMUPtWitness *witness, uint64_t address)
{
    VPMUGuestRam ram = vpmu_guest_ram(kvm_witness(witness)->vc);
    uint8_t byte;

    return ram.read(ram.opaque, address, &byte, 1);
}

static bool has_had_time(VPMUPtWitness *witness, uint64_t tsc)
{
    VPMUKvmWitness *w = kvm_witness(witness);
    uint64_t from = w->first_tsc - TSC_SLACK;

    if (!w->has_last_tsc) {
        w->last_tsc = vpmu_x86_kvm_tsc(w->vc->cs);
        w->has_last_tsc = true;
    }
    return extract64(tsc - from, 0, TSC_BITS) <=
           extract64(w->last_tsc + TSC_SLACK - from, 0, TSC_BITS);
}

void vpmu_kvm_witness_begin(VPMUKvmWitness *w, VPMUCpu *vc, uint64_t tsc)
{
    w->common = (VPMUPtWitness) { maps, has_ram, has_had_time };
    w->vc = vc;
    w->first_tsc = tsc;
    w->has_view = w->has_last_tsc = false;
}
