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

    /* What it can look at */
    int64_t now_ns;
    unsigned descriptors;
    unsigned opens;
    unsigned reads;
    unsigned controls;
    unsigned interrupts;
} SimulatedHost;

SimulatedHost *simulated_host_reset(void);

/* Runs the thread until it is signalled, or until @deadline_ns. */
void simulated_host_run(int64_t deadline_ns);

#endif
