/*
 * Measures the parameters of the timing model on the machine that runs it
 *
 * It needs no PMU, only CPU time.  It prints a name and a value on each line.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define LINE ((size_t)64)
#define PAGE ((size_t)4096)
#define MIB ((size_t)1 << 20)

#define TRIES 5
#define STEPS 100000
#define OUTCOMES ((size_t)1 << 18)
/* More than any TLB holds. */
#define WALKED_PAGES ((size_t)16384)

/* The compiler must have @x in a register here, and knows nothing of it. */
#define OPAQUE(x) asm volatile("" : "+r"(x))
#define TIMES_4(s) s s s s
#define TIMES_16(s) TIMES_4(TIMES_4(s))

typedef void Routine(void *data);

static double cycles_per_ns = 1;
static size_t memory_size;

static double now(void)
{
    struct timespec t;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

/* Other work on the machine can only add time, so the least counts. */
static double cycles_of(Routine *routine, void *data)
{
    double least = 0;

    for (int try = 0; try < TRIES; try++) {
        double start = now(), took;

        routine(data);
        took = now() - start;
        least = !try || took < least ? took : least;
    }
    return least * cycles_per_ns;
}

static uint64_t next_random(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

/* With @advice about huge pages, which a kernel without them may refuse. */
static char *allocate(size_t size, int advice)
{
    size_t huge = 2 * MIB;
    char *memory = mmap(NULL, size + huge, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED) {
        perror("cannot allocate memory");
        exit(1);
    }
    madvise(memory, size + huge, advice);
    return memory + -(uintptr_t)memory % huge;
}

/* Each of these takes a cycle, on any core: that gives the clock. */
static void add_in_chain(void *data)
{
    uint64_t sum = 0, one = 1;

    (void)data;
    OPAQUE(one);
    for (int i = 0; i < STEPS; i++) {
        TIMES_16(TIMES_4(sum += one; OPAQUE(sum);))
    }
}

/* No sort of port limits this mix of 128 instructions before the width does. */
static void fill_slots(void *data)
{
    uint64_t a;

    (void)data;
    for (int i = 0; i < STEPS; i++) {
        TIMES_16(TIMES_4(asm volatile("nop"); a = 1; OPAQUE(a);))
    }
}

static void **node_at(char *memory, size_t number, size_t distance)
{
    /* Nodes that are a page apart must not all share a set of the caches. */
    return (void **)(memory + number * distance +
                     (number + number / 64) % (distance / LINE) * LINE);
}

/* Links @count nodes into one ring, in a random order. */
static void *make_ring(char *memory, size_t count, size_t distance)
{
    for (size_t i = 0; i < count; i++) {
        *node_at(memory, i, distance) = node_at(memory, i, distance);
    }
    for (size_t i = count - 1; i; i--) {
        void **here = node_at(memory, i, distance);
        void **there = node_at(memory, next_random() % i, distance);
        void *next = *here;

        *here = *there;
        *there = next;
    }
    return memory;
}

static void chase(void *data)
{
    void **node = *(void **)data;

    for (int i = 0; i < STEPS / 4; i++) {
        TIMES_4(node = *node;)
    }
    *(void **)data = node;
}

static double latency_of(void *ring)
{
    return cycles_of(chase, &ring) / STEPS;
}

static double level_latency(size_t size)
{
    return latency_of(make_ring(allocate(size, MADV_HUGEPAGE), size / LINE,
                                LINE));
}

static double walk_latency(void)
{
    char *spread = allocate(WALKED_PAGES * PAGE, MADV_NOHUGEPAGE);

    return latency_of(make_ring(spread, WALKED_PAGES, PAGE)) -
           level_latency(WALKED_PAGES * LINE);
}

/* Two misses overlap only if the window holds all that lies between them. */
#define WINDOW_SIZES(X) X(32) X(64) X(96) X(128) X(160) X(192) X(224) X(256) \
    X(320) X(384) X(448) X(512) X(640) X(768) X(1024)
#define FILLER(n) asm volatile(".rept " #n " - 16; nop; .endr" : : : "memory")
#define DEFINE_PAIR_OF_CHASES(n)                        \
    static void chase_two_##n(void *data)               \
    {                                                   \
        void ***nodes = data;                           \
        void **first = nodes[0], **second = nodes[1];   \
                                                        \
        for (int i = 0; i < STEPS / 50; i++) {          \
            first = *first;                             \
            FILLER(n);                                  \
            second = *second;                           \
            FILLER(n);                                  \
        }                                               \
        nodes[0] = first;                               \
        nodes[1] = second;                              \
    }
WINDOW_SIZES(DEFINE_PAIR_OF_CHASES)

static int window_size(char *memory)
{
#define WINDOW_ROW(n) { n, chase_two_##n },
    static const struct {
        int size;
        Routine *routine;
    } trials[] = { WINDOW_SIZES(WINDOW_ROW) };
    void *nodes[] = { memory, memory + memory_size / 2 };
    double before = cycles_of(trials[0].routine, nodes);
    double overlapped = before;
    size_t i;

    for (i = 1; i < sizeof(trials) / sizeof(trials[0]); i++) {
        double cycles = cycles_of(trials[i].routine, nodes);

        if (cycles > before + 0.4 * overlapped) {
            break;
        }
        before = cycles;
    }
    return trials[i - 1].size;
}

static void read_in_order(void *data)
{
    for (size_t offset = 0; offset < memory_size; offset += LINE) {
        uint64_t word = *(uint64_t *)((char *)data + offset);

        OPAQUE(word);
    }
}

static void branch_on(void *data)
{
    const char *outcomes = data;

    for (size_t i = 0; i < OUTCOMES; i++) {
        if (outcomes[i]) {
            asm volatile("nop");
        }
    }
}

/* Half of random branches miss.  Each waits for a load before its penalty. */
static double mispredict_penalty(double l1_latency)
{
    char *outcomes = allocate(OUTCOMES, MADV_HUGEPAGE);
    double predictable;

    for (size_t i = 0; i < OUTCOMES; i++) {
        outcomes[i] = (char)(i & 1);
    }
    predictable = cycles_of(branch_on, outcomes);
    for (size_t i = 0; i < OUTCOMES; i++) {
        outcomes[i] = (char)(next_random() & 1);
    }
    return (cycles_of(branch_on, outcomes) - predictable) * 2 / OUTCOMES -
           l1_latency - 1;
}

static void report(const char *name, double value)
{
    printf("%s %.2f\n", name, value);
}

static bool parse_size(const char *text, size_t *size)
{
    return sscanf(text, "%zu", size) == 1;
}

int main(int argc, char **argv)
{
    size_t l1, l2, llc;
    double l1_latency;
    char *memory;

    if (argc != 4 || !parse_size(argv[1], &l1) || !parse_size(argv[2], &l2) ||
        !parse_size(argv[3], &llc)) {
        fprintf(stderr, "usage: %s L1D-SIZE L2-SIZE LLC-SIZE\n", argv[0]);
        return 2;
    }
    memory_size = 8 * (llc > l2 ? llc : l2);

    /* The first pass lets the clock rise. */
    cycles_of(add_in_chain, NULL);
    cycles_per_ns = 64.0 * STEPS / cycles_of(add_in_chain, NULL);
    report("frequency", 1000 * cycles_per_ns);
    report("width", 129.0 * STEPS / cycles_of(fill_slots, NULL));
    l1_latency = level_latency(l1 / 2);
    report("l1-latency", l1_latency);
    /* Of a ring that is some times a cache's size, few nodes are in it. */
    report("l2-latency", level_latency(l2 / 2 < 8 * l1 ? l2 / 2 : 8 * l1));
    if (llc) {
        report("llc-latency", level_latency(llc / 4 < 6 * l2 ? llc / 4
                                                             : 6 * l2));
    }
    memory = make_ring(allocate(memory_size, MADV_HUGEPAGE), memory_size / LINE,
                       LINE);
    report("memory-latency", latency_of(memory));
    report("window", window_size(memory));
    report("memory-bandwidth", 1000 * cycles_per_ns * (double)memory_size /
                               cycles_of(read_in_order, memory));
    report("walk-latency", walk_latency());
    report("mispredict-penalty", mispredict_penalty(l1_latency));
    return 0;
}
