/*
 * Virtual PMU: Arm's Branch Record Buffer Extension
 *
 * Modelled: version 1, in the Non-secure state, with 32 records, all filters,
 * cycle counts, freezing, injection and the controls of EL2.  Not modelled, and
 * not advertised: version 1.1, and EL3's controls.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "brbe.h"
#include "internals.h"
#include "syndrome.h"
#include "hw/vpmu/source/source.h"
#include "migration/vmstate.h"
#include "vpmu/hwtrace/board.h"
#include "vpmu/pmuv3.h"

#define BRBE_VERSION 1

#define CYCLE_BITS 20
#define MANTISSA_BITS 8

/* Values of BRBCR.TS */
enum { TS_VIRTUAL = 1, TS_GUEST_PHYSICAL, TS_PHYSICAL };

/* Values of BRBINF.TYPE, besides those of near branches */
enum {
    TYPE_ERET = 0x07,
    TYPE_CALL = 0x22,
    TYPE_TRAP = 0x23,
    TYPE_SERROR = 0x24,
    TYPE_INSN_DEBUG = 0x26,
    TYPE_DATA_DEBUG = 0x27,
    TYPE_ALIGNMENT = 0x2a,
    TYPE_INSN_FAULT = 0x2b,
    TYPE_DATA_FAULT = 0x2c,
    TYPE_IRQ = 0x2e,
    TYPE_FIQ = 0x2f,
};

static const struct {
    /* In BRBFCR.KINDS */
    uint8_t filter_bit;
    uint8_t type;
} near_kinds[VPMU_CLASS_FAR] = {
    [VPMU_CLASS_JUMP] = { 0, 0 },
    [VPMU_CLASS_INDIRECT_JUMP] = { 1, 1 },
    [VPMU_CLASS_RETURN] = { 2, 5 },
    [VPMU_CLASS_INDIRECT_CALL] = { 3, 3 },
    [VPMU_CLASS_CALL] = { 4, 2 },
    [VPMU_CLASS_COND_TAKEN] = { 5, 8 },
};

static CPUARMState *env_of(const BrbeCpu *s)
{
    return cpu_env(s->vc->cs);
}

static uint64_t control_of(const BrbeCpu *s, unsigned el)
{
    return s->regs[el == 2 ? BRBE_CR_EL2 : BRBE_CR_EL1];
}

/* The bits that both EL1 and, if there is one, EL2 have set. */
static uint64_t agreed_control(const BrbeCpu *s)
{
    return control_of(s, 1) & (arm_feature(env_of(s), ARM_FEATURE_EL2)
                               ? control_of(s, 2) : UINT64_MAX);
}

static bool is_paused(const BrbeCpu *s)
{
    return s->regs[BRBE_FCR] & R_BRBFCR_PAUSED_MASK;
}

static bool records_at(const BrbeCpu *s, unsigned el)
{
    if (el) {
        return control_of(s, el) & R_BRBCR_OWN_EL_MASK;
    }
    return control_of(s, arm_hcr_el2_eff(env_of(s)) & HCR_TGE ? 2 : 1) &
           R_BRBCR_EL0_MASK;
}

static bool selects(const BrbeCpu *s, VPMUClass kind)
{
    uint64_t filter = s->regs[BRBE_FCR];

    return (FIELD_EX64(filter, BRBFCR, KINDS) >> near_kinds[kind].filter_bit ^
            FIELD_EX64(filter, BRBFCR, ENI)) & 1;
}

static unsigned synchronous_type(uint32_t syndrome)
{
    switch (syn_get_ec(syndrome)) {
    case EC_BREAKPOINT:
    case EC_BREAKPOINT_SAME_EL:
    case EC_SOFTWARESTEP:
    case EC_SOFTWARESTEP_SAME_EL:
    case EC_AA32_BKPT:
    case EC_AA64_BKPT:
        return TYPE_INSN_DEBUG;
    case EC_WATCHPOINT:
    case EC_WATCHPOINT_SAME_EL:
        return TYPE_DATA_DEBUG;
    case EC_PCALIGNMENT:
    case EC_SPALIGNMENT:
        return TYPE_ALIGNMENT;
    case EC_INSNABORT:
    case EC_INSNABORT_SAME_EL:
        return TYPE_INSN_FAULT;
    case EC_DATAABORT:
    case EC_DATAABORT_SAME_EL:
        return TYPE_DATA_FAULT;
    default:
        return TYPE_TRAP;
    }
}

