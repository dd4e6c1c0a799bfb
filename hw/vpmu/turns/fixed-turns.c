/*
 * vCPUs that take turns by the guest's own clock
 *
 * Under -icount one thread runs all vCPUs, and goes on to the next whenever
 * anything interrupts it, the host included.  With -device x-fixed-turns, a
 * vCPU keeps its turn until it halts, yields, or its virtual time is up.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/qdev-core.h"
#include "hw/vpmu/turn-hooks.h"
#include "qapi/error.h"
#include "qemu/timer.h"
#include "system/cpu-timers.h"

/* A vCPU that waits for another, and does not yield, spins for this long. */
#define TURN_NS (20 * SCALE_US)

bool vpmu_turns_are_fixed;

static int owner_index;
static int64_t turn_ends;

static bool wants_to_run(CPUState *cs)
{
    return !cs->halted || cpu_has_work(cs);
}

CPUState *vpmu_whose_turn(int64_t *budget)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    CPUState *owner = qemu_get_cpu(owner_index) ?: first_cpu;
    CPUState *cs = owner;

    /* While all are idle, the host decides how often this is called. */
    if (now >= turn_ends || !wants_to_run(owner)) {
        do {
            cs = CPU_NEXT(cs) ?: first_cpu;
        } while (cs != owner && !wants_to_run(cs));
        if (wants_to_run(cs)) {
            owner_index = cs->cpu_index;
            turn_ends = now + TURN_NS;
        }
    }
    *budget = icount_round(MAX(turn_ends - now, 0));
    return cs;
}

void vpmu_end_turn(void)
{
    turn_ends = 0;
}

static void turns_realize(DeviceState *dev, Error **errp)
{
    if (!icount_enabled()) {
        error_setg(errp, "it needs -icount");
        return;
    }
    vpmu_turns_are_fixed = true;
}

static void turns_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->desc = "Repeatable turns for the vCPUs of vpmu-run";
    dc->realize = turns_realize;
    dc->hotpluggable = false;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo turns_types[] = {
    {
        .name = "x-fixed-turns",
        .parent = TYPE_DEVICE,
        .class_init = turns_class_init,
    },
};

DEFINE_TYPES(turns_types)
