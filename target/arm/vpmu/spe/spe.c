/*
 * Virtual PMU: Arm's Statistical Profiling Extension
 *
 * Modelled: version 1, in the Non-secure state, with all three filters and the
 * controls of EL2.  Not modelled, and not advertised: later versions, and
 * EL3's controls.  With source=tcg, a record is in memory once its operation
 * has retired, so PSB CSYNC has nothing to wait for.  host.c has the other way.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "spe.h"
#include "internals.h"
#include "hw/vpmu/monitor/degraded.h"
#include "migration/vmstate.h"
#include "vpmu/pmuv3.h"

#define SPE_VERSION 1

/* PMBSR_EL1.BSC, with an EC of 0 */
#define BUFFER_FULL 1

static CPUARMState *env_of(const SpeCpu *s)
{
    return cpu_env(s->vc->cs);
}

static unsigned owner(const SpeCpu *s)
{
    return vpmu_arm_buffer_owner(env_of(s), VPMU_PROFILING_BUFFER);
}

SpeSetting spe_setting(const SpeCpu *s)
{
    CPUARMState *env = env_of(s);

    return (SpeSetting) {
        .virtual_offset = env->cp15.cntvoff_el2,
        .hcr = arm_hcr_el2_eff(env) & (HCR_TGE | HCR_E2H),
        .context_el1 = env->cp15.contextidr_el[1],
        .context_el2 = env->cp15.contextidr_el[2],
        .owner = owner(s),
        .has_el2 = arm_is_el2_enabled(env),
    };
}

/* EL2 itself, or an EL0 with no EL1 between them. */
static bool is_under_el2(const SpeSetting *setting, unsigned el)
{
    return el == 2 || (setting->hcr & HCR_TGE);
}

bool spe_profiles_level(const SpeCpu *s, const SpeSetting *setting, unsigned el)
{
    bool under_el2 = is_under_el2(setting, el);

    return (!under_el2 || setting->owner == 2) &&
           (s->regs[under_el2 ? SPE_PMSCR_EL2 : SPE_PMSCR_EL1] &
            (el ? R_PMSCR_OWN_EL_MASK : R_PMSCR_EL0_MASK));
}

bool spe_is_profiling(const SpeCpu *s)
{
    SpeSetting setting = spe_setting(s);

    return spe_is_enabled(s) && !spe_is_stopped(s) && is_a64(env_of(s)) &&
           spe_profiles_level(s, &setting, arm_current_el(env_of(s)));
}

static VPMUSpeFilter filter_of(const SpeCpu *s)
{
    uint64_t control = s->regs[SPE_PMSFCR];

    return (VPMUSpeFilter) {
        .types = control & R_PMSFCR_FT_MASK ? FIELD_EX64(control, PMSFCR, TYPES)
                                            : 0,
        .events = control & R_PMSFCR_FE_MASK ? s->regs[SPE_PMSEVFR] : 0,
        .latency = control & R_PMSFCR_FL_MASK ? s->regs[SPE_PMSLATFR] : 0,
    };
}

/* The owner chooses, but EL2 can deny EL1 what is physical. */
static uint64_t effective_control(const SpeCpu *s, const SpeSetting *setting)
{
    uint64_t physical = R_PMSCR_PA_MASK | R_PMSCR_PCT_MASK;

    if (!setting->has_el2) {
        return s->regs[SPE_PMSCR_EL1];
    }
    return setting->owner == 2 ? s->regs[SPE_PMSCR_EL2]
           : s->regs[SPE_PMSCR_EL1] & (s->regs[SPE_PMSCR_EL2] | ~physical);
}

static void add_contexts(const SpeCpu *s, const SpeSetting *setting,
                         VPMUSpeRecord *record)
{
    if ((s->regs[SPE_PMSCR_EL1] & R_PMSCR_CX_MASK) &&
        !is_under_el2(setting, record->el)) {
        record->has |= VPMU_SPE_HAS_CONTEXT_EL1;
        record->context_el1 = setting->context_el1;
    }
    if (s->regs[SPE_PMSCR_EL2] & R_PMSCR_CX_MASK) {
        record->has |= VPMU_SPE_HAS_CONTEXT_EL2;
        record->context_el2 = setting->context_el2;
    }
}

