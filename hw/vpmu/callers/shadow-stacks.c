/*
 * Virtual PMU: the callers of all tasks, with no knowledge of their kernel
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/shadow-stacks.h"

#define FIRST_CAPACITY 32
/* Two stack pointers that differ by less are of one stack. */
#define NEAR 512
/* A kernel's far branch that lands further off has left its stack for good. */
#define FAR_AWAY 65536
/* What the allocator and the table spend on a parked stack. */
#define OVERHEAD 64

/* In the place of an address space, which is never odd. */
#define KERNEL_KEY 1
#define FORK_KEY 3

typedef VPMUShadowStack Stack;
typedef VPMUShadowFrame Frame;

typedef struct Key {
    uint64_t sp;
    uint64_t space;
    /* Only for a fork */
    uint64_t pc;
} Key;

typedef struct Parked {
    Key key;
    Stack stack;
    GList link;
} Parked;

struct VPMUShadowStacks {
    GMutex lock;
    GHashTable *parked;
    /* The oldest first */
    GQueue order;
    size_t bytes;
};

/* One stack */

static size_t capacity_of(const Stack *s)
{
    return s->limit + 1 - s->frames;
}

static Stack new_stack(bool in_kernel)
{
    Frame *frames = g_new0(Frame, FIRST_CAPACITY);

    frames->return_sp = VPMU_NO_RETURN;
    return (Stack) { frames, frames + FIRST_CAPACITY - 1, frames,
                     .in_kernel = in_kernel };
}

static Stack copy_of(const Stack *s)
{
    Stack copy = *s;

    copy.frames = g_memdup2(s->frames, capacity_of(s) * sizeof(Frame));
    copy.top = copy.frames + (s->top - s->frames);
    copy.limit = copy.frames + (s->limit - s->frames);
    return copy;
}

/* A sample has room for the newest alone, and the oldest will be needed. */
static void forget_middle(Stack *s)
{
    Frame *first = s->frames + VPMU_MAX_CHAIN;
    Frame *end = s->frames + VPMU_MAX_SHADOW_FRAMES / 2;

    for (const Frame *frame = first; frame < end; frame++) {
        s->signals -= frame->kind == VPMU_FRAME_SIGNAL;
    }
    memmove(first, end, (s->top + 1 - end) * sizeof(Frame));
    s->top -= end - first;
}

static void make_room(Stack *s)
{
    size_t capacity = capacity_of(s);

    if (capacity == VPMU_MAX_SHADOW_FRAMES) {
        forget_middle(s);
        return;
    }
    s->frames = g_realloc_n(s->frames, 2 * capacity, sizeof(Frame));
    memset(s->frames + capacity, 0, capacity * sizeof(Frame));
    s->top = s->frames + capacity - 1;
    s->limit = s->top + capacity;
}

static Frame *push(Stack *s, VPMUFrameKind kind)
{
    if (s->top == s->limit) {
        make_room(s);
    }
    *++s->top = (Frame) { .kind = kind, .in_kernel = s->in_kernel };
    s->signals += kind == VPMU_FRAME_SIGNAL;
    return s->top;
}

static void pop(Stack *s)
{
    s->signals -= s->top--->kind == VPMU_FRAME_SIGNAL;
}

static uint64_t even(uint64_t sp)
{
    return sp & ~G_GUINT64_CONSTANT(1);
}

/* A signal's handler returns as if from a call, to an address that we lack. */
static void begin_handler(Stack *s, Frame *frame, uint64_t handler_sp)
{
    frame->interrupted.in_user = frame->kind == VPMU_FRAME_SIGNAL;
    if (frame->kind == VPMU_FRAME_SIGNAL) {
        push(s, VPMU_FRAME_CALL)->return_sp = even(handler_sp);
    }
}

static void end_handler(Stack *s, const Frame *frame, uint64_t pc)
{
}

#include "hw/vpmu/callers/stack-rules.c.inc"

static bool top_is_call(const Stack *s)
{
    return !(s->top->return_sp & 1);
}

/* Parked stacks.  Call these with the lock. */

static gboolean keys_are_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(a, b, sizeof(Key));
}

static size_t bytes_of(const Parked *parked)
{
    return sizeof(*parked) + capacity_of(&parked->stack) * sizeof(Frame) +
           OVERHEAD;
}

/* The caller owns what it returns. */
static Stack unpark(VPMUShadowStacks *all, Parked *parked)
{
    Stack stack = parked->stack;

    g_hash_table_remove(all->parked, parked);
    g_queue_unlink(&all->order, &parked->link);
    all->bytes -= bytes_of(parked);
    g_free(parked);
    return stack;
}

