/*
 * Virtual PMU: what a trace unit's registers ask of its encoder
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "qemu/log.h"

/* The lowest byte of a register that names an event is one of these. */
enum { NEVER, ALWAYS, SELECTOR2, SELECTOR3 };

/* All of TRCRSCTLR and of TRCCNTCTLR, for a counter that fires regularly. */
#define COUNTER_IS_ZERO 0x20001
#define COUNTS_CYCLES_AND_RELOADS (0x10000 | ALWAYS)

#define SHORTEST_SYNC_PERIOD 8
#define LONGEST_SYNC_PERIOD 20

static void log_unmodelled(const char *name, unsigned event)
{
    qemu_log_mask(LOG_UNIMP, "vpmu: the event 0x%x in %s is not modelled, and "
                  "never happens\n", event, name);
}

static uint32_t timestamp_period(const TraceUnit *t)
{
    uint8_t event = t->regs[TRC_TSCTLR];

    if (event == NEVER || event == ALWAYS) {
        return event == ALWAYS;
    }
    if (event <= SELECTOR3 &&
        t->regs[TRC_RSCTLR2 + event - SELECTOR2] == COUNTER_IS_ZERO &&
        t->regs[TRC_CNTCTLR] == COUNTS_CYCLES_AND_RELOADS) {
        return t->regs[TRC_CNTRLDVR] + 1;
    }
    log_unmodelled("TRCTSCTLR", event);
    return 0;
}

static uint32_t sync_period(const TraceUnit *t)
{
    unsigned shift = t->regs[TRC_SYNCPR];

    return shift ? BIT(CLAMP(shift, SHORTEST_SYNC_PERIOD, LONGEST_SYNC_PERIOD))
                 : 0;
}

static uint8_t levels(const TraceUnit *t)
{
    uint8_t event = t->regs[TRC_VICTLR];

    if (event == ALWAYS) {
        return ~FIELD_EX64(t->regs[TRC_VICTLR], TRCVICTLR, EXLEVEL_NS);
    }
    if (event != NEVER) {
        log_unmodelled("TRCVICTLR", event);
    }
    return 0;
}

static VPMUEtmFilter filter(const TraceUnit *t)
{
    VPMUEtmFilter filter = {
        .includes = FIELD_EX64(t->regs[TRC_VIIECTLR], TRCVIIECTLR, INCLUDE),
        .excludes = FIELD_EX64(t->regs[TRC_VIIECTLR], TRCVIIECTLR, EXCLUDE),
        .starts = FIELD_EX64(t->regs[TRC_VISSCTLR], TRCVISSCTLR, START),
        .stops = FIELD_EX64(t->regs[TRC_VISSCTLR], TRCVISSCTLR, STOP),
    };

    for (unsigned n = 0; n < VPMU_ETM_COMPARATORS; n++) {
        filter.comparators[n] = (VPMUEtmComparator) {
            .address = t->regs[TRC_ACVR0 + n],
            .levels = ~FIELD_EX64(t->regs[TRC_ACATR0 + n], TRCACATR,
                                  EXLEVEL_NS),
        };
    }
    return filter;
}

VPMUEtmConfig trace_unit_config(const TraceUnit *t)
{
    uint64_t configr = t->regs[TRC_CONFIGR];

    return (VPMUEtmConfig) {
        .marks_returns = !t->sink->is_trbe,
        .context_ids = configr & R_TRCCONFIGR_CID_MASK,
        .vmids = (configr & R_TRCCONFIGR_VMID_MASK) &&
                 arm_feature(cpu_env(t->vc->cs), ARM_FEATURE_EL2),
        .timestamps = configr & R_TRCCONFIGR_TS_MASK,
        .timestamp_period = timestamp_period(t),
        .sync_period = sync_period(t),
        .levels = levels(t),
        .filter = filter(t),
    };
}
