/*
 * Virtual PMU, tcg source: showing the profiler what the guest does
 *
 * A block calls as it starts, unless it can count itself: see gen-profile.c.
 * The ledger then tells how much has retired since the last call.  An exception
 * shows as a first block that is not where the guest left off.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/vpmu/profile/tasks.h"
#include "hw/vpmu/source/tcg/profile.h"
#include "hw/vpmu/source/tcg/timing.h"
#include "hw/vpmu/target.h"
#include "qemu/units.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/source/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

#define MAX_PROFILE_BYTES (1 * GiB)

static const VPMUClassSet miss_classes[VPMU_COSTS] = {
    [VPMU_COST_BRANCH_MISSES] = VPMU_IS_MISPREDICT,
    [VPMU_COST_CACHE_MISSES] = VPMU_IS(LLC_LOAD_MISS) | VPMU_IS(LLC_STORE_MISS),
    [VPMU_COST_L1D_LOAD_MISSES] = VPMU_IS(L1D_LOAD_MISS),
    [VPMU_COST_L1I_MISSES] = VPMU_IS(L1I_MISS),
    [VPMU_COST_DTLB_LOAD_MISSES] = VPMU_IS(DTLB_LOAD_MISS),
};

/* Counts */

/* A stub's costs go to the code that has led to it. */
static inline VPMUCode *payer(const VPMUStack *stack, VPMUCode *code)
{
    return code->function->symbol.role == VPMU_ROLE_STUB && stack->transfer.site
           ? stack->transfer.site : code;
}

static inline void count_insns(VPMUCpu *vc, VPMUStack *stack, VPMUCode *code,
                               unsigned first, unsigned end)
{
    VPMUCode *paying = payer(stack, code);

    if (!stack->counts) {
        return;
    }
    vc->profile->profile->insns += end - first;
    if (!stack->focus) {
        return;
    }
    stack->spent.of[VPMU_COST_INSNS] += end - first;
    if (paying != code) {
        paying->costs.of[VPMU_COST_INSNS] += end - first;
    } else if (likely(end - first == code->length)) {
        code->runs++;
    } else {
        vpmu_code_ran_partly(stack->graph, code, first, end);
    }
}

/* Takes what the timing model has spent since the last call. */
static void count_modelled(TCGProfileCpu *p, VPMUTimedCpu *model)
{
    VPMUPipeline *pipeline = &model->pipeline;
    uint64_t cycles = vpmu_timed_now(model) / VPMU_CYCLE;
    VPMUCosts costs = { .of[VPMU_COST_CYCLES] = cycles - p->cycles };
    VPMUStack *stack = p->stack;

    p->cycles = cycles;
    VPMU_FOREACH_CLASS(cls, pipeline->unread_classes) {
        for (VPMUCost cost = 0; cost < VPMU_COSTS; cost++) {
            costs.of[cost] += miss_classes[cost] >> cls & 1
                              ? pipeline->unread[cls] : 0;
        }
        pipeline->unread[cls] = 0;
    }
    pipeline->unread_classes = 0;
    if (stack && stack->counts && stack->focus) {
        stack->has_modelled_costs = true;
        vpmu_costs_add(&stack->spent, &costs);
        vpmu_costs_add(&payer(stack, p->part->code)->costs, &costs);
    }
}

/* Finding a block's functions */

/* Where no symbol says, a function goes on until something leaves it. */
static VPMUFunction *function_for(VPMUProfile *profile, const VPMUStack *stack,
                                  const VPMUSymbol *symbol)
{
    VPMUFunction *current = stack ? stack->top->function : NULL;
    bool goes_on = current && !stack->transfer.is_call &&
                   current->symbol.object == symbol->object &&
                   current->symbol.role == symbol->role &&
                   (symbol->role == VPMU_ROLE_UNNAMED ||
                    (symbol->role == VPMU_ROLE_GENERATED &&
                     !stack->transfer.is_indirect));

    return goes_on ? current : vpmu_graph_function(&profile->graph, symbol);
}

