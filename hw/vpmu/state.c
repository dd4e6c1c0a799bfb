/*
 * Virtual PMU: the state that all vCPUs share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/source.h"
#include "qapi/error.h"

VPMUState *vpmu_find(Error **errp)
{
    VPMUCpu *vc = first_cpu ? vpmu_cpu(first_cpu) : NULL;

    if (!vc) {
        error_set(errp, ERROR_CLASS_DEVICE_NOT_ACTIVE,
                  "this machine has no virtual PMU; start it with "
                  "-device vpmu");
        return NULL;
    }
    return vc->vpmu;
}

bool vpmu_set_policy(VPMUState *s, const char *allow, const char *deny,
                     Error **errp)
{
    g_autoptr(GError) error = NULL;
    VPMUPolicy policy;

    if (!vpmu_policy_parse(&policy, s->shape.events, allow, deny, &error)) {
        error_setg(errp, "%s", error->message);
        return false;
    }
    if (s->source->set_policy && !s->source->set_policy(s, &policy, errp)) {
        return false;
    }
    s->policy = policy;
    g_free(s->policy_lists.allow);
    g_free(s->policy_lists.deny);
    s->policy_lists = (VPMUPolicyLists) { g_strdup(allow), g_strdup(deny) };
    return true;
}