/* As the operation itself would have read CNTPCT_EL0 or CNTVCT_EL0. */
static uint64_t time_offset(const SpeSetting *setting, unsigned el,
                            bool physical)
{
    bool in_host = (setting->hcr & HCR_E2H) && is_under_el2(setting, el);

    return physical || in_host ? 0 : setting->virtual_offset;
}

static void stop(SpeCpu *s, uint32_t syndrome)
{
    s->regs[SPE_PMBSR] &= R_PMBSR_COLL_MASK | R_PMBSR_DL_MASK;
    s->regs[SPE_PMBSR] |= R_PMBSR_S_MASK | syndrome;
    vpmu_ppi_set(&s->interrupt, true);
}

static void report_loss(SpeCpu *s)
{
    vpmu_degraded(VPMU_DEGRADED_REASON_TRACE_LOST, s->vc->index);
}

static VPMUSpeOutcome write_staged(SpeCpu *s)
{
    VPMUSpeOutcome outcome;

    s->buffer.pointer = s->regs[SPE_PMBPTR];
    s->buffer.limit = s->regs[SPE_PMBLIMITR] & R_PMBLIMITR_LIMIT_MASK;
    outcome = vpmu_spe_buffer_write(&s->buffer);
    s->regs[SPE_PMBPTR] = s->buffer.pointer;

    switch (outcome) {
    case VPMU_SPE_WRITTEN:
        break;
    case VPMU_SPE_FILLED:
        stop(s, BUFFER_FULL);
        break;
    case VPMU_SPE_NO_ROOM:
        stop(s, BUFFER_FULL);
        report_loss(s);
        break;
    case VPMU_SPE_FAULT:
    case VPMU_SPE_FAULT_IN_RECORD:
        stop(s, s->memory.syndrome |
                (outcome == VPMU_SPE_FAULT ? 0 : R_PMBSR_DL_MASK));
        report_loss(s);
        break;
    }
    return outcome;
}

void spe_submit(SpeCpu *s, const SpeSetting *setting, VPMUSpeRecord *record)
{
    VPMUSpeFilter filter = filter_of(s);
    uint64_t control;

    if (s->collides) {
        s->collides = false;
        spe_collide(s);
        return;
    }
    pmuv3_count(s->vc, VPMU_EVENT_SAMPLES_TAKEN, record->el, 1);
    if (!vpmu_spe_passes(&filter, record)) {
        return;
    }
    pmuv3_count(s->vc, VPMU_EVENT_SAMPLES_KEPT, record->el, 1);
    /* A record from the host comes late, perhaps too late for its buffer. */
    if (spe_is_stopped(s) || setting->owner != owner(s)) {
        spe_collide(s);
        return;
    }

    control = effective_control(s, setting);
    if (!(control & R_PMSCR_PA_MASK)) {
        record->has &= ~VPMU_SPE_HAS_PHYSICAL;
    }
    if (control & R_PMSCR_TS_MASK) {
        record->has |= VPMU_SPE_HAS_TIMESTAMP;
        record->timestamp -= time_offset(setting, record->el,
                                         control & R_PMSCR_PCT_MASK);
    }
    add_contexts(s, setting, record);
    vpmu_spe_encode(&s->buffer.ring, record);
    write_staged(s);
}

void spe_collide(SpeCpu *s)
{
    s->regs[SPE_PMBSR] |= R_PMBSR_COLL_MASK;
    s->buffer.ring.lost += VPMU_SPE_RECORD_SIZE;
    pmuv3_count(s->vc, VPMU_EVENT_SAMPLE_COLLISIONS, s->sampled_el, 1);
    report_loss(s);
}

bool spe_check(const VPMUState *s, Error **errp)
{
    return vpmu_arm_board_check(s, errp) && spe_check_units(s, errp);
}

void spe_attach(VPMUCpu *vc)
{
    spe_attach_sysregs(vc);
    vpmu_arm_advertise(vc, R_ID_AA64DFR0_PMSVER_SHIFT, SPE_VERSION);
    vpmu_ppi_connect(&spe_of(vc)->interrupt, vc, SPE_INTID);
}

