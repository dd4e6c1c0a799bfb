/*
 * The Arm machine around random code: translation tables, counters and units
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "coresight-registers.h"
#include "machine.h"
#include "random-code.h"
#include "random-levels.h"

#define IMAGE 0x40200000ul
#define BUFFER_RAM 0x41000000ul
#define BUFFER_SIZE (16 * PAGE)
#define ARENA_RAM 0x42000000ul
#define TABLE_RAM 0x42200000ul
#define CODE_RING 0x43000000ul
#define CONTROL_RAM 0x47654000ul
#define BLOCK_SIZE 0x200000ul
#define GICD 0x8000000ul
/* These hold any byte, so that they can serve as a descriptor. */
#define GICD_SPI_PRIORITIES 0x420
#define GICC_EOIR MMIO(0x8010010)
#define TICKS_PER_SECOND 1000

#define DESC_VALID BIT(0)
#define DESC_TABLE (DESC_VALID | BIT(1))
#define DESC_ATTRIBUTE(n) ((n) << 2)
#define DESC_USER BIT(6)
#define DESC_READ_ONLY BIT(7)
#define DESC_ACCESSED BIT(10)
#define DESC_GUARDED BIT(50)
#define DESC_DIRTY_BIT_MODIFIER BIT(51)
/* The contiguous hint, PXN and UXN */
#define DESC_RARE (7ull << 52)
#define DESC_BELOW_READ_ONLY BIT(62)

/* Normal memory, a device, tagged memory, and uncached memory. */
#define MAIR 0x44f000ff
#define ATTRIBUTE_DEVICE 1
#define ATTRIBUTE_TAGGED 2

/* TTBR0 has 39 bits of 4 KiB pages, and physical addresses have 40 bits. */
#define TCR_USUAL (25 | 2ull << 32)
/* TBI0, TBI1, HA and HD */
#define TCR_CHOICES (0xfull << 37)

#define SCTLR_RES1 0x30d00800
/* M, C, I, and what lets EL0 use DC ZVA, CTR, caches, MOPS and tags */
#define SCTLR_USUAL (SCTLR_RES1 | 0x400d005 | BIT(33) | 3ull << 42)
/* SA0, CP15BEN, ITD, SED, UMA, nTWI, nTWE, E0E, PAuth, BT0, BT1 and TCF0 */
#define SCTLR_CHOICES (0xc90523b0 | 3ull << 35 | 3ull << 38)
#define CPACR_EVERYTHING 0x3330000
#define MDSCR_CHOICES 0x8001
/* Enabled, at EL0: four bytes of code, or any access to eight bytes */
#define BREAK_CONTROL (1 | 2 << 1 | 0xf << 5)
#define WATCH_CONTROL (1 | 2 << 1 | 3 << 3 | 0xff << 5)

#define SPSR_EL1_WITH_SP_EL0 0x4
#define SPSR_THUMB BIT(5)
#define SPSR_FLAGS 0xf0000000
/* BTYPE, or a part of IT in AArch32; IL; and SS */
#define SPSR_RARE 0x300c00

#define EC_ILLEGAL_STATE 0x0e
#define EC_SAME_LEVEL 1

/* The host reads and writes it, so it is volatile. */
volatile struct control *const control = (struct control *)CONTROL_RAM;
const uintptr_t data_ram = ARENA_RAM;
const uintptr_t code_ring = CODE_RING, table_ram = TABLE_RAM;

/* A CPU without AArch32 refuses to enter it, so those cases never start. */
const struct level levels[] = {
    [USER_A64] = { false, 6 }, [USER_A32] = { false, 1 },
    [USER_T32] = { false, 1 }, [KERNEL_A64] = { true, 16 },
    {}
};

/* Nothing, beyond all memory, flash, the GIC, and the real-time clock. */
const struct odd_page odd_pages[] = {
    { 0x9e00000, 1 }, { BIT(39) - BIT(36), 1 }, { 0x4000000, 1 },
    { GICD, GICD_SPI_PRIORITIES / 8 }, { 0x9010000, 1 },
    {}
};

/* Of TTBR1.  Each has three levels. */
static const struct granule {
    unsigned bits, address_bits, tg1;
} granules[] = { { 12, 39, 2 }, { 16, 48, 3 }, { 14, 47, 1 } };