static bool is_same_function(const VPMUSymbol *a, const VPMUSymbol *b)
{
    return a->object == b->object && a->role == b->role &&
           (a->entry == b->entry || a->role == VPMU_ROLE_UNNAMED ||
            a->role == VPMU_ROLE_GENERATED);
}

/* A block of the kernel can run on from one function into the next. */
static __attribute__((noinline)) void
resolve(VPMUProfileCpu *cpu, const VPMUStack *stack, TCGProfiledBlock *block,
        vaddr pc)
{
    VPMUProfile *profile = cpu->profile;
    uint64_t task = vpmu_is_user(block->context) ? cpu->task->number : 0;
    TCGProfiledPart *part = &block->first;
    unsigned first = 0;

    while (true) {
        VPMUSymbol symbol, next;
        uint64_t address = vpmu_link_look_up(
            &profile->link, task, pc + block->offsets[first], &symbol);
        unsigned end = first + 1;

        for (; end < block->length; end++) {
            vpmu_link_look_up(&profile->link, task, pc + block->offsets[end],
                              &next);
            if (!is_same_function(&symbol, &next)) {
                break;
            }
        }
        part->code = vpmu_graph_code(
            &profile->graph, function_for(profile, stack, &symbol), address,
            &block->offsets[first], end - first);
        if (end == block->length) {
            if (!first && symbol.role != VPMU_ROLE_STUB &&
                symbol.role < VPMU_ROLE_SWITCH) {
                block->function = (uintptr_t)part->code->function;
            }
            return;
        }
        part = part->next = g_new0(TCGProfiledPart, 1);
        vpmu_tcg_keep(part);
        first = end;
    }
}

/* Following blocks */

static inline void enter_code(VPMUStack *stack, const VPMUCode *code,
                              uint64_t sp)
{
    if (vpmu_stack_changes(stack, code) &&
        (code->function->symbol.role != VPMU_ROLE_STUB ||
         !stack->transfer.site)) {
        vpmu_stack_enter_function(stack, code, sp);
    }
}

static inline void leave_code(VPMUStack *stack, VPMUCode *code)
{
    if (payer(stack, code) == code) {
        stack->transfer.site = code;
        stack->transfer.is_indirect = false;
    }
}

/* So many of the block's instructions have retired by now. */
static inline void advance(VPMUCpu *vc, TCGProfileCpu *p, unsigned retired)
{
    VPMUCode *code = p->part->code;

    while (unlikely(p->part->next) && retired > p->part_start + code->length) {
        count_insns(vc, p->stack, code, p->done - p->part_start, code->length);
        leave_code(p->stack, code);
        p->done = p->part_start += code->length;
        p->part = p->part->next;
        code = p->part->code;
        enter_code(p->stack, code, p->sp);
    }
    if (retired > p->done) {
        count_insns(vc, p->stack, code, p->done - p->part_start,
                    retired - p->part_start);
        p->done = retired;
    }
}

/*
 * Blocks have counted themselves, and the last has begun at @start.  This goes
 * on as if that one had called instead.
 */
static inline void take_counted(VPMUCpu *vc, TCGProfileCpu *p, uint64_t start)
{
    uint64_t insns = start - p->retired_before - p->block->length;

    advance(vc, p, p->block->length);
    p->stack->spent.of[VPMU_COST_INSNS] += insns;
    vc->profile->profile->insns += insns;
    p->block = p->counted;
    p->part = &p->block->first;
    p->part->code->runs--;
    p->done = 0;
    p->retired_before = start;
    p->counted = NULL;
}

/*
 * Brings the counts up to @retired, which is as the ledger has it, and is
 * @unretired instructions before the end of a block that has counted itself.
 */