void spe_reset(VPMUCpu *vc)
{
    SpeCpu *s = spe_of(vc);

    *s = (SpeCpu) {
        .vc = vc,
        .catch_up = s->catch_up,
        .random = vc->index,
        .sampler = spe_sampler,
        .memory = { .vc = vc, .kind = VPMU_PROFILING_BUFFER },
        .interrupt = s->interrupt,
    };
    vpmu_spe_buffer_init(&s->buffer, vpmu_arm_buffer_ram(&s->memory));
}

static void spe_program(VPMUCpu *vc)
{
    SpeCpu *s = spe_of(vc);

    vc->sampler = spe_is_enabled(s) ? &s->sampler : NULL;
    vpmu_ppi_set(&s->interrupt, spe_is_stopped(s));
}

void spe_describe(VPMUCpu *vc, VpmuTraceInfo *info)
{
    SpeCpu *s = spe_of(vc);

    if (spe_is_stopped(s)) {
        info->state = s->regs[SPE_PMBSR] &
                      (R_BUFFER_STATUS_EC_MASK | R_PMBSR_DL_MASK)
                      ? VPMU_TRACE_STATE_ERROR : VPMU_TRACE_STATE_STOPPED;
    } else {
        info->state = spe_is_enabled(s) ? VPMU_TRACE_STATE_TRACING
                                        : VPMU_TRACE_STATE_OFF;
    }
    info->written = s->buffer.ring.written;
    info->lost = s->buffer.ring.lost;
}

/* It stops as if it had filled, unless the fragment meets a real fault. */
static void break_off_record(SpeCpu *s)
{
    uint32_t missing;
    VPMUSpeOutcome outcome;

    vpmu_spe_encode_fragment(&s->buffer.ring);
    missing = VPMU_SPE_RECORD_SIZE - s->buffer.ring.staged;
    s->buffer.ring.lost += missing;
    outcome = write_staged(s);
    if (outcome == VPMU_SPE_WRITTEN || outcome == VPMU_SPE_FILLED) {
        stop(s, BUFFER_FULL | R_PMBSR_DL_MASK);
        report_loss(s);
    }
}

bool spe_inject(VPMUCpu *vc, VpmuFault fault)
{
    SpeCpu *s = spe_of(vc);

    switch (fault) {
    case VPMU_FAULT_COLLISION:
        s->regs[SPE_PMBSR] |= R_PMBSR_COLL_MASK;
        s->collides = true;
        return true;
    case VPMU_FAULT_DATA_LOSS:
        break_off_record(s);
        return true;
    case VPMU_FAULT_BUFFER_ERROR:
        stop(s, vpmu_arm_buffer_external_abort());
        report_loss(s);
        return true;
    default:
        return false;
    }
}

static bool spe_state_is_valid(void *opaque, int version_id)
{
    return spe_regs_are_valid(opaque);
}

static int spe_post_load(void *opaque, int version_id)
{
    SpeCpu *s = opaque;

    vpmu_cpu_commit(s->vc);
    return 0;
}

/* Nothing is staged between instructions. */
const VMStateDescription vmstate_vpmu_spe = {
    .name = "vpmu-spe",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = spe_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, SpeCpu, SPE_REGS),
        VMSTATE_VALIDATE("no reserved bit is set", spe_state_is_valid),
        VMSTATE_UINT64(random, SpeCpu),
        VMSTATE_BOOL(collides, SpeCpu),
        VMSTATE_UINT64(buffer.ring.written, SpeCpu),
        VMSTATE_UINT64(buffer.ring.lost, SpeCpu),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUUnit spe_unit = {
    .feature = VPMU_FEATURE_SPE,
    .front_end = &vpmu_pmuv3,
    .cpu_size = sizeof(SpeCpu),
    .vmsd = &vmstate_vpmu_spe,
    .reset = spe_reset,
    .program = spe_program,
    .check = spe_check,
    .attach = spe_attach,
    .start = spe_describe_in_fdt,
    .describe = spe_describe,
    .inject = spe_inject,
};

VPMU_REGISTER_UNIT(spe_unit)
