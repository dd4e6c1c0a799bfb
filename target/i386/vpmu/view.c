/*
 * Virtual PMU: an x86 CPU as it looks from outside
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "x86.h"
#include "hw/vpmu/target.h"

/* Linux keeps its own top table just before the one for user mode. */
#define ISOLATED_TABLE 0x1000

#define OPCODE_CALL 0xe8
#define OPCODE_GROUP_5 0xff
#define GROUP_5_CALL 2

/* Linux's numbers for clone, fork, vfork and clone3 */
static const uint16_t forking_calls[] = { 56, 57, 58, 435 };

static VPMUPageTables tables_of(const VPMUX86Paging *paging)
{
    bool is_long = paging->efer & MSR_EFER_LMA;
    bool is_wide = paging->cr4 & CR4_PAE_MASK;

    if (!(paging->cr0 & CR0_PG_MASK)) {
        return (VPMUPageTables) {};
    }
    return (VPMUPageTables) {
        .root = paging->cr3 & vpmu_x86_cr3_mask(paging->cr4, paging->efer),
        .address_bits = !is_long ? 32 : paging->cr4 & CR4_LA57_MASK ? 57 : 48,
        .page_bits = 12,
        .entry_size = is_wide ? 8 : 4,
        .frame_mask = PG_ADDRESS_MASK,
        .block_mask = is_wide || (paging->cr4 & CR4_PSE_MASK) ? PG_PSE_MASK : 0,
        .block_value = PG_PSE_MASK,
    };
}

void vpmu_x86_view_paging(VPMUView *view, const VPMUX86Paging *paging)
{
    view->address_space = paging->cr3 &
                          vpmu_x86_cr3_mask(paging->cr4, paging->efer);
    view->tables[0] = view->tables[1] = tables_of(paging);
    if (view->address_space & ISOLATED_TABLE) {
        view->hidden_root = view->address_space - ISOLATED_TABLE;
    }
}

uint64_t vpmu_x86_frame_pointer(CPUState *cs)
{
    return cpu_env(cs)->regs[R_EBP];
}

void vpmu_x86_look(CPUState *cs, VPMUView *view)
{
    CPUX86State *env = cpu_env(cs);

    view->pc = cs->cc->get_pc(cs);
    view->sp = env->regs[R_ESP];
    view->fp = env->regs[R_EBP];
    view->context = vpmu_x86_context(env->hflags);
    /* The addresses of a guest's guest are not those of the machine's RAM. */
    if (!(env->hflags2 & HF2_NPT_MASK)) {
        view->word_size = env->hflags & HF_CS64_MASK ? 8 :
                          env->hflags & HF_CS32_MASK ? 4 : 0;
    }
    vpmu_x86_view_paging(view, &(VPMUX86Paging) {
        env->cr[0], env->cr[3], env->cr[4], env->efer
    });
}

/* Of an operand in a register or in memory, from its first two bytes. */
static unsigned operand_size(uint8_t modrm, uint8_t sib)
{
    static const uint8_t displacements[] = { 0, 1, 4 };
    unsigned mode = modrm >> 6;
    bool has_sib = (modrm & 7) == 4;

    if (mode == 3) {
        return 1;
    }
    return 1 + has_sib + (!mode && ((has_sib ? sib : modrm) & 7) == 5
                          ? 4 : displacements[mode]);
}

bool vpmu_x86_ends_in_call(uint64_t bytes)
{
    for (unsigned size = 2; size < sizeof(bytes); size++) {
        uint64_t insn = bytes >> 8 * (sizeof(bytes) - size);
        uint8_t opcode = insn;

        if ((opcode == OPCODE_CALL && size == 5) ||
            (opcode == OPCODE_GROUP_5 &&
             extract64(insn, 11, 3) == GROUP_5_CALL &&
             operand_size(insn >> 8, insn >> 16) == size - 1)) {
            return true;
        }
    }
    return false;
}

bool vpmu_x86_may_fork(CPUState *cs)
{
    for (unsigned i = 0; i < ARRAY_SIZE(forking_calls); i++) {
        if (cpu_env(cs)->regs[R_EAX] == forking_calls[i]) {
            return true;
        }
    }
    return false;
}
