/*
 * The x86 machine around random code: segments, paging, counters and units
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "precise.h"
#include "pt.h"
#include "random-code.h"
#include "random-levels.h"

#define ARENA_RAM 0x10000ul
#define TABLE_RAM 0x2200000ul
#define CODE_RING 0x3000000ul
#define CONTROL_RAM 0x7654000ul
#define LARGE_PAGE 0x200000ul
#define APIC_BASE 0xfee00000ul
#define HPET 0xfed00000ul
#define HPET_COMPARATOR 0x108
#define TICK_NS 1000000

#define PTE_PRESENT BIT(0)
#define PTE_WRITABLE BIT(1)
#define PTE_USER BIT(2)
#define PTE_ACCESSED BIT(5)
#define PTE_DIRTY BIT(6)
#define PTE_LARGE BIT(7)
#define PTE_NO_EXECUTE BIT(63)
#define PTE_KERNEL (PTE_PRESENT | PTE_WRITABLE)
#define PTE_ANYONE (PTE_KERNEL | PTE_USER)
/* The cache's, the global bit, and the protection key. */
#define PTE_HARMLESS (0x118 | 0xfull << 59)

#define CR0_USUAL 0x80000033
/* EM, TS, WP and AM */
#define CR0_CHOICES 0x5000c
#define CR4_USUAL 0x620
/* VME, PVI, TSD, DE, PGE, PCE and OSFXSR */
#define CR4_CHOICES 0x38f
#define CR4_FSGSBASE BIT(16)
#define CR4_OSXSAVE BIT(18)

#define FLAGS_USUAL 0x202
#define FLAGS_ARITHMETIC 0x8d5
/* TF, DF, NT, RF and AC */
#define FLAGS_RARE 0x54500
#define FLAGS_VM BIT(17)

#define MSR_SYSENTER_CS 0x174
#define MSR_DEBUGCTL 0x1d9
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_GLOBAL_RESET 0x390
#define MSR_PMC0 0xc1
#define MSR_LBR_CTL 0x14ce
#define MSR_EFER 0xc0000080
#define MSR_LSTAR 0xc0000082
#define MSR_CSTAR 0xc0000083
#define EFER_USUAL 0xd01
#define LBR_ALL_BRANCHES 0x7f0007

#define APIC_TPR 0x80
#define LVT_PERIODIC 0x20000
#define VECTOR_INT3 3
#define VECTOR_INTO 4
#define PF_FETCH BIT(4)

#define GATE_INTERRUPT 0x8e
#define GATE_CALL 0x8c
#define GATE_FOR_USER 0x60

struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    const void *base;
};

/* The host reads and writes it, so it is volatile. */
volatile struct control *const control = (struct control *)CONTROL_RAM;
const uintptr_t data_ram = ARENA_RAM;
const uintptr_t code_ring = CODE_RING, table_ram = TABLE_RAM;

const struct level levels[] = {
    [USER_64] = { false, 16 }, [USER_32] = { false, 6 },
    [USER_16] = { false, 4 }, [USER_LEGACY] = { false, 1 },
    [VIRTUAL_8086] = { false, 1 },
    [KERNEL_64] = { true, 32 }, [KERNEL_32] = { true, 12 },
    [KERNEL_16] = { true, 8 }, [KERNEL_LEGACY] = { true, 2 },
    [REAL] = { true, 2 },
    {}
};

/* Nothing, beyond all memory, the table in quick-boot.S, and three devices. */
const struct odd_page odd_pages[] = {
    { 0xd0000000, 1 }, { BIT(39), 1 }, { 0xffff1000, 1 },
    { HPET, HPET_COMPARATOR / 8 }, { 0xfec00000, 2 }, { APIC_BASE, 6 },
    {}
};

static const struct {
    uint16_t code, data;
    /* Of both segments. */
    uint32_t base;
} segments[] = {
    [USER_64] = { USER_CODE64, USER_DATA },
    [USER_32] = { USER_CODE32, USER_DATA },
    [USER_16] = { USER_CODE16, USER_DATA16, ARENA },
    [USER_LEGACY] = { USER_CODE32, USER_DATA },
    [VIRTUAL_8086] = { ARENA_RAM >> 4, ARENA_RAM >> 4, ARENA },
    [KERNEL_64] = { KERNEL_CODE64, KERNEL_DATA },
    [KERNEL_32] = { KERNEL_CODE32, KERNEL_DATA },
    [KERNEL_16] = { KERNEL_CODE16, KERNEL_DATA16, ARENA },
    [KERNEL_LEGACY] = { KERNEL_CODE32, KERNEL_DATA },
    [REAL] = { ARENA_RAM >> 4, ARENA_RAM >> 4, ARENA },
};