static inline void catch_up(VPMUCpu *vc, TCGProfileCpu *p, uint64_t retired,
                            unsigned unretired)
{
    TCGSourceCpu *t = container_of(p, TCGSourceCpu, profile);

    p->function = 0;
    if (p->counted) {
        take_counted(vc, p, retired + unretired - p->counted->length);
    }
    if (vpmu_timing_runs(t)) {
        count_modelled(p, &t->timing.model);
    }
    if (p->stack) {
        advance(vc, p, MIN(retired - p->retired_before, p->block->length));
    }
}

static void follow_far_branch(VPMUCpu *vc, TCGProfileCpu *p, vaddr pc,
                              uint64_t sp)
{
    bool was_user = vpmu_is_user(p->block->context);

    if (vpmu_is_user(vpmu_target.context(vc->cs))) {
        if (!was_user) {
            vpmu_tasks_resume_user(vc->profile, pc, sp,
                                   vpmu_target_call_size(cpu_env(vc->cs)));
        }
    } else if (was_user) {
        vpmu_stack_interrupt(p->stack, p->pc + p->block->size, sp);
    } else {
        vpmu_stack_resume_kernel(p->stack, pc, sp);
    }
}

static inline void follow_branch(VPMUCpu *vc, TCGProfileCpu *p,
                                 CPUArchState *env, vaddr pc, uint64_t sp)
{
    VPMUStack *stack = p->stack;

    leave_code(stack, p->part->code);
    switch (p->block->branch) {
    case VPMU_CLASS_CALL:
    case VPMU_CLASS_INDIRECT_CALL:
        stack->transfer.is_call = true;
        stack->transfer.return_pc = p->pc + p->block->size;
        stack->transfer.return_sp = sp + vpmu_target_call_size(env);
        break;
    case VPMU_CLASS_RETURN:
        vpmu_stack_return(stack, pc, sp);
        break;
    case VPMU_CLASS_INDIRECT_JUMP:
        stack->transfer.is_indirect = true;
        break;
    case VPMU_CLASS_FAR:
        follow_far_branch(vc, p, pc, sp);
        break;
    default:
        break;
    }
}

/* Returns whether the block's branch ends the switch to another task. */
static bool completes_switch(VPMUProfileCpu *cpu, VPMUClass branch)
{
    cpu->returns_to_switch += (VPMU_IS_CALLS >> branch & 1) -
                              (branch == VPMU_CLASS_RETURN);
    return !cpu->returns_to_switch;
}

/* The last block has stopped, at its end or before, and has led to @pc. */
static inline void finish_block(VPMUCpu *vc, TCGProfileCpu *p,
                                CPUArchState *env, uint64_t retired,
                                unsigned unretired, vaddr pc, uint64_t sp)
{
    VPMUProfileCpu *cpu = vc->profile;

    catch_up(vc, p, retired, unretired);
    if (retired - p->retired_before < p->block->length) {
        if (p->stack) {
            leave_code(p->stack, p->part->code);
        }
    } else if (unlikely(cpu->returns_to_switch) &&
               completes_switch(cpu, p->block->branch)) {
        p->stack = NULL;
        vpmu_tasks_switch(cpu);
    } else if (p->stack) {
        follow_branch(vc, p, env, pc, sp);
    }
}

void vpmu_tcg_profile_leave(VPMUCpu *vc, unsigned unretired)
{
    TCGSourceCpu *t = vc->source_state;
    CPUArchState *env = cpu_env(vc->cs);
    TCGProfileCpu *p = &t->profile;

    if (p->block) {
        finish_block(vc, p, env, vpmu_ledger_retired(&t->ledger), unretired,
                     vpmu_target_pc(env), vpmu_target_sp(env));
        p->block = NULL;
        p->pc = vpmu_target_pc(env);
        p->sp = vpmu_target_sp(env);
        p->delivered = vc->delivered;
    }
}

