/*
 * Virtual PMU: KVM's PMU on Arm
 *
 * KVM keeps all system registers to itself, so there is no source=host.  QEMU
 * resets and migrates those that only configure the PMU; the rest are ours.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/kvm.h>
#include "cpu.h"
#include "internals.h"
#include "kvm_arm.h"
#include "vpmu/pmuv3.h"
#include "vpmu/view.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "qapi/error.h"
#include "system/kvm.h"

#define PMCR_EL0 ARM64_SYS_REG(3, 3, 9, 12, 0)
#define PMCCNTR_EL0 ARM64_SYS_REG(3, 3, 9, 13, 0)
#define PMEVCNTR_EL0(n) ARM64_SYS_REG(3, 3, 14, (8 + (n) / 8), ((n) % 8))
/* The last of these is PMCCFILTR_EL0. */
#define PMEVTYPER_EL0(n) ARM64_SYS_REG(3, 3, 14, (12 + (n) / 8), ((n) % 8))
#define SCTLR_EL1 ARM64_SYS_REG(3, 0, 1, 0, 0)
#define TTBR0_EL1 ARM64_SYS_REG(3, 0, 2, 0, 0)
#define TTBR1_EL1 ARM64_SYS_REG(3, 0, 2, 0, 1)
#define TCR_EL1 ARM64_SYS_REG(3, 0, 2, 0, 2)
#define CORE_REG(name) (KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | \
                        KVM_REG_ARM_CORE_REG(name))

#define PMCR_RESERVED BIT_ULL(63)
#define SW_INCR 0

/* Pairs that set and clear: enables, interrupt enables and overflows. */
static const struct {
    uint64_t set;
    uint64_t clear;
} masks[] = {
    { ARM64_SYS_REG(3, 3, 9, 12, 1), ARM64_SYS_REG(3, 3, 9, 12, 2) },
    { ARM64_SYS_REG(3, 0, 9, 14, 1), ARM64_SYS_REG(3, 0, 9, 14, 2) },
    { ARM64_SYS_REG(3, 3, 9, 14, 3), ARM64_SYS_REG(3, 3, 9, 12, 3) },
};

/* Where those follow the counters, in what fetch() gives. */
#define FIRST_MASK VPMU_MAX_COUNTERS

static uint64_t read_reg(CPUState *cs, uint64_t id)
{
    uint64_t value = 0;

    kvm_get_one_reg(cs, id, &value);
    return value;
}

static bool write_reg(CPUState *cs, uint64_t id, uint64_t value)
{
    return !kvm_set_one_reg(cs, id, &value);
}

static uint64_t counter_reg(const VPMUShape *shape, unsigned index)
{
    return index < shape->general ? PMEVCNTR_EL0(index) : PMCCNTR_EL0;
}

/*
 * QEMU writes back each register in its list as it has read it.  In Linux 6.12
 * that clears what a SET register has just set, and adds a running counter's
 * events to it a second time.
 */
static bool suffers_from_write_back(uint64_t id)
{
    for (unsigned i = 0; i < ARRAY_SIZE(masks); i++) {
        if (id == masks[i].set || id == masks[i].clear) {
            return true;
        }
    }
    return id == PMCCNTR_EL0 ||
           (id >= PMEVCNTR_EL0(0) && id < PMEVTYPER_EL0(0));
}

static void arm_kvm_attach(VPMUCpu *vc)
{
    ARMCPU *cpu = ARM_CPU(vc->cs);
    int kept = 0;

    for (int i = 0; i < cpu->cpreg_array_len; i++) {
        if (!suffers_from_write_back(cpu->cpreg_indexes[i])) {
            cpu->cpreg_indexes[kept++] = cpu->cpreg_indexes[i];
        }
    }
    cpu->cpreg_array_len = cpu->cpreg_vmstate_array_len = kept;

    /* Also, or QEMU would write the old number of counters back. */
    write_kvmstate_to_list(cpu);
    write_list_to_cpustate(cpu);
}

static unsigned kvm_counters(CPUState *cs)
{
    return (read_reg(cs, PMCR_EL0) & PMCRN_MASK) >> PMCRN_SHIFT;
}

static bool arm_kvm_init(VPMUState *s, bool kvm_counts, Error **errp)
{
    VPMUShape *shape = &s->shape;
    uint64_t pmcr = read_reg(first_cpu, PMCR_EL0) & ~PMCRN_MASK;
    bool is_kept;

    shape->max_general = kvm_counters(first_cpu);
    shape->general = MIN(shape->general, shape->max_general);

    /*
     * The number is the whole VM's.  An older KVM stores any value, reserved
     * bits too, and undoes that at the first reset.
     */
    pmcr |= shape->general << PMCRN_SHIFT;
    write_reg(first_cpu, PMCR_EL0, pmcr | PMCR_RESERVED);
    is_kept = !((read_reg(first_cpu, PMCR_EL0) ^ pmcr) &
                (PMCR_RESERVED | PMCRN_MASK));
    write_reg(first_cpu, PMCR_EL0, pmcr);
    if (!is_kept && shape->general != shape->max_general) {
        error_setg(errp, "before Linux 6.7, KVM gives a guest all the host's "
                   "%u counters; leave out 'counters'", shape->max_general);
        return false;
    }
    return true;
}

