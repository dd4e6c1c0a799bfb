/*
 * Virtual PMU, timing model: what became of each slot
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/top-down.h"

#define MAX_OWED (1000ull * VPMU_CYCLE)

/* Takes up to @wanted out of @left. */
static uint64_t take(uint64_t *left, uint64_t wanted)
{
    uint64_t taken = MIN(*left, wanted);

    *left -= taken;
    return taken;
}

/* Adds @due to what is @owed, and pays as much as is @left. */
static uint64_t pay(uint64_t *left, uint64_t *owed, uint64_t due)
{
    *owed += due;
    return take(owed, take(left, *owed));
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    if (part >= whole) {
        return whole ? amount : 0;
    }
    /* The product could overflow an integer. */
    return MIN((uint64_t)((double)amount * (double)part / (double)whole),
               amount);
}

static uint32_t whole_events(uint64_t *residue, uint64_t amount, uint64_t unit)
{
    amount += *residue;
    *residue = amount % unit;
    return amount / unit;
}

/* Shares are in ticks times the width, so that a slot is a whole number. */
static void share_out(VPMUTopDown *t, const VPMUSlotUse *use, uint64_t *shares)
{
    const uint64_t *of = use->of;
    uint64_t left = use->elapsed * t->width;
    uint64_t retiring, executing, owed, paid, front_end;

    retiring = pay(&left, &t->retiring_owed, of[VPMU_USE_RETIRED] * VPMU_CYCLE);
    shares[VPMU_FATE_HEAVY] = take(&retiring, of[VPMU_USE_HEAVY] * VPMU_CYCLE);
    shares[VPMU_FATE_LIGHT] = retiring;
    shares[VPMU_FATE_RECOVERY] =
        pay(&left, &t->recovery_owed,
            use->mispredicts * VPMU_RECOVERY_CYCLES * VPMU_CYCLE * t->width);
    executing = left - MIN(left, of[VPMU_USE_DRAINED] * t->width);

    t->front_end_owed += of[VPMU_USE_FRONT_END] * t->width;
    t->wrong_path_owed += of[VPMU_USE_WRONG_PATH] * t->width;
    owed = t->front_end_owed + t->wrong_path_owed;
    paid = MIN(left, owed);
    front_end = take(&t->front_end_owed,
                     share_of(paid, t->front_end_owed, owed));
    shares[VPMU_FATE_WRONG_PATH] = take(&t->wrong_path_owed, paid - front_end);
    left -= front_end + shares[VPMU_FATE_WRONG_PATH];
    shares[VPMU_FATE_FETCH_LATENCY] =
        take(&front_end, of[VPMU_USE_FETCH_LATENCY] * t->width);
    shares[VPMU_FATE_FETCH_BANDWIDTH] = front_end;

    shares[VPMU_FATE_MEMORY] = share_of(left, of[VPMU_USE_MEMORY] * t->width,
                                        executing);
    shares[VPMU_FATE_CORE] = left - shares[VPMU_FATE_MEMORY];

    /* More is an estimate's error, which must not fall on other code. */
    t->front_end_owed = MIN(t->front_end_owed, MAX_OWED * t->width);
    t->wrong_path_owed = MIN(t->wrong_path_owed, MAX_OWED * t->width);
}

G_STATIC_ASSERT(VPMU_USES - VPMU_USE_ITLB_STALL ==
                VPMU_CLASS_FIRST_SLOT - VPMU_CLASS_ITLB_STALL);

static void add_ticks(VPMUTopDown *t, VPMUTally *tally, unsigned cls,
                      VPMUTime ticks)
{
    tally->count[cls] += whole_events(
        &t->detail_residues[cls - VPMU_CLASS_L1_STALL], ticks, VPMU_CYCLE);
}

/*
 * Divides @share among @count classes after the class @rest, as the @parts make
 * up their @whole.  What is left goes to @rest.
 */
static void subdivide(VPMUTopDown *t, VPMUTally *tally, VPMUTime share,
                      VPMUClass rest, const uint64_t *parts, unsigned count,
                      uint64_t whole)
{
    VPMUTime left = share;

    for (unsigned i = 0; i < count; i++) {
        add_ticks(t, tally, rest + 1 + i,
                  take(&left, share_of(share, parts[i], whole)));
    }
    add_ticks(t, tally, rest, left);
}

/* For the levels of top-down below the second */
static void add_details(VPMUTopDown *t, const VPMUSlotUse *use,
                        const uint64_t *shares, VPMUTally *tally)
{
    const uint64_t *of = use->of;

    subdivide(t, tally, shares[VPMU_FATE_MEMORY] / t->width,
              VPMU_CLASS_L1_STALL, &of[VPMU_USE_L2_STALL],
              VPMU_USE_ITLB_STALL - VPMU_USE_L2_STALL, of[VPMU_USE_MEMORY]);
    subdivide(t, tally, shares[VPMU_FATE_FETCH_LATENCY] / t->width,
              VPMU_CLASS_L1I_STALL, &of[VPMU_USE_ITLB_STALL],
              VPMU_USE_INTEGER_DIVIDING - VPMU_USE_ITLB_STALL,
              of[VPMU_USE_FETCH_LATENCY]);
    for (VPMUUse i = VPMU_USE_INTEGER_DIVIDING; i < VPMU_USES; i++) {
        bool is_cycles = i < VPMU_USE_LOAD_MISS_PENDING;

        add_ticks(t, tally, VPMU_CLASS_ITLB_STALL + i - VPMU_USE_ITLB_STALL,
                  is_cycles ? MIN(of[i], use->elapsed) : of[i]);
    }
}

void vpmu_top_down_split(VPMUTopDown *t, const VPMUSlotUse *use,
                         VPMUTally *tally)
{
    uint64_t cycle = (uint64_t)VPMU_CYCLE * t->width;
    uint64_t shares[VPMU_SLOT_FATES];

    share_out(t, use, shares);
    add_details(t, use, shares, tally);
    for (VPMUSlotFate fate = 0; fate < VPMU_SLOT_FATES; fate++) {
        tally->count[VPMU_CLASS_FIRST_SLOT + fate] +=
            whole_events(&t->slot_residues[fate], shares[fate] * t->slots,
                         cycle);
        tally->count[VPMU_CLASS_FIRST_CYCLE_SHARE + fate] +=
            whole_events(&t->cycle_residues[fate], shares[fate], cycle);
    }
    t->fused += (int64_t)(use->instructions + use->of[VPMU_USE_HEAVY] -
                          use->of[VPMU_USE_RETIRED]);
    tally->count[VPMU_CLASS_FUSED] += MAX(t->fused, 0);
    t->fused = CLAMP(t->fused, -VPMU_MAX_WINDOW, 0);
}
