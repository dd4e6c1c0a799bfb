/*
 * What the hostile guest needs on x86
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hostile.h"
#include "precise.h"
#include "pt.h"

/* Besides MSRs.  What is written to the first two is an index to read. */
#define RDPMC BIT(32)
#define CPUID BIT(33)
#define CR4_PCE BIT(34)
#define LVTPC BIT(35)
#define IBS_LVT BIT(36)

#define DEBUGCTL 0x1d9
#define LBR_CTL 0x14ce
#define FIXED_CTRL 0x38d
#define GLOBAL_CTRL 0x38f
#define GLOBAL_STATUS 0x38e
#define GLOBAL_RESET 0x390
#define AMD_GLOBAL_CTL 0xc0000301
#define AMD_DEBUG_CONFIG 0xc000010f
#define CTL_PTWRITE (BIT(12) | BIT(5))
#define CTL_TSC BIT(10)
#define LVT_SMI 0x200

#define PAGE 4096ul
#define PROGRAM_END 0x200000ul
#define RAM_END 0x8000000ul
/* At the end of RAM, so that no index leads to entries that we did not make. */
#define TABLES (RAM_END - 2 * PAGE)
#define TABLE_ENTRIES 8

enum { RING_1 = USER_LEVEL + 1, RING_2, COMPATIBILITY, LEVELS };

/* Each span of MSRs has one more on either side. */
const struct span spans[] = {
    { 0x3f, 10 }, { 0x5f, 10 }, { 0xc0, 10 }, { 0x185, 10 }, { 0x1a0, 9 },
    { 0x1c7, 4 }, { 0x1d8, 3 }, { 0x308, 6 }, { 0x328, 3 }, { 0x344, 3 },
    { 0x38c, 8 }, { 0x4c0, 10 }, { 0x55f, 4 }, { 0x56f, 5 }, { 0x57f, 10 },
    { 0x67f, 98 }, { 0xdbf, 34 }, { 0x11ff, 34 }, { 0x14cd, 4 }, { 0x14ff, 34 },
    { 0x15ff, 34 }, { 0xc00002ff, 6 }, { 0xc000ffff, 10 }, { 0xc00101ff, 14 },
    { RDPMC, 9 }, { RDPMC | 0x20000000, 2 }, { RDPMC | 0x40000000, 5 },
    { CPUID | 7, 23 }, { CPUID | 0x80000021, 3 }, { CR4_PCE, 1 }, { LVTPC, 1 },
    { 0xcd, 3 }, { 0x13f, 3 }, { 0x3f0, 9 }, { 0x5ff, 3 }, { 0xc001102f, 15 },
    { IBS_LVT, 1 }, { 0xc000010d, 4 }, { 0xc00102ff, 34 },
    {}
};

const uintptr_t buffer = PT_BUFFER;

struct request {
    uint64_t reg;
    uint64_t value;
    bool is_write;
    bool succeeded;
};

/* A handler changes it, so it is volatile. */
static volatile uint64_t interrupts;
static uint64_t reload;
static struct ds_area ds;

/* It means the same in 32-bit code. */
asm(".text\n"
    "work_loop: mov $0x3000000, %esi; mov $3f, %edx\n"
    "1: mov (%rsi), %eax; mov %eax, 8(%rsi); call *%rdx; call 3f\n"
    "add $0x1040, %esi; and $0x303ffc0, %esi; jmp 2f\n"
    "2: dec %edi; jnz 1b\n"
    "3: ret\n"
    "work_and_leave: call work_loop; int $0x81");

char get_char(void)
{
    while (!(inb(UART_STATUS) & 1)) {
        asm volatile("pause");
    }
    return (char)inb(UART);
}

static uint64_t *table_entry(unsigned n)
{
    return (uint64_t *)TABLES + n;
}

void prepare_machine(void)
{
    for (unsigned n = 0; n < 2 * PAGE / sizeof(uint64_t); n++) {
        *table_entry(n) = PT_BUFFER;
    }
}

unsigned level_count(void)
{
    return LEVELS;
}

static void descend(unsigned level, uintptr_t code, uint64_t argument)
{
    uint64_t ring = level == RING_1 ? 1 : level == RING_2 ? 2 : 3;

    for (unsigned n = USER_CS32 / 8; n <= USER_CS / 8; n++) {
        gdt[n] = (gdt[n] & ~(3ull << 45)) | ring << 45;
    }
    enter_user(code, argument,
               level == COMPATIBILITY ? USER_CS32 : (USER_CS & ~3) | ring);
}

