/*
 * A host kernel's perf events, simulated for one thread
 *
 * An event with code N counts N events in a microsecond, and the clock 1000.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_SIMULATED_HOST_H
#define TESTS_UNIT_SIMULATED_HOST_H

#include "hw/vpmu/source/host/perf-event.h"

typedef struct SimulatedHost {
    /* What the test sets */
    unsigned free_counters;
    /* The PMU of the core that the thread is on. */
    uint32_t pmu;
    bool allows_peeking;
    bool refuses_to_open;
    /* The kernel throttles an event at each of its interrupts. */
    bool throttles;
    /* Of all rates, in percent. */
    unsigned speed;
    /* A signal comes this long after its overflow. */
    int64_t skid_ns;
    /* Events with an odd code all need the same counter. */
    bool has_constraints;

    /* What it can look at */
    int64_t now_ns;
    int64_t in_guest_ns;
    unsigned descriptors;
    unsigned opens;
    unsigned reads;
    unsigned controls;
    unsigned interrupts;
} SimulatedHost;

SimulatedHost *simulated_host_reset(void);

/* Runs the thread until it is signalled, or until @deadline_ns. */
void simulated_host_run(int64_t deadline_ns);

/* The thread runs outside the guest, where only the clock counts. */
void simulated_host_work(int64_t ns);

/* It has left the guest, and takes any signal that waits. */
void simulated_host_take_signal(void);

#endif
