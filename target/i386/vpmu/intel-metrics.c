/*
 * Virtual PMU: Intel's IA32_PERF_METRICS
 *
 * It has a byte for each top-down category: that category's share, in 255ths,
 * of what the fixed counter of slots has counted.  A spare counter of the vCPU
 * keeps the count behind each byte.  As Linux's arch/x86/events/intel/core.c
 * does it, software writes the counter of slots first, and then this register.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <math.h>
#include "intel-metrics.h"
#include "qemu/bitops.h"

#define WHOLE 0xff
#define CATEGORIES 4
#define FIELDS (2 * CATEGORIES)

/* Each of the last four is a part of the one four places before it. */
static const uint64_t field_fates[FIELDS] = {
    VPMU_RETIRING, VPMU_BAD_SPECULATION, VPMU_FRONT_END, VPMU_BACK_END,
    VPMU_FATE(HEAVY), VPMU_BAD_SPECULATION, VPMU_FATE(FETCH_LATENCY),
    VPMU_FATE(MEMORY),
};

/* They follow that of slots, which is the last that the guest sees. */
static VPMUCounter *field_counters(VPMUCpu *vc, unsigned slots)
{
    assert(slots + FIELDS < VPMU_MAX_COUNTERS);
    return &vc->counters[slots + 1];
}

void vpmu_intel_metrics_reset(VPMUCpu *vc, unsigned slots)
{
    memset(field_counters(vc, slots), 0, FIELDS * sizeof(VPMUCounter));
}

void vpmu_intel_metrics_program(VPMUCpu *vc, unsigned slots)
{
    for (unsigned i = 0; vpmu_is_timed(vc->vpmu) && i < FIELDS; i++) {
        vpmu_cpu_select_spare(vc, slots + 1 + i, VPMU_SLOTS_OF(field_fates[i]),
                              vc->counters[slots].contexts);
    }
}

static unsigned share(double part, double total)
{
    return lround(MIN(part / total, 1) * WHOLE);
}

uint64_t vpmu_intel_metrics_read(VPMUCpu *vc, unsigned slots)
{
    const VPMUCounter *counters = field_counters(vc, slots);
    double total = 0, sum = 0;
    unsigned given = 0;
    uint64_t value = 0;

    for (unsigned i = 0; i < CATEGORIES; i++) {
        total += (double)counters[i].value;
    }
    /* Under timing=ideal, every slot retires. */
    if (!total) {
        return vc->counters[slots].value ? WHOLE : 0;
    }
    for (unsigned i = 0; i < CATEGORIES; i++) {
        unsigned part = share((double)counters[CATEGORIES + i].value, total);
        unsigned field;

        /* Rounding the running sum makes the four add up to the whole. */
        sum += (double)counters[i].value;
        field = share(sum, total) - given;
        given += field;
        if (counters[CATEGORIES + i].value == counters[i].value) {
            part = field;
        }
        value = deposit64(value, 8 * i, 8, field);
        value = deposit64(value, 8 * (CATEGORIES + i), 8, MIN(part, field));
    }
    return value;
}

void vpmu_intel_metrics_write(VPMUCpu *vc, unsigned slots, uint64_t value)
{
    VPMUCounter *counters = field_counters(vc, slots);

    for (unsigned i = 0; vpmu_is_timed(vc->vpmu) && i < FIELDS; i++) {
        counters[i].value = vc->counters[slots].value *
                            extract64(value, 8 * i, 8) / WHOLE;
    }
}
