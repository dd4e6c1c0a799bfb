/*
 * Virtual PMU: coresight=trbe, an ETE and a trace buffer for each CPU
 *
 * Modelled: the fill, wrap and circular modes, faults, and ownership by EL1 or
 * EL2.  No trigger ever comes, since the ETE has no events.
 *
 * The registers follow Linux's driver for them,
 * drivers/hwtracing/coresight/coresight-trbe.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "internals.h"
#include "hw/vpmu/hwtrace/coresight/feature.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "migration/vmstate.h"
#include "qemu/log.h"
#include "vpmu/sysreg-trace.h"
#include "vpmu/hwtrace/board.h"
#include "vpmu/pmuv3.h"
#include "vpmu/hwtrace/virtual-buffer.h"

#define TRBE_INTID 31

/* By the op2 of their encodings. */
enum { TRBLIMITR, TRBPTR, TRBBASER, TRBSR, TRBMAR, TRBTRG = 6, TRBIDR };
#define REGISTERS TRBIDR

#define PAGE_ADDRESS MAKE_64BIT_MASK(12, 52)

FIELD(LIMITR, E, 0, 1)
FIELD(LIMITR, FM, 1, 2)
FIELD(LIMITR, TM, 3, 2)
FIELD(LIMITR, NVM, 5, 1)
enum { MODE_FILL, MODE_WRAP, MODE_CIRCULAR = 3 };

FIELD(SR, S, 17, 1)
FIELD(SR, WRAP, 20, 1)
FIELD(SR, TRG, 21, 1)
FIELD(SR, IRQ, 22, 1)
/* What BUFFER_STATUS says of a stop that is no abort. */
#define STOP_FILLED 1
#define STOP_MISPROGRAMMED (0x1f << R_BUFFER_STATUS_EC_SHIFT)

FIELD(MAR, ATTR, 0, 8)
FIELD(MAR, SH, 8, 2)

/* Alignment is to a byte, which is zero. */
FIELD(IDR, P, 4, 1)
FIELD(IDR, F, 5, 1)

static const uint64_t register_bits[REGISTERS] = {
    [TRBLIMITR] = PAGE_ADDRESS | R_LIMITR_E_MASK | R_LIMITR_FM_MASK |
                  R_LIMITR_TM_MASK | R_LIMITR_NVM_MASK,
    [TRBPTR] = UINT64_MAX,
    [TRBBASER] = PAGE_ADDRESS,
    [TRBSR] = R_BUFFER_STATUS_MSS_MASK | R_SR_S_MASK | R_BUFFER_STATUS_EA_MASK |
              R_SR_WRAP_MASK | R_SR_TRG_MASK | R_SR_IRQ_MASK |
              R_BUFFER_STATUS_EC_MASK,
    [TRBMAR] = R_MAR_ATTR_MASK | R_MAR_SH_MASK,
    [TRBTRG] = UINT32_MAX,
};

typedef struct TrbeCpu {
    TraceUnit unit;
    uint64_t regs[REGISTERS];
    VPMUVirtualBuffer buffer;
    VPMUPpi interrupt;
} TrbeCpu;

static TrbeCpu *trbe_of(TraceUnit *t)
{
    return container_of(t, TrbeCpu, unit);
}

static TrbeCpu *trbe_of_ring(VPMUAuxRing *ring)
{
    return container_of(ring, TrbeCpu, unit.ring);
}

static bool is_collecting(const TrbeCpu *s)
{
    return (s->regs[TRBLIMITR] & R_LIMITR_E_MASK) &&
           !(s->regs[TRBSR] & R_SR_S_MASK);
}

static bool stops_when_full(const TrbeCpu *s)
{
    unsigned mode = FIELD_EX64(s->regs[TRBLIMITR], LIMITR, FM);

    return mode != MODE_WRAP && mode != MODE_CIRCULAR;
}

/* Zero if the pointer is outside the buffer. */
static uint64_t bytes_left(const TrbeCpu *s)
{
    uint64_t limit = s->regs[TRBLIMITR] & PAGE_ADDRESS;
    uint64_t next = s->regs[TRBPTR];

    return s->regs[TRBBASER] <= next && next < limit ? limit - next : 0;
}

static void stop(TrbeCpu *s, uint32_t why)
{
    s->regs[TRBSR] &= ~(R_BUFFER_STATUS_EC_MASK | R_BUFFER_STATUS_MSS_MASK);
    s->regs[TRBSR] |= why | R_SR_S_MASK | R_SR_IRQ_MASK;
}

