/*
 * Virtual PMU, profiler: one task's shadow stack
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/profile/stack.h"

#define FIRST_CAPACITY 64

typedef VPMUStack Stack;
typedef VPMUFrame Frame;

static void count_frames(VPMUStack *s, int sign)
{
    for (VPMUFrame *frame = s->frames; frame <= s->top; frame++) {
        if (frame->function) {
            frame->function->frames += sign;
        }
    }
}

/* Call before each push and pop. */
static inline void prepare_change(VPMUStack *s)
{
    VPMUGraph *g = s->graph;

    if (G_UNLIKELY(g->stack_in_use != s)) {
        if (g->stack_in_use) {
            count_frames(g->stack_in_use, -1);
        }
        count_frames(s, 1);
        g->stack_in_use = s;
    }
    for (VPMUCost cost = 0; cost < VPMU_PATH_COSTS; cost++) {
        s->top->path->self[cost] += s->spent.of[cost] - s->shared_out[cost];
        s->shared_out[cost] = s->spent.of[cost];
    }
}

static void grow(VPMUStack *s)
{
    size_t depth = s->top - s->frames;

    g_assert(s->capacity >= FIRST_CAPACITY);
    s->graph->bytes += s->capacity * sizeof(VPMUFrame);
    s->capacity *= 2;
    s->frames = g_renew(VPMUFrame, s->frames, s->capacity);
    s->top = s->frames + depth;
}

/* Returns NULL if there is no room.  The caller fills in the rest. */
static inline VPMUFrame *push(VPMUStack *s, VPMUFrameKind kind)
{
    size_t depth = s->top - s->frames + 1;

    if (G_UNLIKELY(depth > VPMU_MAX_USER_FRAMES) &&
        (!s->in_kernel || depth > VPMU_MAX_FRAMES)) {
        s->graph->lacks_frames = true;
        return NULL;
    }
    prepare_change(s);
    if (G_UNLIKELY(depth == s->capacity)) {
        grow(s);
    }
    s->top++;
    s->top->kind = kind;
    s->top->in_kernel = s->in_kernel;
    s->signals += kind == VPMU_FRAME_SIGNAL;
    return s->top;
}

static inline void open_frame(VPMUStack *s, VPMUFunction *function,
                              VPMUArc *arc)
{
    VPMUFrame *frame = s->top;
    VPMUPath *from = frame[-1].path;

    frame->function = function;
    frame->arc = arc;
    frame->path = from;
    if (!function) {
        return;
    }
    if (arc && arc->from == from) {
        frame->path = arc->to;
    } else {
        frame->path = vpmu_graph_path(s->graph, from, function);
        if (arc) {
            arc->from = from;
            arc->to = frame->path;
        }
    }
    frame->is_outermost = !function->frames++;
    frame->before = s->spent;
    s->focus += function->symbol.is_focus;
}

static inline void close_cost(const VPMUStack *s, const VPMUFrame *frame,
                              VPMUCost cost)
{
    uint64_t spent = s->spent.of[cost] - frame->before.of[cost];

    if (frame->is_outermost) {
        frame->function->inclusive.of[cost] += spent;
    }
    if (frame->arc) {
        frame->arc->inclusive.of[cost] += spent;
    }
}

static inline void pop(VPMUStack *s)
{
    VPMUFrame *frame = s->top;
    VPMUFunction *function = frame->function;

    prepare_change(s);
    s->top--;
    if (!function) {
        s->signals -= frame->kind == VPMU_FRAME_SIGNAL;
        return;
    }
    function->frames--;
    s->focus -= function->symbol.is_focus;
    close_cost(s, frame, VPMU_COST_INSNS);
    if (s->has_modelled_costs) {
        for (VPMUCost cost = VPMU_COST_CYCLES; cost < VPMU_COSTS; cost++) {
            close_cost(s, frame, cost);
        }
    }
}

static void begin_handler(VPMUStack *s, VPMUFrame *frame, uint64_t handler_sp)
{
    if (frame) {
        frame->interrupted.transfer = s->transfer;
        open_frame(s, NULL, NULL);
    }
    s->transfer = (VPMUTransfer) {
        .site = s->transfer.site,
        .is_call = true,
        .return_sp = handler_sp,
    };
}

/* The kernel may have moved the PC, as it does to restart a system call. */
static void end_handler(VPMUStack *s, const VPMUFrame *frame, uint64_t pc)
{
    s->transfer = frame->interrupted.transfer;
    s->transfer.is_call &= frame->return_pc == pc;
}

#include "hw/vpmu/callers/stack-rules.c.inc"

void vpmu_stack_init(VPMUStack *s, VPMUGraph *g, VPMUPath *root,
                     bool needs_focus)
{
    *s = (VPMUStack) {
        .frames = g_new0(VPMUFrame, FIRST_CAPACITY),
        .capacity = FIRST_CAPACITY,
        .focus = !needs_focus,
        .graph = g,
    };
    g->bytes += FIRST_CAPACITY * sizeof(VPMUFrame);
    s->top = s->frames;
    s->top->path = root;
    s->top->return_sp = VPMU_NO_RETURN;
}

void vpmu_stack_destroy(VPMUStack *s)
{
    prepare_change(s);
    pop_to(s, s->frames);
    s->graph->stack_in_use = NULL;
    s->graph->bytes -= s->capacity * sizeof(VPMUFrame);
    g_free(s->frames);
}

/* No call is counted for these. */
static void inherit(VPMUStack *s, const VPMUFrame *frames, size_t count)
{
    s->in_kernel = true;
    for (size_t i = 0; i < count && push(s, frames[i].kind); i++) {
        *s->top = frames[i];
        open_frame(s, frames[i].function, frames[i].arc);
    }
}