/* The first block since the main loop is not the one that was due. */
static void follow_exception(VPMUCpu *vc, TCGProfileCpu *p)
{
    VPMUTask *task = vpmu_followed_task(vc->profile);
    VPMUCode *code = p->stack ? p->stack->transfer.site : NULL;
    unsigned insn = p->done - p->part_start;

    /* x86's INT retires as it is delivered. */
    if (p->delivered != vc->delivered && code && insn < code->length) {
        count_insns(vc, p->stack, code, insn, insn + 1);
    }
    if (task) {
        vpmu_stack_interrupt(&task->stack, p->pc, p->sp);
    }
}

static inline bool lets_next_count_itself(const VPMUProfileCpu *cpu,
                                          const VPMUStack *stack,
                                          const TCGProfiledBlock *block)
{
    return block->is_plain && stack->counts && stack->focus &&
           block->function == (uintptr_t)stack->top->function &&
           !cpu->returns_to_switch;
}

void QEMU_FLATTEN HELPER(vpmu_profile)(CPUArchState *env, void *opaque)
{
    CPUState *cs = env_cpu(env);
    VPMUCpu *vc = vpmu_cpu(cs);
    TCGSourceCpu *t = vpmu_tcg_cpu(cs);
    TCGProfileCpu *p = &t->profile;
    VPMUProfileCpu *cpu = vc->profile;
    TCGProfiledBlock *block = opaque;
    vaddr pc = vpmu_target_pc(env);
    uint64_t sp = vpmu_target_sp(env);
    uint64_t retired;
    VPMUTask *task;
    VPMUCode *code;

    /* An instrument outlives its use. */
    if (unlikely(!cpu)) {
        return;
    }
    if (vpmu_timing_runs(t)) {
        vpmu_timing_finish(cs);
    }
    /* This block has been charged already. */
    retired = vpmu_ledger_retired(&t->ledger) - block->length;
    if (likely(p->block)) {
        finish_block(vc, p, env, retired, 0, pc, sp);
    } else if (pc != p->pc && !vpmu_is_user(block->context)) {
        follow_exception(vc, p);
    }

    cpu->profile->has_given_up |= cpu->profile->graph.bytes > MAX_PROFILE_BYTES;
    task = vpmu_followed_task(cpu);
    p->stack = task ? &task->stack : NULL;
    p->block = block;
    p->part = &block->first;
    p->part_start = p->done = 0;
    p->retired_before = retired;
    p->pc = pc;
    p->sp = sp;

    /* Another task's maps are unknown, and the command may share its code. */
    if (unlikely(!block->first.code)) {
        if ((!task && vpmu_is_user(block->context)) ||
            cpu->profile->has_given_up) {
            return;
        }
        resolve(cpu, p->stack, block, pc);
    }
    code = block->first.code;
    if (task) {
        task->stack.counts = p->counting_contexts >> block->context & 1;
        enter_code(&task->stack, code, sp);
        if (lets_next_count_itself(cpu, &task->stack, block)) {
            p->function = block->function;
        }
    }
    if (unlikely(code->function->symbol.role >= VPMU_ROLE_SWITCH) &&
        code->is_entry) {
        vpmu_tasks_notice(cpu, code->function->symbol.role,
                          vpmu_target_argument(env, 0),
                          vpmu_target_argument(env, 1));
    }
}

/* Under Linux it counts just where the guest's counter of instructions does. */
void vpmu_tcg_profile_commit(VPMUCpu *vc)
{
    TCGSourceCpu *t = vc->source_state;
    const VPMUInsn *running = vc->cs->vpmu.insn;
    TCGProfileCpu *p = &t->profile;

    if (p->block) {
        catch_up(vc, p, vpmu_ledger_retired(&t->ledger),
                 running ? running->left : 0);
    }
    p->counting_contexts = vc->profile->profile->is_bare ? VPMU_ALL_CONTEXTS
                                                         : 0;
    VPMU_FOREACH_BIT(i, vc->bank.live) {
        if (vc->counters[i].selector.event == VPMU_EVENT_INSTRUCTIONS) {
            p->counting_contexts |= vc->counters[i].contexts;
        }
    }
    if (p->block && p->stack) {
        p->stack->counts = p->counting_contexts >> p->block->context & 1;
    }
}
