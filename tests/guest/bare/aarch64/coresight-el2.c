/*
 * What EL2 controls of ETE and TRBE, on a CPU with VHE and FGT
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "coresight.h"

#define HCR_VM BIT(0)
#define HCR_TGE BIT(27)
#define HCR_RW BIT(31)
#define HCR_E2H BIT(34)
#define CPTR_TTA BIT(20)
#define MDCR_TTRF BIT(19)
#define EL2_OWNS 0
#define EL1_OWNS_AND_TRAPS (2 << 24)
#define EL1_OWNS (3 << 24)
#define TRBIDR_PROHIBITED 0x10

#define HDFGRTR_EL2 s3_4_c3_c1_4
#define TRAPS_TRCSTATR BIT(47)
#define TRAPS_TRBPTR BIT(54)
#define CONTEXTIDR_EL2 s3_4_c13_c0_1

/* After the sync, Trace Info, Trace On, and a header with its address. */
#define FIRST_CONTEXT (BUFFER + 12 + 2 + 1 + 9)

asm(".text\n"
    "el1_pries: mrs x1, trcstatr; mrs x1, s3_0_c9_c11_1\n"
    "mrs x1, s3_0_c1_c2_1; mrs x1, s3_0_c9_c11_7; str x1, [x0]; hvc #1\n"
    "el1_returns: hvc #1\n"
    "el0_returns: svc #1");

static uint64_t seen_idr;

static uint64_t traps_of_el1(void)
{
    traps = 0;
    enter_lower(ADDRESS(el1_pries), (uintptr_t)&seen_idr, SPSR_EL1_MASKED);
    return traps;
}

static void test_traps(void)
{
    about("traps", "", 0);
    SET(mdcr_el2, EL1_OWNS);
    EXPECT(traps_of_el1(), 0);
    EXPECT(seen_idr & TRBIDR_PROHIBITED, 0);
    SET(cptr_el2, CPTR_TTA);
    EXPECT(traps_of_el1(), 1);
    SET(cptr_el2, 0);
    SET(HDFGRTR_EL2, TRAPS_TRCSTATR | TRAPS_TRBPTR);
    EXPECT(traps_of_el1(), 2);
    SET(HDFGRTR_EL2, 0);
    SET(mdcr_el2, EL1_OWNS_AND_TRAPS | MDCR_TTRF);
    EXPECT(traps_of_el1(), 2);
    SET(mdcr_el2, EL2_OWNS);
    EXPECT(traps_of_el1(), 1);
    EXPECT(last_class, EC_SYSREG);
    EXPECT(seen_idr & TRBIDR_PROHIBITED, TRBIDR_PROHIBITED);
    EXPECT(GET(TRBIDR_EL1) & TRBIDR_PROHIBITED, 0);
}

static void test_names(void)
{
    about("names", "", 0);
    SET(TRFCR_EL1, TRACE_EL0);
    SET(TRFCR_EL2, TRACE_CONTEXTIDR_EL2);
    traps = 0;
    GET(TRFCR_EL12);
    EXPECT(traps, 1);
    SET(hcr_el2, HCR_RW | HCR_E2H);
    EXPECT(GET(TRFCR_EL1), TRACE_CONTEXTIDR_EL2);
    EXPECT(GET(TRFCR_EL12), TRACE_EL0);
    SET(hcr_el2, HCR_RW);
}

static void start(const char *subject, uint64_t owner, uint64_t el1,
                  uint64_t el2)
{
    about(subject, "", 0);
    stop_tracing();
    SET(TRFCR_EL2, 0);
    SET(mdcr_el2, owner);
    set_trbe(BUFFER, BUFFER, BUFFER + PAGE);
    SET(oslar_el1, 0);
    SET(trcvictlr, EVENT_ALWAYS | VIEW_STARTED);
    SET(trcconfigr, CONFIG_VMIDS | CONFIG_TIMESTAMPS);
    SET(trcprgctlr, 1);
    SET(TRFCR_EL1, el1);
    SET(TRFCR_EL2, el2);
}

