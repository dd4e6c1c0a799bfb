/*
 * Virtual PMU: what a target gives a session to trace with
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_TRACE_FORMAT_H
#define HW_VPMU_SESSION_TRACE_FORMAT_H

#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/session/layout.h"
#include "hw/vpmu/typedefs.h"

/* A format's own state for a vCPU begins with this. */
typedef struct VPMUTraceCpu {
    VPMUCpu *vc;
    /* Only its stage is used. */
    VPMUAuxRing ring;
    /* The last two results of vpmu_trace_time(), the newer first. */
    uint64_t times[2];
} VPMUTraceCpu;

/* Each operation stages less than VPMU_AUX_BATCH. */
struct VPMUTraceFormat {
    VPMUPerfTrace id;
    size_t cpu_size;
    /* Begins a stream that needs nothing of the last.  @pc runs next. */
    void (*start)(VPMUTraceCpu *cpu, uint64_t pc);
    void (*branch)(VPMUTraceCpu *cpu, const VPMUBranch *branch);
    /* Ends it at @pc, where the last branch has led. */
    void (*stop)(VPMUTraceCpu *cpu, uint64_t pc);
};

/* For a timestamp: the virtual clock, but never the same twice. */
uint64_t vpmu_trace_time(VPMUTraceCpu *cpu);

#endif