void vpmu_stack_fork(VPMUStack *child, const VPMUStack *parent)
{
    const VPMUFrame *last = MIN(first_kernel_frame(parent), parent->top);

    child->frames->path = parent->frames->path;
    inherit(child, parent->frames + 1, last - parent->frames);
}

void vpmu_stack_restart(VPMUStack *s, VPMUPath *root)
{
    const VPMUFrame *first = first_kernel_frame(s);
    size_t count = s->top + 1 - first;
    g_autofree VPMUFrame *kept = g_memdup2(first, count * sizeof(*first));

    prepare_change(s);
    pop_to(s, s->frames);
    s->frames->path = root;
    if (count) {
        inherit(s, kept, count);
    }
}

/* The frame that the top one has come from by jumps alone. */
static inline VPMUFrame *last_call(const VPMUStack *s)
{
    VPMUFrame *frame = s->top;

    while (frame->kind == VPMU_FRAME_JUMP) {
        frame--;
    }
    return frame;
}

static VPMUArc *arc_to(VPMUStack *s, VPMUCode *site, VPMUFunction *callee)
{
    if (site && (!site->last_arc || site->last_arc->callee != callee)) {
        site->last_arc = vpmu_graph_arc(s->graph, site, callee);
    }
    return site ? site->last_arc : NULL;
}

static void count_call(VPMUStack *s, VPMUFunction *function, VPMUArc *arc)
{
    if (s->counts && (s->focus || function->symbol.is_focus)) {
        function->calls++;
        if (arc) {
            arc->calls++;
        }
    }
}

static void call(VPMUStack *s, VPMUFunction *function, VPMUFrameKind kind)
{
    VPMUArc *arc = arc_to(s, s->transfer.site, function);

    count_call(s, function, arc);
    if (push(s, kind)) {
        s->top->return_pc = s->transfer.return_pc;
        s->top->return_sp = s->transfer.return_sp;
        open_frame(s, function, arc);
    }
}

static VPMUFrame *find_frame(const VPMUStack *s, const VPMUFrame *lowest,
                             const VPMUFunction *function)
{
    for (VPMUFrame *frame = s->top; frame >= lowest; frame--) {
        if (frame->function == function) {
            return frame;
        }
    }
    return NULL;
}

static void jump(VPMUStack *s, const VPMUCode *code, uint64_t sp)
{
    VPMUFunction *function = code->function;
    VPMUFrame *frame;

    /* With a link register, a live function may have nothing on the stack. */
    if (s->top->return_sp != sp) {
        pop_dead(s, sp);
    }
    /* Functions that jump to each other in a circle share their frames. */
    frame = find_frame(s, last_call(s), function);
    if (!frame && s->signals && !s->in_kernel && !code->is_entry &&
        s->transfer.is_indirect) {
        /* A longjmp() from a signal stack, which may lie above the other. */
        frame = find_frame(s, s->frames, function);
    }
    if (frame) {
        pop_to(s, frame);
        if (code->is_entry) {
            count_call(s, function, arc_to(s, s->transfer.site, function));
        }
        return;
    }

    s->transfer.return_sp = s->top->return_sp;
    if (s->top == s->frames || !s->top->function) {
        /* Its callers are unknown, and will show as it returns to them. */
        s->transfer.return_sp = sp + 1;
    }
    if (code->is_entry) {
        call(s, function, VPMU_FRAME_JUMP);
    } else if (push(s, VPMU_FRAME_JUMP)) {
        s->top->return_sp = s->transfer.return_sp;
        open_frame(s, function, NULL);
    }
}

void vpmu_stack_enter_function(VPMUStack *s, const VPMUCode *code, uint64_t sp)
{
    VPMUFrame *top = s->top;
    VPMUFrameKind kind = s->transfer.is_call ? VPMU_FRAME_CALL : top->kind;

    if (s->transfer.is_call) {
        call(s, code->function, kind);
    } else if (top->arc && top->function->symbol.role == VPMU_ROLE_LINKER &&
               top->function->symbol.object != code->function->symbol.object &&
               code->is_entry) {
        s->transfer = (VPMUTransfer) {
            .site = top->arc->site,
            .return_pc = top->return_pc,
            .return_sp = top->return_sp,
        };
        pop(s);
        call(s, code->function, kind);
    } else {
        jump(s, code, sp);
    }
    s->transfer.is_call = false;
}

void vpmu_stack_return(VPMUStack *s, uint64_t pc, uint64_t sp)
{
    VPMUFrame *frame = last_call(s);

    /*
     * Entry code moves its return address, and an interrupt has its own stack.
     * So the address decides, unless this may be a call that got no frame.
     */
    if (frame->function && frame->return_pc == pc &&
        (frame->return_sp == sp || s->in_kernel ||
         s->top - s->frames < VPMU_MAX_USER_FRAMES)) {
        pop_to(s, frame - 1);
    } else {
        pop_dead(s, sp);
    }
}

void vpmu_stack_suspend(VPMUStack *s)
{
    VPMUFrame *frame = last_call(s);

    pop_to(s, frame->function ? frame - 1 : frame);
}

void vpmu_stack_interrupt(VPMUStack *s, uint64_t pc, uint64_t sp)
{
    interrupt(s, pc, sp);
}

void vpmu_stack_resume_kernel(VPMUStack *s, uint64_t pc, uint64_t sp)
{
    resume_kernel(s, pc, sp);
}

void vpmu_stack_resume_user(VPMUStack *s, uint64_t pc, uint64_t sp,
                            unsigned call_size, bool is_new)
{
    if (!resume_user(s, pc, sp, call_size, is_new)) {
        s->transfer = (VPMUTransfer) {};
    }
}