/* Of the exception that has just been taken. */
static unsigned exception_type(const BrbeCpu *s, const VPMUBranch *branch)
{
    switch (s->vc->cs->exception_index) {
    case EXCP_SWI:
    case EXCP_HVC:
    case EXCP_SMC:
        return TYPE_CALL;
    case EXCP_VSERR:
        return TYPE_SERROR;
    case EXCP_FIQ:
    case EXCP_VFIQ:
    case EXCP_VFNMI:
        return TYPE_FIQ;
    default:
        return branch->kind == VPMU_CLASS_INTERRUPT
               ? TYPE_IRQ : synchronous_type(env_of(s)->exception.syndrome);
    }
}

static uint64_t encoded_cycles(uint64_t cycles)
{
    unsigned shift = MAX(63 - MANTISSA_BITS - clz64(cycles), 0);

    if (cycles >> CYCLE_BITS) {
        return MAKE_64BIT_MASK(0, R_BRBINF_CC_LENGTH);
    }
    /* The leading 1 of a longer number adds one to its exponent. */
    return (shift << MANTISSA_BITS) + (cycles >> shift);
}

static void add_record(BrbeCpu *s, const VPMUBranch *branch, unsigned type,
                       bool has_source, bool has_target)
{
    uint64_t agreed = agreed_control(s);
    VPMUBranchEntry entry = { .info = FIELD_DP64(0, BRBINF, TYPE, type) };
    uint64_t cycles;

    if (!has_source && !has_target) {
        return;
    }
    if (has_source) {
        /* An exception's is the address that it will return to. */
        entry.from = vpmu_branch_is(branch, VPMU_IS_DIVERSION) ? branch->next
                                                               : branch->from;
        entry.info |= R_BRBINF_HAS_SOURCE_MASK;
        entry.info = FIELD_DP64(entry.info, BRBINF, MPRED,
                                branch->mispredicted &&
                                (agreed & R_BRBCR_MPRED_MASK));
    }
    if (has_target) {
        entry.to = branch->to;
        entry.info |= R_BRBINF_HAS_TARGET_MASK;
        entry.info = FIELD_DP64(entry.info, BRBINF, EL, branch->to_context);
    }
    cycles = vpmu_branch_stack_full_lap(&s->stack, branch, vpmu_cycles(s->vc));
    entry.info |= agreed & R_BRBCR_CC_MASK
                  ? encoded_cycles(cycles) << R_BRBINF_CC_SHIFT
                  : R_BRBINF_CCU_MASK;
    vpmu_branch_stack_push(&s->stack, entry);
}

static bool came_from_aarch64(CPUARMState *env, unsigned el)
{
    return is_a64(env) &&
           !(env->banked_spsr[aarch64_banked_spsr_index(el)] & PSTATE_nRW);
}

/* Only a near branch is told late, so the others find the CPU after them. */
static void record(VPMUBranchListener *listener, const VPMUBranch *branch)
{
    BrbeCpu *s = container_of(listener, BrbeCpu, listener);
    CPUARMState *env = env_of(s);
    unsigned from = branch->from_context, to = branch->to_context;

    if (is_paused(s)) {
        return;
    }
    if (branch->kind < VPMU_CLASS_FAR) {
        if (selects(s, branch->kind) && records_at(s, to)) {
            add_record(s, branch, near_kinds[branch->kind].type, true, true);
        }
    } else if (branch->kind == VPMU_CLASS_FAR) {
        if (control_of(s, from) & R_BRBCR_ERTN_MASK) {
            add_record(s, branch, TYPE_ERET, records_at(s, from),
                       records_at(s, to) && is_a64(env));
        }
    } else if (to && (control_of(s, to) & R_BRBCR_EXCEPTION_MASK)) {
        add_record(s, branch, exception_type(s, branch),
                   records_at(s, from) && came_from_aarch64(env, to),
                   records_at(s, to) && is_a64(env));
    }
}

