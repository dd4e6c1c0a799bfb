/*
 * Decoding a trace with OpenCSD, the library that perf uses
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_CORESIGHT_OPENCSD_H
#define TESTS_UNIT_CORESIGHT_OPENCSD_H

typedef enum StepKind {
    /* @value is the address. */
    STEP_INSN = 'i',
    /* @value is the return address, and @type what its packet says. */
    STEP_EXCEPTION = 'x',
    STEP_RETURN = 'r',
    /* Something was left out before here. */
    STEP_GAP = 'g',
    STEP_OVERFLOW = 'o',
    STEP_TIME = 't',
    /* A bad packet, or a walk through what is not code. */
    STEP_ERROR = 'e',
} StepKind;

typedef struct Step {
    StepKind kind;
    uint64_t value;
    unsigned type;
    unsigned level;
    uint32_t context_id;
    uint32_t vmid;
} Step;

typedef struct Source {
    /* An ETE's trace is bare, and an ETMv4's is in frames. */
    bool is_ete;
    unsigned id;
    /* Fails if there is no instruction there. */
    bool (*fetch)(uint64_t address, uint32_t *insn);
} Source;

/* Returns an array of Step. */
GArray *opencsd_decode(const Source *source, const uint8_t *trace, size_t size);

#endif
