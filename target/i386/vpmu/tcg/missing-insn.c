/*
 * Virtual PMU: naming an x86 instruction that faults because TCG lacks it
 *
 * A CPU model keeps its name under TCG, but loses the extensions that TCG does
 * not implement.  A program that was built for that name then gets #UD.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <Zydis/Zydis.h>
#include "vpmu/x86.h"
#include "exec/memory.h"
#include "hw/vpmu/monitor/warn-once.h"
#include "qemu/error-report.h"

/* Any other #UD is one that the real CPU would raise too. */
static const char *const missing_extensions[ZYDIS_ISA_EXT_MAX_VALUE + 1] = {
    [ZYDIS_ISA_EXT_AMX_BF16] = "AMX",
    [ZYDIS_ISA_EXT_AMX_INT8] = "AMX",
    [ZYDIS_ISA_EXT_AMX_TILE] = "AMX",
    [ZYDIS_ISA_EXT_AVX512EVEX] = "AVX-512",
    [ZYDIS_ISA_EXT_AVX512VEX] = "AVX-512",
    [ZYDIS_ISA_EXT_AVX_VNNI] = "AVX-VNNI",
    [ZYDIS_ISA_EXT_CLZERO] = "CLZERO",
    [ZYDIS_ISA_EXT_ENQCMD] = "ENQCMD",
    [ZYDIS_ISA_EXT_FMA4] = "FMA4",
    [ZYDIS_ISA_EXT_GFNI] = "GFNI",
    [ZYDIS_ISA_EXT_INVPCID] = "INVPCID",
    [ZYDIS_ISA_EXT_KEYLOCKER] = "Key Locker",
    [ZYDIS_ISA_EXT_KEYLOCKER_WIDE] = "Key Locker",
    [ZYDIS_ISA_EXT_MONITORX] = "MONITORX",
    [ZYDIS_ISA_EXT_MOVDIR] = "MOVDIR",
    [ZYDIS_ISA_EXT_PT] = "PTWRITE",
    [ZYDIS_ISA_EXT_RDPRU] = "RDPRU",
    [ZYDIS_ISA_EXT_RTM] = "TSX",
    [ZYDIS_ISA_EXT_SERIALIZE] = "SERIALIZE",
    [ZYDIS_ISA_EXT_SGX] = "SGX",
    [ZYDIS_ISA_EXT_TBM] = "TBM",
    [ZYDIS_ISA_EXT_TSX_LDTRK] = "TSX",
    [ZYDIS_ISA_EXT_UINTR] = "UINTR",
    [ZYDIS_ISA_EXT_VPCLMULQDQ] = "VPCLMULQDQ",
    [ZYDIS_ISA_EXT_WAITPKG] = "WAITPKG",
    [ZYDIS_ISA_EXT_XOP] = "XOP",
    [ZYDIS_ISA_EXT_XSAVEC] = "XSAVEC",
    [ZYDIS_ISA_EXT_XSAVES] = "XSAVES",
};

/* Reads no device, and raises no fault.  The bytes must lie in one page. */
static bool read_code(CPUState *cs, vaddr pc, uint8_t *bytes, hwaddr size)
{
    MemTxAttrs attrs;
    hwaddr page = cpu_get_phys_page_attrs_debug(cs, pc & TARGET_PAGE_MASK,
                                                &attrs);

    if (page == -1) {
        return false;
    }
    attrs.memory = true;
    return address_space_read(cpu_addressspace(cs, attrs),
                              page + (pc & ~TARGET_PAGE_MASK), attrs, bytes,
                              size) == MEMTX_OK;
}

/* Returns how many bytes there are, of those that an instruction can have. */
static size_t fetch(CPUState *cs, vaddr pc, uint8_t *bytes)
{
    size_t size = ZYDIS_MAX_INSTRUCTION_LENGTH;
    size_t first = MIN(size, TARGET_PAGE_SIZE - (pc & ~TARGET_PAGE_MASK));

    if (!read_code(cs, pc, bytes, first)) {
        return 0;
    }
    if (first < size &&
        !read_code(cs, pc + first, bytes + first, size - first)) {
        return first;
    }
    return size;
}

static bool decode(CPUState *cs, vaddr pc, uint32_t hflags,
                   ZydisDecodedInstruction *insn)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = fetch(cs, pc, bytes);
    ZydisDecoder decoder;

    if (hflags & HF_CS64_MASK) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
                         ZYDIS_STACK_WIDTH_64);
    } else if (hflags & HF_CS32_MASK) {
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32,
                         ZYDIS_STACK_WIDTH_32);
    } else {
        return false;
    }
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes,
                                                      size, insn));
}

void vpmu_x86_report_missing_insn(CPUState *cs, vaddr pc, uint32_t hflags)
{
    static VPMUWarnings warnings = { "instructions that TCG lacks" };
    ZydisDecodedInstruction insn;
    const char *extension;
    VPMUWarningKey key;

    /* The debugger's walk knows nothing of SVM's nested page tables. */
    if ((hflags & HF_GUEST_MASK) || !decode(cs, pc, hflags, &insn)) {
        return;
    }
    extension = missing_extensions[insn.meta.isa_ext];
    /* A program may be loaded at another page in each run. */
    key = (VPMUWarningKey) { insn.mnemonic, pc & ~TARGET_PAGE_MASK };
    if (extension && vpmu_warnings_add(&warnings, key) == VPMU_WARNING_NEW) {
        warn_report("vpmu: the guest ran %s (%s) at 0x%" VADDR_PRIx ", which "
                    "TCG lacks; it raises #UD",
                    ZydisMnemonicGetString(insn.mnemonic), extension, pc);
    }
}
