/*
 * Virtual PMU: how a shadow stack follows exceptions and signals
 *
 * The profiler's stacks and the sessions' both include this.  The one keeps
 * costs in its frames, and the other must be fast, so each brings its own types
 * Stack and Frame, and these functions:
 *
 *   push(), pop()    keep the count of signals; push() may fail
 *   begin_handler()  follows the push of an exception's or a signal's frame
 *   end_handler()    comes before the pop of one, with the PC that goes on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* Makes @frame the top. */
static inline void pop_to(Stack *s, const Frame *frame)
{
    while (s->top > frame) {
        pop(s);
    }
}

static void pop_dead(Stack *s, uint64_t sp)
{
    while (s->top->return_sp <= sp && s->top->return_sp != VPMU_NO_RETURN) {
        pop(s);
    }
}

/* The exception by which the task has left user mode, if that is known. */
static Frame *first_kernel_frame(const Stack *s)
{
    Frame *frame = s->top;

    while (frame->in_kernel) {
        frame--;
    }
    return frame + 1;
}

static void divert(Stack *s, VPMUFrameKind kind, uint64_t pc, uint64_t sp,
                   uint64_t handler_sp)
{
    Frame *frame = push(s, kind);

    if (frame) {
        frame->return_pc = pc;
        /* It outlives its handler, which returns through a system call. */
        frame->return_sp = handler_sp | 1;
        frame->interrupted.sp = sp;
    }
    begin_handler(s, frame, handler_sp);
}

static void interrupt(Stack *s, uint64_t pc, uint64_t sp)
{
    s->in_kernel = true;
    divert(s, VPMU_FRAME_EXCEPTION, pc, sp, VPMU_NO_RETURN);
}

static void resume(Stack *s, const Frame *frame, uint64_t pc)
{
    end_handler(s, frame, pc);
    pop_to(s, frame - 1);
}

/* Returns whether this far branch within the kernel has ended an exception. */
static bool resume_kernel(Stack *s, uint64_t pc, uint64_t sp)
{
    const Frame *frame = s->top;

    while (frame > s->frames && frame->kind < VPMU_FRAME_EXCEPTION) {
        frame--;
    }
    if (frame->kind != VPMU_FRAME_EXCEPTION || frame->interrupted.sp != sp) {
        return false;
    }
    resume(s, frame, pc);
    return true;
}

static const Frame *last_signal(const Stack *s)
{
    const Frame *frame = s->top;

    while (s->signals && frame->kind != VPMU_FRAME_SIGNAL) {
        frame--;
    }
    return s->signals ? frame : NULL;
}

/*
 * The kernel has gone to user mode, where a call would push @call_size bytes.
 * If that is not where it came from, it has started a signal's handler, or
 * ended one; or else the task @is_new.  Returns false, with the stack empty, if
 * nothing is known of the code that goes on.
 */
static bool resume_user(Stack *s, uint64_t pc, uint64_t sp, unsigned call_size,
                        bool is_new)
{
    const Frame *entry = first_kernel_frame(s);
    const Frame *signal;
    uint64_t old_pc, old_sp;

    s->in_kernel = false;
    if (entry > s->top || entry->kind != VPMU_FRAME_EXCEPTION ||
        (is_new && entry->interrupted.sp != sp)) {
        pop_to(s, s->frames);
        return false;
    }
    old_pc = entry->return_pc;
    old_sp = entry->interrupted.sp;
    resume(s, entry, old_sp == sp ? pc : old_pc);
    if (old_sp == sp) {
        return true;
    }

    signal = last_signal(s);
    if (signal && signal->interrupted.sp == sp) {
        resume(s, signal, pc);
        return true;
    }
    /* One handler has ended, and the next begins in its place. */
    if (signal && signal->return_sp == ((sp + call_size) | 1)) {
        old_pc = signal->return_pc;
        old_sp = signal->interrupted.sp;
        resume(s, signal, old_pc);
    }
    divert(s, VPMU_FRAME_SIGNAL, old_pc, old_sp, sp + call_size);
    return true;
}