typedef uint64_t Table[512] __attribute__((aligned(PAGE)));

static Table root, devices, memory, arena_pages;
static const struct granule *granule = granules;
static unsigned granule_count;
static bool has_spe, has_trace, has_trbe;

static bool is_running;
static uint64_t entry_pc;
static unsigned ticks;

_Noreturn void enter_case(uintptr_t code, uint64_t spsr,
                          const uint64_t *values);

uint64_t encode_entry(uint64_t target, int level, bool is_table, bool writable)
{
    uint64_t entry;

    if (level < 0) {
        return target;
    }
    if (is_table) {
        entry = target | DESC_TABLE | DESC_ACCESSED |
                (one_in(4) ? random_below(16) << 59 : 0);
        return writable ? entry : entry | DESC_BELOW_READ_ONLY;
    }
    entry = target | (level == TABLE_LEVELS - 1 ? DESC_TABLE : DESC_VALID) |
            DESC_USER | DESC_ACCESSED | DESC_ATTRIBUTE(random_below(4));
    if (one_in(2)) {
        entry ^= random_bits(DESC_VALID | DESC_USER | DESC_READ_ONLY |
                             DESC_ACCESSED | DESC_GUARDED | DESC_RARE |
                             DESC_DIRTY_BIT_MODIFIER | BIT(47), 4);
    }
    return writable ? entry
                    : (entry | DESC_READ_ONLY) & ~DESC_DIRTY_BIT_MODIFIER;
}

uint64_t window_address(const unsigned *index)
{
    uint64_t address = 0;

    /* AArch32 reaches only this one. */
    if (one_in(2)) {
        return WINDOW | index[1] << 21 | index[2] << 12;
    }
    for (unsigned n = 0; n < TABLE_LEVELS; n++) {
        address = address << (granule->bits - 3) | index[n];
    }
    return address << granule->bits | -BIT(granule->address_bits);
}

/* An address with a tag. */
uint64_t special_value(void)
{
    return arena_address() | random_below(256) << 56;
}

/* EL0 may not write what EL1 runs, so the arena belongs to one of them. */
static void map_arena(bool is_kernel)
{
    uint64_t flags = DESC_TABLE | DESC_ACCESSED | (is_kernel ? 0 : DESC_USER) |
                     random_bits(DESC_GUARDED, 4) |
                     DESC_ATTRIBUTE(one_in(2) ? ATTRIBUTE_TAGGED : 0);

    for (uint64_t offset = 0; offset < ARENA_SIZE; offset += PAGE) {
        if (offset < DATA_SIZE || offset >= CODE_OFFSET) {
            arena_pages[(ARENA + offset) / PAGE % 512] =
                arena_ram(offset) | flags;
        }
    }
}

static void map_block(Table table, uint64_t address, unsigned attribute)
{
    table[address / BLOCK_SIZE % 512] = (address & -BLOCK_SIZE) | DESC_VALID |
                                        DESC_ACCESSED |
                                        DESC_ATTRIBUTE(attribute);
}

/* As little as will do, so that stray stores in kernel mode seldom matter. */
static void map_memory(void)
{
    static const uint64_t ram[] = {
        IMAGE, BUFFER_RAM, ARENA_RAM, TABLE_RAM, CONTROL_RAM
    };

    root[0] = (uintptr_t)devices | DESC_TABLE;
    root[1] = (uintptr_t)memory | DESC_TABLE;
    memory[511] = (uintptr_t)arena_pages | DESC_TABLE;
    for (unsigned n = 0; n < ARRAY_SIZE(ram); n++) {
        map_block(memory, ram[n], 0);
    }
    for (uint64_t offset = 0; offset < CODE_RING_SIZE; offset += BLOCK_SIZE) {
        map_block(memory, CODE_RING + offset, 0);
    }
    map_block(devices, GICD, ATTRIBUTE_DEVICE);
    map_block(devices, TMC, ATTRIBUTE_DEVICE);
}

/* A fault of this program's own leaves it to the host to reset the machine. */
static _Noreturn void end(enum ending ending)
{
    if (!is_running) {
        halt();
    }
    is_running = false;
    end_case(ending);
}

