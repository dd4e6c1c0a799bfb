/*
 * A guest that uses SPE as it is told, in the protocol of driven.c
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driven.h"
#include "spe-driver.h"

#define INTERVAL 1024
#define BATCH_PASSES 1000ul
#define BATCH_LENGTH (BATCH_PASSES * SKID_LENGTH + 1)

/* Since the start, in user mode. */
static uint64_t instructions;

void sampled(uintptr_t pc, uint64_t value)
{
    (void)pc;
    (void)value;
}

static uint64_t run_batch(void)
{
    run_loop((uintptr_t)skid_loop, BATCH_PASSES);
    instructions += BATCH_LENGTH;
    return spe_records();
}

/* Checks where each sample fell, and returns how many there were. */
static uint64_t check_until_told(void)
{
    uint64_t total = 0;

    answer(0);
    do {
        uint64_t first = INTERVAL - instructions % (INTERVAL + 1);
        uint64_t records = run_batch();

        for (uint64_t n = 0; n < records; n++) {
            uint64_t at = first + n * (INTERVAL + 1);

            EXPECT(spe_record(n)->pc - TO_USER - (uintptr_t)skid_loop,
                   4 * (at == BATCH_LENGTH - 1 ? SKID_LENGTH
                                               : at % SKID_LENGTH));
        }
        total += records;
        EXPECT(total, instructions / (INTERVAL + 1));
        spe_rewind();
    } while (!has_char());
    get_char();
    return total;
}

static uint64_t obey(char command)
{
    switch (command) {
    case 's':
    case 'j':
        spe_prepare(INTERVAL | (command == 'j'), 0);
        WRITE(pmscr_el1, PMSCR_EL0);
        return 0;
    case 'l':
        return run_batch();
    case 'u':
        return check_until_told();
    case 'b':
        return READ(pmbsr_el1);
    case 'c':
        return READ(pmsicr_el1);
    case 'e':
        return READ(pmscr_el1) | READ(pmblimitr_el1) | READ(pmbptr_el1);
    default:
        return spe_irq_is_raised();
    }
}

void run_tests(void)
{
    run_loop((uintptr_t)skid_loop, 1);
    answer((uintptr_t)skid_loop);
    for (;;) {
        char command = get_char();

        while (get_char() != '\n') {
            /* No command has a use for its numbers. */
        }
        answer(obey(command));
    }
}