typedef uint64_t PageTable[512] __attribute__((aligned(PAGE)));

static PageTable pdpt, legacy_pdpt, directories[3], low_pages, arena_pages;
static uint64_t descriptors[GDT_ENTRIES], idt[256][2], legacy_idt[256];
static uint32_t real_idt[256], tss[26];
static uint64_t trap_stack[64] __attribute__((aligned(16)));
static uint64_t nmi_stack[64] __attribute__((aligned(16)));
static uint64_t cr4_features;
static bool has_global_control, has_pt;

static bool is_running, is_legacy;
static uint64_t entry_ip;

/* random-modes.S uses these. */
PageTable test_pml4;
struct table_pointer case_idt_pointer = { sizeof(idt) - 1, idt };
struct table_pointer legacy_idt_pointer = { sizeof(legacy_idt) - 1,
                                            legacy_idt };
struct table_pointer real_idt_pointer = { sizeof(real_idt) - 1, real_idt };
uint32_t legacy_data_selector, ticks, overflow_interrupts;

uint64_t encode_entry(uint64_t target, int level, bool is_table, bool writable)
{
    uint64_t entry = target | PTE_ANYONE;

    if (!is_table && level < TABLE_LEVELS - 1) {
        entry = (entry & ~((PAGE << 9 * (TABLE_LEVELS - 1 - level)) - PAGE)) |
                PTE_LARGE;
    }
    entry |= random_below(0) & (PTE_ACCESSED | PTE_DIRTY | PTE_HARMLESS) &
             (is_legacy || one_in(2) ? UINT32_MAX : UINT64_MAX);
    if (one_in(4)) {
        entry ^= random_bits(PTE_ANYONE | PTE_NO_EXECUTE | BIT(51), 4);
    }
    return writable ? entry : entry & ~PTE_WRITABLE;
}

uint64_t window_address(const unsigned *index)
{
    /* Only 64-bit code reaches what is under the second PML4 entry. */
    return (one_in(2) ? WINDOW : BIT(39) | (uint64_t)index[0] << 30) |
           index[1] << 21 | index[2] << 12;
}

uint64_t special_value(void)
{
    static const uint32_t msrs[] = {
        0x10, 0x1b, MSR_PMC0, 0x186, MSR_DEBUGCTL, 0x309, 0x38d,
        MSR_GLOBAL_CTRL, PT_CTL, MSR_EFER, 0xc0010000, 0xc0010004,
    };

    return one_in(4) ? RANDOM_ITEM(msrs) : random_below(GDT_ENTRIES * 8);
}

static uint64_t segment(uint64_t base, uint64_t attributes)
{
    return 0xffff | (base & 0xffffff) << 16 | attributes << 40 |
           base >> 24 << 56;
}

static uint64_t gate(uint64_t entry, uint64_t selector, uint64_t type)
{
    return (entry & 0xffff) | selector << 16 | type << 40 | entry >> 16 << 48;
}

static void load_descriptors(void)
{
    struct table_pointer pointer = { sizeof(descriptors) - 1, descriptors };

    for (unsigned n = 0; n < TASK_STATE / 8; n++) {
        descriptors[n] = gdt[n];
    }
    descriptors[TASK_STATE / 8] = (sizeof(tss) - 1) | (uintptr_t)tss << 16 |
                                  0x89ull << 40;
    descriptors[KERNEL_CODE32 / 8] = segment(0, 0xcf9b);
    descriptors[CALL_GATE / 8] = gate(ADDRESS(kernel_entry),
                                      is_legacy ? KERNEL_CODE32 : KERNEL_CODE64,
                                      GATE_CALL | GATE_FOR_USER);
    descriptors[KERNEL_CODE16 / 8] = segment(ARENA, 0x9b);
    descriptors[KERNEL_DATA16 / 8] = segment(ARENA, 0x93);
    descriptors[USER_CODE16 / 8] = segment(ARENA, 0xfb);
    descriptors[USER_DATA16 / 8] = segment(ARENA, 0xf3);
    descriptors[IMAGE_CODE16 / 8] = segment(IMAGE, 0x9b);

    /* The stack of ring 0, two interrupt stacks, and no I/O bitmap. */
    tss[1] = (uintptr_t)(trap_stack + ARRAY_SIZE(trap_stack));
    tss[2] = is_legacy ? KERNEL_DATA : 0;
    tss[9] = tss[1];
    tss[11] = (uintptr_t)(nmi_stack + ARRAY_SIZE(nmi_stack));
    tss[25] = 0xffff0000;
    asm volatile("lgdt %0; ltr %w1; lidt case_idt_pointer"
                 : : "m"(pointer), "r"(TASK_STATE) : "memory");
}

