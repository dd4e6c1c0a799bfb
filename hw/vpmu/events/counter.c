/*
 * Virtual PMU: counters and banks of them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/counter.h"

static uint64_t low_bits(unsigned width)
{
    return UINT64_MAX >> (64 - width);
}

static uint64_t steps_before_overflow(const VPMUCounter *counter)
{
    return ~counter->value & low_bits(counter->overflow_width);
}

void vpmu_counter_write(VPMUCounter *counter, uint64_t value)
{
    counter->value = value & low_bits(counter->width);
}

bool vpmu_counter_add(VPMUCounter *counter, uint64_t events)
{
    uint64_t steps = events;
    bool overflow;

    if (counter->prescale) {
        steps = (events + counter->residue) >> counter->prescale;
        counter->residue = (events + counter->residue) &
                           low_bits(counter->prescale);
    }
    overflow = steps > steps_before_overflow(counter);
    counter->overflows += overflow;
    vpmu_counter_write(counter, counter->value + steps);
    return overflow;
}

uint64_t vpmu_counter_headroom(const VPMUCounter *counter)
{
    uint64_t steps = steps_before_overflow(counter);

    if (!counter->prescale) {
        return steps;
    }
    if (steps > UINT64_MAX >> counter->prescale) {
        return UINT64_MAX;
    }
    return (steps << counter->prescale) |
           (~counter->residue & low_bits(counter->prescale));
}

static uint64_t sum_of(const VPMUTally *tally, VPMUClassSet classes)
{
    uint64_t sum = 0;

    VPMU_FOREACH_CLASS(cls, classes) {
        sum += tally->count[cls];
    }
    return sum;
}

/* A miss is seen before its load retires, so it may have to wait for that. */
static uint64_t cancel(VPMUCounter *counter, const VPMUTally *tally,
                       uint64_t events)
{
    uint64_t due = counter->cancelled + sum_of(tally, counter->selector.unless);

    counter->cancelled = due - MIN(due, events);
    return events - MIN(due, events);
}

static uint64_t events_in_tally(VPMUCounter *counter, const VPMUTally *tally)
{
    const VPMUSelector *sel = &counter->selector;
    uint32_t cycles = tally->count[VPMU_CLASS_INSN];
    uint64_t events = 0;

    if (counter->contexts & (1u << tally->context)) {
        events = sum_of(tally, sel->classes);
        if (sel->unless) {
            events = cancel(counter, tally, events);
        }
        if (sel->invert) {
            events = cycles - events;
        }
    }
    if (sel->edge && cycles) {
        bool rose = events && !counter->asserted;

        counter->asserted = events != 0;
        return rose;
    }
    return events;
}

bool vpmu_banks_advance(VPMUBank *banks, const VPMUTally *tally)
{
    bool any = false;

    for (VPMUBank *bank = banks; bank; bank = bank->next) {
        uint64_t overflowed = 0;

        VPMU_FOREACH_BIT(i, vpmu_bank_active(bank)) {
            VPMUCounter *counter = &bank->counters[i];

            if (vpmu_counter_add(counter, events_in_tally(counter, tally))) {
                overflowed |= 1ull << i;
            }
        }
        if (overflowed) {
            bank->overflow(bank, overflowed);
            any = true;
        }
    }
    return any;
}

bool vpmu_banks_follow(VPMUBank *banks, uint64_t address_space)
{
    bool changed = false;

    for (VPMUBank *bank = banks; bank; bank = bank->next) {
        bool away = bank->bound && !bank->is_bound_to(bank, address_space);

        changed |= away != bank->away;
        bank->away = away;
    }
    return changed;
}

VPMUClassSet vpmu_banks_classes(const VPMUBank *banks)
{
    VPMUClassSet classes = 0;

    for (const VPMUBank *bank = banks; bank; bank = bank->next) {
        VPMU_FOREACH_BIT(i, bank->live) {
            classes |= bank->counters[i].selector.classes |
                       bank->counters[i].selector.unless;
        }
    }
    return classes;
}