static void on_trap(struct frame *frame, unsigned class)
{
    bool precedes_fetch = class == EC_ILLEGAL_STATE ||
                          (class & ~EC_SAME_LEVEL) == EC_INSN_ABORT ||
                          class == EC_BREAKPOINT || class == EC_STEP;

    if ((class == EC_SVC || class == EC_SVC32) &&
        (frame->esr & 0xffff) == ENDING_CALL) {
        end(COMPLETED);
    }
    end(precedes_fetch && frame->pc == entry_pc ? NOT_STARTED : STARTED);
}

/* A case that loops or waits ends at its second tick. */
static void on_irq(struct frame *frame, unsigned irq)
{
    if (irq == IRQ_PMU) {
        WRITE(pmovsclr_el0, UINT32_MAX);
        control->overflow_interrupts++;
    } else if (irq == IRQ_TIMER) {
        WRITE(cntv_tval_el0, READ(cntfrq_el0) / TICKS_PER_SECOND);
        if (++ticks > 1) {
            GICC_EOIR = irq;
            end(frame->pc == entry_pc ? NOT_STARTED : STARTED);
        }
    }
}

void prepare_machine(void)
{
    uint64_t debug_features = READ(id_aa64dfr0_el1);

    granule_count = READ(id_aa64mmfr0_el1) >> 20 & 15 ? 3 : 2;
    if (control->uses_units) {
        has_trace = debug_features >> 4 & 15;
        has_spe = debug_features >> 32 & 15;
        has_trbe = debug_features >> 44 & 15;
    }
    on_exception = on_trap;
    on_interrupt = on_irq;
    map_memory();
}

static void restart_spe(void)
{
    uint64_t base = BUFFER_RAM + BUFFER_SIZE;

    WRITE(s3_0_c9_c10_0, 0);                        /* PMBLIMITR_EL1 */
    WRITE(s3_0_c9_c10_3, 0);                        /* PMBSR_EL1 */
    WRITE(s3_0_c9_c10_1, base);                     /* PMBPTR_EL1 */
    WRITE(s3_0_c9_c10_0, (base + BUFFER_SIZE) | 1);
    WRITE(s3_0_c9_c9_3, 256);                       /* PMSIRR_EL1 */
    WRITE(s3_0_c9_c9_0, 0x39 | random_bits(2, 2));  /* PMSCR_EL1 */
}

static void restart_trace(void)
{
    WRITE(trcprgctlr, 0);
    if (has_trbe) {
        WRITE(s3_0_c9_c11_0, 0);                    /* TRBLIMITR_EL1 */
        WRITE(s3_0_c9_c11_3, 0);                    /* TRBSR_EL1 */
        WRITE(s3_0_c9_c11_2, BUFFER_RAM);           /* TRBBASER_EL1 */
        WRITE(s3_0_c9_c11_1, BUFFER_RAM);           /* TRBPTR_EL1 */
        WRITE(s3_0_c9_c11_0,
              (BUFFER_RAM + BUFFER_SIZE) | TRBE_CIRCULAR | TRBE_ENABLE);
    } else {
        MMIO(TMC + TMC_CTL) = 0;
        MMIO(TMC + TMC_DBALO) = BUFFER_RAM;
        MMIO(TMC + TMC_RSZ) = BUFFER_SIZE / 4;
        MMIO(TMC + TMC_CTL) = 1;
    }
    if (READ(id_aa64dfr0_el1) >> 40 & 15) {
        WRITE(s3_0_c1_c2_1, TRACE_EL0 | TRACE_OWN_LEVEL);   /* TRFCR_EL1 */
    }
    WRITE(trcvictlr, EVENT_ALWAYS | VIEW_STARTED);
    WRITE(trcprgctlr, 1);
}

static void set_vector_lengths(void)
{
    if (READ(id_aa64pfr0_el1) >> 32 & 15) {
        WRITE(s3_0_c1_c2_0, random_below(16));      /* ZCR_EL1 */
    }
    if (READ(id_aa64pfr1_el1) >> 24 & 15) {
        /* SMCR_EL1, perhaps with all of A64 in streaming mode; and SVCR */
        WRITE(s3_0_c1_c2_6, random_below(16) | random_bits(BIT(31), 2));
        WRITE(s3_3_c4_c2_2, one_in(4) ? random_below(4) : 0);
    }
}

