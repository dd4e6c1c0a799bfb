/*
 * Virtual PMU: the callers of all tasks, with no knowledge of their kernel
 *
 * Each vCPU has the stack of the task that it runs, from the program's entry to
 * the kernel's innermost function.  A switch of tasks, or of coroutines, shows
 * as a return whose stack pointer fits no frame.  The stack is then parked,
 * under the stack pointer with which its own top frame will return.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_CALLERS_SHADOW_STACKS_H
#define HW_VPMU_CALLERS_SHADOW_STACKS_H

#include "hw/vpmu/callers/chain.h"
#include "hw/vpmu/callers/frame-pointers.h"
#include "hw/vpmu/callers/frames.h"

/* A deeper stack forgets frames from its middle. */
#define VPMU_MAX_SHADOW_FRAMES 8192
/* For the stacks of tasks that do not run.  The oldest are forgotten first. */
#define VPMU_MAX_PARKED_BYTES (64 << 20)

typedef struct VPMUShadowFrame {
    uint64_t return_pc;
    /*
     * It is dead once the stack pointer has risen to this.  That is even in a
     * call's frame and odd in any other, so one test tells a plain return.
     */
    uint64_t return_sp;
    uint8_t kind;
    bool in_kernel;
    struct {
        bool in_user;
        uint64_t sp;
    } interrupted;
} VPMUShadowFrame;

typedef struct VPMUShadowStack {
    VPMUShadowFrame *top;
    /* The last that there is room for. */
    VPMUShadowFrame *limit;
    /* The first is a sentinel. */
    VPMUShadowFrame *frames;
    uint32_t signals;
    bool in_kernel;
    /* As the task last left user mode. */
    uint64_t address_space;
    uint64_t user_fp;
} VPMUShadowStack;

/* What all vCPUs share, since tasks move between them. */
typedef struct VPMUShadowStacks VPMUShadowStacks;

/* Translated code does the usual call and return itself: see gen-calls.c. */
typedef struct VPMUShadowCpu {
    VPMUShadowStack stack;
    /*
     * The last instruction to change the stack, and the top that it ran under.
     * A sample is taken once its instruction has retired, and so needs these.
     */
    uint64_t last_pc;
    VPMUShadowFrame *last_top;
    /* NULL while nobody follows calls. */
    VPMUShadowStacks *all;
} VPMUShadowCpu;

/* Registers, on one side of a branch. */
typedef struct VPMUShadowPlace {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
    uint64_t address_space;
    bool in_user;
} VPMUShadowPlace;

VPMUShadowStacks *vpmu_shadow_stacks_new(void);
void vpmu_shadow_stacks_free(VPMUShadowStacks *all);
size_t vpmu_shadow_stacks_bytes(VPMUShadowStacks *all);

void vpmu_shadow_init(VPMUShadowCpu *cpu);
void vpmu_shadow_destroy(VPMUShadowCpu *cpu);
/* Forgets all frames of the running task. */
void vpmu_shadow_clear(VPMUShadowCpu *cpu, bool in_kernel);

/* In these four, @from is the address of the instruction that has retired. */

void vpmu_shadow_call(VPMUShadowCpu *cpu, uint64_t from, uint64_t return_pc,
                      uint64_t return_sp);
void vpmu_shadow_return(VPMUShadowCpu *cpu, uint64_t from,
                        const VPMUShadowPlace *to);
/* An indirect jump, with a stack pointer that says the top frame is dead. */
void vpmu_shadow_jump(VPMUShadowCpu *cpu, uint64_t from,
                      const VPMUShadowPlace *to);
/* A far branch from the kernel.  A call in user mode pushes @call_size. */
void vpmu_shadow_leave(VPMUShadowCpu *cpu, uint64_t from,
                       const VPMUShadowPlace *to, unsigned call_size);

/*
 * An exception, an interrupt or a system call, which would return to @back.  If
 * it @may_fork, a copy of the task may return there too.
 */
void vpmu_shadow_enter(VPMUShadowCpu *cpu, uint64_t from,
                       const VPMUShadowPlace *back, bool may_fork);

/*
 * Adds the callers of @pc to @chain.  Returns where frame pointers can tell of
 * older ones, given the vCPU's @view.
 */
VPMUFrameWalk vpmu_shadow_read(const VPMUShadowCpu *cpu, uint64_t pc,
                               const VPMUView *view, VPMUChain *chain);

#endif