static void park(VPMUShadowStacks *all, Key key, Stack stack)
{
    Parked *stale = g_hash_table_lookup(all->parked, &key);
    Parked *parked = g_new(Parked, 1);

    if (stale) {
        g_free(unpark(all, stale).frames);
    }
    *parked = (Parked) { key, stack, { .data = parked } };
    g_hash_table_add(all->parked, parked);
    g_queue_push_tail_link(&all->order, &parked->link);
    all->bytes += bytes_of(parked);
    while (all->bytes > VPMU_MAX_PARKED_BYTES) {
        g_free(unpark(all, all->order.head->data).frames);
    }
}

VPMUShadowStacks *vpmu_shadow_stacks_new(void)
{
    VPMUShadowStacks *all = g_new0(VPMUShadowStacks, 1);

    g_mutex_init(&all->lock);
    all->parked = g_hash_table_new(g_int64_hash, keys_are_equal);
    return all;
}

void vpmu_shadow_stacks_free(VPMUShadowStacks *all)
{
    while (all->order.head) {
        g_free(unpark(all, all->order.head->data).frames);
    }
    g_hash_table_destroy(all->parked);
    g_mutex_clear(&all->lock);
    g_free(all);
}

size_t vpmu_shadow_stacks_bytes(VPMUShadowStacks *all)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all->lock);

    return all->bytes;
}

/* One vCPU */

/* The frames up to @depth are still as the instruction at @from saw them. */
static void note_change(VPMUShadowCpu *cpu, uint64_t from, size_t depth)
{
    cpu->last_pc = from;
    cpu->last_top = MIN(cpu->stack.frames + depth, cpu->stack.limit);
}

static size_t depth_of(const VPMUShadowCpu *cpu)
{
    return cpu->stack.top - cpu->stack.frames;
}

void vpmu_shadow_init(VPMUShadowCpu *cpu)
{
    *cpu = (VPMUShadowCpu) { .stack = new_stack(true) };
    note_change(cpu, 0, 0);
}

void vpmu_shadow_destroy(VPMUShadowCpu *cpu)
{
    g_free(cpu->stack.frames);
}

void vpmu_shadow_clear(VPMUShadowCpu *cpu, bool in_kernel)
{
    cpu->stack.top = cpu->stack.frames;
    cpu->stack.signals = 0;
    cpu->stack.in_kernel = in_kernel;
    note_change(cpu, 0, 0);
}

void vpmu_shadow_call(VPMUShadowCpu *cpu, uint64_t from, uint64_t return_pc,
                      uint64_t return_sp)
{
    Frame *frame = push(&cpu->stack, VPMU_FRAME_CALL);

    frame->return_pc = return_pc;
    frame->return_sp = even(return_sp);
    note_change(cpu, from, depth_of(cpu) - 1);
}

/* The call that returns to @to, though it may be below others or pop more. */
static const Frame *frame_for(const Stack *s, const VPMUShadowPlace *to)
{
    const Frame *frame = s->top;

    for (; frame->return_sp != VPMU_NO_RETURN; frame--) {
        if (frame->kind == VPMU_FRAME_CALL &&
            (frame->return_sp == even(to->sp) ||
             (frame->return_pc == to->pc &&
              to->sp - frame->return_sp < NEAR))) {
            return frame;
        }
    }
    /* Entry code may have moved its return address to another stack. */
    if (frame->kind == VPMU_FRAME_EXCEPTION && frame + 1 == s->top &&
        s->top->return_pc == to->pc) {
        return s->top;
    }
    return NULL;
}

/* Returns whether a parked stack goes on, with its top frame at @to->sp. */
static bool switch_stacks(VPMUShadowCpu *cpu, const VPMUShadowPlace *to)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cpu->all->lock);
    uint64_t space = to->in_user ? to->address_space : KERNEL_KEY;
    Key key = { even(to->sp), space };
    Parked *parked = g_hash_table_lookup(cpu->all->parked, &key);
    Stack old = cpu->stack, *s = &cpu->stack;

    /* A return just below the top frame is a jump in disguise. */
    if (!parked && (!top_is_call(&old) || old.top->return_sp - to->sp < NEAR)) {
        return false;
    }
    *s = parked ? unpark(cpu->all, parked) : new_stack(!to->in_user);
    if (top_is_call(&old)) {
        park(cpu->all, (Key) { old.top->return_sp, space }, old);
    } else {
        g_free(old.frames);
    }
    /* With a link register, a switch may call on with no stack of its own. */
    while (parked && s->top[-1].return_sp == key.sp &&
           s->top->return_pc != to->pc) {
        pop(s);
    }
    return parked;
}