void work(unsigned level, uint64_t passes)
{
    if (level == TOP_LEVEL) {
        ((void (*)(uint64_t))ADDRESS(work_loop))(passes);
    } else {
        descend(level, ADDRESS(work_and_leave), passes);
    }
}

static uint64_t cpuid_at(uint32_t leaf, uint32_t subleaf)
{
    uint32_t ebx = 0, edx = 0;

    /* With CPUID faulting, the handler goes on at RBP. */
    asm volatile("mov $1f, %%ebp; cpuid; 1:"
                 : "+a"(leaf), "+b"(ebx), "+c"(subleaf), "+d"(edx)
                 : : "rbp", "memory");
    return ((uint64_t)leaf << 32 | ebx) ^ ((uint64_t)subleaf << 32 | edx);
}

static void carry_out(struct request *r)
{
    uint64_t before = traps;

    if (r->reg & RDPMC) {
        r->value = rdpmc(r->is_write ? r->value : r->reg);
    } else if (r->reg & CPUID) {
        r->value = cpuid_at(r->reg, r->is_write ? r->value : 0);
    } else if (r->is_write) {
        wrmsr(r->reg, r->value);
    } else {
        r->value = rdmsr(r->reg);
    }
    r->succeeded = traps == before;
}

static void carry_out_and_leave(struct request *r)
{
    carry_out(r);
    asm volatile("int %0" : : "i"(VECTOR_LEAVE) : "memory");
}

static bool submit(unsigned level, struct request *r)
{
    if (level == TOP_LEVEL) {
        carry_out(r);
    } else if (level != COMPATIBILITY) {
        descend(level, (uintptr_t)carry_out_and_leave, (uintptr_t)r);
    }
    return r->succeeded;
}

static uint64_t read_cr4(void)
{
    uint64_t cr4;

    asm volatile("mov %%cr4, %0" : "=r"(cr4));
    return cr4;
}

static unsigned lvt_of(uint64_t reg)
{
    return reg == LVTPC ? APIC_LVTPC : APIC_IBS_LVT;
}

bool read_register(unsigned level, uint64_t reg, uint64_t *value)
{
    struct request r = { .reg = reg };

    if (reg >= CR4_PCE) {
        *value = reg == CR4_PCE ? read_cr4() >> 8 & 1 : APIC(lvt_of(reg));
        return level == TOP_LEVEL;
    }
    submit(level, &r);
    *value = r.value;
    return r.succeeded;
}

/* The output cannot move while it is on, so this is the time to look. */
static void keep_trace_away(uint64_t ctl)
{
    uint64_t base;

    if (!can_read(PT_BASE)) {
        return;
    }
    base = rdmsr(PT_BASE);
    if (ctl & CTL_TOPA) {
        wrmsr(PT_BASE, base < TABLES ? TABLES : base);
    } else if (base < PROGRAM_END || (base < RAM_END &&
               base + (uint32_t)rdmsr(PT_MASK) >= TABLES)) {
        wrmsr(PT_BASE, PT_BUFFER);
    }
}

bool write_register(unsigned level, uint64_t reg, uint64_t value)
{
    static const uint32_t deliveries[] = {
        LVT_NMI, VECTOR_PMI, LVT_SMI, LVT_MASKED
    };
    struct request r = { .reg = reg, .value = value, .is_write = true };

    if (reg >= LVTPC) {
        APIC(lvt_of(reg)) = deliveries[value % ARRAY_SIZE(deliveries)];
        return level == TOP_LEVEL;
    }
    if (reg == CR4_PCE) {
        value = (read_cr4() & ~BIT(8)) | (value & 1) << 8;
        asm volatile("mov %0, %%cr4" : : "r"(value));
        return level == TOP_LEVEL;
    }
    /* An area in RAM that is not ours could lead anywhere. */
    if (reg == DS_AREA && (value < RAM_END || value > -PAGE)) {
        r.value = (uintptr_t)&ds;
    }
    if (reg == PT_CTL) {
        r.value &= is_timeless ? ~(CTL_TSC | CTL_MTC) : UINT64_MAX;
        keep_trace_away(value);
    }
    return submit(level, &r);
}

bool may_reach(unsigned level, uint64_t reg)
{
    return level == TOP_LEVEL || (reg & CPUID) ||
           ((reg & RDPMC) && (read_cr4() & BIT(8)));
}

