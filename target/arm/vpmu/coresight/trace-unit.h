/*
 * Virtual PMU: a CPU's trace unit, an ETE or an ETMv4.5 with system registers
 *
 * Modelled: A64 instruction trace with context ids and timestamps; filters by
 * exception level, four address ranges, and start and stop points; self-hosted
 * control through TRFCR.  The one counter only paces timestamps.  Not modelled:
 * events, cycle counts, branch broadcast, the return stack, and AArch32.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_CORESIGHT_TRACE_UNIT_H
#define TARGET_ARM_VPMU_CORESIGHT_TRACE_UNIT_H

#include "cpu.h"
#include "hw/vpmu/hwtrace/coresight/etm-encoder.h"
#include "hw/vpmu/unit.h"

/* The registers that hold something. */
enum {
    TRC_PRGCTLR,
    TRC_CONFIGR,
    TRC_TSCTLR,
    TRC_SYNCPR,
    TRC_TRACEIDR,
    TRC_VICTLR,
    TRC_VIIECTLR,
    TRC_VISSCTLR,
    TRC_CNTRLDVR,
    TRC_CNTCTLR,
    TRC_CNTVR,
    TRC_CLAIM,
    TRC_RSCTLR2,
    TRC_RSCTLR3,
    TRC_TRFCR_EL1,
    TRC_TRFCR_EL2,
    TRC_ACVR0,
    TRC_ACATR0 = TRC_ACVR0 + VPMU_ETM_COMPARATORS,
    TRC_REGISTERS = TRC_ACATR0 + VPMU_ETM_COMPARATORS
};

FIELD(TRCPRGCTLR, EN, 0, 1)

FIELD(TRCCONFIGR, CID, 6, 1)
FIELD(TRCCONFIGR, VMID, 7, 1)
FIELD(TRCCONFIGR, TS, 11, 1)
FIELD(TRCCONFIGR, VMIDOPT, 15, 1)

FIELD(TRCVICTLR, SSSTATUS, 9, 1)
FIELD(TRCVICTLR, EXLEVEL_NS, 20, 3)
FIELD(TRCACATR, EXLEVEL_NS, 12, 3)

FIELD(TRCVIIECTLR, INCLUDE, 0, VPMU_ETM_RANGES)
FIELD(TRCVIIECTLR, EXCLUDE, 16, VPMU_ETM_RANGES)
FIELD(TRCVISSCTLR, START, 0, VPMU_ETM_COMPARATORS)
FIELD(TRCVISSCTLR, STOP, 16, VPMU_ETM_COMPARATORS)

FIELD(TRFCR, E0TRE, 0, 1)
FIELD(TRFCR, EXTRE, 1, 1)
FIELD(TRFCR, CX, 3, 1)
FIELD(TRFCR, TS, 5, 2)

typedef struct TraceUnit TraceUnit;

/* Where the trace goes. */
typedef struct TraceSink {
    /* It is a TRBE, and so the unit is an ETE. */
    bool is_trbe;
    /* Empties the stage.  Returns how much may be staged before the next. */
    unsigned (*flush)(TraceUnit *t);
    /* Tracing, stopped or error. */
    VpmuTraceState (*state)(TraceUnit *t);
    /* Makes it stop as if a write to memory had failed. */
    void (*fail)(TraceUnit *t);
    /* Optional: whether it keeps EL2 and its processes from being traced. */
    bool (*is_el1s)(TraceUnit *t);
} TraceSink;

/* The state of either kind of unit begins with this. */
struct TraceUnit {
    VPMUTracer tracer;
    VPMUCpu *vc;
    const TraceSink *sink;
    uint64_t regs[TRC_REGISTERS];

    /* A register has been written, by an instruction that is yet to retire. */
    bool written;
    /* By that write, the sink has begun to collect. */
    bool restarts;
    /* It follows TRCPRGCTLR.EN, once the write has retired. */
    bool running;

    unsigned flush_at;
    VPMUEtmEncoder encoder;
    VPMUAuxRing ring;
};

static inline TraceUnit *trace_unit_of(VPMUCpu *vc)
{
    return vc->units[VPMU_FEATURE_CORESIGHT];
}

static inline bool trace_unit_is_enabled(const TraceUnit *t)
{
    return t->regs[TRC_PRGCTLR] & R_TRCPRGCTLR_EN_MASK;
}

/* trace-unit.c.  Most are operations of a VPMUUnit. */

/* The caller then gives the ring its layout and its RAM. */
void trace_unit_reset(VPMUCpu *vc, const TraceSink *sink);
void trace_unit_program(VPMUCpu *vc);
int trace_unit_post_load(void *opaque, int version_id);
void trace_unit_describe(VPMUCpu *vc, VpmuTraceInfo *info);
bool trace_unit_inject(VPMUCpu *vc, VpmuFault fault);

/* Hands all the trace so far to the sink. */
void trace_unit_drain(TraceUnit *t);

/* Around a write to a register of the unit or of its sink. */
void trace_unit_begin_write(TraceUnit *t);
void trace_unit_end_write(TraceUnit *t);

extern const VMStateDescription vmstate_trace_unit;

/* trace-config.c */

/* What the registers ask of the encoder. */
VPMUEtmConfig trace_unit_config(const TraceUnit *t);

/* trace-cpu.c */

VPMUEtmCpu trace_unit_cpu(TraceUnit *t);

/* The one that @cs is taking. */
VPMUEtmException trace_unit_exception(CPUState *cs);

/* trace-sysregs.c */

void trace_unit_attach_sysregs(VPMUCpu *vc, bool is_ete);
bool trace_unit_registers_are_valid(const TraceUnit *t);

#endif
