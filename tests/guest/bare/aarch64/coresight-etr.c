/*
 * The registers of the TMC-ETR, with sound buffers and hostile ones
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "coresight.h"

#define REG(name) MMIO(TMC + TMC_##name)

#define FULL 0x01
#define READY 0x04
#define MEMORY_ERROR 0x20
#define STATUS() (REG(STS) & (FULL | READY | MEMORY_ERROR))

#define FLUSH 0x40
#define STOP_ON_FLUSH 0x1000
#define FRAME 16

static void enable(uint64_t base, uint32_t words)
{
    REG(CTL) = 0;
    REG(RSZ) = words;
    REG(DBALO) = base;
    REG(DBAHI) = base >> 32;
    REG(CTL) = 1;
}

static void leave_all_on(void)
{
    REG(CLAIMSET) = 1;
    enable(BUFFER, PAGE / 4);
    start_tracing();
    make_calls(PAGE);
}

static void test_reset(void)
{
    reboot_once(leave_all_on);
    about("reset", "", 0);
    EXPECT(GET(trcprgctlr), 0);
    EXPECT(REG(CTL), 0);
    EXPECT(REG(CLAIMCLR), 0);
    EXPECT(REG(RWP), 0);
    EXPECT(STATUS(), READY);
}

static void test_identity(void)
{
    about("identity", "", 0);
    EXPECT(GET(id_aa64dfr0_el1) >> 40 & 0xff, 0x01);
    EXPECT(GET(trcdevarch), 0x47754a13);
    EXPECT(GET(trcidr1), 0xf450);
    traps = 0;
    GET(TRBIDR_EL1);
    EXPECT(traps, 1);
}

static void test_capture(void)
{
    uint32_t end;

    about("capture", "", 0);
    fill(BUFFER, 3 * PAGE);
    enable(BUFFER + PAGE, PAGE / 4);
    EXPECT(STATUS(), 0);
    trace_calls(150);
    end = REG(RWP);
    EXPECT(BYTE_AT(BUFFER + PAGE), 0x21 << 1 | 1);
    EXPECT(end >= BUFFER + PAGE + 300 && end % FRAME == 0, true);
    EXPECT(is_untouched(end, PAGE), true);
    EXPECT(REG(RRP), BUFFER + PAGE);

    about("moved while enabled", "", 0);
    REG(DBALO) = UART;
    REG(RSZ) = 0;
    EXPECT(REG(DBALO), BUFFER + PAGE);
    EXPECT(REG(RSZ), PAGE / 4);

    about("wrap", "", 0);
    trace_calls(PAGE);
    EXPECT(STATUS(), FULL);
    EXPECT(REG(RRP), REG(RWP));
    EXPECT(is_untouched(BUFFER, PAGE), true);
    EXPECT(is_untouched(BUFFER + 2 * PAGE, PAGE), true);

    about("flush", "", 0);
    REG(FFCR) = FLUSH;
    EXPECT(STATUS(), FULL);
    REG(FFCR) = FLUSH | STOP_ON_FLUSH;
    EXPECT(REG(FFCR) & FLUSH, 0);
    EXPECT(STATUS(), FULL | READY);
    fill(BUFFER, 3 * PAGE);
    trace_calls(100);
    EXPECT(is_untouched(BUFFER, 3 * PAGE), true);
}

static void test_tiny_buffer(void)
{
    about("one word", "", 0);
    fill(BUFFER, PAGE);
    enable(BUFFER + 1, 1);
    trace_calls(100);
    EXPECT(STATUS(), FULL);
    EXPECT(is_untouched(BUFFER, 1) && is_untouched(BUFFER + 5, 99), true);
}

static void test_hostile(const char *name, uint64_t base, uint32_t words)
{
    about("buffer", name, 0);
    enable(base, words);
    trace_calls(PAGE);
    EXPECT(STATUS(), READY | MEMORY_ERROR);
    EXPECT(REG(RWP), (uint32_t)base);
}

/* No value in any register may harm the machine, or need a reset. */
static void test_every_register(void)
{
    about("every register", "", 0);
    REG(CTL) = 0;
    for (unsigned offset = PAGE; offset;) {
        offset -= 4;
        MMIO(TMC + offset) = ~MMIO(TMC + offset);
        trace_calls(1);
    }
    enable(BUFFER, PAGE / 4);
    trace_calls(1);
    EXPECT(STATUS(), 0);
    EXPECT(REG(RWP) > BUFFER, true);
}

void run_tests(void)
{
    test_reset();
    test_identity();
    test_capture();
    test_tiny_buffer();
    test_hostile("in a device", UART, PAGE);
    test_hostile("in the ETR itself", TMC, PAGE);
    test_hostile("in flash", FLASH, PAGE);
    test_hostile("in nothing", NOTHING, PAGE);
    test_hostile("at the very top", UINT64_MAX, UINT32_MAX);
    test_hostile("empty", BUFFER, 0);
    test_every_register();
}
