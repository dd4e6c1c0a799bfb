/*
 * Virtual PMU: taking a session's samples
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/guest/look.h"
#include "hw/vpmu/session/session-cpu.h"
#include "hw/vpmu/target.h"
#include "qemu/timer.h"

#define MAX_ADAPTED_PERIOD (1ull << 40)

uint64_t vpmu_session_total(const VPMUSessionCpu *sc, unsigned event)
{
    const VPMUSessionPace *pace = &sc->paces[event];

    if (sc->session->layout.events[event].is_clock) {
        return pace->total + qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - pace->time;
    }
    return pace->total + pace->period + sc->counters[event].value;
}

static void add_guest_parts(VPMUSessionCpu *sc, VPMUSample *sample,
                            const VPMUOrigin *origin)
{
    const VPMUPerfLayout *layout = &sc->session->layout;
    VPMUTaskInfo *task = vpmu_sample_part(layout, sample, VPMU_PART_TASK);
    VPMUChain *chain = vpmu_sample_part(layout, sample, VPMU_PART_CALLERS);
    VPMUView view;

    if (task || chain) {
        vpmu_look_at(sc->vc, &view);
    }
    if (task) {
        vpmu_task_read(&view, &sc->tasks, task);
    }
    if (chain) {
        vpmu_callers_read(sc->vc, origin, &view, chain);
    }
}

void vpmu_session_sample(VPMUSessionCpu *sc, unsigned event, uint64_t events,
                         const VPMUOrigin *origin)
{
    VPMUSession *session = sc->session;
    const VPMUPerfLayout *layout = &session->layout;
    unsigned cpu = sc->vc->index;
    VPMUSample *sample;
    uint64_t *words;

    if (!session->recorder || vpmu_session_has_seen_crash(session)) {
        return;
    }
    sample = vpmu_recorder_reserve(session->recorder, cpu, VPMU_LANE_SAMPLES);
    if (!sample) {
        return;
    }
    *sample = (VPMUSample) {
        qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), origin->pc,
        origin->address_space, event, vpmu_is_user(origin->context)
    };
    words = vpmu_sample_part(layout, sample, VPMU_PART_PERIOD);
    if (words) {
        *words = events;
    }
    words = vpmu_sample_part(layout, sample, VPMU_PART_TOTALS);
    for (unsigned i = 0; words && i < layout->event_count; i++) {
        words[i] = vpmu_session_total(sc, i);
    }
    if (layout->branch_levels) {
        vpmu_session_branches_read(
            &sc->branches,
            vpmu_sample_part(layout, sample, VPMU_PART_BRANCHES));
    }
    add_guest_parts(sc, sample, origin);
    vpmu_recorder_publish(session->recorder, cpu, VPMU_LANE_SAMPLES);
}

/* Far from the aim it moves fast, and near it slowly, so as not to swing. */
static void adapt_period(VPMUSessionPace *pace, uint64_t events,
                         uint32_t frequency)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    double period = pace->period;
    double wanted = (double)events * NANOSECONDS_PER_SECOND / frequency /
                    MAX(now - pace->time, 1);

    period = wanted > 4 * period ? 4 * period :
             wanted < period / 4 ? period / 2 : (3 * period + wanted) / 4;
    pace->period = CLAMP(period + 0.5, 1, MAX_ADAPTED_PERIOD);
    pace->time = now;
}

/* A source that measures can come late, and cycles come in steps. */
static void overflow(VPMUSessionCpu *sc, unsigned event)
{
    uint32_t frequency = sc->session->layout.events[event].frequency;
    VPMUCounter *counter = &sc->counters[event];
    VPMUSessionPace *pace = &sc->paces[event];
    uint64_t events = pace->period;
    uint64_t skipped = 0;

    if (frequency) {
        events += counter->value;
        counter->value = 0;
        adapt_period(pace, events, frequency);
    } else if (events) {
        skipped = counter->value / events;
        counter->value %= events;
    }
    pace->total += (skipped + 1) * events;
    counter->overflows += skipped;
    counter->value -= pace->period;
    if (sc->session->recorder) {
        vpmu_recorder_skip(sc->session->recorder, sc->vc->index, skipped);
    }
    vpmu_session_sample(sc, event, events, &sc->vc->origin);
}

static void session_overflow(VPMUBank *bank, uint64_t overflowed)
{
    VPMU_FOREACH_BIT(event, overflowed) {
        overflow(container_of(bank, VPMUSessionCpu, bank), event);
    }
}

/* The operator may give a whole CR3 or TTBR0, whose format can change. */
static bool session_is_bound_to(VPMUBank *bank, uint64_t address_space)
{
    VPMUSessionCpu *sc = container_of(bank, VPMUSessionCpu, bank);

    return address_space == (sc->session->config->address_space &
                             vpmu_target.page_table_mask(sc->vc->cs));
}

void vpmu_session_cpu_init(VPMUSessionCpu *sc, VPMUSession *session)
{
    sc->session = session;
    sc->bank = (VPMUBank) {
        .counters = sc->counters,
        .live = session->counted,
        .overflow = session_overflow,
        .bound = session->config->has_address_space,
        .is_bound_to = session_is_bound_to,
    };
    for (unsigned i = 0; i < session->layout.event_count; i++) {
        const VPMUPerfEvent *event = &session->layout.events[i];

        sc->paces[i].period = event->period;
        sc->counters[i] = (VPMUCounter) {
            .selector = event->spec.selector,
            .contexts = vpmu_contexts(event->spec.levels),
            .width = 64,
            .overflow_width = 64,
            .value = -event->period,
        };
    }
}