static size_t ring_room(VPMUAuxRing *ring, uint64_t *address)
{
    TrbeCpu *s = trbe_of_ring(ring);

    if (is_collecting(s) && !bytes_left(s)) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "vpmu: TRBPTR_EL1 is outside the trace buffer\n");
        stop(s, STOP_MISPROGRAMMED);
    }
    *address = s->regs[TRBPTR];
    return is_collecting(s) ? MIN(bytes_left(s), SIZE_MAX) : 0;
}

static void ring_advance(VPMUAuxRing *ring, size_t size)
{
    TrbeCpu *s = trbe_of_ring(ring);

    s->regs[TRBPTR] += size;
    if (bytes_left(s)) {
        return;
    }
    s->regs[TRBPTR] = s->regs[TRBBASER];
    s->regs[TRBSR] |= R_SR_WRAP_MASK;
    if (stops_when_full(s)) {
        stop(s, STOP_FILLED);
    } else if (FIELD_EX64(s->regs[TRBLIMITR], LIMITR, FM) == MODE_WRAP) {
        s->regs[TRBSR] |= R_SR_IRQ_MASK;
    }
}

static void ring_fault(VPMUAuxRing *ring)
{
    TrbeCpu *s = trbe_of_ring(ring);

    stop(s, s->buffer.syndrome);
}

static const VPMUAuxLayout layout = { ring_room, ring_advance, ring_fault };

static void update_interrupt(TrbeCpu *s)
{
    vpmu_ppi_set(&s->interrupt, s->regs[TRBSR] & R_SR_IRQ_MASK);
}

static bool will_fill(const TrbeCpu *s)
{
    return s->unit.running && is_collecting(s) && stops_when_full(s) &&
           bytes_left(s);
}

/*
 * A buffer is filled up with padding while the next step may not fit.  So it
 * ends in a whole packet, and the interrupt comes before any branch is lost.
 */
static unsigned trbe_flush(TraceUnit *t)
{
    TrbeCpu *s = trbe_of(t);

    s->buffer.skips_stage1 = s->regs[TRBLIMITR] & R_LIMITR_NVM_MASK;
    vpmu_aux_flush_to_guest(t->vc, &t->ring);
    if (will_fill(s) && bytes_left(s) <= VPMU_ETM_LONGEST_STEP) {
        while (t->ring.staged < bytes_left(s)) {
            vpmu_etm_put_mark(&t->encoder.writer, VPMU_ETM_IGNORE);
        }
        vpmu_aux_flush_to_guest(t->vc, &t->ring);
    }
    update_interrupt(s);
    return will_fill(s)
           ? MIN(bytes_left(s) - VPMU_ETM_LONGEST_STEP, VPMU_AUX_BATCH)
           : VPMU_AUX_BATCH;
}

static VpmuTraceState trbe_state(TraceUnit *t)
{
    TrbeCpu *s = trbe_of(t);

    if (is_collecting(s)) {
        return VPMU_TRACE_STATE_TRACING;
    }
    return s->regs[TRBSR] & R_BUFFER_STATUS_EC_MASK ? VPMU_TRACE_STATE_ERROR
                                                 : VPMU_TRACE_STATE_STOPPED;
}

static void trbe_fail(TraceUnit *t)
{
    stop(trbe_of(t), vpmu_arm_buffer_external_abort());
}

static bool trbe_is_el1s(TraceUnit *t)
{
    return (trbe_of(t)->regs[TRBLIMITR] & R_LIMITR_E_MASK) &&
           vpmu_arm_buffer_owner(cpu_env(t->vc->cs), VPMU_TRACE_BUFFER) == 1;
}

static const TraceSink sink = {
    .is_trbe = true,
    .flush = trbe_flush,
    .state = trbe_state,
    .fail = trbe_fail,
    .is_el1s = trbe_is_el1s,
};

static TrbeCpu *trbe_of_env(CPUARMState *env)
{
    return trbe_of(trace_unit_of(vpmu_cpu(env_cpu(env))));
}

static CPAccessResult trbe_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                  bool isread)
{
    return vpmu_arm_buffer_access(env, VPMU_TRACE_BUFFER);
}

/* TSB CSYNC does nothing in TCG, so this is where the trace must arrive. */
static uint64_t trbe_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    TrbeCpu *s = trbe_of_env(env);

    trace_unit_drain(&s->unit);
    return vpmu_arm_traced_read(env, ri, s->regs[ri->opc2]);
}

static void trbe_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    TrbeCpu *s = trbe_of_env(env);
    bool was_collecting;

    vpmu_arm_trace_write(env, ri, value);
    trace_unit_begin_write(&s->unit);
    was_collecting = is_collecting(s);
    s->regs[ri->opc2] = value & register_bits[ri->opc2];
    s->unit.restarts = is_collecting(s) && !was_collecting;
    trace_unit_end_write(&s->unit);
}

