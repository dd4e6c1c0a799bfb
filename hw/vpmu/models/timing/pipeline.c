/*
 * Virtual PMU, timing model: an out-of-order core
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/pipeline.h"

#define CYCLES(n) ((VPMUTime)(n) * VPMU_CYCLE)
#define HOT inline __attribute__((always_inline))
#define COLD __attribute__((noinline))

/* The queue before dispatch lets the front end get so far ahead. */
#define FETCH_LEAD CYCLES(8)
/* The decoders find a direct branch that the predictor did not know of. */
#define REDIRECT_DELAY CYCLES(8)
/* Targets that are not in the BTB take longer to predict. */
#define RETURN_TIME CYCLES(2)
#define INDIRECT_TIME CYCLES(4)
#define DECODED_WAYS 4

/* A load of more than a store has written must wait for the cache. */
#define FAILED_FORWARD_DELAY CYCLES(12)
#define STORE_LIFETIME CYCLES(20)
#define SPLIT_DELAY CYCLES(1)
#define TOLD_INTERVAL CYCLES(1)

/* The decoders leave an instruction of more slots to the microcode. */
#define MAX_DECODED_SLOTS 4

#define NO_LINE UINT64_MAX

static HOT VPMUTime later(VPMUTime a, VPMUTime b)
{
    return a > b ? a : b;
}

void vpmu_pipeline_start(VPMUPipeline *p, const VPMUCore *core,
                         VPMUModels *models)
{
    vpmu_pipeline_destroy(p);
    memset(p, 0, sizeof(*p));
    p->core = core;
    p->predicts = true;
    p->fetch_slot_time = VPMU_CYCLE / MAX(core->fetch_width,
                                          core->of[VPMU_WIDTH]);
    p->taken_time = VPMU_CYCLE / core->taken_per_cycle;
    /* A mark is up to a group later than the slot that it stands for. */
    p->window = core->of[VPMU_WINDOW] + VPMU_GROUP_SLOTS / 2;
    vpmu_cache_init(&p->decoded, core->decoded_lines, DECODED_WAYS);
    vpmu_cache_start(&p->decoded);
    vpmu_branches_start(&p->branches, core);
    vpmu_memory_start(&p->memory, core, models);
}

void vpmu_pipeline_destroy(VPMUPipeline *p)
{
    vpmu_cache_destroy(&p->decoded);
    vpmu_branches_destroy(&p->branches);
}

void vpmu_pipeline_observe(VPMUPipeline *p, VPMUClassSet classes)
{
    p->report.classes |= classes;
    VPMU_FOREACH_CLASS(cls, classes) {
        p->tally.count[cls]++;
        p->unread[cls]++;
    }
    p->unread_classes |= classes;
    if (classes & p->watched) {
        p->slack -= vpmu_class_count(classes & p->watched);
    }
}

/* Adds the time from @start to @end, as far as @use does not have it yet. */
static void cover(VPMUPipeline *p, VPMUUse use, VPMUTime start, VPMUTime end)
{
    start = later(start, p->covered[use]);
    p->covered[use] = later(start, end);
    p->use[use] += p->covered[use] - start;
}

/* The front end */

/* For a line that is not the newest of its set.  Returns the extra time. */
static COLD VPMUTime fetch_line(VPMUPipeline *p, uint64_t address,
                                unsigned slots)
{
    uint64_t line = address >> VPMU_CODE_LINE_BITS;
    VPMUTime decoding = CYCLES(slots) / p->core->decode_width;
    VPMUReply reply;

    if (vpmu_cache_promote(&p->decoded, line & (p->decoded.sets - 1), line)) {
        return 0;
    }
    reply = vpmu_memory_fetch(&p->memory, address, p->block->context);
    vpmu_pipeline_observe(p, reply.classes);
    p->use[VPMU_USE_FETCH_LATENCY] += reply.time;
    p->use[VPMU_USE_ITLB_STALL] += reply.walk;
    /* One line is decoded while the next is on its way. */
    decoding = later(decoding, reply.time);
    return decoding - MIN(decoding, slots * p->fetch_slot_time);
}

