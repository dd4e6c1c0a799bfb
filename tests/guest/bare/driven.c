/*
 * A guest that does what it is told on the serial port
 *
 * A command that waits answers once before, and goes on at the next character.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driven.h"

#define BATCH_PASSES 2000

static uint64_t samples;
static bool may_skid;

void sampled(uintptr_t pc, uint64_t value)
{
    (void)pc;
    samples++;
    EXPECT(may_skid ? 0 : value, 0);
}

static uint64_t count(uint64_t code, uint64_t passes)
{
    counter_start(code, 0);
    run_loop((uintptr_t)skid_loop, passes);
    return counter_stop();
}

/* Checks its own counts, and returns how many instructions it ran. */
static uint64_t sample_until_told(uint64_t period)
{
    uint64_t total = 0;

    period = period ?: 1;
    samples = 0;
    counter_start(loop_events()->code, period);
    answer(0);
    do {
        run_loop((uintptr_t)skid_loop, BATCH_PASSES);
        total += BATCH_PASSES * SKID_LENGTH + 1;
    } while (!has_char());
    get_char();
    EXPECT(counter_stop(), total % period);
    EXPECT(samples, total / period);
    return total;
}

/* Checks nothing, and returns how many interrupts came. */
static uint64_t sample(uint64_t period, uint64_t passes)
{
    samples = 0;
    may_skid = true;
    counter_start(loop_events()->code, period);
    run_loop((uintptr_t)skid_loop, passes);
    counter_stop();
    may_skid = false;
    return samples;
}

/* Goes round @masks unit masks of one event, and adds up the counts. */
static uint64_t reprogram(uint64_t times, uint64_t masks)
{
    uint64_t total = 0;

    for (uint64_t n = 0; n < times; n++) {
        total += count(loop_events()->code | n % (masks ?: 1) << 8, 1);
    }
    return total;
}

/* Returns the number of passes. */
static uint64_t loop_until_told(void)
{
    uint64_t passes = 0;

    answer(0);
    do {
        run_loop((uintptr_t)skid_loop, BATCH_PASSES);
        passes += BATCH_PASSES;
    } while (!has_char());
    get_char();
    return passes;
}

static void wait_until_told(void)
{
    answer(0);
    get_char();
}

void run_tests(void)
{
    run_loop((uintptr_t)skid_loop, 1);
    answer((uintptr_t)skid_loop);

    for (;;) {
        char command = get_char();
        uint64_t first = read_number();
        uint64_t second = read_number();

        switch (command) {
        case 'c':
            answer(count(first, second));
            break;
        case 'l':
            answer(run_loop((uintptr_t)skid_loop, first));
            break;
        case 'u':
            answer(loop_until_told());
            break;
        case 'n':
            answer(run_loop(loops_begin[first].code, second));
            break;
        case 'p':
            program_counter(first, second);
            answer(0);
            break;
        case 'v':
            if (second) {
                run_loop((uintptr_t)skid_loop, second);
            }
            answer(read_counter(first));
            break;
        case 'x':
            answer(reprogram(first, second));
            break;
        case 'o':
            answer(sample(first, second));
            break;
        case 's':
            answer(sample_until_told(first));
            break;
        case 'i':
            answer(with_interrupt_pending(wait_until_told));
            break;
        case 'a':
            answer(switch_address_space(first));
            break;
        case 'r':
            answer(peek(first));
            break;
        case 'w':
            poke(first, second);
            answer(0);
            break;
        default:
            return;
        }
    }
}
