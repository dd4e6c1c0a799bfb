/*
 * What Linux never does with the debug store, and CPUID faulting
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "precise.h"

#define DEBUGCTL 0x1d9
#define GLOBAL_STATUS 0x38e
#define GLOBAL_CTRL 0x38f
#define GLOBAL_RESET 0x390
#define MISC_FEATURES 0x140
#define BUFFER_OVERFLOW BIT(62)
#define CR0_WP BIT(16)
#define PTE_PRESENT BIT(0)
#define PTE_WRITABLE BIT(1)

#define LARGE_PAGE BIT(21)
#define BUFFER 0x3000000
#define RAM_END 0x8000000
/* Of the adaptive format's basic group, and of a branch */
#define RECORD 32
#define BRANCH 24

static struct ds_area ds;

asm(".text\n"
    "spin: dec %edi; spin_branch: jnz spin; int $0x81\n"
    "ask: mov $1f, %ebp; cpuid; 1: int $0x81");

static uint64_t word_at(uint64_t address)
{
    return *(uint64_t *)(uintptr_t)address;
}

static void set_page(uint64_t address, uint64_t cleared)
{
    page_directory[address / LARGE_PAGE] = (address | 0x87) & ~cleared;
    asm volatile("invlpg (%0)" : : "r"(address) : "memory");
}

/* Each tenth of 200 instructions, which is a branch.  Returns the status. */
static uint64_t sample_into(struct ds_buffer buffer, uintptr_t area)
{
    ds.pebs = buffer;
    ds.reset[0] = -10;
    wrmsr(GLOBAL_RESET, rdmsr(GLOBAL_STATUS));
    wrmsr(DS_AREA, area);
    wrmsr(PEBS_ENABLE, 1);
    wrmsr(msr_counter0, -10 & COUNTER_MASK);
    wrmsr(msr_evtsel0, INSTRUCTIONS | EVTSEL_USR | EVTSEL_EN);
    enter_user(ADDRESS(spin), 100, USER_CS);
    wrmsr(msr_evtsel0, 0);
    return rdmsr(GLOBAL_STATUS);
}

static void test_full_buffer(void)
{
    uintptr_t area = (uintptr_t)&ds;

    about("PEBS", "with room", 0);
    EXPECT(sample_into(ds_buffer_at(BUFFER, 21 * RECORD), area), 0);
    EXPECT(ds.pebs.index, BUFFER + 20 * RECORD);
    EXPECT(word_at(BUFFER + 19 * RECORD + 8), ADDRESS(spin_branch));

    about("PEBS", "without", 0);
    EXPECT(sample_into(ds_buffer_at(BUFFER, 3 * RECORD), area),
           BUFFER_OVERFLOW | 1);
    EXPECT(ds.pebs.index, BUFFER + 3 * RECORD);
}

static void test_places_that_take_no_record(void)
{
    /* The last two are read-only and absent. */
    static const uint64_t places[] = {
        0xffff0000, 0xfee00300, RAM_END, BIT(32), BIT(47),
        BUFFER + LARGE_PAGE, BUFFER + 2 * LARGE_PAGE,
    };
    uint64_t cr0;

    asm volatile("mov %%cr0, %0; or %1, %0; mov %0, %%cr0"
                 : "=&r"(cr0) : "i"(CR0_WP));
    set_page(BUFFER + LARGE_PAGE, PTE_WRITABLE);
    set_page(BUFFER + 2 * LARGE_PAGE, PTE_PRESENT);
    traps = 0;
    for (unsigned n = 0; n < ARRAY_SIZE(places); n++) {
        about("PEBS", "at place", n);
        EXPECT(sample_into(ds_buffer_at(places[n], 4096), (uintptr_t)&ds), 1);
        EXPECT(ds.pebs.index, places[n]);
        EXPECT(sample_into(ds_buffer_at(BUFFER, 4096), places[n]), 1);
    }
    EXPECT(word_at(BUFFER + LARGE_PAGE), 0);
    EXPECT(traps, 0);
}

static void test_bts(uint64_t mode, uint64_t index)
{
    about("BTS", "in mode", mode);
    ds.bts = ds_buffer_at(BUFFER, 8 * BRANCH);
    ds.bts.threshold = UINT64_MAX;
    wrmsr(DS_AREA, (uintptr_t)&ds);
    wrmsr(DEBUGCTL, BTS_ON | BTS_NOT_KERNEL | mode);
    /* The entry, and ten rounds that branch back */
    enter_user(ADDRESS(spin), 11, USER_CS);
    wrmsr(DEBUGCTL, 0);
    EXPECT(ds.bts.index, BUFFER + index * BRANCH);
    EXPECT(word_at(BUFFER + BRANCH), ADDRESS(spin_branch));
    EXPECT(word_at(BUFFER + BRANCH + 8), ADDRESS(spin));
}

static void test_cpuid_faulting(bool on)
{
    about("CPUID faulting", "set to", on);
    wrmsr(MISC_FEATURES, on);
    traps = 0;
    EXPECT(cpuid(0).eax > 0, true);
    enter_user(ADDRESS(ask), 0, USER_CS);
    EXPECT(traps, on);
}

void run_tests(void)
{
    wrmsr(GLOBAL_CTRL, 1);
    test_full_buffer();
    test_places_that_take_no_record();
    test_bts(0, 11 - 8);
    test_bts(BTS_INTERRUPTS, 8);
    test_cpuid_faulting(true);
    test_cpuid_faulting(false);
}
