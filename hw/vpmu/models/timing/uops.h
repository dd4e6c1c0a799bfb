/*
 * Virtual PMU, timing model: a block, reduced to micro-ops
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_UOPS_H
#define HW_VPMU_MODELS_TIMING_UOPS_H

#include "hw/vpmu/models/timing/cores.h"

/* The model dispatches instructions in groups, from one line of code each. */
#define VPMU_GROUP_SLOTS 16
#define VPMU_CODE_LINE_BITS 6

typedef enum VPMUUopType {
    /* It has a latency, and competes for no unit of its own. */
    VPMU_UOP_PLAIN,
    /* Each of these two takes the next address that the block has noted. */
    VPMU_UOP_LOAD,
    VPMU_UOP_STORE,
    VPMU_UOP_END,
    VPMU_UOP_GROUP,
    /* It costs what the core's table says of its kind. */
    VPMU_UOP_COSTED,
    /* It stands for accesses that the model is told of one by one. */
    VPMU_UOP_TOLD,
} VPMUUopType;

typedef struct VPMUUop {
    uint8_t type;
    union {
        struct {
            uint8_t inputs[2];
            uint8_t result;
        };
        /* For a group */
        uint8_t slots;
    };
    /* In ticks.  For a group, this is how long its dispatch takes. */
    uint16_t latency;
    union {
        VPMUAccessInfo access;
        /* For a group: from the start of the block. */
        uint16_t offset;
        uint8_t kind;
    };
} VPMUUop;

/*
 * Translated code notes an address in one word: its low 57 bits, above a hash
 * of the instruction's place, above a bit that is set for a store.
 */
#define VPMU_NOTE_SHIFT 7

static inline unsigned vpmu_note_tag(unsigned offset, bool is_store)
{
    return (offset ^ offset >> 6) % 64 << 1 | is_store;
}

static inline uint64_t vpmu_noted_address(uint64_t note)
{
    return (int64_t)note >> VPMU_NOTE_SHIFT;
}

static inline unsigned vpmu_noted_site(uint64_t note)
{
    return note % (1 << VPMU_NOTE_SHIFT);
}

typedef struct VPMUInsnPlace {
    /* Its first micro-op, which comes after that of a group that it starts. */
    uint16_t uop;
    uint16_t offset;
} VPMUInsnPlace;

/* In place of a class of branch: the last instruction may jump to itself. */
#define VPMU_ENDS_REPEATING VPMU_CLASS_LOAD

typedef struct VPMUUopBlock {
    const VPMUInsnPlace *places;
    /* The space of its code; the caller sets this. */
    uint8_t context;
    /* How many addresses it notes. */
    uint16_t addresses;
    /* In instructions, and in bytes */
    uint16_t length;
    uint16_t size;
    /* The VPMUClass of its branch, or VPMU_CLASS_INSN if it has none. */
    uint8_t ending;
    /* The register that the branch waits for. */
    uint8_t decider;
    /* The first is a group, and the last is an end. */
    VPMUUop uops[];
} VPMUUopBlock;

/* Free it with g_free().  @size is the number of bytes that @insns take. */
VPMUUopBlock *vpmu_uop_block_new(const VPMUCore *core,
                                 const VPMUInsnInfo *insns, unsigned length,
                                 unsigned size);

/* No run of @block takes longer, save for a queue of earlier misses. */
VPMUTime vpmu_uop_block_worst_case(const VPMUCore *core,
                                   const VPMUUopBlock *block);

#endif
