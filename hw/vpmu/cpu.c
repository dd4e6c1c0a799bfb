/*
 * Virtual PMU: one vCPU's counters, between its front end and its source
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/monitor/unsupported.h"
#include "hw/vpmu/quirks.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/target.h"
#include "hw/vpmu/timing.h"
#include "hw/vpmu/unit.h"
#include "qemu/bitops.h"
#include "qemu/cacheinfo.h"
#include "qemu/memalign.h"
#include "qemu/timer.h"
#include "trace.h"

void *vpmu_alloc_private(size_t size)
{
    size = ROUND_UP(MAX(size, 1), qemu_dcache_linesize);
    return memset(qemu_memalign(qemu_dcache_linesize, size), 0, size);
}

static void guest_overflow(VPMUBank *bank, uint64_t overflowed)
{
    VPMUCpu *vc = container_of(bank, VPMUCpu, bank);

    trace_vpmu_overflow(vc->index, overflowed);
    vc->overflows += ctpop64(overflowed);
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if (unit->overflow) {
            overflowed &= ~unit->overflow(vc, overflowed);
        }
    }
    if (overflowed && !vpmu_quirk_skids(vc, overflowed)) {
        vc->vpmu->front_end->overflow(vc, overflowed);
    }
}

void vpmu_cpu_attach(VPMUState *s, CPUState *cs)
{
    size_t source_size = VPMU_SOURCE_STATE_SIZE(s->source->cpu_size);
    char *memory = vpmu_alloc_private(source_size + s->front_end->cpu_size);
    VPMUCpu *vc = (VPMUCpu *)(memory + source_size);

    vc->vpmu = s;
    vc->cs = cs;
    vc->index = cs->cpu_index;
    vc->policy = s->policy;
    vc->bank.counters = vc->counters;
    vc->bank.overflow = guest_overflow;
    vc->source_state = memory;
    vpmu_shadow_init(&vc->shadow);
    s->source->attach(vc);
    if (s->front_end->attach) {
        s->front_end->attach(vc);
    }
    VPMU_FOREACH_UNIT(unit, s) {
        vc->units[unit->feature] = vpmu_alloc_private(unit->cpu_size);
        if (unit->attach) {
            unit->attach(vc);
        }
    }
    vpmu_cpu_reset(vc);
    cs->vpmu.owner = vc;
}

void vpmu_cpu_detach(VPMUCpu *vc)
{
    if (vc->vpmu->source->detach) {
        vc->vpmu->source->detach(vc);
    }
    vc->cs->vpmu.owner = NULL;
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if (unit->detach) {
            unit->detach(vc);
        }
        qemu_vfree(vc->units[unit->feature]);
    }
    vpmu_shadow_destroy(&vc->shadow);
    timer_free(vc->skid_timer);
    qemu_vfree(vc->source_state);
}

void vpmu_cpu_reset(VPMUCpu *vc)
{
    const VPMUShape *shape = vpmu_shape(vc);

    vpmu_cpu_sync(vc);
    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        unsigned width = i < shape->general ? shape->general_width
                                            : shape->fixed_width;

        vc->counters[i] = (VPMUCounter) {
            .selector = vpmu_event_decode(shape->events, 0),
            .width = width,
            .overflow_width = width,
        };
        vc->usage[i] = (VPMUUsage) { .state = VPMU_COUNTER_STATE_STOPPED };
    }
    vc->vpmu->front_end->reset(vc);
    vc->flow.outcomes = VPMU_NO_OUTCOMES;
    vpmu_callers_restart(vc);
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if (unit->reset) {
            unit->reset(vc);
        }
    }
    if (vc->vpmu->source->reset) {
        vc->vpmu->source->reset(vc);
    }
    vpmu_cpu_commit(vc);
}

void vpmu_cpu_sync(VPMUCpu *vc)
{
    vc->vpmu->source->sync(vc);
}

static void commit(VPMUCpu *vc, bool by_insn)
{
    vc->vpmu->front_end->program(vc);
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        if (unit->program) {
            unit->program(vc);
        }
    }
    vpmu_flow_commit(&vc->flow);
    vc->vpmu->source->commit(vc, by_insn);
    vc->selected_classes = 0;
}

void vpmu_cpu_written(VPMUCpu *vc)
{
    vc->register_writes++;
    /* On silicon, no overflow shows after its counter has been stopped. */
    if (vc->skidding) {
        vpmu_quirk_end_skid(vc);
    }
    commit(vc, true);
}

