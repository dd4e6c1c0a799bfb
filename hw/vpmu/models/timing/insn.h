/*
 * Virtual PMU, timing model: what it must know of an instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_TIMING_INSN_H
#define HW_VPMU_MODELS_TIMING_INSN_H

#include "hw/vpmu/events/event.h"

/* Instructions of one kind cost the same.  cores.c has the costs. */
typedef enum VPMUOpKind {
    VPMU_OP_ALU,
    /* These two need no execution unit.  A plain load or store is a move. */
    VPMU_OP_NOP,
    VPMU_OP_MOVE,
    VPMU_OP_BRANCH,
    /* An addition with a scaled or shifted operand, and its like */
    VPMU_OP_COMPOUND,
    VPMU_OP_MULTIPLY_32,
    VPMU_OP_MULTIPLY_64,
    VPMU_OP_MULTIPLY_HIGH,
    VPMU_OP_DIVIDE_32,
    VPMU_OP_DIVIDE_64,
    VPMU_OP_BIT_COUNT,
    VPMU_OP_BIT_SCAN,
    VPMU_OP_BIT_GATHER,
    VPMU_OP_CRC,

    VPMU_OP_VECTOR,
    VPMU_OP_VECTOR_SHIFT,
    VPMU_OP_SHUFFLE,
    /* It moves or combines data across lanes. */
    VPMU_OP_PERMUTE,
    VPMU_OP_VECTOR_MULTIPLY,
    /* It moves data between a vector and a general register. */
    VPMU_OP_TRANSFER,
    VPMU_OP_FP_ADD,
    VPMU_OP_FP_COMPARE,
    VPMU_OP_FP_MULTIPLY,
    VPMU_OP_FP_FMA,
    VPMU_OP_FP_CONVERT,
    VPMU_OP_FP_DIVIDE_32,
    VPMU_OP_FP_DIVIDE_64,
    VPMU_OP_FP_ROOT,
    VPMU_OP_AES,
    VPMU_OP_CLMUL,
    VPMU_OP_SHA,

    VPMU_OP_ATOMIC,
    VPMU_OP_MICROCODE,
    VPMU_OP_TRANSCENDENTAL,
    /* What it takes to start a copy, a fill, or the saving of state */
    VPMU_OP_BULK,

    /* These wait for all before them, and hold up all after them. */
    VPMU_OP_FENCE,
    VPMU_OP_TIMER,
    VPMU_OP_SYSTEM,
    VPMU_OP_EXCEPTION,

    VPMU_OP_KINDS
} VPMUOpKind;

static inline bool vpmu_op_is_vector(VPMUOpKind kind)
{
    return kind >= VPMU_OP_VECTOR && kind <= VPMU_OP_SHA;
}

static inline bool vpmu_op_serializes(VPMUOpKind kind)
{
    return kind >= VPMU_OP_FENCE;
}

/* What a value can pass through on its way to another instruction. */
enum {
    VPMU_REG_NONE,
    /* These two hold what passes between the parts of one instruction. */
    VPMU_REG_LOADED,
    VPMU_REG_PARTIAL,
    VPMU_REG_FLAGS,
    /* A chain of additions with carry runs on past other uses of the flags. */
    VPMU_REG_CARRY,
    VPMU_REG_GENERAL = 8,
    VPMU_REG_VECTOR = VPMU_REG_GENERAL + 32,
    VPMU_REGISTERS = VPMU_REG_VECTOR + 32
};

#define VPMU_MAX_OPERANDS 5

/* How an instruction reads memory, or how it writes it. */
typedef struct VPMUAccessInfo {
    /* In bytes, if translated code notes the address; else 0. */
    uint8_t size;
    uint8_t space;
} VPMUAccessInfo;

typedef struct VPMUInsnInfo {
    /* The source fills in these. */
    VPMUInsnClasses classes;
    uint16_t offset;
    VPMUAccessInfo load;
    VPMUAccessInfo store;

    /* The target fills in the rest.  Unused registers are VPMU_REG_NONE. */
    uint8_t kind;
    uint8_t reads[VPMU_MAX_OPERANDS];
    uint8_t writes[VPMU_MAX_OPERANDS];
    /* A further input, which is needed only for the final addition. */
    uint8_t accumulator;
    /* Of its address. */
    uint8_t base;
    uint8_t index;
    bool updates_base;
    /* It shares a slot with a conditional branch that follows it. */
    bool fuses;
    /* It is a string instruction that runs until a count is used up. */
    bool repeats;
    /* It asks for a line, and does not wait for it. */
    bool prefetches;
} VPMUInsnInfo;

/* Adds @reg to the reads or the writes, unless it is there or they are full. */
static inline void vpmu_add_operand(uint8_t *operands, unsigned reg)
{
    for (unsigned i = 0; i < VPMU_MAX_OPERANDS; i++) {
        if (!operands[i] || operands[i] == reg) {
            operands[i] = reg;
            return;
        }
    }
}

#endif