/* The first level in the trace, or -1. */
static int level_traced(void)
{
    make_calls(1);
    enter_lower(ADDRESS(el1_returns), 0, SPSR_EL1_MASKED);
    return GET(TRBPTR_EL1) == BUFFER ? -1 : BYTE_AT(FIRST_CONTEXT) & 3;
}

static void test_levels(void)
{
    SET(CONTEXTIDR_EL2, 0x5a);
    start("EL2", EL2_OWNS, 0, TRACE_OWN_LEVEL | TRACE_CONTEXTIDR_EL2);
    EXPECT(level_traced(), 2);
    EXPECT(BYTE_AT(FIRST_CONTEXT + 1), 0x5a);

    start("EL1", EL2_OWNS, TRACE_OWN_LEVEL, 0);
    EXPECT(level_traced(), 1);
    EXPECT(BYTE_AT(FIRST_CONTEXT + 1), 0);

    start("EL2 into EL1's buffer", EL1_OWNS, 0, TRACE_OWN_LEVEL);
    EXPECT(level_traced() < 0, true);

    start("the host's EL0", EL2_OWNS, TRACE_EL0, 0);
    SET(hcr_el2, HCR_RW | HCR_TGE);
    enter_lower(ADDRESS(el0_returns), 0, SPSR_EL0);
    EXPECT(GET(TRBPTR_EL1), BUFFER);
    SET(TRFCR_EL2, TRACE_EL0);
    enter_lower(ADDRESS(el0_returns), 0, SPSR_EL0);
    EXPECT(GET(TRBPTR_EL1) > BUFFER, true);
    SET(hcr_el2, HCR_RW);
}

/* A timestamp follows the context, and its ninth byte is the highest. */
static unsigned top_of_time(const char *subject, uint64_t el1, uint64_t el2)
{
    start(subject, EL2_OWNS, TRACE_OWN_LEVEL | el1, el2);
    EXPECT(level_traced(), 1);
    return BYTE_AT(FIRST_CONTEXT + 5 + 9);
}

static void test_time(void)
{
    SET(cntvoff_el2, -(0x77ULL << 56));
    EXPECT(top_of_time("virtual", TIME_VIRTUAL, 0), 0x77);
    EXPECT(top_of_time("physical", TIME_PHYSICAL, 0), 0);
    EXPECT(top_of_time("overruled", TIME_PHYSICAL, TIME_VIRTUAL), 0x77);
}

/* The guest has the program, and not the buffer. */
static void test_stage_2(void)
{
    static uint64_t tables[2][512] __attribute__((aligned(PAGE)));

    tables[0][1] = (uintptr_t)tables[1] | 3;
    tables[1][1] = 0x40200000 | 0x4fd;
    SET(vttbr_el2, (uintptr_t)tables[0]);
    SET(vtcr_el2, 1 << 6 | 32);
    SET(hcr_el2, HCR_RW | HCR_VM);

    fill(BUFFER, PAGE);
    start("stage 2", EL1_OWNS, TRACE_OWN_LEVEL, 0);
    EXPECT(level_traced() < 0, true);
    EXPECT(GET(TRBSR_EL1), aborted(2, TRANSLATION_FAULT(2)));

    start("stage 2 alone", EL1_OWNS, TRACE_OWN_LEVEL, 0);
    SET(TRBLIMITR_EL1, GET(TRBLIMITR_EL1) | TRBE_PHYSICAL);
    EXPECT(level_traced() < 0, true);
    EXPECT(GET(TRBSR_EL1), aborted(2, TRANSLATION_FAULT(2)));
    EXPECT(is_untouched(BUFFER, PAGE), true);

    start("EL2's own buffer", EL2_OWNS, TRACE_OWN_LEVEL, 0);
    EXPECT(level_traced(), 1);
}

void run_tests(void)
{
    about("identity", "", 0);
    EXPECT(GET(trcidr2), 0x40001088);
    SET(hcr_el2, HCR_RW);
    test_traps();
    test_names();
    test_levels();
    test_time();
    test_stage_2();
}