static HOT VPMUTime *mark_for(VPMUPipeline *p, uint64_t slots)
{
    return &p->marks[slots / VPMU_GROUP_SLOTS % VPMU_WINDOW_MARKS];
}

/* Returns when it is dispatched, and advances @retire by its least cost. */
static HOT VPMUTime dispatch_group(VPMUPipeline *p, const VPMUUop *group,
                                   uint64_t address, VPMUTime *retire)
{
    uint64_t line = address >> VPMU_CODE_LINE_BITS;
    uint64_t slots = p->slots + group->slots;
    VPMUTime fetch = group->slots * p->fetch_slot_time;
    VPMUTime room, start, resumed;

    if (G_UNLIKELY(p->decoded.tags[(line & (p->decoded.sets - 1)) *
                                   DECODED_WAYS] != line + 1)) {
        fetch += fetch_line(p, address, group->slots);
    }
    fetch += p->fetch;
    *mark_for(p, p->slots) = *retire;
    p->slots = slots;
    p->use[VPMU_USE_RETIRED] += group->slots;
    room = later(p->dispatch, *mark_for(p, slots - p->window));
    start = later(room, fetch);
    p->use[VPMU_USE_FRONT_END] += start - room;
    p->fetch = later(fetch + FETCH_LEAD, start) - FETCH_LEAD;
    p->dispatch = start + group->latency;

    resumed = later(*retire, start);
    p->use[VPMU_USE_DRAINED] += resumed - *retire;
    *retire = resumed + group->latency;
    return start;
}

/* Loads and stores */

static VPMUUse stall_for(const VPMURequest *request, VPMULevel level)
{
    return request->access == VPMU_ACCESS_STORE ? VPMU_USE_STORE_STALL :
           level == VPMU_L2 ? VPMU_USE_L2_STALL :
           level == VPMU_MEMORY ? VPMU_USE_DRAM_STALL : VPMU_USE_LLC_STALL;
}

/* @reply tells of a miss, which holds up retirement by @stall. */
static void observe_miss(VPMUPipeline *p, const VPMURequest *request,
                         const VPMUReply *reply, VPMUTime stall)
{
    bool is_store = request->access == VPMU_ACCESS_STORE;
    VPMUTime translated = request->ready + reply->walk;

    vpmu_pipeline_observe(p, reply->classes);
    if (reply->walk) {
        p->report.walk = reply->walk;
        p->use[VPMU_USE_LOAD_WALK_PENDING + is_store] += reply->walk;
        cover(p, VPMU_USE_LOAD_WALKING + is_store, request->ready, translated);
    }
    if (!reply->level) {
        return;
    }
    /* As on silicon, the wait for a walk is put down to the L1. */
    p->use[stall_for(request, reply->level)] +=
        is_store ? stall
                 : MIN(stall, reply->time - MIN(reply->time, translated));
    if (!is_store && reply->time > translated) {
        p->use[VPMU_USE_LOAD_MISS_PENDING] += reply->time - translated;
        cover(p, VPMU_USE_LOAD_MISSING, translated, reply->time);
    }
}

