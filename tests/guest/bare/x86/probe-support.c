/*
 * What the probing guest needs on x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "machine.h"
#include "probe.h"

#define FW_CFG_SELECTOR 0x510
#define FW_CFG_DATA 0x511

#define LEAVES 0x30
#define SUBLEAVES 4
#define EXTENDED_LEAVES 0x80000000

/* Besides MSRs. */
#define RDPMC BIT(32)

/* All but the time-stamp counter. */
const struct range read_ranges[] = {
    { 0x11, 0x1fff }, { 0xc0000000, 0xc00003ff }, { 0xc0010000, 0xc00110ff },
    { RDPMC, RDPMC | 15 }, { RDPMC | 0x20000000, RDPMC | 0x20000001 },
    { RDPMC | 0x40000000, RDPMC | 0x40000007 }, {}
};

/* Wherever a vendor has put a register for monitoring or tracing. */
const struct range write_ranges[] = {
    { 0x40, 0x6f }, { 0xc1, 0xcf }, { 0x140, 0x140 }, { 0x186, 0x195 },
    { 0x1a0, 0x1af }, { 0x1c8, 0x1df }, { 0x300, 0x3ff }, { 0x4c1, 0x4cf },
    { 0x560, 0x60f }, { 0x680, 0x6df }, { 0xdc0, 0xddf }, { 0x1200, 0x121f },
    { 0x14ce, 0x151f }, { 0x1600, 0x161f }, { 0xc0000104, 0xc000010f },
    { 0xc0000300, 0xc000030f }, { 0xc0010000, 0xc001001f },
    { 0xc0010200, 0xc001031f }, { 0xc0011030, 0xc001103f }, {}
};

const bool reads_unknown_registers = true;

static void print_leaves(uint32_t first)
{
    for (uint32_t leaf = first; leaf < first + LEAVES; leaf++) {
        for (uint32_t subleaf = 0; subleaf < SUBLEAVES; subleaf++) {
            uint32_t eax = leaf, ebx, ecx = subleaf, edx;

            asm volatile("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
            print_fact("cpuid", (uint64_t)leaf << 4 | subleaf,
                       (uint64_t[]) { eax, ebx, ecx, edx }, 4);
        }
    }
}

void start_probing(void)
{
    print_leaves(0);
    print_leaves(EXTENDED_LEAVES);
}

bool probe_read(uint64_t reg, uint64_t *value)
{
    uint64_t before = traps;
    uint64_t result = reg & RDPMC ? rdpmc(reg) : rdmsr(reg);

    *value = traps == before ? result : 0;
    return traps == before;
}

bool probe_write(uint64_t reg, uint64_t value)
{
    return can_write(reg, value);
}

void fw_cfg_select(uint16_t key)
{
    asm volatile("outw %0, %1" : : "a"(key), "d"((uint16_t)FW_CFG_SELECTOR));
}

uint8_t fw_cfg_read(void)
{
    return inb(FW_CFG_DATA);
}
