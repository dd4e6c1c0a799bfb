/*
 * Virtual PMU: a session's trace of one vCPU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_TRACER_H
#define HW_VPMU_SESSION_TRACER_H

#include "hw/vpmu/cpu.h"

typedef struct VPMUSessionTracer VPMUSessionTracer;

/* For a vCPU that is between blocks.  Commit after either call. */
VPMUSessionTracer *vpmu_session_tracer_start(VPMUSession *session, VPMUCpu *vc);
void vpmu_session_tracer_stop(VPMUSessionTracer *tracer);

#endif
