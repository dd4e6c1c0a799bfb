/*
 * Virtual PMU: an Arm CPU as it looks from outside
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "internals.h"
#include "pmuv3.h"
#include "view.h"

FIELD(TCR, T0SZ, 0, 6)
FIELD(TCR, TG0, 14, 2)
FIELD(TCR, T1SZ, 16, 6)
FIELD(TCR, TG1, 30, 2)

#define DESCRIPTOR_IS_TABLE BIT(1)
#define OUTPUT_BITS 48
#define FRAME_POINTER 29

/* Linux keeps its own top table two pages after the one for user mode. */
#define ISOLATED_TABLE_PAGES 2

#define SYSTEM_CALL_NUMBER 8
#define LINUX_CLONE 220
#define LINUX_CLONE3 435

static VPMUPageTables tables_of(uint64_t ttbr, unsigned size_offset,
                                unsigned page_bits)
{
    return (VPMUPageTables) {
        .root = ttbr & VPMU_ARM_TTBR_ADDRESS,
        .address_bits = CLAMP(64 - size_offset, page_bits + 1, 52),
        .page_bits = page_bits,
        .entry_size = 8,
        .frame_mask = MAKE_64BIT_MASK(page_bits, OUTPUT_BITS - page_bits),
        .block_mask = DESCRIPTOR_IS_TABLE,
    };
}

void vpmu_arm_view_paging(VPMUView *view, const VPMUArmPaging *paging)
{
    /* The two fields number the granules differently. */
    static const uint8_t lower_granules[] = { 12, 16, 14, 12 };
    static const uint8_t upper_granules[] = { 12, 14, 12, 16 };
    uint64_t tcr = paging->tcr;
    VPMUPageTables *upper = &view->tables[1];

    view->has_signatures = true;
    if (!(paging->sctlr & SCTLR_M)) {
        return;
    }
    view->tables[0] = tables_of(paging->ttbr[0], FIELD_EX64(tcr, TCR, T0SZ),
                                lower_granules[FIELD_EX64(tcr, TCR, TG0)]);
    *upper = view->tables[0];
    if (paging->has_two_ranges) {
        *upper = tables_of(paging->ttbr[1], FIELD_EX64(tcr, TCR, T1SZ),
                           upper_granules[FIELD_EX64(tcr, TCR, TG1)]);
        view->hidden_root = upper->root +
                            (ISOLATED_TABLE_PAGES << upper->page_bits);
    }
}

uint64_t vpmu_arm_frame_pointer(CPUState *cs)
{
    return cpu_env(cs)->xregs[FRAME_POINTER];
}

void vpmu_arm_look(CPUState *cs, VPMUView *view)
{
    CPUARMState *env = cpu_env(cs);
    ARMMMUIdx regime = arm_mmu_idx(env);
    unsigned level = regime_el(env, regime);

    view->pc = cs->cc->get_pc(cs);
    view->sp = env->xregs[31];
    view->fp = env->xregs[FRAME_POINTER];
    view->context = arm_current_el(env);
    view->address_space = vpmu_address_space(cs);
    /* The addresses of a guest's guest are not those of the machine's RAM. */
    if (is_a64(env) && !(level == 1 && (arm_hcr_el2_eff(env) & HCR_VM))) {
        view->word_size = 8;
    }
    if (arm_el_is_aa64(env, level)) {
        vpmu_arm_view_paging(view, &(VPMUArmPaging) {
            env->cp15.sctlr_el[level], env->cp15.tcr_el[level],
            { env->cp15.ttbr0_el[level], env->cp15.ttbr1_el[level] },
            regime_has_2_ranges(regime)
        });
    }
}

/* BL, or BLR with any authentication */
bool vpmu_arm_ends_in_call(uint64_t bytes)
{
    uint32_t insn = bytes >> 32;

    return (insn & 0xfc000000) == 0x94000000 ||
           (insn & 0xfefff000) == 0xd63f0000;
}

bool vpmu_arm_may_fork(CPUState *cs)
{
    uint64_t number = cpu_env(cs)->xregs[SYSTEM_CALL_NUMBER];

    return number == LINUX_CLONE || number == LINUX_CLONE3;
}
