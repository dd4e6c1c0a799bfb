/*
 * Virtual PMU: the code that a trace has run through
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_CODE_H
#define HW_VPMU_SESSION_CODE_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/session/recorder.h"

/* What one vCPU has recorded of it. */
typedef struct VPMUSessionCode VPMUSessionCode;

VPMUSessionCode *vpmu_session_code_new(VPMUCpu *vc, VPMURecorder *recorder);
void vpmu_session_code_free(VPMUSessionCode *code);

/* Records the pages from @first to @last as of @time, unless it has already. */
void vpmu_session_code_ran(VPMUSessionCode *code, uint64_t first, uint64_t last,
                           uint64_t address_space, uint64_t time);

/* Call when the pages of a process may have been mapped anew. */
void vpmu_session_code_doubt(VPMUSessionCode *code);

#endif