static void set(uint64_t reg, uint64_t value)
{
    write_register(TOP_LEVEL, reg, value);
}

void switch_units(bool on)
{
    uint64_t ctl = can_read(PT_CTL) ? rdmsr(PT_CTL) : 0;

    set(PT_CTL, on ? ctl | CTL_TRACE : ctl & ~CTL_TRACE);
    if (!on) {
        set(PT_STATUS, 0);
    }
}

static void set_counter(unsigned n, uint64_t evtsel, uint64_t period)
{
    set(msr_evtsel0 + n, 0);
    set(msr_counter0 + n, -period & COUNTER_MASK);
    set(msr_evtsel0 + n, evtsel | EVTSEL_EN | EVTSEL_INT);
}

static uint64_t cycles_code(void)
{
    return is_intel ? 0x3c : 0x76;
}

static void enable_counters(void)
{
    if (is_intel) {
        set(GLOBAL_RESET, rdmsr(GLOBAL_STATUS));
        set(GLOBAL_CTRL, (BIT(cpuid(0xa).eax >> 8 & 0xff) - 1) | 7ull << 32);
    } else {
        set(AMD_GLOBAL_CTL, UINT64_MAX);
    }
    APIC(APIC_LVTPC) = LVT_NMI;
}

static void start_precise_units(void)
{
    if (has_debug_store()) {
        ds.bts = ds_buffer_at(PT_BUFFER, BUFFER_SIZE / 2);
        ds.pebs = ds_buffer_at(ds.bts.maximum, BUFFER_SIZE / 2);
        ds.reset[1] = -500;
        set(DS_AREA, (uintptr_t)&ds);
        set(DEBUGCTL, 1 | BTS_ON | BTS_NOT_KERNEL);
        set(PEBS_ENABLE, BIT(1));
        set_counter(1, INSTRUCTIONS | EVTSEL_USR, 500);
    }
    if (has_ibs()) {
        set(IBS_FETCH_CTL, IBS_FETCH_ENABLE | 1);
        set(IBS_OP_CTL, IBS_OP_ENABLE | 1);
    }
}

void start_units(void)
{
    set(PT_CTL, 0);
    set(PT_STATUS, 0);
    set(PT_BASE, PT_BUFFER);
    set(PT_MASK, BUFFER_SIZE - 1);
    set(PT_CTL, CTL_TRACE | CTL_KERNEL | CTL_USER | CTL_BRANCHES | CTL_TSC);
    set(DEBUGCTL, 1);
    set(LBR_CTL, 0x7f0007);
    set(AMD_DEBUG_CONFIG, BIT(6));
    start_precise_units();

    set_counter(0, cycles_code() | EVTSEL_USR | EVTSEL_OS, 1000);
    set(FIXED_CTRL, 0x333);
    set(CR4_PCE, 1);
    enable_counters();
}

static void arm_a_counter(void)
{
    /* Of both vendors: instructions, branches, accesses and misses. */
    static const uint16_t codes[] = {
        0x003c, 0x0076, 0x00c0, 0x00c2, 0x00c3, 0x00c4, 0x00c5, 0x81d0, 0x08d1,
        0x412e, 0x4f2e, 0x0151, 0x0283, 0x0e08, 0x0e85, 0x01cb, 0x01b7, 0x012a,
        0x0040, 0x0041, 0xff45, 0xff60, 0x0964, 0x0081, 0x0085, 0x002c,
        0x01cd, 0x02cd, 0x01c6, 0x01d1, 0x41d0, 0x04d2, 0xffc7, 0x0f03,
    };
    uint64_t evtsel = codes[random_below(ARRAY_SIZE(codes))];

    evtsel |= (1 + random_below(3)) * EVTSEL_USR;
    if (!random_below(4)) {
        evtsel |= random_below(0) & (EVTSEL_EDGE | EVTSEL_INV);
        evtsel |= EVTSEL_CMASK(random_below(3));
    }
    set_counter(random_below(4), evtsel, random_below(BIT(random_below(12))));
    enable_counters();
}

static uint64_t random_entry(void)
{
    /* The firmware, the APIC, and nothing. */
    static const uint64_t not_ram[] = { 0xffff0000, 0xfee00000, RAM_END };

    switch (random_below(12)) {
    case 0:
        return not_ram[random_below(ARRAY_SIZE(not_ram))];
    case 1:
    case 2:
        /* END */
        return TABLES + random_below(2) * PAGE + 1;
    case 3:
        return PT_BUFFER | BIT(random_below(12)) | random_below(2) << 62;
    default:
        /* Perhaps with INT, or STOP. */
        return PT_BUFFER + random_below(4) * PAGE +
               (random_below(0) & (random_below(4) ? 0x04 : 0x14));
    }
}

