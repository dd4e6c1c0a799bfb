/*
 * Virtual PMU: what IBS says of a sampled instruction
 *
 * The fields follow Linux's reader of them, arch/x86/events/amd/ibs.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "ibs.h"
#include "hw/vpmu/source/source.h"

FIELD(DATA, TAG_TO_RETIRE, 16, 16)
FIELD(DATA, RETURN, 34, 1)
FIELD(DATA, TAKEN, 35, 1)
FIELD(DATA, MISPREDICTED, 36, 1)
FIELD(DATA, BRANCH, 37, 1)

/* Clear, this says that a cache had the line modified. */
FIELD(DATA2, NOT_MODIFIED, 5, 1)
enum {
    SOURCE_ZEN4_LOCAL_CACHE = 1,
    SOURCE_LOCAL_CACHE = 2,
    SOURCE_DRAM = 3,
    SOURCE_IO = 7,
};

FIELD(DATA3, LOAD, 0, 1)
FIELD(DATA3, STORE, 1, 1)
FIELD(DATA3, L1_TLB_MISS, 2, 1)
FIELD(DATA3, L2_TLB_MISS, 3, 1)
FIELD(DATA3, L1_TLB_HIT_2M, 4, 1)
FIELD(DATA3, L1_TLB_HIT_1G, 5, 1)
FIELD(DATA3, DC_MISS, 7, 1)
FIELD(DATA3, UNCACHED, 14, 1)
FIELD(DATA3, LOCKED, 15, 1)
FIELD(DATA3, HAS_LINEAR, 17, 1)
FIELD(DATA3, HAS_PHYSICAL, 18, 1)
FIELD(DATA3, L2_MISS, 20, 1)
FIELD(DATA3, MISS_LATENCY, 32, 16)
FIELD(DATA3, REFILL_LATENCY, 48, 16)

#define PAGE_BITS_2M 21
#define PAGE_BITS_1G 30

#define FETCH_RESULT_BITS                                                   \
    (R_FETCH_CTL_LATENCY_MASK | R_FETCH_CTL_L2_MISS_MASK |                  \
     R_FETCH_CTL_L3_MISS_MASK |                                             \
     MAKE_64BIT_MASK(R_FETCH_CTL_COMPLETE_SHIFT, 7))

static uint64_t bits_if(bool condition, uint64_t bits)
{
    return condition ? bits : 0;
}

static uint64_t cycles_at(uint64_t cycles, unsigned shift)
{
    return MIN(cycles, UINT16_MAX) << shift;
}

/* The models count no code past the L2, so no fetch is said to miss the L3. */
bool ibs_sample_fetch(IbsCpu *s, const VPMUOperation *op)
{
    bool misses = op->classes & VPMU_IS(L1I_MISS);
    bool misses_l2 = op->classes & VPMU_IS(L2_CODE_MISS);
    bool walks = op->classes & VPMU_IS(ITLB_MISS);
    uint64_t walk = bits_if(walks, s->core->of[VPMU_WALK_LATENCY]);
    VPMULevel level = misses_l2 ? VPMU_LLC : misses ? VPMU_L2 : VPMU_L1I;
    uint64_t *ctl = &s->regs[IBS_FETCH_CTL];
    hwaddr physical = 0;
    bool is_mapped;

    if (*ctl & R_FETCH_CTL_L3_MISS_ONLY_MASK) {
        return false;
    }
    is_mapped = vpmu_translate(s->vc, op->pc, cpu_mmu_index(s->vc->cs, true),
                               MMU_INST_FETCH, &physical);
    *ctl = (*ctl & ~FETCH_RESULT_BITS) | R_FETCH_CTL_COMPLETE_MASK |
           cycles_at(walk + vpmu_core_latency(s->core, level),
                     R_FETCH_CTL_LATENCY_SHIFT) |
           bits_if(is_mapped, R_FETCH_CTL_HAS_PHYSICAL_MASK) |
           bits_if(misses, R_FETCH_CTL_IC_MISS_MASK) |
           bits_if(misses_l2, R_FETCH_CTL_L2_MISS_MASK) |
           bits_if(walks, R_FETCH_CTL_L1_TLB_MISS_MASK |
                          R_FETCH_CTL_L2_TLB_MISS_MASK);
    s->regs[IBS_FETCH_LINEAR] = op->pc;
    s->regs[IBS_FETCH_PHYSICAL] = physical;
    s->regs[IBS_FETCH_EXTENDED] = cycles_at(walk, 0);
    return true;
}

