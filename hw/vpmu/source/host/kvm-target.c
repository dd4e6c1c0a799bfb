/*
 * Virtual PMU: what both sources under KVM ask of the host's kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/host.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "qapi/error.h"

bool vpmu_kvm_parameter_is(const char *module, const char *name,
                           const char *value)
{
    g_autofree char *path = g_strdup_printf("/sys/module/%s/parameters/%s",
                                            module, name);
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) &&
           g_str_equal(g_strchomp(text), value);
}

bool vpmu_kvm_has_pmu(void)
{
    VPMUHostPmus pmus;
    g_autoptr(strList) names = vpmu_host_find_pmus(&pmus);

    /* On x86, KVM gives up its PMU if the host has several types of core. */
    return names && !vpmu_kvm_parameter_is("kvm", "enable_pmu", "N") &&
           (pmus.count == 1 || vpmu_target.arch == SYS_EMU_TARGET_AARCH64);
}

bool vpmu_kvm_init(VPMUState *s, bool kvm_counts, Error **errp)
{
    if (!vpmu_host_fit_machine(s, errp)) {
        return false;
    }
    if (!vpmu_kvm_has_pmu()) {
        error_setg(errp, "KVM has no PMU for guests, and Linux would crash on "
                   "RDPMC; load kvm with enable_pmu=1 on a host that has a "
                   "PMU and one type of core, or use -accel tcg, or profile "
                   "from outside with source=none%s",
                   vpmu_may_fall_back_to_tcg()
                   ? ".  QEMU cannot fall back to TCG now: it chose KVM before "
                     "it could see this device, or for its source=kvm" : "");
        return false;
    }
    return vpmu_target.kvm->init(s, kvm_counts, errp);
}