static bool has_ptwrite(void)
{
    return is_intel && cpuid(0).eax >= 0x14 && (cpuid(0x14).ebx & BIT(4));
}

static void start_odd_trace(void)
{
    uint64_t ctl = CTL_TRACE | (random_below(0) & 0x2f8e);

    set(PT_CTL, 0);
    set(PT_STATUS, 0);
    for (unsigned n = 0; n < TABLE_ENTRIES; n++) {
        *table_entry(n) = random_entry();
        *table_entry(PAGE / sizeof(uint64_t) + n) = random_entry();
    }
    set(PT_BASE, ctl & CTL_TOPA ? TABLES : PT_BUFFER);
    set(PT_MASK, ctl & CTL_TOPA ? (PAGE - 1 - random_below(200)) << 32
                                : BIT(7 + random_below(8)) - 1);
    if (!random_below(3)) {
        set(PT_ADDRESSES, ADDRESS(work_loop) + random_below(40));
        set(PT_ADDRESSES + 1, ADDRESS(work_loop) + random_below(4000));
        ctl |= (1 + random_below(2)) << 32;
    }
    if (has_ptwrite()) {
        ctl |= random_below(0) & CTL_PTWRITE;
    }
    set(PT_CTL, ctl | (random_below(4) ? CTL_BRANCHES | CTL_KERNEL : 0));
    for (unsigned n = has_ptwrite() ? random_below(500) : 0; n; n--) {
        asm volatile("ptwrite %0; ptwrite %k0" : : "r"((uint64_t)n));
    }
}

static struct ds_buffer random_ds_buffer(void)
{
    /* The firmware, the APIC, the edge of RAM, no page, and no address. */
    static const uint64_t odd[] = {
        0xffff0000, 0xfee00000, RAM_END, BIT(32) - 8, BIT(47) - 8, -PAGE
    };
    struct ds_buffer made = ds_buffer_at(
        random_below(3) ? PT_BUFFER + random_below(PAGE)
                        : odd[random_below(ARRAY_SIZE(odd))],
        random_below(3 * PAGE));

    made.threshold -= random_below(BIT(random_below(14)));
    return made;
}

static void start_odd_precise_sampling(void)
{
    if (has_ibs()) {
        set(IBS_FETCH_CTL, IBS_FETCH_ENABLE | (random_below(0) & 0xf000f) |
                           random_below(2) << 57);
        set(IBS_OP_CTL, IBS_OP_ENABLE | (random_below(0) & 0x1f0008000f));
        return;
    }
    set(DEBUGCTL, 0);
    set(PEBS_ENABLE, 0);
    ds.bts = random_ds_buffer();
    ds.pebs = random_ds_buffer();
    ds.reset[random_below(4)] = -random_below(BIT(random_below(10)));
    set(DS_AREA, (uintptr_t)&ds);
    set(PEBS_DATA_CFG, random_below(0) & 0xff00000f);
    set(PEBS_ENABLE, random_below(16));
    set(DEBUGCTL, random_below(0) & 0x7c1);
    arm_a_counter();
    set(msr_evtsel0, rdmsr(msr_evtsel0) | EVTSEL_ADAPTIVE);
}

void provoke(void)
{
    if (random_below(3)) {
        arm_a_counter();
    } else if (random_below(2) && (has_debug_store() || has_ibs())) {
        start_odd_precise_sampling();
    } else {
        start_odd_trace();
    }
}

static void on_sample(struct frame *frame)
{
    (void)frame;
    interrupts++;
    wrmsr(msr_counter0, reload);
    APIC(APIC_LVTPC) = LVT_NMI;
}

uint64_t sample(uint64_t period, bool everywhere, uint64_t passes)
{
    interrupts = 0;
    reload = -period & COUNTER_MASK;
    handlers[VECTOR_NMI] = on_sample;
    set(msr_evtsel0, 0);
    enable_counters();
    set_counter(0, cycles_code() | EVTSEL_USR | (everywhere ? EVTSEL_OS : 0),
                period);
    work(USER_LEVEL, passes);
    set(msr_evtsel0, 0);
    handlers[VECTOR_NMI] = NULL;
    return interrupts;
}
