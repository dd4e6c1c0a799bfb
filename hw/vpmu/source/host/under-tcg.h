/*
 * Virtual PMU, host source under TCG: a trace unit that the host backs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SOURCE_HOST_UNDER_TCG_H
#define HW_VPMU_SOURCE_HOST_UNDER_TCG_H

#include "hw/vpmu/source/host/host.h"

/* Its enter() is called each time that the main loop looks for a block. */
typedef struct VPMUTcgTracer VPMUTcgTracer;
struct VPMUTcgTracer {
    VPMUHostTracer common;
    /* While the guest is tracing: the TLB is about to map memory at @page. */
    void (*map)(VPMUTcgTracer *tracer, int mmu_idx, vaddr page,
                const CPUTLBEntryFull *full, void *host_page);
    VPMUAuxSession session;
};

/* Once, as the unit is attached. */
void vpmu_host_tcg_connect(VPMUCpu *vc, VPMUTcgTracer *tracer);

/* For the unit's program(). */
void vpmu_host_tcg_set_tracing(VPMUCpu *vc, bool tracing);

#endif
