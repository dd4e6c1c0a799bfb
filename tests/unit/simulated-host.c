/*
 * A host kernel's perf events, simulated for one thread
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "simulated-host.h"

#define STEP_NS 1000
#define TURN_NS 4000000
#define MAX_EVENTS 256

struct VPMUHostEvent {
    VPMUHostSpec spec;
    uint32_t pmu;
    VPMUHostEvent *leader;
    bool enabled;
    bool on_counter;
    bool stopped;
    VPMUReading reading;
    uint64_t period;
    uint64_t left;
    VPMUInterrupts taken;
};

static SimulatedHost host;
static VPMUHostEvent *events[MAX_EVENTS];
static int64_t signal_at;

SimulatedHost *simulated_host_reset(void)
{
    g_assert_cmpuint(host.descriptors, ==, 0);
    host = (SimulatedHost) {
        .free_counters = 6,
        .allows_peeking = true,
        .speed = 100,
    };
    signal_at = INT64_MAX;
    return &host;
}

VPMUHostEvent *vpmu_host_event_open(const VPMUHostSpec *spec, uint32_t pmu,
                                    VPMUHostEvent *leader)
{
    VPMUHostEvent *event;

    host.opens++;
    if (host.refuses_to_open && spec->kind != VPMU_HOST_CLOCK) {
        return NULL;
    }
    g_assert_cmpuint(host.descriptors, <, MAX_EVENTS);
    event = g_new(VPMUHostEvent, 1);
    *event = (VPMUHostEvent) {
        .spec = *spec, .pmu = pmu, .leader = leader,
        .enabled = spec->kind == VPMU_HOST_LEADER,
        .period = VPMU_NO_PERIOD, .left = VPMU_NO_PERIOD,
    };
    if (leader) {
        leader->pmu = pmu;
    }
    events[host.descriptors++] = event;
    return event;
}

void vpmu_host_event_close(VPMUHostEvent *event)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < host.descriptors; i++) {
        g_assert_true(events[i]->leader != event);
        if (events[i] != event) {
            events[kept++] = events[i];
        }
    }
    host.descriptors = kept;
    g_free(event);
}

/* Of any kind, or else of the one that the odd codes need. */
static unsigned counters_needed(const VPMUHostEvent *head, bool special)
{
    unsigned needed = 0;

    for (unsigned i = 0; i < host.descriptors; i++) {
        const VPMUHostEvent *e = events[i];

        needed += (e == head || e->leader == head) && e->enabled &&
                  e->spec.kind == VPMU_HOST_RAW &&
                  (!special || (host.has_constraints && e->spec.code % 2));
    }
    return needed;
}

/* Whole groups get counters, starting with another at each turn. */
static void schedule(void)
{
    VPMUHostEvent *heads[MAX_EVENTS];
    unsigned count = 0, left = host.free_counters, special_left = 1;

    for (unsigned i = 0; i < host.descriptors; i++) {
        VPMUHostEvent *e = events[i];

        e->on_counter = e->enabled && e->spec.kind == VPMU_HOST_CLOCK;
        if (e->enabled && !e->on_counter && !e->leader && e->pmu == host.pmu) {
            heads[count++] = e;
        }
    }
    for (unsigned i = 0; i < count; i++) {
        VPMUHostEvent *head = heads[(i + host.now_ns / TURN_NS) % count];

        head->on_counter = counters_needed(head, false) <= left &&
                           counters_needed(head, true) <= special_left;
        if (head->on_counter) {
            left -= counters_needed(head, false);
            special_left -= counters_needed(head, true);
        }
    }
    for (unsigned i = 0; i < host.descriptors; i++) {
        if (events[i]->leader) {
            events[i]->on_counter = events[i]->enabled &&
                                    events[i]->leader->on_counter;
        }
    }
}

/* Returns whether it has interrupted. */
static bool step(VPMUHostEvent *e, bool in_guest)
{
    uint64_t count = e->spec.kind == VPMU_HOST_CLOCK
                     ? STEP_NS : in_guest * e->spec.code * host.speed / 100;

    e->reading.enabled_ns += e->enabled ? STEP_NS : 0;
    e->reading.running_ns += e->on_counter ? STEP_NS : 0;
    if (!e->on_counter || e->stopped) {
        return false;
    }
    e->reading.count += count;
    if (count < e->left) {
        e->left -= count;
        return false;
    }
    e->left = e->period - (count - e->left) % e->period;
    e->stopped = host.throttles && e->spec.kind != VPMU_HOST_CLOCK;
    e->taken.throttled |= e->stopped;
    e->taken.count++;
    host.interrupts++;
    return true;
}

static void step_all(bool in_guest)
{
    for (unsigned i = 0; i < host.descriptors; i++) {
        if (step(events[i], in_guest)) {
            signal_at = MIN(signal_at, host.now_ns + host.skid_ns);
        }
    }
    host.now_ns += STEP_NS;
    host.in_guest_ns += in_guest ? STEP_NS : 0;
    if (host.now_ns % TURN_NS == 0) {
        schedule();
    }
}

void simulated_host_run(int64_t deadline_ns)
{
    schedule();
    while (host.now_ns <= signal_at && host.now_ns < deadline_ns) {
        step_all(true);
    }
}

void simulated_host_work(int64_t ns)
{
    for (; ns > 0; ns -= STEP_NS) {
        step_all(false);
    }
}

void simulated_host_take_signal(void)
{
    signal_at = signal_at < host.now_ns ? INT64_MAX : signal_at;
}

void vpmu_host_event_enable(VPMUHostEvent *event, bool enable)
{
    host.controls++;
    event->enabled = enable;
    schedule();
}

void vpmu_host_event_set_period(VPMUHostEvent *event, uint64_t period)
{
    g_assert_cmpuint(period, >, 0);
    g_assert_cmpuint(period, <=, VPMU_NO_PERIOD);
    host.controls++;
    event->period = event->left = period;
    event->stopped = false;
}

bool vpmu_host_event_read(VPMUHostEvent *event, VPMUReading *reading)
{
    host.reads++;
    *reading = event->reading;
    return true;
}

uint64_t vpmu_host_event_member_count(const VPMUHostEvent *leader,
                                      const VPMUHostEvent *member)
{
    g_assert_true(member->leader == leader);
    return member->reading.count;
}

bool vpmu_host_event_peek(VPMUHostEvent *event, uint64_t *count,
                          uint64_t *missed_ns)
{
    *count = event->reading.count;
    *missed_ns = event->reading.enabled_ns - event->reading.running_ns;
    return host.allows_peeking && event->on_counter;
}

VPMUInterrupts vpmu_host_event_take_interrupts(VPMUHostEvent *event)
{
    VPMUInterrupts taken = event->taken;

    event->taken = (VPMUInterrupts) {};
    return taken;
}