static uint64_t timestamp(const BrbeCpu *s)
{
    CPUARMState *env = env_of(s);
    unsigned kind = FIELD_EX64(control_of(s, 2), BRBCR, TS) ?:
                    FIELD_EX64(control_of(s, 1), BRBCR, TS);
    uint64_t count = gt_get_countervalue(env);

    switch (kind) {
    case TS_PHYSICAL:
        return count;
    case TS_GUEST_PHYSICAL:
        return count - gt_direct_access_timer_offset(env, GTIMER_PHYS);
    default:
        return count - env->cp15.cntvoff_el2;
    }
}

/* @slots are the counters that are overflowing, and have no flag yet. */
static void freeze_on_overflow(BrbeCpu *s, uint64_t slots)
{
    for (unsigned el = 1; el <= 2 && !is_paused(s); el++) {
        if ((control_of(s, el) & R_BRBCR_FZP_MASK) &&
            pmuv3_has_overflowed(s->vc, el == 2, slots)) {
            s->regs[BRBE_FCR] |= R_BRBFCR_PAUSED_MASK;
            s->regs[BRBE_TS] = timestamp(s);
        }
    }
}

static uint64_t brbe_overflow(VPMUCpu *vc, uint64_t slots)
{
    freeze_on_overflow(brbe_of(vc), slots);
    return 0;
}

static void brbe_program(VPMUCpu *vc)
{
    BrbeCpu *s = brbe_of(vc);
    uint8_t kinds = 0;
    bool on;

    freeze_on_overflow(s, 0);
    on = !is_paused(s) && ((control_of(s, 1) | control_of(s, 2)) &
                           (R_BRBCR_EL0_MASK | R_BRBCR_OWN_EL_MASK));
    if (on && !QLIST_IS_INSERTED(&s->listener, link)) {
        s->stack.cycle = vpmu_cycles(vc);
    }
    for (VPMUClass kind = VPMU_CLASS_COND_TAKEN; on && kind < VPMU_CLASS_FAR;
         kind++) {
        kinds |= selects(s, kind) << kind;
    }
    memset(s->listener.kinds, kinds, sizeof(s->listener.kinds));
    vpmu_flow_listen(&vc->flow, &s->listener, on);
}

static void brbe_attach(VPMUCpu *vc)
{
    brbe_of(vc)->vc = vc;
    brbe_of(vc)->listener = (VPMUBranchListener) {
        .taken = record, .can_wait = true, .keeps_last = true
    };
    brbe_attach_sysregs(vc);
    vpmu_arm_advertise(vc, R_ID_AA64DFR0_BRBE_SHIFT, BRBE_VERSION);
}

static void brbe_reset(VPMUCpu *vc)
{
    BrbeCpu *s = brbe_of(vc);

    memset(s->regs, 0, sizeof(s->regs));
    s->stack = (VPMUBranchStack) { .depth = BRBE_DEPTH };
}

static int brbe_pre_save(void *opaque)
{
    BrbeCpu *s = opaque;

    s->elapsed = vpmu_cycles(s->vc) - s->stack.cycle;
    return 0;
}

static int brbe_post_load(void *opaque, int version_id)
{
    BrbeCpu *s = opaque;

    vpmu_cpu_commit(s->vc);
    s->stack.cycle = vpmu_cycles(s->vc) - s->elapsed;
    return 0;
}

static bool brbe_state_is_valid(void *opaque, int version_id)
{
    BrbeCpu *s = opaque;

    return s->stack.depth == BRBE_DEPTH && brbe_regs_are_valid(s);
}

static const VMStateDescription vmstate_brbe = {
    .name = "vpmu-brbe",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = brbe_pre_save,
    .post_load = brbe_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, BrbeCpu, BRBE_REGS),
        VMSTATE_STRUCT(stack, BrbeCpu, 0, vmstate_vpmu_branch_stack,
                       VPMUBranchStack),
        VMSTATE_UINT64(elapsed, BrbeCpu),
        VMSTATE_VALIDATE("each field is in its range", brbe_state_is_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUUnit brbe_unit = {
    .feature = VPMU_FEATURE_BRBE,
    .front_end = &vpmu_pmuv3,
    .cpu_size = sizeof(BrbeCpu),
    .vmsd = &vmstate_brbe,
    .reset = brbe_reset,
    .program = brbe_program,
    .check = vpmu_arm_board_check,
    .attach = brbe_attach,
    .overflow = brbe_overflow,
};

VPMU_REGISTER_UNIT(brbe_unit)
