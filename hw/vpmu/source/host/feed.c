/*
 * Virtual PMU: one kind of host event on a vCPU's thread, on every type of core
 *
 * A count costs no system call while the event keeps its counter.  Times do, so
 * they are read only after it has been without one.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/feed.h"

#define WARY_NS 100000000
/* The parts of a feed are read one after another, within this. */
#define READ_LAG_NS 200000

bool vpmu_feed_open(VPMUFeed *feed, const VPMUHostPmus *pmus,
                    const VPMUGroup *group)
{
    while (feed->parts < pmus->count) {
        unsigned i = feed->parts;

        feed->events[i] = vpmu_host_event_open(&feed->spec, pmus->types[i],
                                               group ? group->leaders[i]
                                                     : NULL);
        if (!feed->events[i]) {
            vpmu_feed_close(feed);
            return false;
        }
        feed->last[feed->parts++] = (VPMUReading) {};
    }
    feed->next_interrupt = VPMU_NEVER;
    return true;
}

void vpmu_feed_close(VPMUFeed *feed)
{
    while (feed->parts) {
        vpmu_host_event_close(feed->events[--feed->parts]);
    }
    feed->enabled = false;
}

void vpmu_feed_enable(VPMUFeed *feed, bool enable)
{
    for (unsigned i = 0; i < feed->parts; i++) {
        vpmu_host_event_enable(feed->events[i], enable);
    }
    feed->enabled = enable;
    feed->timed = false;
    feed->slack_ns = 0;
    if (!enable) {
        /* Whoever uses it next is owed nothing. */
        memset(feed->estimates, 0, sizeof(feed->estimates));
        feed->gap_ns = 0;
    }
}

/* A part that has missed no time has been the only one to run. */
static bool peek(VPMUFeed *feed, VPMUInterval *interval)
{
    for (unsigned i = 0; i < feed->parts; i++) {
        VPMUReading *last = &feed->last[i];
        uint64_t count, missed;

        if (vpmu_host_event_peek(feed->events[i], &count, &missed) &&
            missed == last->enabled_ns - last->running_ns &&
            count >= last->count) {
            interval->count = count - last->count;
            last->count = count;
            feed->timed = false;
            return true;
        }
    }
    return false;
}

static bool read_parts(VPMUFeed *feed, const VPMUGroup *group,
                       VPMUInterval *interval)
{
    for (unsigned i = 0; i < feed->parts; i++) {
        VPMUReading *last = &feed->last[i];
        VPMUReading now;

        if (group) {
            now = group->readings[i];
            now.count = vpmu_host_event_member_count(group->leaders[i],
                                                     feed->events[i]);
        } else if (!vpmu_host_event_read(feed->events[i], &now)) {
            return false;
        }
        now.count = MAX(now.count, last->count);
        interval->count += now.count - last->count;
        interval->running_ns += now.running_ns - last->running_ns;
        /* All parts are enabled at once, but only one can run. */
        if (!i) {
            feed->slack_ns += now.enabled_ns - last->enabled_ns;
        }
        *last = now;
    }
    feed->slack_ns -= interval->running_ns;
    if (feed->slack_ns > (feed->parts > 1 ? READ_LAG_NS : 0)) {
        interval->missed_ns = feed->slack_ns;
        feed->slack_ns = 0;
    }
    return true;
}

static void note_times(VPMUFeed *feed, const VPMUInterval *interval)
{
    feed->gap_ns = interval->running_ns ? 0
                                        : feed->gap_ns + interval->missed_ns;
    if (interval->missed_ns) {
        feed->wary_ns = WARY_NS;
    } else if (feed->wary_ns > 0) {
        feed->wary_ns -= interval->running_ns;
        if (feed->wary_ns <= 0) {
            /* No rate is learned from here on, so these would grow old. */
            memset(feed->estimates, 0, sizeof(feed->estimates));
        }
    }
}

bool vpmu_feed_read(VPMUFeed *feed, const VPMUGroup *group, unsigned context,
                    VPMUDelta *delta)
{
    VPMUInterval interval = {};
    bool was_timed = feed->timed;

    *delta = (VPMUDelta) {};
    if (!group && feed->wary_ns <= 0 && peek(feed, &interval)) {
        delta->events = context < VPMU_CONTEXTS ? interval.count : 0;
        return true;
    }
    if (!read_parts(feed, group, &interval)) {
        return false;
    }
    feed->timed = true;
    if (context == VPMU_CONTEXTS) {
        return true;
    }

    note_times(feed, &interval);
    if (interval.missed_ns) {
        delta->missed = (double)interval.missed_ns /
                        (interval.missed_ns + interval.running_ns);
    }
    if (!was_timed) {
        /* Its count began later than its times, so they make no rate. */
        interval.running_ns = 0;
    }
    delta->events = vpmu_estimate_add(&feed->estimates[context], &interval);
    return true;
}

VPMUInterrupts vpmu_feed_take_interrupts(VPMUFeed *feed)
{
    VPMUInterrupts all = {};

    for (unsigned i = 0; i < feed->parts; i++) {
        VPMUInterrupts taken = vpmu_host_event_take_interrupts(feed->events[i]);

        all.count += taken.count;
        all.throttled |= taken.throttled;
    }
    feed->stale += all.count;
    if (all.count && feed->next_interrupt != VPMU_NEVER) {
        feed->next_interrupt += all.count * feed->period;
    }
    if (all.throttled) {
        vpmu_feed_forget_period(feed);
    }
    return all;
}

void vpmu_feed_forget_period(VPMUFeed *feed)
{
    feed->next_interrupt = feed->period = 0;
    feed->stale = 2;
}

bool vpmu_feed_arm(VPMUFeed *feed, uint64_t events)
{
    uint64_t wanted = events;

    for (unsigned i = 0; i < feed->parts && events != VPMU_NEVER; i++) {
        wanted += feed->last[i].count;
    }
    if (wanted == feed->next_interrupt) {
        feed->stale = 0;
        return false;
    }
    /*
     * An early interrupt does no harm once.  After an overflow the guest wants
     * none, but only until its handler has reloaded the counter.
     */
    if (wanted > feed->next_interrupt &&
        feed->stale <= (wanted == VPMU_NEVER)) {
        return false;
    }

    feed->period = MIN(events, VPMU_NO_PERIOD);
    feed->next_interrupt = wanted;
    feed->stale = 0;
    for (unsigned i = 0; i < feed->parts; i++) {
        vpmu_host_event_set_period(feed->events[i], feed->period);
    }
    return true;
}
