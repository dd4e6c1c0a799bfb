/*
 * Virtual PMU: the packets of an ETMv4 or ETE instruction trace, for A64
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CORESIGHT_ETM_PACKETS_H
#define HW_VPMU_HWTRACE_CORESIGHT_ETM_PACKETS_H

#include "hw/vpmu/hwtrace/aux-ring.h"

/* The packets that are one byte and no more. */
typedef enum VPMUEtmMark {
    VPMU_ETM_TRACE_ON = 0x04,
    VPMU_ETM_EXCEPTION_RETURN = 0x07,
    VPMU_ETM_IGNORE = 0x70,
} VPMUEtmMark;

typedef enum VPMUEtmException {
    VPMU_ETM_CALL = 2,
    VPMU_ETM_TRAP = 3,
    VPMU_ETM_SYSTEM_ERROR = 4,
    VPMU_ETM_INSN_DEBUG = 6,
    VPMU_ETM_DATA_DEBUG = 7,
    VPMU_ETM_ALIGNMENT = 10,
    VPMU_ETM_INSN_FAULT = 11,
    VPMU_ETM_DATA_FAULT = 12,
    VPMU_ETM_IRQ = 14,
    VPMU_ETM_FIQ = 15,
} VPMUEtmException;

/* It is always Non-secure, and in AArch64. */
typedef struct VPMUEtmContext {
    uint8_t level;
    uint32_t id;
    uint32_t vmid;
} VPMUEtmContext;

typedef struct VPMUEtmWriter {
    VPMUAuxRing *ring;
    /* What a context includes. */
    bool has_id;
    bool has_vmid;
    /* A packet leaves out the high bits that it shares with these. */
    uint64_t last_address;
    uint64_t last_time;
} VPMUEtmWriter;

static inline void vpmu_etm_put_mark(VPMUEtmWriter *w, VPMUEtmMark mark)
{
    vpmu_aux_put(w->ring, mark, 1);
}

/* A decoder can begin here, if an address with its context comes next. */
void vpmu_etm_put_sync(VPMUEtmWriter *w);
void vpmu_etm_put_overflow(VPMUEtmWriter *w);
void vpmu_etm_put_address(VPMUEtmWriter *w, uint64_t address);
void vpmu_etm_put_context(VPMUEtmWriter *w, const VPMUEtmContext *context);
void vpmu_etm_put_address_and_context(VPMUEtmWriter *w, uint64_t address,
                                      const VPMUEtmContext *context);
void vpmu_etm_put_exception(VPMUEtmWriter *w, VPMUEtmException type,
                            uint64_t return_address);
void vpmu_etm_put_timestamp(VPMUEtmWriter *w, uint64_t time);

#endif
