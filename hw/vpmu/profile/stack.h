/*
 * Virtual PMU, profiler: one task's shadow stack
 *
 * It follows calls and returns, and so needs no frame pointers.  Where they do
 * not pair up, as after longjmp() or a C++ exception, the stack pointer tells
 * which frames are dead.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROFILE_STACK_H
#define HW_VPMU_PROFILE_STACK_H

#include "hw/vpmu/callers/frames.h"
#include "hw/vpmu/profile/graph.h"

/* Deeper calls are counted, but get no frame and so no inclusive cost. */
#define VPMU_MAX_USER_FRAMES (1 << 18)
#define VPMU_MAX_FRAMES (VPMU_MAX_USER_FRAMES + 1024)

/*
 * How the task has left its last code.  The function that it has gone to is
 * known only once that runs, which a page fault or a signal can put off.
 */
typedef struct VPMUTransfer {
    /* NULL in a task that has yet to run. */
    VPMUCode *site;
    bool is_call;
    bool is_indirect;
    /* Of a call: the PC and the stack pointer after its return. */
    uint64_t return_pc;
    uint64_t return_sp;
} VPMUTransfer;

typedef struct VPMUFrame {
    VPMUFunction *function;
    VPMUArc *arc;
    VPMUPath *path;
    uint8_t kind;
    bool in_kernel;
    /* No frame below has its function, so its cost is the function's. */
    bool is_outermost;
    uint64_t return_pc;
    /* It is dead once the stack pointer has risen to this. */
    uint64_t return_sp;
    union {
        /* What the task had spent as the function began. */
        VPMUCosts before;
        struct {
            VPMUTransfer transfer;
            uint64_t sp;
        } interrupted;
    };
} VPMUFrame;

typedef struct VPMUStack {
    /* The first is a sentinel, with no function. */
    VPMUFrame *frames;
    VPMUFrame *top;
    VPMUTransfer transfer;
    /* Its owner keeps these four up to date. */
    VPMUCosts spent;
    bool has_modelled_costs;
    bool in_kernel;
    /* Calls count now, provided that they are in focus. */
    bool counts;
    /* Frames whose function is a focus; plus one, if all are in focus. */
    uint32_t focus;
    uint32_t signals;
    uint32_t capacity;
    /* The part of @spent that paths have been given. */
    uint64_t shared_out[VPMU_PATH_COSTS];
    VPMUGraph *graph;
} VPMUStack;

void vpmu_stack_init(VPMUStack *s, VPMUGraph *g, VPMUPath *root,
                     bool needs_focus);

/* Ends all its frames first. */
void vpmu_stack_destroy(VPMUStack *s);

/* Gives the empty @child the frames that @parent has in user mode. */
void vpmu_stack_fork(VPMUStack *child, const VPMUStack *parent);

/* Ends the frames of user mode, and moves the kernel's to @root. */
void vpmu_stack_restart(VPMUStack *s, VPMUPath *root);

void vpmu_stack_enter_function(VPMUStack *s, const VPMUCode *code, uint64_t sp);

/* Whether @code, which is about to run, needs vpmu_stack_enter_function(). */
static inline bool vpmu_stack_changes(const VPMUStack *s, const VPMUCode *code)
{
    return s->transfer.is_call || s->top->function != code->function;
}

/* A return instruction has led to @pc and @sp. */
void vpmu_stack_return(VPMUStack *s, uint64_t pc, uint64_t sp);

/* The same, but the task is suspended, and those registers are another's. */
void vpmu_stack_suspend(VPMUStack *s);

/* An exception, interrupt or system call, which would return to @pc and @sp. */
void vpmu_stack_interrupt(VPMUStack *s, uint64_t pc, uint64_t sp);

/* A far branch within the kernel, which may end one of those. */
void vpmu_stack_resume_kernel(VPMUStack *s, uint64_t pc, uint64_t sp);

/*
 * The kernel has gone to user mode, where a call would push @call_size bytes.
 * If that is not where it came from, it has started a signal's handler, or
 * ended one; or else the task @is_new, and is a thread with its own stack.
 */
void vpmu_stack_resume_user(VPMUStack *s, uint64_t pc, uint64_t sp,
                            unsigned call_size, bool is_new);

#endif
