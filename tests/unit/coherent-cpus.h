/*
 * Small coherent caches, for a few vCPUs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_COHERENT_CPUS_H
#define TESTS_UNIT_COHERENT_CPUS_H

#include "hw/vpmu/hwtrace/operation.h"
#include "hw/vpmu/models/coherence.h"

#define CPUS 3
#define LINE 64ull
#define L2_LINES 32

typedef struct CoherentCpus {
    VPMUDirectory *directory;
    VPMUModels cpus[CPUS];
} CoherentCpus;

static inline bool map_as_it_is(void *opaque, uint64_t address, unsigned space,
                                VPMUAccess access, VPMUMapping *mapping)
{
    *mapping = (VPMUMapping) { address, VPMU_PAGE_BITS, true };
    return true;
}

static inline CoherentCpus *coherent_cpus_new(void)
{
    CoherentCpus *s = g_new(CoherentCpus, 1);
    VPMUGeometry geometry = { {
        16 * LINE, 2, 16 * LINE, 2, L2_LINES * LINE, 4, 128 * LINE, 8,
    } };

    g_assert_true(vpmu_geometry_complete(&geometry, &(VPMUGeometry) {}, NULL));
    s->directory = vpmu_directory_new(&geometry, CPUS);
    for (unsigned n = 0; n < CPUS; n++) {
        vpmu_models_init(&s->cpus[n], &geometry, map_as_it_is, NULL);
        vpmu_coherence_init(&s->cpus[n], s->directory);
        vpmu_models_run(&s->cpus[n], VPMU_RUNS_CACHES);
    }
    return s;
}

static inline void coherent_cpus_free(CoherentCpus *s)
{
    for (unsigned n = 0; n < CPUS; n++) {
        vpmu_models_destroy(&s->cpus[n]);
    }
    vpmu_directory_free(s->directory);
    g_free(s);
}

/* As translated code and its helper do it.  Returns what serves the access. */
static inline VPMULevel touch(VPMUModels *m, uint64_t line, bool writes)
{
    VPMUOperation op = { .cached = true };
    uint64_t token = vpmu_line_token(&m->data, line * LINE, 0);

    if (!vpmu_side_is_recent(&m->data, line * LINE, token, writes)) {
        op.classes = vpmu_models_access(
            m, line * LINE, 0, writes ? VPMU_ACCESS_STORE : VPMU_ACCESS_LOAD,
            token);
    }
    return vpmu_operation_level(&op);
}

#endif
