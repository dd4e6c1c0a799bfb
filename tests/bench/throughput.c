/*
 * How fast a re-encoder takes in a host's trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <time.h>
#include "throughput.h"

#define ROUNDS 21

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double time_pass(Pass *pass, const GByteArray *stream, uint64_t expected)
{
    double start = cpu_seconds();
    uint64_t result = pass(stream);
    double seconds = cpu_seconds() - start;

    g_assert(result && result == expected);
    return seconds;
}

void report_throughput(const char *name, const GByteArray *stream,
                       Pass *parse_only, Pass *reencode)
{
    uint64_t found = parse_only(stream), written = reencode(stream);

    g_print("{\"name\": \"%s\", \"bytes\": %u, \"seconds\": [", name,
            stream->len);
    for (unsigned i = 0; i < ROUNDS; i++) {
        double parsing = time_pass(parse_only, stream, found);
        double reencoding = time_pass(reencode, stream, written);

        g_print("%s[%f, %f]", i ? ", " : "", parsing, reencoding);
    }
    g_print("]}\n");
}