static void fill_vectors(void)
{
    for (uint64_t n = 0; n < 256; n++) {
        bool is_interrupt = n == VECTOR_TIMER || n == VECTOR_PMI;
        uint64_t type = GATE_INTERRUPT |
                        (n == VECTOR_INT3 || n == VECTOR_INTO ? GATE_FOR_USER
                                                              : 0);
        uint64_t entry = n == VECTOR_NMI ? ADDRESS(on_overflow_nmi) :
                         n == VECTOR_PMI ? ADDRESS(on_overflow) :
                         n == VECTOR_TIMER ? ADDRESS(on_tick) :
                         ADDRESS(case_vectors) + 16 * n;

        idt[n][0] = gate(entry, KERNEL_CODE64, type) |
                    (n == VECTOR_NMI ? 2ull : 1ull) << 32;
        entry = is_interrupt ? ADDRESS(legacy_interrupt) :
                n == VECTOR_INT3 ? ADDRESS(legacy_int3) : ADDRESS(legacy_fault);
        legacy_idt[n] = gate(entry, KERNEL_CODE32, type);
        entry = is_interrupt ? ADDRESS(real_interrupt) :
                n == VECTOR_INT3 ? ADDRESS(real_int3) : ADDRESS(real_fault);
        /* The last segment reaches the program, just above 1 MiB. */
        real_idt[n] = 0xffff0000 | (entry - 0xffff0);
    }
}

static void map_large_page(PageTable directory, uint64_t address)
{
    directory[address / LARGE_PAGE % 512] = (address & -LARGE_PAGE) |
                                            PTE_KERNEL | PTE_LARGE;
}

/* As little as will do, so that stray stores in kernel mode seldom matter. */
static void map_memory(void)
{
    static const unsigned gigabytes[] = { 0, 1, 3 };

    test_pml4[0] = (uintptr_t)pdpt | PTE_ANYONE;
    for (unsigned n = 0; n < ARRAY_SIZE(gigabytes); n++) {
        pdpt[gigabytes[n]] = (uintptr_t)directories[n] | PTE_ANYONE;
        legacy_pdpt[gigabytes[n]] = (uintptr_t)directories[n] | PTE_PRESENT;
    }
    directories[0][0] = (uintptr_t)low_pages | PTE_ANYONE;
    directories[1][511] = (uintptr_t)arena_pages | PTE_ANYONE;
    for (uint64_t page = IMAGE; page < ADDRESS(bss_end); page += PAGE) {
        low_pages[page / PAGE] = page | PTE_KERNEL;
    }
    for (uint64_t offset = 0; offset < CODE_RING_SIZE; offset += LARGE_PAGE) {
        map_large_page(directories[0], CODE_RING + offset);
    }
    map_large_page(directories[0], TABLE_RAM);
    map_large_page(directories[0], CONTROL_RAM);
    map_large_page(directories[2], HPET);
    map_large_page(directories[2], APIC_BASE);
}

static void write_control_registers(uint64_t cr0, uint64_t cr4)
{
    asm volatile("mov %0, %%cr0; mov %1, %%cr4; mov %2, %%cr3"
                 : : "r"(cr0), "r"(cr4), "r"(test_pml4) : "memory");
}

/* Real mode and virtual 8086 mode find it at ARENA_RAM. */
static void map_arena(unsigned level)
{
    uint64_t *low_code = (uint64_t *)(ARENA_RAM + CODE_OFFSET);
    const uint64_t *code = (uint64_t *)arena_ram(CODE_OFFSET);

    for (uint64_t offset = 0; offset < ARENA_SIZE; offset += PAGE) {
        uint64_t entry = arena_ram(offset) | PTE_ANYONE;

        low_pages[(ARENA_RAM + offset) / PAGE] =
            level == REAL ? (ARENA_RAM + offset) | PTE_ANYONE : entry;
        if (offset < DATA_SIZE || offset >= CODE_OFFSET) {
            arena_pages[(ARENA + offset) / PAGE % 512] = entry;
        }
    }
    write_control_registers(CR0_USUAL, CR4_USUAL | cr4_features);
    for (unsigned n = 0; level == REAL && n < CODE_SIZE / sizeof(*code); n++) {
        low_code[n] = code[n];
    }
}

