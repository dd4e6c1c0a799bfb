/*
 * One way to drive each kind of LBR, as the manuals describe them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef LBR_DRIVER_H
#define LBR_DRIVER_H

#include "lbr-kinds.h"
#include "machine.h"

#define LBR_SELECT 0x1c8
#define LBR_TOS 0x1c9
#define LBR_CTL 0x14ce
#define LBR_DEPTH 0x14cf
#define DEBUGCTL 0x1d9
#define AMD_LBR_SELECT 0xc000010e
#define AMD_DEBUG_CONFIG 0xc000010f
#define AMD_LBR_FROM0 0xc0010300
#define AMD_LBR_ON BIT(6)

enum { ADDRESSES_ONLY = 1, FLAGS_IN_FROM = 3, WITH_INFO = 5, ARCH = 0x3f };
/* No register says so. */
#define AMD_FORMAT 0x100

/* A filter is a set of kinds, and of these. */
#define ALL_KINDS (BIT(KINDS) - 1)
#define KERNEL BIT(KINDS)
#define USER BIT(KINDS + 1)
#define EVERYTHING (ALL_KINDS | KERNEL | USER)
#define CALL_STACK BIT(KINDS + 2)

struct step {
    uint32_t from, to, kind, cycles, flags;
};

struct record {
    uint64_t from, to, info;
    bool mispredicted;
};

/* The addresses are those of the first MSR of each kind, or 0. */
extern struct lbr {
    unsigned format, depth, from, to, info;
    bool has_filters, has_call_stack;
} lbr;

typedef void path_fn(uint32_t msr, uint32_t on, uint64_t argument);
path_fn tour, habit, nest, pause, jumps, amd_jumps, software_interrupt;
/* Each ends in a step from 0. */
extern const struct step tour_steps[], habit_steps[], nest_steps[],
                         pause_steps[], jump_steps[], amd_jump_steps[],
                         int_steps[];

void find_lbr(void);
void clear_records(void);
/* @debugctl has any further bits for that register. */
void record_path(path_fn *path, uint64_t argument, unsigned filter,
                 uint64_t debugctl);
/* An @age of 0 is the newest. */
struct record read_record(unsigned age);
void expect_step(unsigned age, const struct step *step);
void expect_empty_from(unsigned age);

/* Its halt ends at @vector.  Checks every record. */
void take_tour(unsigned filter, unsigned vector);

#endif
