/*
 * Virtual PMU, tcg source: all access to TCG's list of ops
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/translation-block.h"
#include "hw/vpmu/source/tcg/ops.h"
#include "tcg/tcg-op-common.h"
#include "tcg/tcg-internal.h"
#include "tcg/tcg-temp-internal.h"
#include "vpmu/tcg/pc.h"

/* The arguments of brcond_i32 */
enum { BRCOND_VALUE, BRCOND_OTHER, BRCOND_CONDITION, BRCOND_LABEL };

static TCGOp *next_op(const TCGOp *op)
{
    return QTAILQ_NEXT(op, link);
}

static bool is_in_insn(const TCGOp *op)
{
    return op && op->opc != INDEX_op_insn_start;
}

/* It must be "leave if the value is negative", ahead of all instructions. */
static void check_exit_test(const TCGOp *test, const DisasContextBase *db)
{
    const TCGTemp *other;

    assert(!test == !!(tb_cflags(db->tb) & CF_NOIRQ));
    if (!test) {
        return;
    }
    assert(test->opc == INDEX_op_brcond_i32);
    other = arg_temp(test->args[BRCOND_OTHER]);
    assert(other->kind == TEMP_CONST && other->val == 0);
    assert(test->args[BRCOND_CONDITION] == TCG_COND_LT);
    assert(arg_label(test->args[BRCOND_LABEL]) == tcg_ctx->exitreq_label);
}

/* A target may drop an instruction, but must not keep one that we lack. */
static void check_order(const VPMUAnchors *anchors, const DisasContextBase *db)
{
    unsigned started = 0;
    const TCGOp *op;

    QTAILQ_FOREACH(op, &tcg_ctx->ops, link) {
        if (op->opc == INDEX_op_insn_start) {
            assert(started < db->num_insns);
            assert(op == anchors->insn_starts[started]);
            started++;
        } else if (op == anchors->exit_test) {
            assert(!started);
        } else if (op == anchors->paths[false] || op == anchors->paths[true]) {
            assert(started == db->num_insns);
        }
    }
    assert(started == db->num_insns);
}

void vpmu_ops_open(const VPMUAnchors *anchors, const DisasContextBase *db)
{
    assert(!tcg_ctx->emit_before_op);
    assert(!anchors->paths[false] == !anchors->paths[true]);
    check_exit_test(anchors->exit_test, db);
    check_order(anchors, db);

    /* A temporary that is free at the block's end may be live within it. */
    tcg_temp_ebb_reset_freed(tcg_ctx);
}

void vpmu_ops_close(void)
{
    tcg_ctx->emit_before_op = NULL;
}

void vpmu_ops_emit_before(TCGOp *op)
{
    assert(op);
    tcg_ctx->emit_before_op = op;
}

void vpmu_ops_emit_after(TCGOp *op)
{
    tcg_ctx->emit_before_op = next_op(op);
}

void vpmu_ops_also_exit_if_negative(TCGOp *exit_test, TCGv_i32 value)
{
    TCGv_i32 either = tcg_temp_new_i32();

    assert(tcg_ctx->emit_before_op == exit_test);
    tcg_gen_or_i32(either,
                   temp_tcgv_i32(arg_temp(exit_test->args[BRCOND_VALUE])),
                   value);
    tcg_set_insn_param(exit_test, BRCOND_VALUE, tcgv_i32_arg(either));
}

static TCGv_i64 gen_widened_copy(TCGTemp *temp)
{
    TCGv_i64 copy = tcg_temp_new_i64();

    if (temp->base_type == TCG_TYPE_I32) {
        tcg_gen_extu_i32_i64(copy, temp_tcgv_i32(temp));
    } else {
        assert(temp->base_type == TCG_TYPE_I64);
        tcg_gen_mov_i64(copy, temp_tcgv_i64(temp));
    }
    return copy;
}

TCGv_i64 vpmu_ops_gen_pc(const VPMUAnchors *anchors, const DisasContextBase *db)
{
    vaddr base = vpmu_target_code_base(db->tb->cs_base);
    TCGv_i64 address;

    /* Any other block leaves the PC stale when it chains to the next. */
    assert(tb_cflags(db->tb) & CF_PCREL);
    assert(anchors->pc && anchors->pc->kind == TEMP_GLOBAL);

    address = gen_widened_copy(anchors->pc);
    if (base) {
        tcg_gen_addi_i64(address, address, base);
        tcg_gen_ext32u_i64(address, address);
    }
    return address;
}

