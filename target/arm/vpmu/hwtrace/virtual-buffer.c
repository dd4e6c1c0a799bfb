/*
 * Virtual PMU: a profiling or trace buffer at a virtual address
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "virtual-buffer.h"
#include "exec/exec-all.h"
#include "internals.h"
#include "syndrome.h"
#include "hw/vpmu/hwtrace/guest-ram.h"

/* The bits of MDCR_EL2.E2PB and E2TB */
#define EL1_MAY_ACCESS 1
#define EL1_OWNS 2

#define FSC_BITS 0x3f

static unsigned el2_controls(CPUARMState *env, VPMUBufferKind kind)
{
    return arm_is_el2_enabled(env) ? extract64(env->cp15.mdcr_el2, kind, 2)
                                   : EL1_OWNS | EL1_MAY_ACCESS;
}

unsigned vpmu_arm_buffer_owner(CPUARMState *env, VPMUBufferKind kind)
{
    return el2_controls(env, kind) & EL1_OWNS ? 1 : 2;
}

CPAccessResult vpmu_arm_buffer_access(CPUARMState *env, VPMUBufferKind kind)
{
    return arm_current_el(env) == 1 &&
           !(el2_controls(env, kind) & EL1_MAY_ACCESS) ? CP_ACCESS_TRAP_EL2
                                                       : CP_ACCESS_OK;
}

static uint32_t syndrome_of(ARMMMUFaultInfo *fault)
{
    uint32_t syndrome = arm_fi_to_lfsc(fault) & FSC_BITS;

    syndrome = FIELD_DP32(syndrome, BUFFER_STATUS, EA,
                          fault->type == ARMFault_SyncExternal ||
                          fault->type == ARMFault_SyncExternalOnWalk);
    return FIELD_DP32(syndrome, BUFFER_STATUS, EC,
                      fault->stage2 ? EC_DATAABORT_SAME_EL : EC_DATAABORT);
}

uint32_t vpmu_arm_buffer_external_abort(void)
{
    return syndrome_of(&(ARMMMUFaultInfo) { .type = ARMFault_SyncExternal });
}

/* PSTATE.PAN is no concern of the buffer's. */
static ARMMMUIdx regime_of(const VPMUVirtualBuffer *buffer, unsigned owner)
{
    uint64_t hcr = arm_hcr_el2_eff(cpu_env(buffer->vc->cs));

    if (buffer->skips_stage1) {
        return owner == 1 && (hcr & (HCR_VM | HCR_DC)) ? ARMMMUIdx_Stage2
                                                       : ARMMMUIdx_Phys_NS;
    }
    return owner == 1 ? ARMMMUIdx_E10_1 :
           hcr & HCR_E2H ? ARMMMUIdx_E20_2 : ARMMMUIdx_E2;
}

/* Succeeds for plain RAM that is mapped.  It may refill QEMU's TLB. */
static bool write_through_tlb(CPUARMState *env, ARMMMUIdx regime,
                              uint64_t address, const void *data, size_t size)
{
    void *host;

    RCU_READ_LOCK_GUARD();
    if (size > -(address | TARGET_PAGE_MASK) ||
        probe_access_full_mmu(env, address, size, MMU_DATA_STORE,
                              arm_to_core_mmu_idx(regime), &host, NULL)) {
        return false;
    }
    memcpy(host, data, size);
    return true;
}

static bool write_virtual(void *opaque, uint64_t address, const void *data,
                          size_t size)
{
    VPMUVirtualBuffer *buffer = opaque;
    CPUARMState *env = cpu_env(buffer->vc->cs);
    unsigned owner = vpmu_arm_buffer_owner(env, buffer->kind);
    ARMMMUIdx regime = regime_of(buffer, owner);
    GetPhysAddrResult result = {};
    ARMMMUFaultInfo fault = {};

    if (!arm_el_is_aa64(env, owner)) {
        /* AArch32's faults have no code here. */
        fault.type = ARMFault_Translation;
    } else if (write_through_tlb(env, regime, address, data, size)) {
        return true;
    } else if (!get_phys_addr(env, address, MMU_DATA_STORE, 0, regime, &result,
                              &fault)) {
        VPMUGuestRam ram = vpmu_guest_ram(buffer->vc);

        if (ram.write(ram.opaque, result.f.phys_addr, data, size)) {
            return true;
        }
        fault = (ARMMMUFaultInfo) { .type = ARMFault_SyncExternal };
    }
    buffer->syndrome = syndrome_of(&fault);
    return false;
}

VPMUGuestRam vpmu_arm_buffer_ram(VPMUVirtualBuffer *buffer)
{
    return (VPMUGuestRam) { .write = write_virtual, .opaque = buffer };
}