static int filter_event(uint16_t code, uint8_t action)
{
    struct kvm_pmu_event_filter filter = {
        .base_event = code,
        .nevents = 1,
        .action = action,
    };
    struct kvm_device_attr attr = {
        .group = KVM_ARM_VCPU_PMU_V3_CTRL,
        .attr = KVM_ARM_VCPU_PMU_V3_FILTER,
        .addr = (uintptr_t)&filter,
    };

    return kvm_vcpu_ioctl(first_cpu, KVM_SET_DEVICE_ATTR, &attr);
}

static bool same_rules(const GArray *a, const GArray *b)
{
    for (unsigned i = 0; i < a->len && a->len == b->len; i++) {
        if (g_array_index(a, VPMUFilterRule, i).code !=
            g_array_index(b, VPMUFilterRule, i).code) {
            return false;
        }
    }
    return a->len == b->len;
}

static bool arm_kvm_set_filter(VPMUState *s, const VPMUPolicy *policy,
                               const GArray *rules, Error **errp)
{
    /* The first rule makes its opposite the default. */
    uint8_t action = policy->allows_all ? KVM_PMU_EVENT_DENY
                                        : KVM_PMU_EVENT_ALLOW;

    if (DEVICE(s)->realized) {
        g_autoptr(GArray) old = vpmu_policy_rules(&s->policy, NULL);

        if (policy->allows_all == s->policy.allows_all &&
            same_rules(old, rules)) {
            return true;
        }
        error_setg(errp, "on Arm, KVM fixes its event filter at start-up; "
                   "restart with other allow-events or deny-events");
        return false;
    }

    /* With no rule KVM would allow all.  It cannot stop this event anyway. */
    for (unsigned i = 0; i < MAX(rules->len, !policy->allows_all); i++) {
        uint16_t code = rules->len
                        ? g_array_index(rules, VPMUFilterRule, i).code
                        : SW_INCR;
        int ret = filter_event(code, action);

        if (ret) {
            error_setg_errno(errp, -ret, "KVM cannot filter event r%04x", code);
            return false;
        }
    }
    return true;
}

static void arm_kvm_fetch(VPMUCpu *vc, uint64_t registers[VPMU_KVM_REGISTERS])
{
    CPUState *cs = vc->cs;
    unsigned general = vpmu_shape(vc)->general;

    for (unsigned i = 0; i < ARRAY_SIZE(masks); i++) {
        registers[FIRST_MASK + i] = read_reg(cs, masks[i].set);
    }
    pmuv3_write(vc, PMUV3_CR, 0, read_reg(cs, PMCR_EL0));
    pmuv3_write(vc, PMUV3_CNTENCLR, 0, UINT32_MAX);
    pmuv3_write(vc, PMUV3_CNTENSET, 0, registers[FIRST_MASK]);
    for (unsigned i = 0; i <= general; i++) {
        unsigned n = i < general ? i : PMUV3_CYCLE_COUNTER;

        registers[i] = read_reg(cs, counter_reg(vpmu_shape(vc), i));
        pmuv3_write(vc, PMUV3_EVTYPER, n, read_reg(cs, PMEVTYPER_EL0(n)));
        pmuv3_write(vc, PMUV3_EVCNTR, n, registers[i]);
    }
}

static bool arm_kvm_store(VPMUCpu *vc,
                          const uint64_t registers[VPMU_KVM_REGISTERS])
{
    bool stored = true;

    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        stored &= write_reg(vc->cs, counter_reg(vpmu_shape(vc), i),
                            registers[i]);
    }
    /* This suits both the kernels that set and clear, and those that store. */
    for (unsigned i = 0; i < ARRAY_SIZE(masks); i++) {
        stored &= write_reg(vc->cs, masks[i].clear, UINT32_MAX) &&
                  write_reg(vc->cs, masks[i].set, registers[FIRST_MASK + i]);
    }
    return stored;
}

/* KVM has reset the PMU, and filled these registers with a pattern. */
static void arm_kvm_reset(VPMUCpu *vc)
{
    static const uint64_t zeros[VPMU_KVM_REGISTERS];

    arm_kvm_store(vc, zeros);
}

static void arm_kvm_look(CPUState *cs, VPMUView *view)
{
    uint64_t pstate = read_reg(cs, CORE_REG(regs.pstate));
    VPMUArmPaging paging = {
        read_reg(cs, SCTLR_EL1), read_reg(cs, TCR_EL1),
        { read_reg(cs, TTBR0_EL1), read_reg(cs, TTBR1_EL1) }, true
    };

    view->pc = read_reg(cs, CORE_REG(regs.pc));
    view->fp = read_reg(cs, CORE_REG(regs.regs[29]));
    view->address_space = paging.ttbr[0] & VPMU_ARM_TTBR_ADDRESS;
    /* The mode is 0 in EL0, or 0x10 if that runs AArch32. */
    view->context = (pstate & PSTATE_M) != 0;
    view->word_size = pstate & PSTATE_nRW ? 0 : 8;
    vpmu_arm_view_paging(view, &paging);
}

const VPMUKvmTarget vpmu_arm_kvm = {
    .user_context = 0,
    .kernel_context = 1,
    .init = arm_kvm_init,
    .attach = arm_kvm_attach,
    .look = arm_kvm_look,
    .set_filter = arm_kvm_set_filter,
    .fetch = arm_kvm_fetch,
    .store = arm_kvm_store,
    .reset = arm_kvm_reset,
};
