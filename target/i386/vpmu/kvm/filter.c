/*
 * Virtual PMU: the policy as KVM's event filter on x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/kvm.h>
#include "vpmu/x86.h"
#include "glue.h"
#include "qapi/error.h"
#include "system/kvm.h"

#define MASKED_UMASK_MASK MAKE_64BIT_MASK(56, 8)
#define MASKED_EXCLUDE BIT_ULL(55)

static uint32_t allowed_fixed_counters(VPMUState *s, const VPMUPolicy *policy)
{
    static const VPMUEvent events[] = {
        VPMU_EVENT_INSTRUCTIONS, VPMU_EVENT_CYCLES, VPMU_EVENT_REF_CYCLES,
    };
    uint32_t allowed = 0;

    for (unsigned i = 0; i < MIN(s->shape.fixed, ARRAY_SIZE(events)); i++) {
        VPMUSelector selector = vpmu_event_plain(events[i]);

        allowed |= vpmu_policy_levels(policy, &selector) ? BIT(i) : 0;
    }
    return allowed;
}

static uint64_t masked_entry(const VPMUFilterRule *rule)
{
    return rule->code | (rule->any_umask ? 0 : MASKED_UMASK_MASK) |
           (rule->exception ? MASKED_EXCLUDE : 0);
}

bool vpmu_x86_kvm_set_filter(VPMUState *s, const VPMUPolicy *policy,
                             const GArray *rules, Error **errp)
{
    struct kvm_pmu_event_filter *filter;
    bool masked = policy->allows_all && rules->len;
    uint32_t fixed = allowed_fixed_counters(s, policy);
    int ret;

    if (masked &&
        !kvm_vm_check_extension(kvm_state, KVM_CAP_PMU_EVENT_MASKED_EVENTS)) {
        error_setg(errp, "before Linux 6.3, KVM cannot deny an event under "
                   "every unit mask; use allow-events");
        return false;
    }

    filter = g_malloc0(sizeof(*filter) + rules->len * sizeof(uint64_t));
    filter->action = policy->allows_all ? KVM_PMU_EVENT_DENY
                                        : KVM_PMU_EVENT_ALLOW;
    filter->flags = masked ? KVM_PMU_EVENT_FLAG_MASKED_EVENTS : 0;
    filter->fixed_counter_bitmap = policy->allows_all
                                   ? ~fixed & (BIT(s->shape.fixed) - 1) : fixed;
    filter->nevents = rules->len;
    for (unsigned i = 0; i < rules->len; i++) {
        const VPMUFilterRule *rule = &g_array_index(rules, VPMUFilterRule, i);

        filter->events[i] = masked ? masked_entry(rule) : rule->code;
    }

    ret = kvm_vm_ioctl(kvm_state, KVM_SET_PMU_EVENT_FILTER, filter);
    g_free(filter);
    if (ret) {
        error_setg_errno(errp, -ret, "KVM refuses the policy");
    }
    return !ret;
}