/* A register that the machine lacks faults, which machine.c then skips. */
static void start_units(void)
{
    wrmsr(MSR_DEBUGCTL, 1);
    wrmsr(MSR_LBR_CTL, LBR_ALL_BRANCHES);
    has_pt = cpuid(0).eax >= 7 && (cpuid(7).ebx & BIT(25));
    wrmsr(PT_BASE, PT_BUFFER);
    wrmsr(PT_MASK, 4 * PAGE - 1);
}

void prepare_machine(void)
{
    struct cpuid extended = cpuid(0).eax >= 7 ? cpuid(7) : (struct cpuid) {};

    cr4_features = (cpuid(1).ecx & BIT(26) ? CR4_OSXSAVE : 0) |
                   (extended.ebx & BIT(0) ? CR4_FSGSBASE : 0);
    has_global_control = is_intel && (cpuid(0xa).eax & 0xff) > 1;
    if (control->uses_units) {
        start_units();
    }
    map_memory();
    fill_vectors();
    APIC(APIC_TIMER_DIVIDER) = 0xb;
    APIC(APIC_LVT_TIMER) = LVT_PERIODIC | VECTOR_TIMER;
    APIC(APIC_TIMER_COUNT) = TICK_NS;
}

static void enable_vector_registers(void)
{
    if (cr4_features & CR4_OSXSAVE) {
        asm volatile("xsetbv"
                     : : "a"(cpuid(0xd).eax & 0x21f), "c"(0), "d"(0));
    }
}

static void set_debug_registers(bool is_wanted)
{
    /* A breakpoint, and a watchpoint of any length for loads and stores. */
    uint64_t dr7 = is_wanted ? 0x300005 | random_below(4) << 22 : 0;

    asm volatile("mov %0, %%dr7" : : "r"(0ul));
    asm volatile("mov %0, %%dr0; mov %1, %%dr1; mov %2, %%dr7"
                 : : "r"(ARENA + CODE_OFFSET + random_below(PAGE)),
                 "r"(arena_address()), "r"(dr7));
}

static void set_counter(unsigned n, uint64_t flags, uint64_t value)
{
    wrmsr(msr_evtsel0 + n, 0);
    wrmsr((is_intel ? MSR_PMC0 : msr_counter0) + n, value);
    wrmsr(msr_evtsel0 + n, control->events[n] | EVTSEL_EN | flags |
                           (has_debug_store() ? EVTSEL_ADAPTIVE : 0));
}

/* Each record interrupts, and the buffers are those of the trace. */
static void restart_precise_units(void)
{
    static struct ds_area ds;

    if (has_debug_store()) {
        ds.bts = ds.pebs = ds_buffer_at(PT_BUFFER, 4 * PAGE);
        ds.pebs.threshold = 0;
        wrmsr(DS_AREA, (uintptr_t)&ds);
        wrmsr(PEBS_DATA_CFG, 0x1f00000f);
        wrmsr(PEBS_ENABLE, 3);
        wrmsr(MSR_DEBUGCTL, one_in(4) ? BTS_ON : 0);
    }
    if (has_ibs()) {
        wrmsr(IBS_FETCH_CTL, IBS_FETCH_ENABLE | random_below(16));
        wrmsr(IBS_OP_CTL, IBS_OP_ENABLE | random_below(16));
    }
}

