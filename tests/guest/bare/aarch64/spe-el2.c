/*
 * EL2's controls of SPE, on a CPU with VHE and fine-grained traps
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "spe-driver.h"

#define HCR_VM BIT(0)
#define HCR_TGE BIT(27)
#define HCR_RW BIT(31)
#define HCR_E2H BIT(34)
#define MDCR_EL2_OWNS 0
#define MDCR_EL1_OWNS (2 << 12)
#define MDCR_EL1_CONTROLS (3 << 12)
#define MDCR_TPMS BIT(14)
#define FINE_PMBPTR BIT(24)
#define FINE_PMSICR BIT(29)
#define FINE_PMBIDR BIT(63)
#define PMBIDR_P BIT(4)

#define COLLECT_ALL (PMSCR_CX | PMSCR_PA | PMSCR_TS | PMSCR_PCT)
#define VIRTUAL_OFFSET BIT(50)

/* The assembler knows these only by their encodings. */
#define READ_PMSCR_EL12() READ(s3_5_c9_c9_0)
#define WRITE_HDFGRTR(value) WRITE(s3_4_c3_c1_4, value)
#define WRITE_CONTEXTIDR_EL2(value) WRITE(s3_4_c13_c0_1, value)

asm(".text\n"
    "reads_sampling: mrs x1, pmscr_el1; mrs x1, pmsicr_el1\n"
    "mrs x1, pmsirr_el1; mrs x1, pmsfcr_el1; mrs x1, pmsevfr_el1\n"
    "mrs x1, pmslatfr_el1; mrs x1, pmsidr_el1; hvc #1\n"
    "reads_buffer: mrs x1, pmblimitr_el1; mrs x1, pmbptr_el1\n"
    "mrs x1, pmbsr_el1; mrs x1, pmbidr_el1; str x1, [x0]; hvc #1\n"
    "el1_loads: ldr x1, [x0]; hvc #1\n"
    "el0_loads: ldr x1, [x0]; svc #1");

static uint64_t data;

static uint64_t traps_in(uintptr_t code, uint64_t mdcr)
{
    WRITE(mdcr_el2, mdcr);
    traps = 0;
    enter_lower(code, (uintptr_t)&data, SPSR_EL1_MASKED);
    return traps;
}

static void test_traps(void)
{
    about("traps", "", 0);
    EXPECT(traps_in(ADDRESS(reads_sampling), MDCR_EL2_OWNS), 0);
    EXPECT(traps_in(ADDRESS(reads_sampling), MDCR_TPMS), 7);
    EXPECT(last_class, EC_SYSREG);
    EXPECT(traps_in(ADDRESS(reads_buffer), MDCR_EL2_OWNS), 3);
    EXPECT(data & PMBIDR_P, PMBIDR_P);
    EXPECT(READ(pmbidr_el1) & PMBIDR_P, 0);
    EXPECT(traps_in(ADDRESS(reads_buffer), MDCR_EL1_OWNS), 3);
    EXPECT(data & PMBIDR_P, 0);
    EXPECT(traps_in(ADDRESS(reads_buffer), MDCR_EL1_CONTROLS | MDCR_TPMS), 0);

    WRITE_HDFGRTR(FINE_PMBPTR | FINE_PMSICR | FINE_PMBIDR);
    EXPECT(traps_in(ADDRESS(reads_sampling), MDCR_EL1_CONTROLS), 1);
    EXPECT(traps_in(ADDRESS(reads_buffer), MDCR_EL1_CONTROLS), 2);
    WRITE_HDFGRTR(0);
}

static void test_host_names(void)
{
    about("E2H", "", 0);
    WRITE(pmscr_el1, PMSCR_CX);
    WRITE(pmscr_el2, PMSCR_PA);
    traps = 0;
    READ_PMSCR_EL12();
    EXPECT(traps, 1);
    EXPECT(READ(pmscr_el1), PMSCR_CX);

    WRITE(hcr_el2, HCR_RW | HCR_E2H);
    EXPECT(READ(pmscr_el1), PMSCR_PA);
    EXPECT(READ_PMSCR_EL12(), PMSCR_CX);
    WRITE(pmscr_el1, PMSCR_TS);
    EXPECT(READ(pmscr_el2), PMSCR_TS);
    WRITE(hcr_el2, HCR_RW);
}

static void set_up(const char *subject, uint64_t mdcr, uint64_t el1,
                   uint64_t el2)
{
    about(subject, "", 0);
    WRITE(pmblimitr_el1, 0);
    WRITE(mdcr_el2, mdcr);
    WRITE(pmscr_el1, el1);
    WRITE(pmscr_el2, el2);
    spe_prepare(LONGEST_INTERVAL, 1);
}