static uint64_t branch_bits(const VPMUOperation *op)
{
    return R_DATA_BRANCH_MASK |
           bits_if(op->insn_classes & VPMU_IS(RETURN), R_DATA_RETURN_MASK) |
           bits_if(!(op->classes & VPMU_IS(COND_NOT_TAKEN)),
                   R_DATA_TAKEN_MASK) |
           bits_if(op->classes & VPMU_IS_MISPREDICT, R_DATA_MISPREDICTED_MASK);
}

/* It is only for a load that has missed the L2. */
static uint64_t source_bits(const IbsCpu *s, const VPMUOperation *op)
{
    VPMULevel level = vpmu_operation_level(op);

    if (!(op->insn_classes & VPMU_IS_LOADING) || level <= VPMU_L2) {
        return 0;
    }
    if (level == VPMU_MEMORY) {
        return op->cached ? SOURCE_DRAM : SOURCE_IO;
    }
    return (s->is_zen4 ? SOURCE_ZEN4_LOCAL_CACHE : SOURCE_LOCAL_CACHE) |
           bits_if(level != VPMU_WRITER, R_DATA2_NOT_MODIFIED_MASK);
}

static uint64_t access_bits(const IbsCpu *s, const VPMUOperation *op)
{
    VPMULevel level = vpmu_operation_level(op);
    bool loads = op->insn_classes & VPMU_IS_LOADING;
    bool walked = vpmu_operation_walked(op);
    uint64_t walk = vpmu_operation_walk_latency(op, s->core);
    uint64_t latency = vpmu_operation_latency(op, s->core);

    return R_DATA3_HAS_LINEAR_MASK | R_DATA3_HAS_PHYSICAL_MASK |
           bits_if(loads, R_DATA3_LOAD_MASK) |
           bits_if(op->insn_classes & VPMU_IS_STORING, R_DATA3_STORE_MASK) |
           bits_if(op->insn_classes & VPMU_IS(LOCKED), R_DATA3_LOCKED_MASK) |
           bits_if(!op->cached, R_DATA3_UNCACHED_MASK) |
           bits_if(walked,
                   R_DATA3_L1_TLB_MISS_MASK | R_DATA3_L2_TLB_MISS_MASK) |
           bits_if(!walked && op->page_bits == PAGE_BITS_2M,
                   R_DATA3_L1_TLB_HIT_2M_MASK) |
           bits_if(!walked && op->page_bits == PAGE_BITS_1G,
                   R_DATA3_L1_TLB_HIT_1G_MASK) |
           bits_if(level > VPMU_L1D, R_DATA3_DC_MISS_MASK) |
           bits_if(level > VPMU_L2, R_DATA3_L2_MISS_MASK) |
           bits_if(level > VPMU_L1D && loads,
                   cycles_at(latency - MIN(walk, latency),
                             R_DATA3_MISS_LATENCY_SHIFT)) |
           cycles_at(walk, R_DATA3_REFILL_LATENCY_SHIFT);
}

bool ibs_sample_op(IbsCpu *s, const VPMUOperation *op)
{
    bool accessed = op->accessed && (op->insn_classes & VPMU_IS_ACCESS);
    bool branches = op->insn_classes & VPMU_IS_BRANCH;
    uint64_t *regs = s->regs;

    if ((regs[IBS_OP_CTL] & R_OP_CTL_L3_MISS_ONLY_MASK) &&
        !(accessed && vpmu_operation_level(op) == VPMU_MEMORY)) {
        return false;
    }
    regs[IBS_OP_RIP] = op->pc;
    regs[IBS_OP_DATA] = bits_if(branches, branch_bits(op)) |
                        cycles_at(op->waiting +
                                  vpmu_operation_latency(op, s->core),
                                  R_DATA_TAG_TO_RETIRE_SHIFT);
    regs[IBS_BRANCH_TARGET] = bits_if(branches, op->target);
    regs[IBS_OP_DATA2] = bits_if(accessed, source_bits(s, op));
    regs[IBS_OP_DATA3] = bits_if(accessed, access_bits(s, op));
    regs[IBS_DC_LINEAR] = bits_if(accessed, op->address);
    regs[IBS_DC_PHYSICAL] = bits_if(accessed, op->physical);
    return true;
}