TCGv_i64 vpmu_ops_gen_global(intptr_t offset)
{
    for (int i = 0; i < tcg_ctx->nb_globals; i++) {
        TCGTemp *temp = &tcg_ctx->temps[i];

        if (temp->kind == TEMP_GLOBAL &&
            temp->mem_base == tcgv_ptr_temp(tcg_env) &&
            temp->mem_offset == offset) {
            return gen_widened_copy(temp);
        }
    }
    g_assert_not_reached();
}

TCGv_i64 vpmu_ops_gen_sp(void)
{
    return vpmu_ops_gen_global(VPMU_TARGET_SP_OFFSET);
}

void vpmu_ops_gen_goto(TCGv_ptr code)
{
    tcg_gen_op1(INDEX_op_goto_ptr, TCG_TYPE_PTR, tcgv_ptr_arg(code));
}

static bool calls(TCGOp *op, const char *prefix)
{
    return op->opc == INDEX_op_call &&
           g_str_has_prefix(tcg_call_info(op)->name, prefix);
}

TCGOp *vpmu_ops_next_lookup(TCGOp *op)
{
    do {
        op = next_op(op);
    } while (op && !calls(op, "lookup_tb_ptr"));
    return op;
}

/* What we add must come before this, since it may change the next block. */
static TCGOp *lookup_before(TCGOp *goto_ptr)
{
    TCGOp *call = QTAILQ_PREV(goto_ptr, link);

    assert(call->opc == INDEX_op_call && TCGOP_CALLO(call) == 1);
    assert(call->args[0] == goto_ptr->args[0]);
    return call;
}

TCGOp *vpmu_ops_next_exit(TCGOp *op)
{
    for (op = next_op(op); op; op = next_op(op)) {
        switch (op->opc) {
        case INDEX_op_goto_tb:
            return op;
        case INDEX_op_goto_ptr:
            return lookup_before(op);
        case INDEX_op_exit_tb:
            /* That of the exit test comes last, and follows no instruction. */
            return (op->args[0] & TB_EXIT_MASK) == TB_EXIT_REQUESTED ? NULL
                                                                     : op;
        default:
            assert(is_in_insn(op));
        }
    }
    return NULL;
}

bool vpmu_ops_exit_chains(const TCGOp *exit)
{
    return exit && exit->opc == INDEX_op_goto_tb;
}

TCGOp *vpmu_ops_next_helper(TCGOp *op)
{
    for (op = next_op(op); is_in_insn(op); op = next_op(op)) {
        if (op->opc == INDEX_op_call &&
            !(tcg_call_flags(op) & TCG_CALL_NO_SIDE_EFFECTS)) {
            return op;
        }
    }
    return NULL;
}

static bool keeps_state(TCGOp *call)
{
    static const char *const prefixes[] = { "vpmu_", VPMU_TARGET_JUMP_HELPERS };

    for (unsigned i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (calls(call, prefixes[i])) {
            return true;
        }
    }
    return false;
}

TCGOp *vpmu_ops_next_state_change(TCGOp *op)
{
    do {
        op = vpmu_ops_next_helper(op);
    } while (op && keeps_state(op));
    return op;
}

static bool follows(const TCGOp *later, const TCGOp *op)
{
    while (is_in_insn(op) && op != later) {
        op = next_op(op);
    }
    return op == later;
}

