/*
 * A stand-in for KVM on Intel: its filters for MSRs and for events
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <string.h>
#include "stand-in.h"

#define BITMAP_BYTES 0x600
#define MOST_EVENTS 300

/* Linux has these since 6.3. */
#define MASKED_EVENTS 1
#define ENTRY_EXCLUDES BIT(55)
#define ENTRY_MASK_SHIFT 56
#define ENTRY_BITS (0xffffull | ENTRY_EXCLUDES | 0xffull << ENTRY_MASK_SHIFT)

static struct kvm_msr_filter msrs;
static uint8_t bitmaps[KVM_MSR_FILTER_MAX_RANGES][BITMAP_BYTES];

static struct {
    bool denies;
    bool is_masked;
    uint32_t fixed;
    uint32_t count;
    uint64_t entries[MOST_EVENTS];
} events = { .denies = true };

int set_msr_filter(const struct kvm_msr_filter *filter)
{
    if (filter->flags & ~KVM_MSR_FILTER_DEFAULT_DENY) {
        return -EINVAL;
    }
    for (unsigned i = 0; i < KVM_MSR_FILTER_MAX_RANGES; i++) {
        const struct kvm_msr_filter_range *range = &filter->ranges[i];
        /* KVM copies whole words. */
        size_t size = (range->nmsrs + 63ull) / 64 * 8;

        if (!size) {
            continue;
        }
        if (size > BITMAP_BYTES || !range->flags ||
            (range->flags & ~(KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE))) {
            return -EINVAL;
        }
        memcpy(bitmaps[i], range->bitmap, size);
    }
    msrs = *filter;
    return 0;
}

bool msr_is_filtered(uint32_t msr, uint32_t access)
{
    for (unsigned i = 0; i < KVM_MSR_FILTER_MAX_RANGES; i++) {
        uint32_t n = msr - msrs.ranges[i].base;

        if (n < msrs.ranges[i].nmsrs && (msrs.ranges[i].flags & access)) {
            return !(bitmaps[i][n / 8] >> n % 8 & 1);
        }
    }
    return msrs.flags & KVM_MSR_FILTER_DEFAULT_DENY;
}

int set_event_filter(const struct kvm_pmu_event_filter *filter)
{
    if (filter->action > KVM_PMU_EVENT_DENY ||
        (filter->flags & ~(is_old() ? 0 : MASKED_EVENTS))) {
        return -EINVAL;
    }
    if (filter->nevents > MOST_EVENTS) {
        return -E2BIG;
    }
    for (unsigned i = 0; i < filter->nevents && filter->flags; i++) {
        if (filter->events[i] & ~ENTRY_BITS) {
            return -EINVAL;
        }
    }
    events.denies = filter->action == KVM_PMU_EVENT_DENY;
    events.is_masked = filter->flags;
    events.fixed = filter->fixed_counter_bitmap;
    events.count = filter->nevents;
    memcpy(events.entries, filter->events, events.count * sizeof(uint64_t));
    return 0;
}

bool event_is_allowed(uint64_t evtsel)
{
    bool included = false, excluded = false;

    for (unsigned i = 0; i < events.count; i++) {
        uint64_t entry = events.entries[i];

        if (!events.is_masked) {
            included |= entry == (evtsel & 0xffff);
        } else if ((evtsel & (entry >> ENTRY_MASK_SHIFT << 8 | 0xff)) ==
                   (entry & 0xffff)) {
            *(entry & ENTRY_EXCLUDES ? &excluded : &included) = true;
        }
    }
    return (included && !excluded) != events.denies;
}

bool fixed_is_allowed(unsigned n)
{
    return (events.fixed >> n & 1) != events.denies;
}
