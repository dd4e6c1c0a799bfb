/*
 * Virtual PMU: passing over KVM where the device could not work under it
 *
 * QEMU settles on an accelerator before it makes any device.  So this goes by
 * the options alone, and cannot see those of a -device that is given as JSON.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/machine-hooks.h"
#include "hw/vpmu/source/host/kvm-target.h"
#include "hw/vpmu/source/source.h"
#include "qemu/config-file.h"
#include "qemu/error-report.h"
#include "qemu/option.h"

static int is_tcg(void *unused, QemuOpts *opts, Error **errp)
{
    return !g_strcmp0(qemu_opt_get(opts, "accel"), "tcg");
}

bool vpmu_may_fall_back_to_tcg(void)
{
    return qemu_opts_foreach(qemu_find_opts("accel"), is_tcg, NULL, NULL);
}

static bool kvm_has_pmu(void)
{
#ifdef CONFIG_LINUX
    return vpmu_kvm_has_pmu();
#else
    return false;
#endif
}

static int cannot_use_kvm(void *unused, QemuOpts *opts, Error **errp)
{
    const char *source = qemu_opt_get(opts, "source");

    if (g_strcmp0(qemu_opt_get(opts, "driver"), TYPE_VPMU) ||
        !g_strcmp0(source, "none") || !g_strcmp0(source, "kvm")) {
        return false;
    }
    if (!g_strcmp0(source, "tcg")) {
        warn_report("vpmu: source=tcg cannot work under KVM");
        return true;
    }
    if (!kvm_has_pmu()) {
        warn_report("vpmu: KVM has no PMU for guests; to keep KVM and only "
                    "profile from outside, use source=none");
        return true;
    }
    return false;
}

bool vpmu_rules_out_accel(const char *name)
{
    return g_str_equal(name, "kvm") && vpmu_may_fall_back_to_tcg() &&
           qemu_opts_foreach(qemu_find_opts("device"), cannot_use_kvm, NULL,
                             NULL);
}