bool vpmu_ops_loops(TCGOp *start)
{
    for (TCGOp *op = next_op(start); is_in_insn(op); op = next_op(op)) {
        const TCGLabelUse *use;

        if (op->opc != INDEX_op_set_label) {
            continue;
        }
        QSIMPLEQ_FOREACH(use, &arg_label(op->args[0])->branches, next) {
            /* One of our cold paths comes back by a plain jump. */
            if (use->op->opc != INDEX_op_br && follows(use->op, op)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_store(TCGOpcode opc)
{
    return opc == INDEX_op_qemu_st8_i32 || opc == INDEX_op_qemu_st_i32 ||
           opc == INDEX_op_qemu_st_i64 || opc == INDEX_op_qemu_st_i128;
}

static bool is_load(TCGOpcode opc)
{
    return opc == INDEX_op_qemu_ld_i32 || opc == INDEX_op_qemu_ld_i64 ||
           opc == INDEX_op_qemu_ld_i128;
}

/* The address is the last input, and the MemOpIdx the only constant. */
static TCGArg address_arg(const TCGOp *access)
{
    const TCGOpDef *def = &tcg_op_defs[access->opc];
    TCGArg address = access->args[def->nb_oargs + def->nb_iargs - 1];

    assert(arg_temp(address)->base_type == tcg_ctx->addr_type);
    return address;
}

static MemOpIdx memory_op_index(const TCGOp *access)
{
    const TCGOpDef *def = &tcg_op_defs[access->opc];

    assert(def->nb_cargs == 1);
    return access->args[def->nb_oargs + def->nb_iargs];
}

VPMUMemoryOp vpmu_ops_next_access(TCGOp *op)
{
    for (op = next_op(op); is_in_insn(op); op = next_op(op)) {
        if (is_load(op->opc) || is_store(op->opc)) {
            return (VPMUMemoryOp) {
                op, memory_op_index(op), is_store(op->opc)
            };
        }
        /* An op that reaches guest memory has a slow path, which is a call. */
        assert(op->opc == INDEX_op_call ||
               !(tcg_op_defs[op->opc].flags & TCG_OPF_CALL_CLOBBER));
    }
    return (VPMUMemoryOp) {};
}

TCGv_i64 vpmu_ops_gen_address(VPMUMemoryOp access)
{
    TCGTemp *address = arg_temp(address_arg(access.op));

    return address->base_type == TCG_TYPE_I64 ? temp_tcgv_i64(address)
                                              : gen_widened_copy(address);
}

bool vpmu_ops_writes_back(VPMUMemoryOp load, VPMUMemoryOp store)
{
    TCGArg address = address_arg(store.op);

    if (load.is_store || !store.is_store || address_arg(load.op) != address ||
        memop_size(get_memop(load.oi)) != memop_size(get_memop(store.oi))) {
        return false;
    }
    for (const TCGOp *op = load.op; op != store.op; op = next_op(op)) {
        if (op->opc == INDEX_op_call || op->opc == INDEX_op_set_label) {
            return false;
        }
        for (int i = 0; i < tcg_op_defs[op->opc].nb_oargs; i++) {
            if (op->args[i] == address) {
                return false;
            }
        }
    }
    return true;
}

VPMUMemoryOp vpmu_ops_last_access(VPMUMemoryOp access)
{
    VPMUMemoryOp next = vpmu_ops_next_access(access.op);

    for (const TCGOp *op = access.op; next.op; op = next_op(op)) {
        if (tcg_op_defs[op->opc].flags & TCG_OPF_BB_END) {
            break;
        }
        if (op == next.op) {
            access = next;
            next = vpmu_ops_next_access(access.op);
        }
    }
    return access;
}

/*
 * A TEMP_EBB dies at a label, so none may be read after it that was written
 * before.  None outlives its instruction.  A build with --enable-debug-tcg
 * checks the outcome with TCG's own analysis.
 */
bool vpmu_ops_may_branch(void)
{
    TCGTempSet written = {};

    for (const TCGOp *op = tcg_ctx->emit_before_op; is_in_insn(op);
         op = next_op(op)) {
        bool is_call = op->opc == INDEX_op_call;
        int outputs = is_call ? TCGOP_CALLO(op) : tcg_op_defs[op->opc].nb_oargs;
        int inputs = is_call ? TCGOP_CALLI(op) : tcg_op_defs[op->opc].nb_iargs;

        for (int i = outputs + inputs - 1; i >= 0; i--) {
            TCGTemp *temp = arg_temp(op->args[i]);

            if (i < outputs) {
                set_bit(temp_idx(temp), written.l);
            } else if (temp->kind == TEMP_EBB &&
                       !test_bit(temp_idx(temp), written.l)) {
                return false;
            }
        }
    }
    return true;
}

TCGLabel *vpmu_ops_new_label(void)
{
    assert(vpmu_ops_may_branch());
    return gen_new_label();
}

VPMUColdPath vpmu_ops_begin_cold_path(TCGLabel *start)
{
    VPMUColdPath path = { tcg_ctx->emit_before_op, gen_new_label() };

    /* Or the usual path would run on into the cold one. */
    assert(path.place);
    gen_set_label(path.back);
    tcg_ctx->emit_before_op = NULL;
    gen_set_label(start);
    return path;
}

void vpmu_ops_end_cold_path(VPMUColdPath *path)
{
    tcg_gen_br(path->back);
    tcg_ctx->emit_before_op = path->place;
    path->back = NULL;
}
