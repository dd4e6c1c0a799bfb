/*
 * Routines that each wait for one part of a core
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define NODES 65536
#define STEPS 200000
#define ROUTINE __attribute__((noinline))
#define OPAQUE(x) asm volatile("" : "+r"(x))

static struct node {
    struct node *next;
} __attribute__((aligned(64))) nodes[NODES];

static uint64_t state = 1;
uint64_t sink;

static inline uint64_t next_random(void)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

/* One ring through 4 MiB, with no stride. */
static ROUTINE void link_nodes(void)
{
    for (size_t i = 0; i < NODES; i++) {
        nodes[i].next = &nodes[(i * 20021 + 1) % NODES];
    }
}

ROUTINE void chase(void)
{
    struct node *node = nodes;

    for (int i = 0; i < STEPS; i++) {
        asm volatile(".globl missing_load; missing_load:" : "+r"(node));
        node = node->next;
        asm volatile(".globl after_load; after_load: .rept 6; nop; .endr"
                     : "+r"(node));
    }
    sink = (uintptr_t)node;
}

ROUTINE void branch_at_random(void)
{
    for (int i = 0; i < STEPS; i++) {
        if (next_random() & 1) {
            asm volatile("nop");
        }
    }
}

ROUTINE void divide(void)
{
    uint64_t value = UINT64_MAX, by = 1;

    OPAQUE(by);
    for (int i = 0; i < STEPS; i++) {
        value /= by;
    }
    sink = value;
}

ROUTINE void run_huge_loop(void)
{
    /* It is larger than any L1. */
    for (int i = 0; i < 50; i++) {
        asm volatile(".rept 4000; nop; .balign 64; .endr");
    }
}

/* It has more instructions than the chase, and takes far less time. */
ROUTINE void spin(void)
{
    for (int i = 0; i < STEPS; i++) {
        asm volatile(".rept 22; nop; .endr");
    }
}

int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "chase")) {
            link_nodes();
            chase();
        } else if (!strcmp(argv[i], "branch")) {
            branch_at_random();
        } else if (!strcmp(argv[i], "divide")) {
            divide();
        } else if (!strcmp(argv[i], "code")) {
            run_huge_loop();
        } else if (!strcmp(argv[i], "spin")) {
            spin();
        } else {
            return 2;
        }
    }
    return 0;
}