static COLD VPMUTime access_lines(VPMUPipeline *p, const VPMUUop *uop,
                                  uint64_t note, VPMUTime dispatched,
                                  VPMUTime ready, VPMUTime retire)
{
    uint64_t address = vpmu_noted_address(note);
    uint64_t last = address + uop->access.size - 1;
    VPMURequest request = {
        .address = address,
        .space = uop->access.space,
        .access = uop->type == VPMU_UOP_STORE ? VPMU_ACCESS_STORE
                                              : VPMU_ACCESS_LOAD,
        .site = vpmu_noted_site(note),
        .dispatched = dispatched,
        .ready = ready,
    };
    VPMUReply reply = vpmu_memory_access(&p->memory, &request);

    /* It misses once, even if both of its lines do. */
    if ((address ^ last) > p->memory.models->data.line_mask) {
        VPMUReply second;

        request.address = last;
        second = vpmu_memory_access(&p->memory, &request);
        reply.time = later(reply.time, second.time) + SPLIT_DELAY;
        reply.classes |= second.classes;
        reply.walk = later(reply.walk, second.walk);
        reply.level = MAX(reply.level, second.level);
    }
    if (reply.classes) {
        VPMUTime done = reply.time +
                        (uop->type == VPMU_UOP_LOAD ? uop->latency : 0);

        observe_miss(p, &request, &reply, later(retire, done) - retire);
    }
    return reply.time;
}

/* Returns the time of its VPMUReply. */
static HOT VPMUTime access_memory(VPMUPipeline *p, const VPMUUop *uop,
                                  uint64_t note, VPMUTime dispatched,
                                  VPMUTime ready, VPMUTime retire)
{
    uint64_t address = vpmu_noted_address(note);
    VPMUSide *side = &p->memory.models->data;
    uint64_t index = (address >> side->line_bits) & side->recent_mask;
    uint64_t token = vpmu_line_token(side, address + uop->access.size - 1,
                                     uop->access.space);

    if (G_UNLIKELY(!vpmu_side_is_recent(side, address, token,
                                        uop->type == VPMU_UOP_STORE))) {
        return access_lines(p, uop, note, dispatched, ready, retire);
    }
    return uop->type == VPMU_UOP_LOAD ? later(ready, p->memory.arrivals[index])
                                      : ready;
}

static HOT VPMUStore *store_at(VPMUPipeline *p, uint64_t address)
{
    return &p->stores[address / sizeof(uint32_t) % VPMU_STORES];
}

static HOT uint64_t store_key(const VPMUUop *uop, uint64_t address)
{
    return address << 8 | uop->access.size;
}

/* @store is to the same address, but of another size. */
static COLD VPMUTime forward_part(VPMUPipeline *p, const VPMUStore *store,
                                  const VPMUUop *load, VPMUTime done)
{
    if ((uint8_t)store->key < load->access.size &&
        store->ready + STORE_LIFETIME > done) {
        p->use[VPMU_USE_FAILED_FORWARD] += VPMU_CYCLE;
        return later(done, store->ready) + FAILED_FORWARD_DELAY;
    }
    return later(done, store->ready);
}

static HOT VPMUTime run_load(VPMUPipeline *p, const VPMUUop *uop, uint64_t note,
                             VPMUTime dispatched, VPMUTime ready,
                             VPMUTime retire)
{
    uint64_t address = vpmu_noted_address(note);
    VPMUTime done = access_memory(p, uop, note, dispatched, ready, retire) +
                    uop->latency;
    const VPMUStore *store = store_at(p, address);
    uint64_t difference = store->key ^ store_key(uop, address);

    if (G_UNLIKELY(difference - 1 < UINT8_MAX)) {
        return forward_part(p, store, uop, done);
    }
    return later(done, store->ready & -(uint64_t)!difference);
}

static HOT VPMUTime run_store(VPMUPipeline *p, const VPMUUop *uop,
                              uint64_t note, VPMUTime dispatched,
                              VPMUTime ready, VPMUTime retire)
{
    uint64_t address = vpmu_noted_address(note);

    *store_at(p, address) = (VPMUStore) {
        store_key(uop, address), ready + uop->latency
    };
    return access_memory(p, uop, note, dispatched, ready, retire);
}