void prepare_batch(unsigned level)
{
    bool is_plain = control->sweeps || !one_in(4);
    uint64_t cr4 = CR4_USUAL | cr4_features;

    /* No NMI may come while the modes change. */
    APIC(APIC_LVTPC) = LVT_MASKED;
    APIC(APIC_TPR) = 0;
    for (unsigned n = 0; n < ARRAY_SIZE(control->events); n++) {
        if (control->events[n]) {
            set_counter(n, EVTSEL_USR | EVTSEL_OS, 0);
        }
    }
    if (has_global_control) {
        wrmsr(MSR_GLOBAL_CTRL, 3);
    }
    if (control->uses_units) {
        restart_precise_units();
    }
    if (has_pt) {
        wrmsr(PT_CTL, rdmsr(PT_CTL) & ~CTL_TRACE);
        wrmsr(PT_CTL, CTL_TRACE | CTL_BRANCHES | CTL_USER |
              random_bits(CTL_KERNEL, 2));
    }

    is_legacy = level == USER_LEGACY || level == KERNEL_LEGACY ||
                level == VIRTUAL_8086 || level == REAL;
    load_descriptors();
    wrmsr(MSR_EFER, EFER_USUAL);
    wrmsr(MSR_LSTAR, ADDRESS(kernel_entry));
    wrmsr(MSR_CSTAR, ADDRESS(kernel_entry));
    wrmsr(MSR_SYSENTER_CS, KERNEL_CODE64);
    wrmsr(MSR_SYSENTER_CS + 1, tss[1]);
    wrmsr(MSR_SYSENTER_CS + 2, ADDRESS(kernel_entry));

    test_pml4[1] = random_entry(-1);
    pdpt[2] = random_entry(0);
    legacy_pdpt[2] = (pdpt[2] & 0xfffffff000) | PTE_PRESENT;
    MMIO(HPET + HPET_COMPARATOR) = encode_entry(HPET, 0, true, false);
    MMIO(HPET + HPET_COMPARATOR + 4) = 0;

    map_arena(level);
    enable_vector_registers();
    if (!is_plain) {
        write_control_registers(CR0_USUAL ^ random_bits(CR0_CHOICES, 3),
                                cr4 ^ random_bits(CR4_CHOICES | cr4_features,
                                                  3));
    }
    set_debug_registers(!is_plain);
}

void arm_counter(unsigned n, unsigned level)
{
    bool is_kernel = levels[level].is_kernel;
    /* In kernel mode the way to the case counts too. */
    uint64_t period = 1 + random_below(is_kernel && !n ? 128 : 3);

    if (has_global_control) {
        wrmsr(MSR_GLOBAL_RESET, 3);
    }
    APIC(APIC_LVTPC) = is_legacy || one_in(2) ? VECTOR_PMI : LVT_NMI;
    set_counter(n, EVTSEL_INT | (is_kernel ? EVTSEL_OS : EVTSEL_USR),
                -period & COUNTER_MASK);
}

void run_case(unsigned level, unsigned offset, const uint64_t *values)
{
    uint64_t code = segments[level].code, data = segments[level].data;
    uint64_t flags = FLAGS_USUAL | (random_below(0) & FLAGS_ARITHMETIC) |
                     (one_in(8) ? random_below(0) & FLAGS_RARE : 0);
    uint64_t stack = values[15];

    entry_ip = ARENA + offset - segments[level].base;
    ticks = 0;
    is_running = true;
    if (is_legacy) {
        uint32_t frame[] = {
            entry_ip, code, flags | (level == VIRTUAL_8086 ? FLAGS_VM : 0),
            /* An exception within ring 0 needs this stack. */
            levels[level].is_kernel ? ARENA + DATA_SIZE / 2 : stack,
            data, data, data, data, data
        };

        legacy_data_selector = level == USER_LEGACY ? USER_DATA : KERNEL_DATA;
        enter_legacy_case(frame, values,
                          level == REAL ? 0 : (uintptr_t)legacy_pdpt);
    } else {
        uint64_t frame[] = { entry_ip, code, flags, stack, data };

        asm volatile("mov %k0, %%ds; mov %k0, %%es" : : "r"(data));
        enter_long_mode_case(frame, values);
    }
}

/* With no vectors, an exception shuts the CPU down, and the board resets. */
static _Noreturn void reset(void)
{
    static const struct table_pointer nothing;

    for (;;) {
        asm volatile("lidt %0; int3" : : "m"(nothing));
    }
}

static bool has_started(unsigned vector)
{
    /* The CPU has pushed SS, RSP, RFLAGS, CS, RIP and perhaps a code. */
    const uint64_t *top = trap_stack + ARRAY_SIZE(trap_stack);

    if (is_legacy) {
        return vector != LEGACY_INTERRUPT;
    }
    return top[-5] != entry_ip ||
           !(vector == VECTOR_TIMER || vector == VECTOR_DB ||
             (vector == VECTOR_PF && (top[-6] & PF_FETCH)));
}

void case_trapped(unsigned vector)
{
    if (!is_running) {
        reset();
    }
    is_running = false;
    if (is_legacy && vector == LEGACY_INTERRUPT) {
        APIC(APIC_EOI) = 0;
    }
    control->overflow_interrupts +=
        __atomic_exchange_n(&overflow_interrupts, 0, __ATOMIC_RELAXED);
    end_case(vector == VECTOR_INT3 ? COMPLETED :
             has_started(vector) ? STARTED : NOT_STARTED);
}

void halt(void)
{
    for (;;) {
        asm volatile("hlt");
    }
}