void vpmu_cpu_commit(VPMUCpu *vc)
{
    commit(vc, false);
}

void vpmu_usage_advance(VPMUUsage *usage, int64_t now)
{
    int64_t elapsed = now - usage->until;

    if (usage->state != VPMU_COUNTER_STATE_STOPPED) {
        usage->enabled_ns += elapsed;
    }
    if (usage->state == VPMU_COUNTER_STATE_COUNTING) {
        usage->running_ns += elapsed - (int64_t)(elapsed * usage->missed);
    }
    usage->until = now;
}

static VpmuCounterState state_of(VPMUCpu *vc, const VPMUCounter *counter,
                                 bool enabled)
{
    if (!enabled) {
        return VPMU_COUNTER_STATE_STOPPED;
    }
    if (vpmu_quality(vc->vpmu, &counter->selector) ==
        VPMU_QUALITY_UNSUPPORTED) {
        return VPMU_COUNTER_STATE_UNSUPPORTED;
    }
    return counter->contexts ? VPMU_COUNTER_STATE_COUNTING
                             : VPMU_COUNTER_STATE_DENIED;
}

static bool is_stopped(const VPMUCpu *vc, unsigned index)
{
    return vc->usage[index].state == VPMU_COUNTER_STATE_STOPPED &&
           !vc->counters[index].contexts && !(vc->bank.live & BIT_ULL(index));
}