static const struct record *load_at_el1(void)
{
    enter_lower(ADDRESS(el1_loads), (uintptr_t)&data, SPSR_EL1_MASKED);
    EXPECT(spe_records(), 1);
    EXPECT(spe_record(0)->pc, ADDRESS(el1_loads));
    return spe_record(0);
}

static bool is_physical_time(uint64_t timestamp)
{
    return READ(cntpct_el0) - timestamp < VIRTUAL_OFFSET / 2;
}

static void test_collection(void)
{
    const struct record *r;

    WRITE(cntvoff_el2, VIRTUAL_OFFSET);
    WRITE(contextidr_el1, 11);
    WRITE_CONTEXTIDR_EL2(22);

    set_up("denied", MDCR_EL1_OWNS, PMSCR_OWN_EL | COLLECT_ALL, PMSCR_OWN_EL);
    r = load_at_el1();
    EXPECT(r->physical, ABSENT);
    EXPECT(is_physical_time(r->timestamp + VIRTUAL_OFFSET), true);
    EXPECT(r->context_el1, 11);
    EXPECT(r->context_el2, ABSENT);

    set_up("allowed", MDCR_EL1_OWNS, PMSCR_OWN_EL | COLLECT_ALL, COLLECT_ALL);
    r = load_at_el1();
    EXPECT(r->physical, (uintptr_t)&data);
    EXPECT(is_physical_time(r->timestamp), true);
    EXPECT(r->context_el1, 11);
    EXPECT(r->context_el2, 22);

    set_up("not wanted", MDCR_EL1_OWNS, PMSCR_OWN_EL, COLLECT_ALL);
    r = load_at_el1();
    EXPECT(r->physical & r->timestamp & r->context_el1, ABSENT);

    set_up("wanted by EL2", MDCR_EL2_OWNS, PMSCR_OWN_EL, COLLECT_ALL);
    r = load_at_el1();
    EXPECT(r->physical, (uintptr_t)&data);
    EXPECT(is_physical_time(r->timestamp), true);
}

static uint64_t records_of_host_el0(void)
{
    WRITE(hcr_el2, HCR_RW | HCR_E2H | HCR_TGE);
    enter_lower(ADDRESS(el0_loads), (uintptr_t)&data, SPSR_EL0);
    WRITE(hcr_el2, HCR_RW);
    return spe_records();
}

static void test_levels(void)
{
    set_up("EL2", MDCR_EL2_OWNS, PMSCR_CX, PMSCR_OWN_EL);
    EXPECT(spe_records(), 1);
    EXPECT(spe_record(0)->el, 2);
    EXPECT(spe_record(0)->context_el1, ABSENT);

    set_up("host's EL0", MDCR_EL2_OWNS, PMSCR_CX, PMSCR_EL0);
    EXPECT(records_of_host_el0(), 1);
    EXPECT(spe_record(0)->pc, ADDRESS(el0_loads));
    EXPECT(spe_record(0)->context_el1, ABSENT);
    set_up("guest's enable", MDCR_EL2_OWNS, PMSCR_EL0, 0);
    EXPECT(records_of_host_el0(), 0);
    set_up("guest's buffer", MDCR_EL1_OWNS, PMSCR_EL0, PMSCR_EL0);
    EXPECT(records_of_host_el0(), 0);
}

/* Stage 2 maps the second GiB at itself, and read-only at the third. */
static void test_stage_2(void)
{
    static uint64_t table[512] __attribute__((aligned(4096)));
    const uint64_t block = BIT(30) | 1 | 0xf << 2 | BIT(10);
    const uint64_t readable = BIT(6), writable = BIT(7);
    const uint64_t permission_fault_at_level_1 = 0xd;

    table[1] = block | readable | writable;
    table[2] = block | readable;
    WRITE(vtcr_el2, BIT(31) | 2 << 16 | 1 << 6 | 25);
    WRITE(vttbr_el2, table);
    WRITE(hcr_el2, HCR_RW | HCR_VM);

    set_up("stage 2", MDCR_EL1_OWNS, PMSCR_OWN_EL, 0);
    load_at_el1();
    set_up("stage 2 fault", MDCR_EL1_OWNS, PMSCR_OWN_EL, 0);
    WRITE(pmbptr_el1, (uintptr_t)buffer + BIT(30));
    WRITE(pmblimitr_el1, BIT(32) + 1);
    enter_lower(ADDRESS(el1_loads), (uintptr_t)&data, SPSR_EL1_MASKED);
    EXPECT(READ(pmbsr_el1),
           PMBSR_S | PMBSR_STAGE_2 | permission_fault_at_level_1);
}

void run_tests(void)
{
    WRITE(hcr_el2, HCR_RW);
    test_traps();
    test_host_names();
    test_collection();
    test_levels();
    test_stage_2();
}
