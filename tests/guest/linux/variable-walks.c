/*
 * Walks over known variables, for perf mem to name
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include <string.h>

#define LINE 64
#define HOT_SIZE 4096
/* Far more than any cache, which so loses each line before its next use. */
#define COLD_SIZE (8 << 20)
#define LOADS (4 << 20)

/* Each access must be made, so it is volatile. */
typedef volatile uint8_t Byte;

/* It has a value, since perf has no names for what is in BSS. */
#define VARIABLE(name, size) \
    static Byte name[size] __attribute__((aligned(LINE))) = { 1 }

VARIABLE(hot, HOT_SIZE);
VARIABLE(cold, COLD_SIZE);
/* As perf's test_data_symbol.sh expects it, by name and by offsets. */
VARIABLE(buf1, LINE);

static __attribute__((noinline)) void walk_hot(void)
{
    for (unsigned i = 0; i < LOADS; i++) {
        (void)hot[i * LINE % HOT_SIZE];
    }
}

static __attribute__((noinline)) void walk_cold(void)
{
    for (unsigned i = 0; i < LOADS; i++) {
        (void)cold[i * LINE % COLD_SIZE];
    }
}

static _Noreturn void touch_two_fields(void)
{
    for (;;) {
        buf1[0x38] += buf1[0]++;
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "datasym")) {
        touch_two_fields();
    }
    walk_hot();
    walk_cold();
    return 0;
}