void vpmu_pipeline_tell(VPMUPipeline *p, uint64_t address, unsigned space,
                        VPMUToldAccess kind)
{
    bool is_store = kind == VPMU_TOLD_STORE;
    uint64_t line = address >> p->memory.models->data.line_bits;
    VPMURequest request = {
        .address = address,
        .space = space,
        .access = vpmu_told_access(kind),
        .site = is_store,
    };
    VPMUReply reply;

    p->told_lines[is_store] = line;
    request.dispatched = request.ready = later(p->told_busy, p->group_start);
    p->told_busy = request.dispatched + TOLD_INTERVAL;
    if (p->next && p->next->type == VPMU_UOP_TOLD) {
        request.ready = later(request.ready,
                              later(p->ready[p->next->inputs[0]],
                                    p->ready[p->next->inputs[1]]));
    }
    reply = vpmu_memory_access(&p->memory, &request);
    if (kind == VPMU_TOLD_PREFETCH) {
        return;
    }
    observe_miss(p, &request, &reply, later(p->retire, reply.time) - p->retire);
    p->told_done = is_store ? p->told_done : later(p->told_done, reply.time);
    p->use[VPMU_USE_MEMORY] += later(p->retire, reply.time) - p->retire;
    p->retire = later(p->retire, reply.time);
    if (!p->report.accessed) {
        p->report.accessed = true;
        p->report.address = address;
        p->report.space = space;
    }
}

/* Other operations */

/* Nothing runs before, or beside, what takes @cycles from @retire on. */
static VPMUTime serialize(VPMUPipeline *p, VPMUTime retire, unsigned cycles)
{
    p->dispatch = later(p->dispatch, retire + CYCLES(cycles));
    return retire + CYCLES(cycles);
}

static HOT void add_heavy_slots(VPMUPipeline *p, const VPMUOpCost *cost)
{
    p->use[VPMU_USE_HEAVY] += cost->extra_slots;
    if (cost->extra_slots >= MAX_DECODED_SLOTS) {
        p->use[VPMU_USE_MICROCODED] += VPMU_CYCLE;
        p->use[VPMU_USE_MICROCODE_SLOT] += CYCLES(cost->extra_slots);
    }
}

/* Returns when @uop, whose inputs are @ready, can start on its unit. */
static HOT VPMUTime take_unit(VPMUPipeline *p, const VPMUUop *uop,
                              VPMUTime dispatched, VPMUTime ready)
{
    VPMUOpKind kind = uop->kind;
    const VPMUOpCost *cost = &p->core->costs[kind];
    VPMUTime turn = later(p->busy[kind], dispatched);

    p->busy[kind] = turn + cost->interval * (VPMU_CYCLE / 4);
    add_heavy_slots(p, cost);
    ready = later(ready, turn);
    if (kind == VPMU_OP_DIVIDE_32 || kind == VPMU_OP_DIVIDE_64) {
        cover(p, VPMU_USE_INTEGER_DIVIDING, ready, ready + uop->latency);
    } else if (kind >= VPMU_OP_FP_DIVIDE_32 && kind <= VPMU_OP_FP_ROOT) {
        cover(p, VPMU_USE_FP_DIVIDING, ready, ready + uop->latency);
    }
    return ready;
}

static HOT void report_uop(VPMUPipeline *p, const VPMUUop *uop,
                           uint64_t address, VPMUTime issued, VPMUTime done)
{
    VPMUInsnReport *report = &p->report;

    report->issued = report->has_run ? report->issued : issued;
    report->done = later(report->done, done);
    report->has_run = true;
    if (!report->accessed &&
        (uop->type == VPMU_UOP_LOAD || uop->type == VPMU_UOP_STORE)) {
        report->accessed = true;
        report->address = address;
        report->space = uop->access.space;
    }
}

/*
 * Runs micro-ops to the block's end, and returns the clock.  If it is @careful,
 * it stops at @end, keeps the report, and saves where it has got to.
 */
