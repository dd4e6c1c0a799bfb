/*
 * A guest that does its worst to the device's registers
 *
 * It checks only that privilege is enforced.  The test is that QEMU lives.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hostile.h"

#define SAMPLED_PASSES 1000

static const uint64_t boundaries[] = {
    0, 2, 0xff, 0xfff, 0xffff, INT32_MAX, UINT32_MAX - 1, UINT32_MAX,
    BIT(47) - 1, BIT(48) - 2, BIT(48) - 1, -BIT(47), -BIT(32), -4096ull,
    UINT64_MAX,
};

/* Walking ones, walking zeros, and the boundaries. */
#define VALUES (2 * 64 + ARRAY_SIZE(boundaries))

bool is_timeless;
static uint64_t random_state;
/* Of all that the guest has seen. */
static uint64_t digest;

uint64_t random_below(uint64_t bound)
{
    uint64_t number = 0;

    /* Only the top bits of a congruential generator are good. */
    for (unsigned half = 0; half < 2; half++) {
        random_state = random_state * 6364136223846793005ull + 1;
        number = number << 32 | random_state >> 32;
    }
    return bound ? number % bound : number;
}

static void note(uint64_t seen)
{
    digest = (digest << 7 | digest >> 57) * 0x9e3779b1 + seen;
}

static uint64_t value_number(unsigned n)
{
    return n < 64 ? BIT(n) : n < 128 ? ~BIT(n - 64) : boundaries[n - 128];
}

static bool judge(unsigned level, uint64_t reg, bool succeeded)
{
    about("privilege", "for register", reg);
    EXPECT(succeeded && !may_reach(level, reg) ? level : 0, 0);
    note(succeeded);
    return succeeded;
}

static bool try_read(unsigned level, uint64_t reg, uint64_t *value)
{
    if (!judge(level, reg, read_register(level, reg, value))) {
        *value = 0;
        return false;
    }
    note(*value);
    return true;
}

static bool try_write(unsigned level, uint64_t reg, uint64_t value)
{
    return judge(level, reg, write_register(level, reg, value));
}

/* Returns whether the register is there. */
static bool sweep_register(unsigned level, uint64_t reg)
{
    uint64_t first, value;
    bool changes = false;

    if (!try_read(level, reg, &first) && !try_write(level, reg, 0)) {
        return false;
    }
    start_units();
    for (unsigned n = 0; n < VALUES; n++) {
        changes |= !try_write(level, reg, value_number(n));
        try_read(level, reg, &value);
        changes |= value != first;
    }

    /* A unit takes its settings as it starts, and may lock them until then. */
    for (unsigned n = 0; changes && level == TOP_LEVEL && n < VALUES; n++) {
        switch_units(false);
        try_write(level, reg, value_number(n));
        switch_units(true);
        work(n % 8 ? TOP_LEVEL : USER_LEVEL, 8);
    }
    start_units();
    return true;
}

/* Returns the number of registers that @level can reach. */
static uint64_t sweep(unsigned level)
{
    uint64_t found = 0;

    start_units();
    for (const struct span *span = spans; span->count; span++) {
        for (unsigned n = 0; n < span->count; n++) {
            found += sweep_register(level, span->first + n);
        }
    }
    return found;
}

static uint64_t random_value(uint64_t old)
{
    switch (random_below(8)) {
    case 0:
        return value_number(random_below(VALUES));
    case 1:
        /* A short period, for a counter of one width or another. */
        return -random_below(40) & UINT64_MAX >> 16 * random_below(3);
    case 2:
        return buffer + random_below(BUFFER_SIZE);
    case 3:
        return random_below(0) >> random_below(64);
    case 4:
        return (old & ~0xffffull) | random_below(0x100);
    case 5:
        return old ^ BIT(random_below(64));
    default:
        return old ^ BIT(random_below(32));
    }
}

static void change_random_register(unsigned level)
{
    const struct span *span = spans;
    unsigned span_count = 0;
    uint64_t reg, old;

    while (spans[span_count].count) {
        span_count++;
    }
    span += random_below(span_count);
    do {
        reg = span->first + random_below(span->count);
    } while (!try_read(TOP_LEVEL, reg, &old) && random_below(16));
    try_write(level, reg, random_value(old));
    try_read(level, reg, &old);
}

static uint64_t rampage(uint64_t seed, uint64_t steps)
{
    random_state = seed;
    while (steps--) {
        unsigned level = random_below(2) ? TOP_LEVEL
                                         : random_below(level_count());
        unsigned choice = random_below(200);

        if (!choice) {
            start_units();
        } else if (choice < 30) {
            provoke();
        } else if (choice < 40) {
            switch_units(choice % 4);
        } else if (choice < 80) {
            work(level, 1 + random_below(BIT(random_below(9))));
        } else {
            change_random_register(level);
        }
    }
    switch_units(false);
    for (unsigned offset = 0; offset < BUFFER_SIZE; offset += 4) {
        note(MMIO(buffer + offset));
    }
    return digest;
}

void run_tests(void)
{
    prepare_machine();
    answer(level_count());

    for (;;) {
        char command = get_char();
        uint64_t first = read_number();
        uint64_t second = read_number();

        switch (command) {
        case 'r':
            EXPECT(read_register(TOP_LEVEL, first, &second), true);
            answer(second);
            break;
        case 'w':
            answer(write_register(TOP_LEVEL, first, second));
            break;
        case 'l':
            work(USER_LEVEL, first);
            answer(0);
            break;
        case 'e':
            start_units();
            answer(0);
            break;
        case 'o':
            /* A storm must last, though code runs between a host's signals. */
            answer(sample(first, second, second ? INT32_MAX : SAMPLED_PASSES));
            break;
        case 's':
            answer(sweep(first));
            break;
        case 't':
            is_timeless = true;
            /* fall through */
        case 'm':
            answer(rampage(first, second));
            break;
        default:
            return;
        }
    }
}