static void set_counter(unsigned n, uint64_t filter, uint64_t value)
{
    WRITE(pmselr_el0, n);
    WRITE(pmxevtyper_el0, control->events[n] | filter);
    WRITE(pmxevcntr_el0, value);
    WRITE(pmintenset_el1, BIT(n));
    WRITE(pmcntenset_el0, BIT(n));
}

void prepare_batch(unsigned level)
{
    bool is_plain = !one_in(4);
    uint64_t descriptor = encode_entry(GICD, 0, true, false) | DESC_USER |
                          DESC_READ_ONLY;

    map_arena(levels[level].is_kernel);
    root[2] = random_entry(0);
    MMIO(GICD + GICD_SPI_PRIORITIES) = descriptor;
    MMIO(GICD + GICD_SPI_PRIORITIES + 4) = descriptor >> 32;

    WRITE(mair_el1, MAIR);
    WRITE(ttbr0_el1, root);
    WRITE(ttbr1_el1, random_entry(-1));
    WRITE(tcr_el1, TCR_USUAL | random_bits(TCR_CHOICES, 2) |
          (64 - granule->address_bits) << 16 | (uint64_t)granule->tg1 << 30);
    WRITE(sctlr_el1,
          SCTLR_USUAL | (is_plain ? 0 : random_bits(SCTLR_CHOICES, 2)));
    asm volatile("tlbi vmalle1; dsb sy; isb" : : : "memory");
    if (one_in(16)) {
        /* The next batch chooses its addresses by this. */
        granule = &granules[random_below(granule_count)];
    }

    WRITE(cpacr_el1, CPACR_EVERYTHING);
    set_vector_lengths();
    WRITE(cpacr_el1,
          CPACR_EVERYTHING ^ (is_plain ? 0 : random_bits(CPACR_EVERYTHING, 8)));
    WRITE(oslar_el1, 0);
    WRITE(dbgbvr0_el1, ARENA + CODE_OFFSET + 4 * random_below(PAGE / 4));
    WRITE(dbgwvr0_el1, arena_address() & -8);
    WRITE(dbgbcr0_el1, is_plain ? 0 : BREAK_CONTROL);
    WRITE(dbgwcr0_el1, is_plain ? 0 : WATCH_CONTROL);
    WRITE(mdscr_el1, is_plain ? 0 : random_bits(MDSCR_CHOICES, 3));
    WRITE(cntv_ctl_el0, 1);

    for (unsigned n = 0; n < ARRAY_SIZE(control->events); n++) {
        if (control->events[n]) {
            set_counter(n, 0, 0);
            WRITE(pmcr_el0, PMCR_E);
        }
    }
    WRITE(pmuserenr_el0, is_plain ? 0 : random_below(16));
    if (has_spe) {
        restart_spe();
    }
    if (has_trace) {
        restart_trace();
    }
}

void arm_counter(unsigned n, unsigned level)
{
    bool is_kernel = levels[level].is_kernel;
    /* In kernel mode the way to the case counts too. */
    uint64_t period = 1 + random_below(is_kernel && !n ? 128 : 3);

    if (has_spe) {
        WRITE(s3_0_c9_c9_2, period);                /* PMSICR_EL1 */
    }
    set_counter(n, is_kernel ? 0 : NOT_EL1, -period);
}

void run_case(unsigned level, unsigned offset, const uint64_t *values)
{
    static const uint16_t modes[] = {
        [USER_A64] = SPSR_EL0,
        [USER_A32] = SPSR_AARCH32_USER,
        [USER_T32] = SPSR_AARCH32_USER | SPSR_THUMB,
        [KERNEL_A64] = SPSR_EL1_WITH_SP_EL0,
    };
    uint64_t spsr = modes[level] | (random_below(0) & SPSR_FLAGS) |
                    (one_in(8) ? random_bits(SPSR_RARE, 3) : 0);

    entry_pc = ARENA + offset;
    ticks = 0;
    is_running = true;
    enter_case(entry_pc, spsr, values);
}

void halt(void)
{
    WRITE(cntv_ctl_el0, 0);
    for (;;) {
        asm volatile("wfi");
    }
}
