/*
 * Virtual PMU: what both sources under KVM ask of the host's kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/target.h"

bool vpmu_kvm_parameter_is(const char *module, const char *name,
                           const char *value)
{
    g_autofree char *path = g_strdup_printf("/sys/module/%s/parameters/%s",
                                            module, name);
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) &&
           g_str_equal(g_strchomp(text), value);
}

bool vpmu_kvm_init(VPMUState *s, bool kvm_counts, Error **errp)
{
    return vpmu_host_fit_machine(s, errp) &&
           vpmu_target.kvm->init(s, kvm_counts, errp);
}
