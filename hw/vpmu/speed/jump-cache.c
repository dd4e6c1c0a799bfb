/*
 * Virtual PMU: a cache of jump targets that translated code searches by itself
 *
 * For a return, an indirect branch or a jump to another page, QEMU calls a
 * helper that works out the CPU's state, and compares it with that of a block.
 * But an ordinary branch leaves the state as its own block has it.  So that
 * state gets a number at translation, and an entry here is good for one such
 * number.  A hit takes no call, and reads one line of the host's cache.
 *
 * Each flush of the TLB makes all entries stale.  One becomes good again, with
 * no search, if its address still leads to the same place and no block has
 * gone.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "accel/tcg/tb-hash.h"
#include "exec/exec-all.h"
#include "exec/helper-proto-common.h"
#include "exec/translation-block.h"
#include "hw/vpmu/source/tcg/ops.h"
#include "qemu/log.h"
#include "tcg/tcg-op-common.h"
#include "vpmu/tcg/pc.h"

#define HELPER_H "hw/vpmu/speed/helper.h"
#include "exec/helper-proto.h.inc"
#include "exec/helper-gen.h.inc"
#include "exec/helper-info.c.inc"
#undef HELPER_H

/* A key's fields, from the lowest: variant, state and generation. */
#define VARIANTS 4
#define STATES 1024
#define GENERATION_STEP (STATES * VARIANTS)
/* The keys are erased this often, so that none outlives a wrap. */
#define ERASING_PERIOD (1u << 30)

#define TARGET_SIZE_BITS 5
#define OFFSET_MASK ((VPMU_JUMP_TARGETS - 1) << TARGET_SIZE_BITS)
/* No two targets are likely within 4 bytes. */
#define PC_SHIFT (TARGET_SIZE_BITS - 2)
#define FOLD_SHIFT (16 - TARGET_SIZE_BITS)

QEMU_BUILD_BUG_ON(sizeof(VPMUJumpTarget) != 1 << TARGET_SIZE_BITS);

/* With these, the block that follows has other flags. */
#define UNUSUAL_CFLAGS (CF_COUNT_MASK | CF_NO_GOTO_TB | CF_SINGLE_STEP | \
                        CF_MEMI_ONLY | CF_NOIRQ | CF_BP_PAGE)

#define CACHE_OFFSET(field) offsetof(CPUJumpCache, inline_cache.field)

/* All that QEMU tells blocks apart by, besides their address. */
typedef struct State {
    uint64_t cs_base;
    uint32_t flags;
    uint32_t cflags;
} State;

/* None changes once it has a number.  0 stands for no state. */
static State states[STATES];
static unsigned last_state;
static GMutex states_lock;

static uint64_t drops;

static State state_of(uint64_t cs_base, uint32_t flags, uint32_t cflags)
{
    return (State) { vpmu_target_without_variant(cs_base), flags, cflags };
}

static bool is_state(unsigned number, State state)
{
    return !memcmp(&states[number], &state, sizeof(state));
}

static unsigned number_of(State state)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&states_lock);

    for (unsigned number = last_state; number; number--) {
        if (is_state(number, state)) {
            return number;
        }
    }
    if (last_state == STATES - 1) {
        return 0;
    }
    states[++last_state] = state;
    return last_state;
}

void vpmu_jump_target_dropped(void)
{
    qatomic_inc(&drops);
}

void vpmu_jump_cache_flush(VPMUJumpCache *cache)
{
    if (qatomic_add_fetch(&cache->generation, GENERATION_STEP) %
        ERASING_PERIOD == 0) {
        for (unsigned i = 0; i < VPMU_JUMP_TARGETS; i++) {
            qatomic_set(&cache->targets[i].key, 0);
        }
    }
}

static VPMUJumpTarget *entry_for(CPUState *cs, vaddr pc)
{
    uint64_t offset = (pc << PC_SHIFT ^ pc >> FOLD_SHIFT) & OFFSET_MASK;

    return &cs->tb_jmp_cache->inline_cache.targets[offset >> TARGET_SIZE_BITS];
}

/* Like QEMU's lookup, this may raise the fault of the next fetch. */
static bool still_holds(CPUState *cs, const VPMUJumpTarget *entry,
                        const VPMUJumpTarget *wanted)
{
    if (entry->pc != wanted->pc || entry->drops != wanted->drops ||
        (entry->key ^ wanted->key) % GENERATION_STEP || entry->physical == -1) {
        return false;
    }
    cs->neg.can_do_io = true;
    return get_page_addr_code(cpu_env(cs), wanted->pc) == entry->physical;
}

/* Of the block at @code, which QEMU's own lookup has just found. */
static uint64_t physical_address(CPUState *cs, vaddr pc, const void *code)
{
    const TranslationBlock *tb =
        qatomic_read(&cs->tb_jmp_cache->array[tb_jmp_cache_hash_func(pc)].tb);

    return tb && tb->tc.ptr == code && tb_page_addr1(tb) == -1
           ? tb_page_addr0(tb) : -1;
}

