/*
 * Virtual PMU: SPE's buffer, which fills up to a limit and then stops
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_BUFFER_H
#define HW_VPMU_HWTRACE_SPE_BUFFER_H

#include "hw/vpmu/hwtrace/spe/record.h"

typedef struct VPMUSpeBuffer {
    VPMUAuxRing ring;
    /* The next byte, and the first that is beyond it. */
    uint64_t pointer;
    uint64_t limit;
} VPMUSpeBuffer;

/* After any but the first, the buffer must stop. */
typedef enum VPMUSpeOutcome {
    VPMU_SPE_WRITTEN,
    /* The record was written, and another would not fit. */
    VPMU_SPE_FILLED,
    /* It had no room from the start. */
    VPMU_SPE_NO_ROOM,
    /* The write at the pointer failed: of the record's first byte, */
    VPMU_SPE_FAULT,
    /* or of a later one. */
    VPMU_SPE_FAULT_IN_RECORD,
} VPMUSpeOutcome;

void vpmu_spe_buffer_init(VPMUSpeBuffer *buffer, VPMUGuestRam ram);

/* Writes the one record that the ring has staged, or counts it as lost. */
VPMUSpeOutcome vpmu_spe_buffer_write(VPMUSpeBuffer *buffer);

#endif
