/*
 * Virtual PMU, timing model: what a block has been seen to cost
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/estimate.h"

/* The first runs find everything cold, and say nothing of later ones. */
#define COLD_RUNS 8
#define READY_RUNS 48

/* As a window begins, all earlier ones together count as so many runs. */
#define EARLIER_WEIGHT 16
#define MAX_WEIGHT 4096

#define MAX_TICKS (1 << 26)
#define LEAST_SLOT_TICKS (VPMU_CYCLE / 16)

#define GET(field) ({                                       \
        typeof(field) value_;                               \
        __atomic_load(&(field), &value_, __ATOMIC_RELAXED); \
        value_;                                             \
    })
#define SET(field, value) do {                              \
        typeof(field) new_ = (value);                       \
        __atomic_store(&(field), &new_, __ATOMIC_RELAXED);  \
    } while (0)

static int64_t charge_of(VPMUTime ticks, unsigned slots, unsigned mispredicts)
{
    return (int64_t)(-ticks << VPMU_CHARGE_TICKS_SHIFT |
                     (uint64_t)slots << VPMU_CHARGE_SLOTS_SHIFT | mispredicts);
}

void vpmu_estimate_init(VPMUEstimate *e)
{
    *e = (VPMUEstimate) { .charge = charge_of(MAX_TICKS + 1, 0, 0) };
}

bool vpmu_estimate_is_ready(const VPMUEstimate *e)
{
    return vpmu_charge_ticks(vpmu_estimate_charge(e)) <= MAX_TICKS;
}

float vpmu_estimate_begin_run(VPMUEstimate *e, uint32_t window)
{
    uint32_t weight = GET(e->weight);

    if (GET(e->runs) <= COLD_RUNS) {
        weight = 0;
    } else if (GET(e->window) != window && vpmu_estimate_is_ready(e)) {
        weight = MIN(weight, EARLIER_WEIGHT);
    }
    weight = MIN(weight + 1, MAX_WEIGHT);
    SET(e->weight, weight);
    SET(e->window, window);
    return 1 / (float)weight;
}

static float add_to_mean(float *mean, float weight, float value)
{
    float updated = GET(*mean);

    updated += (value - updated) * weight;
    SET(*mean, updated);
    return updated;
}

void vpmu_estimate_note_progress(VPMUEstimate *e, float weight, unsigned insn,
                                 VPMUTime ticks)
{
    add_to_mean(&e->progress[insn], weight, (float)MIN(ticks, MAX_TICKS));
}

static unsigned rounded(float value)
{
    return value > 0 ? (unsigned)(value + 0.5f) : 0;
}

bool vpmu_estimate_end_run(VPMUEstimate *e, const VPMUUopBlock *block,
                           float weight, VPMUTime ticks, unsigned slots,
                           bool mispredicted)
{
    unsigned mean_ticks = rounded(add_to_mean(&e->ticks, weight,
                                              (float)MIN(ticks, MAX_TICKS)));
    unsigned mean_slots = rounded(add_to_mean(&e->slots, weight, (float)slots));
    unsigned mispredicts = rounded(add_to_mean(
        &e->mispredicts, weight, mispredicted ? VPMU_ONE_MISPREDICT : 0));
    unsigned runs = GET(e->runs);

    SET(e->runs, MIN(runs, READY_RUNS) + 1);
    if (runs < READY_RUNS) {
        return false;
    }
    /* No core is so fast, and these keep a grant's sums within their room. */
    mean_ticks = MAX(mean_ticks, block->addresses * VPMU_LEAST_NOTE_TICKS + 1);
    mean_ticks = MAX(mean_ticks, mean_slots * LEAST_SLOT_TICKS);
    mean_ticks = MAX(mean_ticks, mispredicts / 2);
    SET(e->charge,
        charge_of(MIN(mean_ticks, MAX_TICKS), mean_slots, mispredicts));
    return runs == READY_RUNS;
}

VPMUTime vpmu_estimate_progress(const VPMUEstimate *e, unsigned insn,
                                VPMUTime ticks)
{
    return e->progress ? MIN(rounded(GET(e->progress[insn - 1])), ticks) : 0;
}
