/*
 * Virtual PMU: the flaws of real PMUs, for tests that use a guest as their host
 *
 * qom-set can change them at any time.  They do not migrate.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/quirks.h"
#include "qapi/error.h"
#include "qemu/bitmap.h"
#include "qemu/cutils.h"
#include "qemu/timer.h"

#define CODES 0x10000

static DECLARE_BITMAP(lacked, CODES);
static uint32_t skid_ns;

static void set_lacked(Object *object, const char *text, Error **errp)
{
    g_auto(GStrv) words = g_strsplit(text, "+", -1);
    DECLARE_BITMAP(codes, CODES) = {};

    for (char **word = words; *word; word++) {
        unsigned code;

        if (qemu_strtoui(*word, NULL, 16, &code) || code >= CODES) {
            error_setg(errp, "x-lacked-events takes codes of up to four "
                       "hexadecimal digits, not '%s'", *word);
            return;
        }
        set_bit(code, codes);
    }
    bitmap_copy(lacked, codes, CODES);
}

void vpmu_add_quirk_properties(ObjectClass *klass)
{
    object_class_property_add_str(klass, "x-lacked-events", NULL, set_lacked);
    object_class_property_set_description(
        klass, "x-lacked-events",
        "For tests: codes, joined by '+', that count nothing");
    object_class_property_add_uint32_ptr(klass, "x-skid", &skid_ns,
                                         OBJ_PROP_FLAG_READWRITE);
    object_class_property_set_description(
        klass, "x-skid", "For tests: an overflow shows so many ns late");
    object_class_property_add_uint32_ptr(klass, "x-trace-kept",
                                         &vpmu_aux_kept_of_page,
                                         OBJ_PROP_FLAG_READWRITE);
    object_class_property_set_description(
        klass, "x-trace-kept",
        "For tests: a trace is blank beyond so many bytes of each page");
}

bool vpmu_quirk_lacks(const VPMUEventTable *table, uint64_t code)
{
    code &= vpmu_encoding_event_bits(table->encoding);
    return code < CODES && test_bit(code, lacked);
}

void vpmu_quirk_end_skid(VPMUCpu *vc)
{
    uint64_t counters = vc->skidding;

    vc->skidding = 0;
    vc->vpmu->front_end->overflow(vc, counters);
}

static void deliver(CPUState *cs, run_on_cpu_data unused)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    if (vc && vc->skidding) {
        vpmu_cpu_sync(vc);
        vpmu_quirk_end_skid(vc);
        vpmu_cpu_commit(vc);
    }
}

static void expire(void *cs)
{
    async_run_on_cpu(cs, deliver, RUN_ON_CPU_NULL);
}

bool vpmu_quirk_skids(VPMUCpu *vc, uint64_t counters)
{
    uint32_t ns = qatomic_read(&skid_ns);

    if (!ns) {
        return false;
    }
    if (!vc->skid_timer) {
        vc->skid_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, expire, vc->cs);
    }
    vc->skidding |= counters;
    timer_mod_anticipate(vc->skid_timer,
                         qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + ns);
    return true;
}