void vpmu_shadow_return(VPMUShadowCpu *cpu, uint64_t from,
                        const VPMUShadowPlace *to)
{
    Stack *s = &cpu->stack;
    const Frame *frame = frame_for(s, to);

    if (!frame) {
        /* Against speculation, a switch makes calls that never return. */
        while (top_is_call(s) && to->sp - s->top->return_sp < NEAR) {
            pop(s);
        }
        frame = switch_stacks(cpu, to) ? s->top : NULL;
        if (frame && frame->return_pc != to->pc) {
            /* A task that has ended has left it behind. */
            frame = s->frames + 1;
        }
    }
    note_change(cpu, from, depth_of(cpu));
    if (frame) {
        pop_to(s, frame - 1);
    }
}

void vpmu_shadow_jump(VPMUShadowCpu *cpu, uint64_t from,
                      const VPMUShadowPlace *to)
{
    Stack *s = &cpu->stack;
    const Frame *live = s->top;

    while (live->return_sp < to->sp) {
        live--;
    }
    if (live->return_sp != VPMU_NO_RETURN) {
        note_change(cpu, from, depth_of(cpu));
        pop_dead(s, to->sp);
    } else if (to->in_user) {
        /* Above all its frames, a kernel is only in the middle of a switch. */
        if (switch_stacks(cpu, to) && s->top->return_pc == to->pc) {
            pop(s);
        }
        note_change(cpu, 0, 0);
    }
}

void vpmu_shadow_enter(VPMUShadowCpu *cpu, uint64_t from,
                       const VPMUShadowPlace *back, bool may_fork)
{
    Stack *s = &cpu->stack;

    if (back->in_user) {
        s->address_space = back->address_space;
        s->user_fp = back->fp;
    }
    if (may_fork) {
        g_mutex_lock(&cpu->all->lock);
        park(cpu->all, (Key) { back->sp, FORK_KEY, back->pc }, copy_of(s));
        g_mutex_unlock(&cpu->all->lock);
    }
    interrupt(s, back->pc, back->sp);
    s->top->interrupted.in_user = back->in_user;
    note_change(cpu, from, depth_of(cpu) - 1);
}

/* The copy stays parked, since a parent may have several children waiting. */
static void inherit(VPMUShadowCpu *cpu, const VPMUShadowPlace *to)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cpu->all->lock);
    Key key = { to->sp, FORK_KEY, to->pc };
    const Parked *parent = g_hash_table_lookup(cpu->all->parked, &key);

    if (parent) {
        g_free(cpu->stack.frames);
        cpu->stack = copy_of(&parent->stack);
        cpu->stack.in_kernel = false;
        note_change(cpu, 0, 0);
    }
}

static bool has_left_stack(const Stack *s, uint64_t sp)
{
    return !top_is_call(s) ||
           sp - s->top->return_sp + FAR_AWAY > 2 * (uint64_t)FAR_AWAY;
}

void vpmu_shadow_leave(VPMUShadowCpu *cpu, uint64_t from,
                       const VPMUShadowPlace *to, unsigned call_size)
{
    Stack *s = &cpu->stack;
    size_t depth = depth_of(cpu);
    bool is_known = true;

    if (to->in_user) {
        is_known = resume_user(s, to->pc, to->sp, call_size,
                               to->address_space != s->address_space);
    } else if (!resume_kernel(s, to->pc, to->sp) && has_left_stack(s, to->sp)) {
        pop_to(s, s->frames);
    }
    note_change(cpu, from, depth);
    if (!is_known) {
        inherit(cpu, to);
    }
}

VPMUFrameWalk vpmu_shadow_read(const VPMUShadowCpu *cpu, uint64_t pc,
                               const VPMUView *view, VPMUChain *chain)
{
    const Stack *s = &cpu->stack;
    const Frame *frame = pc == cpu->last_pc ? cpu->last_top : s->top;
    VPMUFrameWalk walk = { view->fp, view->sp, chain->in_kernel };

    for (; frame > s->frames && chain->count < VPMU_MAX_CHAIN; frame--) {
        bool is_call = frame->kind == VPMU_FRAME_CALL;

        if (walk.in_kernel && !is_call && frame->interrupted.in_user) {
            walk = (VPMUFrameWalk) { .fp = s->user_fp };
        }
        walk.floor = is_call ? frame->return_sp : frame->interrupted.sp;
        if (frame->return_pc) {
            vpmu_chain_add(chain, frame->return_pc, walk.in_kernel);
        }
    }
    return walk;
}