static HOT VPMUTime run(VPMUPipeline *p, bool careful, const VPMUUop *end)
{
    const uint64_t *notes = p->next_note;
    VPMUTime start = p->group_start, retire = p->retire;
    const VPMUUop *uop;

    for (uop = p->next; !careful || uop < end; uop++) {
        uint64_t note = 0;
        VPMUTime ready, done;

        if (uop->type == VPMU_UOP_END) {
            break;
        }
        if (G_UNLIKELY(uop->type == VPMU_UOP_GROUP)) {
            start = dispatch_group(p, uop, p->pc + uop->offset, &retire);
            continue;
        }
        ready = later(later(p->ready[uop->inputs[0]], start),
                      p->ready[uop->inputs[1]]);
        if (uop->type == VPMU_UOP_PLAIN) {
            done = ready + uop->latency;
        } else if (uop->type == VPMU_UOP_LOAD) {
            note = *notes++;
            done = run_load(p, uop, note, start, ready, retire);
            p->use[VPMU_USE_MEMORY] += later(retire, done) - retire;
        } else if (uop->type == VPMU_UOP_STORE) {
            note = *notes++;
            done = run_store(p, uop, note, start, ready, retire);
            p->use[VPMU_USE_MEMORY] += later(retire, done) - retire;
        } else if (uop->type == VPMU_UOP_TOLD) {
            done = later(ready, p->told_done) + uop->latency;
            p->told_done = 0;
        } else if (G_UNLIKELY(vpmu_op_serializes(uop->kind))) {
            done = serialize(p, retire, p->core->costs[uop->kind].latency);
            start = done;
        } else {
            ready = take_unit(p, uop, start, ready);
            done = ready + uop->latency;
        }
        p->ready[uop->result] = done;
        retire = later(retire, done);
        if (careful) {
            report_uop(p, uop, vpmu_noted_address(note), ready, done);
        }
    }
    p->group_start = start;
    if (careful) {
        p->next = uop;
        p->next_note = notes;
    }
    return retire;
}

/* Branches */

static COLD void mispredict(VPMUPipeline *p, VPMUClassSet classes)
{
    const uint64_t *of = p->core->of;
    VPMUTime resolved = later(p->ready[p->block->decider], p->group_start);
    VPMUTime resumed = later(resolved + CYCLES(of[VPMU_MISPREDICT_PENALTY]),
                             p->dispatch);
    /* The wrong path fills the window, and then waits as any other would. */
    VPMUTime most = CYCLES(of[VPMU_WINDOW]) / of[VPMU_WIDTH] +
                    CYCLES(of[VPMU_MISPREDICT_PENALTY]);
    VPMUTime lost = MIN(resumed - p->dispatch, most);

    vpmu_pipeline_observe(p, classes);
    p->use[VPMU_USE_WRONG_PATH] += lost -
                                   MIN(lost, CYCLES(VPMU_RECOVERY_CYCLES));
    p->fetch = p->dispatch = p->last_taken = resumed;
    p->retire += CYCLES(VPMU_RECOVERY_CYCLES);
}

static COLD void end_repeating(VPMUPipeline *p, uint64_t pc)
{
    const VPMUOpCost *cost = &p->core->costs[VPMU_OP_BULK];
    unsigned slots = 1 + cost->extra_slots;

    if (pc == p->pc + p->block->places[p->block->length - 1].offset) {
        return;
    }
    p->told_lines[false] = p->told_lines[true] = NO_LINE;
    p->told_done = 0;
    p->slots += slots;
    p->use[VPMU_USE_RETIRED] += slots;
    add_heavy_slots(p, cost);
    /* Its microcode has the front end to itself. */
    p->dispatch = later(p->dispatch, p->told_busy) + CYCLES(cost->latency);
    p->retire = later(p->retire + CYCLES(slots) / p->core->of[VPMU_WIDTH],
                      p->dispatch);
}

