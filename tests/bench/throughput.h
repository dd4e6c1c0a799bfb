/*
 * How fast a re-encoder takes in a host's trace
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_BENCH_THROUGHPUT_H
#define TESTS_BENCH_THROUGHPUT_H

/* Goes through the whole stream.  Returns how much it has found, or written. */
typedef uint64_t Pass(const GByteArray *stream);

/*
 * Times the two in turn, and prints a line of JSON for scripts/bench.  Aborts
 * if either returns 0, or not the same each time.
 */
void report_throughput(const char *name, const GByteArray *stream,
                       Pass *parse_only, Pass *reencode);

#endif