static uint64_t idr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    bool is_owned_above = vpmu_arm_buffer_owner(env, VPMU_TRACE_BUFFER) >
                          arm_current_el(env);

    return R_IDR_F_MASK | (is_owned_above ? R_IDR_P_MASK : 0);
}

#define ENCODING(reg)                                                       \
    .name = #reg "_EL1", .state = ARM_CP_STATE_AA64,                        \
    .opc0 = 3, .opc1 = 0, .crn = 9, .crm = 11, .opc2 = (reg),               \
    .fgt = FGT_HDFGRTR | R_HDFGRTR_EL2_##reg##_EL1_SHIFT
#define REGISTER(reg) {                                                     \
    ENCODING(reg), .access = PL1_RW, .accessfn = trbe_access,               \
    .type = ARM_CP_IO | ARM_CP_NO_RAW | ARM_CP_NO_GDB,                      \
    .readfn = trbe_read, .writefn = trbe_write,                             \
}

static const ARMCPRegInfo trbe_registers[] = {
    REGISTER(TRBLIMITR), REGISTER(TRBPTR), REGISTER(TRBBASER),
    REGISTER(TRBSR), REGISTER(TRBMAR), REGISTER(TRBTRG),
    { ENCODING(TRBIDR), .access = PL1_R, .type = ARM_CP_NO_RAW | ARM_CP_NO_GDB,
      .readfn = idr_read },
};

static bool trbe_claims(const VPMUState *s)
{
    return vpmu_coresight_sink(s) == VPMU_CORESIGHT_TRBE;
}

static void trbe_attach(VPMUCpu *vc)
{
    TrbeCpu *s = trbe_of(trace_unit_of(vc));

    trace_unit_attach_sysregs(vc, true);
    define_arm_cp_regs(ARM_CPU(vc->cs), trbe_registers);
    vpmu_arm_advertise(vc, R_ID_AA64DFR0_TRACEBUFFER_SHIFT, 1);
    vpmu_ppi_connect(&s->interrupt, vc, TRBE_INTID);
    s->buffer = (VPMUVirtualBuffer) { .vc = vc, .kind = VPMU_TRACE_BUFFER };
}

static void trbe_start(VPMUState *s)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        g_autofree char *path = g_strdup_printf("/ete-%d", cs->cpu_index);

        vpmu_arm_fdt_add_cpu_node(path, "arm,embedded-trace-extension",
                                  cs->cpu_index);
    }
    vpmu_arm_fdt_add_ppi_node("/trbe", "arm,trace-buffer-extension", TRBE_INTID,
                              0);
}

static void trbe_reset(VPMUCpu *vc)
{
    TrbeCpu *s = trbe_of(trace_unit_of(vc));

    trace_unit_reset(vc, &sink);
    memset(s->regs, 0, sizeof(s->regs));
    s->unit.ring.layout = &layout;
    s->unit.ring.ram = vpmu_arm_buffer_ram(&s->buffer);
}

static void trbe_program(VPMUCpu *vc)
{
    trace_unit_program(vc);
    update_interrupt(trbe_of(trace_unit_of(vc)));
}

static bool registers_are_valid(void *opaque, int version_id)
{
    TrbeCpu *s = opaque;

    for (unsigned i = 0; i < REGISTERS; i++) {
        if (s->regs[i] & ~register_bits[i]) {
            return false;
        }
    }
    return true;
}

static const VMStateDescription vmstate_trbe = {
    .name = "vpmu-trbe",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = trace_unit_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(unit, TrbeCpu, 0, vmstate_trace_unit, TraceUnit),
        VMSTATE_UINT64_ARRAY(regs, TrbeCpu, REGISTERS),
        VMSTATE_VALIDATE("no reserved bit is set", registers_are_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUUnit trbe_unit = {
    .feature = VPMU_FEATURE_CORESIGHT,
    .front_end = &vpmu_pmuv3,
    .cpu_size = sizeof(TrbeCpu),
    .vmsd = &vmstate_trbe,
    .reset = trbe_reset,
    .program = trbe_program,
    .claims = trbe_claims,
    .check = vpmu_arm_board_check,
    .check_firmware = vpmu_arm_check_device_tree,
    .attach = trbe_attach,
    .start = trbe_start,
    .describe = trace_unit_describe,
    .inject = trace_unit_inject,
};

VPMU_REGISTER_UNIT(trbe_unit)
