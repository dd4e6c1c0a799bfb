/*
 * Virtual PMU: one vCPU's counters, between its front end and its source
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "qemu/bitops.h"
#include "qemu/cacheinfo.h"
#include "qemu/log.h"
#include "qemu/memalign.h"
#include "trace.h"

/* No two vCPU threads may write to the same cache line. */
static void *alloc_private(size_t size)
{
    size = ROUND_UP(size, qemu_dcache_linesize);
    return memset(qemu_memalign(qemu_dcache_linesize, size), 0, size);
}

static void guest_overflow(VPMUBank *bank, uint64_t overflowed)
{
    VPMUCpu *vc = container_of(bank, VPMUCpu, bank);

    trace_vpmu_overflow(vc->cs->cpu_index, overflowed);
    vc->vpmu->front_end->overflow(vc, overflowed);
}

void vpmu_cpu_attach(VPMUState *s, CPUState *cs)
{
    VPMUCpu *vc = alloc_private(s->front_end->cpu_size);

    vc->vpmu = s;
    vc->cs = cs;
    vc->bank.counters = vc->counters;
    vc->bank.overflow = guest_overflow;
    vc->source_state = alloc_private(s->source->cpu_size);
    s->source->attach(vc);
    if (s->front_end->attach) {
        s->front_end->attach(vc);
    }
    vpmu_cpu_reset(vc);
    vpmu_migration_add_cpu(vc);
    cs->vpmu.owner = vc;
}

void vpmu_cpu_detach(VPMUCpu *vc)
{
    vpmu_migration_remove_cpu(vc);
    vc->cs->vpmu.owner = NULL;
    qemu_vfree(vc->source_state);
    qemu_vfree(vc);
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
    }
    vc->vpmu->front_end->reset(vc);
    vpmu_cpu_commit(vc);
}

void vpmu_cpu_sync(VPMUCpu *vc)
{
    vc->vpmu->source->sync(vc);
}

static void commit(VPMUCpu *vc, bool by_insn)
{
    vc->vpmu->front_end->program(vc);
    vc->classes = vpmu_banks_classes(&vc->bank);
    vc->vpmu->source->commit(vc, by_insn);
}

void vpmu_cpu_written(VPMUCpu *vc)
{
    commit(vc, true);
}

void vpmu_cpu_commit(VPMUCpu *vc)
{
    commit(vc, false);
}

static void log_unsupported(VPMUState *s, uint64_t code)
{
    uint64_t event = code & vpmu_encoding_event_bits(s->shape.events->encoding);
    unsigned long bit = extract64(event, 0, 16) | extract64(event, 32, 4) << 16;

    if (qemu_loglevel_mask(LOG_UNIMP) &&
        !(qatomic_fetch_or(&s->logged[BIT_WORD(bit)], BIT_MASK(bit)) &
          BIT_MASK(bit))) {
        qemu_log("vpmu: event r%" PRIx64 " is not supported and counts zero\n",
                 event);
    }
}

void vpmu_cpu_select(VPMUCpu *vc, unsigned index, uint64_t code,
                     unsigned contexts)
{
    const VPMUEventTable *events = vpmu_shape(vc)->events;
    VPMUCounter *counter = &vc->counters[index];

    code &= vpmu_encoding_event_bits(events->encoding) |
            vpmu_encoding_qualifier_bits(events->encoding);
    if (counter->selector.code != code) {
        counter->selector = vpmu_event_decode(events, code);
    }
    counter->contexts = contexts;
    if (!contexts || !counter->selector.edge) {
        counter->asserted = false;
    }
    if (contexts && counter->selector.event == VPMU_EVENT_UNSUPPORTED) {
        log_unsupported(vc->vpmu, code);
    }
    vc->bank.live = deposit64(vc->bank.live, index, 1,
                              contexts && counter->selector.classes);
}

void vpmu_cpu_observe(VPMUCpu *vc, unsigned context, uint32_t classes)
{
    VPMUTally tally = { .context = context };

    /* Any instruction is a cycle, which inverted and edge counters need. */
    if (!(vc->classes & classes) &&
        !(vc->classes && (classes & VPMU_IS(INSN)))) {
        return;
    }
    VPMU_FOREACH_BIT(cls, classes) {
        tally.count[cls] = 1;
    }
    vpmu_cpu_sync(vc);
    vpmu_banks_advance(&vc->bank, &tally);
    vpmu_cpu_commit(vc);
}