static void find_direct_branch(VPMUPipeline *p, uint64_t next)
{
    if (!vpmu_btb_find(&p->branches, next)) {
        vpmu_btb_add(&p->branches, next);
        p->fetch += REDIRECT_DELAY;
        p->use[VPMU_USE_FETCH_LATENCY] += REDIRECT_DELAY;
        p->use[VPMU_USE_REDIRECT_STALL] += REDIRECT_DELAY;
        p->use[VPMU_USE_REDIRECT] += VPMU_CYCLE;
    }
}

/* Of the branch before @next, which has led to @pc.  Returns any mispredict. */
static HOT VPMUClassSet predict(VPMUPipeline *p, VPMUClass kind, uint64_t next,
                                uint64_t pc)
{
    VPMUBranchModel *branches = &p->branches;

    switch (kind) {
    case VPMU_CLASS_COND_NOT_TAKEN:
        return !p->predicts ||
               vpmu_predict_direction(branches, next, pc != next)
               ? 0 : vpmu_conditional_miss(pc != next);
    case VPMU_CLASS_RETURN:
        return vpmu_predict_return(branches, pc) || !p->predicts
               ? 0 : VPMU_IS(RETURN_MISS);
    case VPMU_CLASS_CALL:
    case VPMU_CLASS_JUMP:
        find_direct_branch(p, next);
        return 0;
    default:
        return !p->predicts || vpmu_predict_target(branches, next, pc)
               ? 0 : vpmu_indirect_miss(kind);
    }
}

/* A taken branch ends what is fetched at once. */
static HOT void redirect_fetch(VPMUPipeline *p, VPMUClass kind)
{
    VPMUTime taken = later(p->fetch, p->last_taken + p->taken_time);
    VPMUTime least = kind == VPMU_CLASS_RETURN ? RETURN_TIME :
                     p->branches.target_varies ? INDIRECT_TIME : 0;

    p->branches.target_varies = false;
    /* The time of a turn is a power of two. */
    if (p->core->fetches_in_turns) {
        taken += (p->last_taken - taken) & (p->taken_time - 1);
    }
    p->fetch = p->last_taken = later(taken, p->last_taken + least);
}

/* Blocks */

void vpmu_pipeline_begin(VPMUPipeline *p, const VPMUUopBlock *block,
                         uint64_t pc, const uint64_t *notes)
{
    p->block = block;
    p->next = &block->uops[1];
    p->next_note = notes;
    p->pc = pc;
    p->group_start = dispatch_group(p, &block->uops[0], pc, &p->retire);
}

void vpmu_pipeline_run_to(VPMUPipeline *p, unsigned insn)
{
    const VPMUUopBlock *block = p->block;

    /* The places lie behind the last micro-op. */
    p->retire = run(p, true, insn < block->length
                             ? &block->uops[block->places[insn].uop]
                             : (const VPMUUop *)block->places);
}

VPMUClassSet vpmu_pipeline_finish(VPMUPipeline *p, uint64_t pc)
{
    VPMUClass kind = p->block->ending;
    uint64_t next = p->pc + p->block->size;
    VPMUClassSet miss;

    p->retire = run(p, false, NULL);
    p->next = NULL;
    if (kind == VPMU_ENDS_REPEATING) {
        end_repeating(p, pc);
    }
    if (kind == VPMU_CLASS_INSN || kind >= VPMU_CLASS_FAR) {
        return 0;
    }

    miss = predict(p, kind, next, pc);
    if (kind == VPMU_CLASS_CALL || kind == VPMU_CLASS_INDIRECT_CALL) {
        vpmu_note_call(&p->branches, next);
    }
    if (pc != next) {
        vpmu_note_taken(&p->branches, next, pc);
        redirect_fetch(p, kind);
    }
    if (miss) {
        mispredict(p, miss);
    }
    return miss;
}

void vpmu_pipeline_divert(VPMUPipeline *p)
{
    p->retire = serialize(p, p->retire,
                          p->core->costs[VPMU_OP_EXCEPTION].latency);
}
