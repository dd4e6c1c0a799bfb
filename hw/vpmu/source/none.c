/*
 * Virtual PMU: no PMU for the guest, and sessions by the clock alone
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/boards.h"
#include "hw/vpmu/source/none.h"
#include "hw/vpmu/source/source.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "system/kvm.h"
#include "system/tcg.h"

const VMStateDescription vmstate_vpmu_no_registers = {
    .name = "vpmu/no-registers",
    .fields = (const VMStateField[]) { VMSTATE_END_OF_LIST() },
};

void vpmu_do_nothing(VPMUCpu *vc)
{
}

static VpmuQuality none_quality(const VPMUState *s,
                                const VPMUSelector *selector)
{
    return VPMU_QUALITY_UNSUPPORTED;
}

static void none_commit(VPMUCpu *vc, bool by_insn)
{
}

static bool none_init(VPMUState *s, Error **errp)
{
    if (!kvm_enabled() && !tcg_enabled()) {
        error_setg(errp, "source=none needs -accel kvm or -accel tcg");
    } else if (current_machine->cgs) {
        error_setg(errp, "the host cannot look into a confidential guest; "
                   "leave out the vpmu device");
    } else if (s->counters != VPMU_COUNTERS_OF_CPU) {
        error_setg(errp, "source=none gives the guest no counters; leave out "
                   "'counters'");
    } else {
        return true;
    }
    return false;
}

const VPMUSource vpmu_source_none = {
    .id = VPMU_SOURCE_NONE,
    .quality = none_quality,
    .attach = vpmu_do_nothing,
    .sync = vpmu_do_nothing,
    .commit = none_commit,
    .init = none_init,
};