static void set_contexts(VPMUCpu *vc, unsigned index, unsigned contexts)
{
    VPMUCounter *counter = &vc->counters[index];
    VpmuCounterState state;

    /* Each write of a register comes here for every counter. */
    if (!contexts && is_stopped(vc, index)) {
        return;
    }
    if (vpmu_quirk_lacks(vpmu_shape(vc)->events, counter->selector.code)) {
        contexts = 0;
    }
    /* Every route to a counter passes here, fixed counters too. */
    counter->contexts = contexts & vpmu_contexts(
        vpmu_policy_levels(&vc->policy, &counter->selector));
    if (!counter->contexts || !counter->selector.edge) {
        counter->asserted = false;
    }

    state = state_of(vc, counter, contexts);
    vc->bank.live = deposit64(vc->bank.live, index, 1,
                              state == VPMU_COUNTER_STATE_COUNTING &&
                              !vpmu_event_is_internal(counter->selector.event));
    if (state != vc->usage[index].state) {
        vpmu_usage_advance(&vc->usage[index],
                           qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
        vc->usage[index].state = state;
    }
    if (state == VPMU_COUNTER_STATE_UNSUPPORTED) {
        vpmu_report_unsupported(vc, &counter->selector);
    } else if (state == VPMU_COUNTER_STATE_COUNTING &&
               vpmu_event_is_top_down(counter->selector.event)) {
        vpmu_hint_at_timing(vc->vpmu);
    }
}

static void replace_selector(VPMUCpu *vc, unsigned index, VPMUSelector selector)
{
    vc->counters[index].selector = selector;
    vc->counters[index].cancelled = 0;
    if (vpmu_policy_levels(&vc->policy, &selector)) {
        vc->selected_classes |= selector.classes | selector.unless;
    }
}

void vpmu_cpu_select(VPMUCpu *vc, unsigned index, uint64_t code,
                     unsigned contexts)
{
    const VPMUEventTable *events = vpmu_shape(vc)->events;

    code &= vpmu_encoding_bits(events->encoding);
    if (vc->counters[index].selector.code != code) {
        replace_selector(vc, index, vpmu_event_decode(events, code));
    }
    set_contexts(vc, index, contexts);
}

void vpmu_cpu_select_extra(VPMUCpu *vc, unsigned index, uint64_t code,
                           VPMUExtraTerm extra, const VPMUEventRow *meaning,
                           unsigned contexts)
{
    const VPMUEventTable *events = vpmu_shape(vc)->events;
    const VPMUSelector *old = &vc->counters[index].selector;

    code &= vpmu_encoding_bits(events->encoding);
    if (old->code != code || old->extra.value != extra.value) {
        VPMUSelector selector = vpmu_event_select_row(events->encoding, meaning,
                                                      code);

        selector.extra = extra;
        /* The host's PMU has that register too, and knows all its values. */
        selector.has_code = events->native && extra.value;
        if (selector.has_code && (selector.event == VPMU_EVENT_UNSUPPORTED ||
                                  selector.event == VPMU_EVENT_LACKED)) {
            selector.event = VPMU_EVENT_NATIVE;
        }
        replace_selector(vc, index, selector);
    }
    set_contexts(vc, index, contexts);
}

void vpmu_cpu_select_filtered(VPMUCpu *vc, unsigned index, uint64_t code,
                              uint64_t filters, unsigned contexts)
{
    VPMUSelector selector = vpmu_event_decode(vpmu_shape(vc)->events, code);

    selector.code |= filters;
    selector.loose = true;
    if (vc->counters[index].selector.code != selector.code) {
        replace_selector(vc, index, selector);
    }
    set_contexts(vc, index, contexts);
}

void vpmu_cpu_select_spare(VPMUCpu *vc, unsigned index, VPMUClassSet classes,
                           unsigned contexts)
{
    VPMUCounter *counter = &vc->counters[index];

    counter->selector = (VPMUSelector) { .classes = classes };
    counter->contexts = contexts;
    counter->width = counter->overflow_width = 64;
    vc->bank.live = deposit64(vc->bank.live, index, 1, contexts != 0);
}

void vpmu_cpu_set_origin(VPMUCpu *vc, vaddr pc, unsigned context)
{
    vc->origin = (VPMUOrigin) { pc, vpmu_address_space(vc->cs), context };
}

void vpmu_cpu_observe(VPMUCpu *vc, vaddr pc, unsigned context,
                      VPMUClassSet classes)
{
    VPMUTally tally = { .context = context };

    /* Any instruction is a cycle, which inverted and edge counters need. */
    if (!(vc->classes & classes) &&
        !(vc->classes && (classes & VPMU_IS(INSN)))) {
        return;
    }
    VPMU_FOREACH_CLASS(cls, classes) {
        tally.count[cls] = 1;
    }
    vpmu_cpu_sync(vc);
    vpmu_cpu_set_origin(vc, pc, context);
    vpmu_banks_follow(&vc->bank, vc->origin.address_space);
    vpmu_banks_advance(&vc->bank, &tally);
    vpmu_cpu_commit(vc);
}

void vpmu_cpu_apply_policy(VPMUCpu *vc)
{
    vpmu_cpu_sync(vc);
    vc->policy = vc->vpmu->policy;
    vpmu_cpu_commit(vc);
}

void vpmu_cpu_add_bank(VPMUCpu *vc, VPMUBank *bank)
{
    vpmu_cpu_sync(vc);
    bank->next = vc->bank.next;
    vc->bank.next = bank;
    vpmu_banks_follow(bank, vpmu_address_space(vc->cs));
    vpmu_cpu_commit(vc);
}

void vpmu_cpu_remove_bank(VPMUCpu *vc, VPMUBank *bank)
{
    VPMUBank *previous = &vc->bank;

    vpmu_cpu_sync(vc);
    while (previous->next != bank) {
        previous = previous->next;
    }
    previous->next = bank->next;
    vpmu_cpu_commit(vc);
}