static const void *search(CPUState *cs, VPMUJumpTarget *entry,
                          VPMUJumpTarget wanted)
{
    const void *code = HELPER(lookup_tb_ptr)(cpu_env(cs));
    ptrdiff_t distance = (const char *)code -
                         (const char *)tcg_code_gen_epilogue;
    uint64_t cs_base;
    uint32_t flags;
    vaddr pc;

    cpu_get_tb_cpu_state(cpu_env(cs), &pc, &cs_base, &flags);
    if (distance && distance == (int32_t)distance && pc == wanted.pc &&
        is_state(wanted.key / VARIANTS % STATES,
                 state_of(cs_base, flags, curr_cflags(cs)))) {
        wanted.code = distance;
        wanted.physical = physical_address(cs, pc, code);
        *entry = wanted;
    }
    return code;
}

const void *HELPER(vpmu_find_target)(CPUArchState *env, uint32_t key)
{
    CPUState *cs = env_cpu(env);
    VPMUJumpTarget wanted = { vpmu_target_pc(env), key };
    VPMUJumpTarget *entry = entry_for(cs, wanted.pc);

    if (!QTAILQ_EMPTY(&cs->breakpoints) ||
        qemu_loglevel_mask(CPU_LOG_TB_CPU | CPU_LOG_EXEC)) {
        return HELPER(lookup_tb_ptr)(env);
    }
    /* A flush from here on leaves @key behind, and so makes the entry stale. */
    smp_rmb();
    wanted.drops = qatomic_load_acquire(&drops);
    if (!still_holds(cs, entry, &wanted)) {
        return search(cs, entry, wanted);
    }
    entry->key = key;
    return (const char *)tcg_code_gen_epilogue + entry->code;
}

static TCGv_ptr gen_cache(void)
{
    TCGv_ptr cache = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(cache, tcg_env, offsetof(ArchCPU, parent_obj.tb_jmp_cache) -
                                   offsetof(ArchCPU, env));
    return cache;
}

static TCGv_i32 gen_key(TCGv_ptr cache, unsigned state)
{
    TCGv_i32 key = tcg_temp_new_i32();

    tcg_gen_ld_i32(key, cache, CACHE_OFFSET(generation));
    tcg_gen_addi_i32(key, key, state * VARIANTS);
#ifdef VPMU_TARGET_VARIANT_OFFSET
    TCGv_i32 variant = tcg_temp_new_i32();

    tcg_gen_ld_i32(variant, tcg_env, VPMU_TARGET_VARIANT_OFFSET);
    tcg_gen_add_i32(key, key, variant);
#endif
    return key;
}

/* The entry for @pc, less the offset of the first. */
static TCGv_ptr gen_entry(TCGv_ptr cache, TCGv_i64 pc)
{
    TCGv_i64 offset = tcg_temp_new_i64();
    TCGv_i64 high = tcg_temp_new_i64();
    TCGv_ptr entry = tcg_temp_new_ptr();

    tcg_gen_shli_i64(offset, pc, PC_SHIFT);
    tcg_gen_shri_i64(high, pc, FOLD_SHIFT);
    tcg_gen_xor_i64(offset, offset, high);
    tcg_gen_andi_i64(offset, offset, OFFSET_MASK);
    tcg_gen_trunc_i64_ptr(entry, offset);
    tcg_gen_add_ptr(entry, entry, cache);
    return entry;
}

/* Both paths leave the block, so TCG drops its own lookup behind them. */
static void gen_lookup(unsigned state)
{
    TCGLabel *miss = gen_new_label();
    TCGv_i64 pc = vpmu_ops_gen_global(VPMU_TARGET_PC_OFFSET);
    TCGv_ptr cache = gen_cache();
    TCGv_ptr entry = gen_entry(cache, pc);
    TCGv_i64 wrong = tcg_temp_new_i64();
    TCGv_i64 value = tcg_temp_new_i64();
    TCGv_i32 key = tcg_temp_new_i32();
    TCGv_ptr code = tcg_temp_new_ptr();

    tcg_gen_ld_i32(key, entry, CACHE_OFFSET(targets[0].key));
    tcg_gen_xor_i32(key, key, gen_key(cache, state));
    tcg_gen_extu_i32_i64(wrong, key);
    tcg_gen_ld_i64(value, entry, CACHE_OFFSET(targets[0].pc));
    tcg_gen_xor_i64(value, value, pc);
    tcg_gen_or_i64(wrong, wrong, value);
    tcg_gen_brcondi_i64(TCG_COND_NE, wrong, 0, miss);
    tcg_gen_ld32s_i64(value, entry, CACHE_OFFSET(targets[0].code));
    tcg_gen_trunc_i64_ptr(code, value);
    tcg_gen_addi_ptr(code, code, (intptr_t)tcg_code_gen_epilogue);
    vpmu_ops_gen_goto(code);

    gen_set_label(miss);
    code = tcg_temp_new_ptr();
    gen_helper_vpmu_find_target(code, tcg_env, gen_key(gen_cache(), state));
    vpmu_ops_gen_goto(code);
}

void vpmu_gen_jump_lookups(DisasContextBase *db)
{
    const TranslationBlock *tb = db->tb;
    TCGOp *lookup = vpmu_ops_next_lookup(db->insn_start);
    unsigned state;

    if (!lookup || (tb_cflags(tb) & UNUSUAL_CFLAGS) ||
        !vpmu_target_has_plain_jumps(tb->flags) ||
        vpmu_ops_next_state_change(db->insn_start)) {
        return;
    }
    state = number_of(state_of(tb->cs_base, tb->flags, tb_cflags(tb)));
    for (; state && lookup; lookup = vpmu_ops_next_lookup(lookup)) {
        vpmu_ops_emit_before(lookup);
        gen_lookup(state);
    }
    vpmu_ops_close();
}
