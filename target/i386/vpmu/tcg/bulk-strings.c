/*
 * Virtual PMU: doing most of a REP MOVSB or REP STOSB in one call
 *
 * Linux and glibc clear and copy memory with these, and TCG moves one byte in
 * each iteration.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/getpc.h"
#include "exec/exec-all.h"
#include "hw/vpmu/tcg-hooks.h"

#define HELPER_H "vpmu/tcg/helper.h"
#include "exec/helper-proto.h.inc"
#undef HELPER_H

/* The models hear of loads and stores in turn, a usual line at a time. */
#define LINE 64

static unsigned left_in(vaddr address, unsigned block)
{
    return block - address % block;
}

/* NULL for a fault, a device or a watchpoint, which are left to the loop. */
static uint8_t *plain_memory(CPUX86State *env, vaddr address, unsigned size,
                             MMUAccessType type, unsigned mmu_idx,
                             uintptr_t retaddr)
{
    void *host;

    return probe_access_flags(env, address, size, type, mmu_idx, true, &host,
                              retaddr) ? NULL : host;
}

static void show_models(CPUX86State *env, unsigned size, unsigned mmu_idx,
                        bool copies)
{
    for (unsigned done = 0, piece; done < size; done += piece) {
        vaddr from = env->regs[R_ESI] + done, to = env->regs[R_EDI] + done;

        piece = MIN(size - done, left_in(to, LINE));
        if (copies) {
            piece = MIN(piece, left_in(from, LINE));
            vpmu_accessed(env_cpu(env), from, piece, mmu_idx, false);
        }
        vpmu_accessed(env_cpu(env), to, piece, mmu_idx, true);
    }
}

/* Does up to @size bytes within one page of each side.  Returns how many. */
static unsigned do_piece(CPUX86State *env, unsigned size, unsigned mmu_idx,
                         bool copies, uintptr_t retaddr)
{
    uint8_t *from = NULL, *to;

    size = MIN(size, left_in(env->regs[R_EDI], TARGET_PAGE_SIZE));
    if (copies) {
        size = MIN(size, left_in(env->regs[R_ESI], TARGET_PAGE_SIZE));
        from = plain_memory(env, env->regs[R_ESI], size, MMU_DATA_LOAD,
                            mmu_idx, retaddr);
        if (!from) {
            return 0;
        }
    }
    to = plain_memory(env, env->regs[R_EDI], size, MMU_DATA_STORE, mmu_idx,
                      retaddr);
    /* A copy that runs into its own output repeats a pattern. */
    if (!to || (copies && (uintptr_t)to - (uintptr_t)from < size)) {
        return 0;
    }
    if (vpmu_wants_accesses(env_cpu(env))) {
        show_models(env, size, mmu_idx, copies);
    }
    if (copies) {
        memmove(to, from, size);
    } else {
        memset(to, (uint8_t)env->regs[R_EAX], size);
    }
    return size;
}

/*
 * The loop lets interrupts in whenever the count's bits in @pause_mask come to
 * 1.  This stops just short of that, and so changes no such place.
 */
void HELPER(vpmu_bulk_string)(CPUX86State *env, uint32_t mmu_idx,
                              uint32_t copies, uint32_t pause_mask)
{
    unsigned left = env->df > 0 ? (env->regs[R_ECX] - 2) & pause_mask : 0;
    unsigned size;

    /* The loop's own stores are ordered, and the host's library's are not. */
    smp_mb();
    while (left && (size = do_piece(env, left, mmu_idx, copies, GETPC()))) {
        env->regs[R_ESI] += copies ? size : 0;
        env->regs[R_EDI] += size;
        env->regs[R_ECX] -= size;
        left -= size;
    }
    smp_mb(); /* As above, for what follows. */
}
