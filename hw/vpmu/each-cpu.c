/*
 * Virtual PMU: reaching each vCPU's state from the main thread
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/replay-core.h"
#include "hw/vpmu/cpu.h"
#include "hw/vpmu/each-cpu.h"
#include "qemu/main-loop.h"

typedef struct Visit {
    void (*fn)(VPMUCpu *vc, void *opaque);
    void *opaque;
} Visit;

static void visit_cpu(CPUState *cs, run_on_cpu_data data)
{
    Visit *visit = data.host_ptr;

    visit->fn(vpmu_cpu(cs), visit->opaque);
}

void vpmu_on_each_cpu(void (*fn)(VPMUCpu *vc, void *opaque), void *opaque)
{
    g_autoptr(GPtrArray) cpus = g_ptr_array_new_with_free_func(object_unref);
    Visit visit = { fn, opaque };
    CPUState *cs;

    /* The guest can eject a CPU whenever the BQL is dropped. */
    CPU_FOREACH(cs) {
        g_ptr_array_add(cpus, object_ref(cs));
    }
    for (unsigned i = 0; i < cpus->len; i++) {
        cs = g_ptr_array_index(cpus, i);

        /* Its thread is on the way out, and would never answer. */
        while (cs->unplug && vpmu_cpu(cs)) {
            qemu_cond_timedwait_bql(cs->halt_cond, 1);
        }
        if (!vpmu_cpu(cs)) {
            continue;
        }
        /* Under record/replay we hold the lock that a vCPU needs to run. */
        if (replay_mode != REPLAY_MODE_NONE) {
            fn(vpmu_cpu(cs), opaque);
        } else {
            run_on_cpu(cs, visit_cpu, RUN_ON_CPU_HOST_PTR(&visit));
        }
    }
}
