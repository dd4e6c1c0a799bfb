/*
 * Virtual PMU, timing model: how long the caches and TLBs take
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/timing/memory.h"

#define CYCLES(n) ((VPMUTime)(n) * VPMU_CYCLE)

#define SECOND_TLB_DELAY CYCLES(7)
#define WALKERS 4
/* Page tables take room in the caches, at lines where no memory is. */
#define TABLE_LINES (1ull << 58)
#define PAGES_PER_TABLE_LINE_BITS 3

/* From so many earlier misses on, a line of a run counts as prefetched. */
#define TRAINED 2
/* Each further miss of a run lets the prefetcher get so many lines ahead. */
#define LEAD_PER_MISS 4

/* A prefetched line is not always in the L1 yet. */
#define PREFETCHED_DELAY CYCLES(2)

/* The predictor runs ahead of the fetch, and so hides part of a miss. */
#define EXPOSED_PART(delay) ((delay) / 2)
#define CODE_LINE_INTERVAL CYCLES(4)

static VPMULevelTiming level_timing(const VPMUCore *core, VPMULevel level,
                                    VPMUTime stream_interval)
{
    uint64_t latency = vpmu_core_latency(core, level);

    return (VPMULevelTiming) {
        .delay = CYCLES(latency - core->of[VPMU_L1_LATENCY]),
        .demand_interval = MAX(CYCLES(latency) / core->miss_buffers,
                               stream_interval),
        .stream_interval = stream_interval,
    };
}

void vpmu_memory_start(VPMUTimedMemory *m, const VPMUCore *core,
                       VPMUModels *models)
{
    VPMUTime line_time = CYCLES(core->geometry.of[VPMU_CACHE_LINE]) *
                         core->of[VPMU_FREQUENCY] /
                         core->of[VPMU_MEMORY_BANDWIDTH];

    memset(m, 0, sizeof(*m));
    m->models = models;
    m->walk = CYCLES(core->of[VPMU_WALK_LATENCY]);
    m->levels[VPMU_L2] = level_timing(core, VPMU_L2, CYCLES(core->l2_interval));
    m->levels[VPMU_LLC] = level_timing(core, VPMU_LLC,
                                       CYCLES(core->of[VPMU_LLC_LATENCY]) / 16);
    m->levels[VPMU_MEMORY] = level_timing(core, VPMU_MEMORY, line_time);
    m->levels[VPMU_PEER] = m->levels[VPMU_LLC];
    m->levels[VPMU_WRITER] = level_timing(core, VPMU_WRITER,
                                          m->levels[VPMU_LLC].stream_interval);
}

/*
 * Returns when a resource lets one more user start.  Users are served in the
 * order of dispatch and not of readiness, or one that waits for its inputs
 * would hold up later ones that do not.
 */
static VPMUTime take_turn(VPMUTime *busy, VPMUTime dispatched,
                          VPMUTime interval)
{
    VPMUTime turn = MAX(*busy, dispatched);

    *busy = turn + interval;
    return turn;
}

static VPMUTime walk_time(VPMUTimedMemory *m, uint64_t address)
{
    uint64_t line = TABLE_LINES +
                    (address >> VPMU_PAGE_BITS >> PAGES_PER_TABLE_LINE_BITS);
    VPMULevel level = vpmu_models_fill(m->models, line, VPMU_ACCESS_LOAD);

    return m->walk + m->levels[level].delay - m->levels[VPMU_L2].delay;
}

/* Returns when @request has its physical address, and sets @reply's walk. */
static VPMUTime translated(VPMUTimedMemory *m, const VPMURequest *request,
                           VPMUReply *reply)
{
    uint64_t page = request->address >> VPMU_PAGE_BITS;
    uint64_t *entry = &m->pages[page % VPMU_FIRST_TLB_PAGES];
    VPMUTime walk, turn;

    if (!reply->classes) {
        bool hits = *entry == page;

        *entry = page;
        return request->ready + (hits ? 0 : SECOND_TLB_DELAY);
    }
    *entry = page;
    walk = reply->walk = walk_time(m, request->address);
    turn = take_turn(&m->walker_busy, request->dispatched, walk / WALKERS);
    return MAX(turn, request->ready) + walk;
}

/* No prefetcher keeps a line that another vCPU goes on writing to. */
static bool is_prefetched(const VPMURun *run, VPMULevel level)
{
    return run->length >= TRAINED && level != VPMU_WRITER;
}

/* @reply has the time at which the miss is known, and gets the arrival. */
static void serve_miss(VPMUTimedMemory *m, const VPMURequest *request,
                       VPMUReply *reply)
{
    VPMUSide *side = &m->models->data;
    VPMULevel level = vpmu_models_fill(m->models,
                                       vpmu_side_line(side, request->address),
                                       request->access);
    const VPMULevelTiming *timing = &m->levels[level];
    VPMURun *run = vpmu_prefetcher_missed(&m->prefetcher, request->site,
                                          request->address,
                                          request->address >> side->line_bits);
    VPMUTime turn, arrival;

    reply->level = level;
    if (is_prefetched(run, level)) {
        VPMUTime paced = run->arrival +
                         timing->delay / (run->length * LEAD_PER_MISS);

        turn = take_turn(&m->misses_busy, request->dispatched,
                         timing->stream_interval);
        arrival = MIN(paced, reply->time + timing->delay);
        arrival = MAX(arrival, request->ready + PREFETCHED_DELAY);
        arrival = MAX(arrival, turn);
        /* The outer levels count only what is asked for. */
        level = VPMU_L2;
    } else {
        turn = take_turn(&m->misses_busy, request->dispatched,
                         timing->demand_interval);
        arrival = MAX(turn, reply->time) + timing->delay;
        m->delays += timing->delay;
    }
    run->arrival = arrival;
    reply->classes |= vpmu_models_miss_classes(m->models, request->access,
                                               level);
    /* A store waits for its turn, and then leaves the rest to the cache. */
    reply->time = request->access == VPMU_ACCESS_STORE ? turn : arrival;
}

VPMUReply vpmu_memory_access(VPMUTimedMemory *m, const VPMURequest *request)
{
    VPMUSide *side = &m->models->data;
    uint64_t address = request->address;
    uint64_t line = address >> side->line_bits;
    VPMUPendingLine *pending = &m->pending[line % VPMU_PENDING_LINES];
    VPMUReply reply = { request->ready };

    if (!vpmu_side_knows(side, address, request->space) &&
        !vpmu_models_learn_page(m->models, address, request->space,
                                request->access, &reply.classes)) {
        return reply;
    }
    reply.time = translated(m, request, &reply);
    if (!vpmu_data_hits(m->models, address,
                        vpmu_line_token(side, address, request->space),
                        request->access)) {
        serve_miss(m, request, &reply);
        *pending = (VPMUPendingLine) { line, reply.time };
    } else if (pending->line == line && request->access != VPMU_ACCESS_STORE) {
        reply.time = MAX(reply.time, pending->arrival);
    }
    m->arrivals[line & side->recent_mask] =
        pending->line == line ? pending->arrival : 0;
    return reply;
}

VPMUClassSet vpmu_memory_warm(VPMUTimedMemory *m, uint64_t address,
                              unsigned space, VPMUAccess access, unsigned site)
{
    VPMUSide *side = &m->models->data;
    VPMUClassSet classes = 0;
    VPMULevel level;

    if (!vpmu_side_knows(side, address, space) &&
        !vpmu_models_learn_page(m->models, address, space, access, &classes)) {
        return 0;
    }
    if (classes) {
        walk_time(m, address);
    }
    if (vpmu_data_hits(m->models, address,
                       vpmu_line_token(side, address, space), access)) {
        return classes;
    }
    level = vpmu_models_fill(m->models, vpmu_side_line(side, address), access);
    if (is_prefetched(vpmu_prefetcher_missed(&m->prefetcher, site, address,
                                             address >> side->line_bits),
                      level)) {
        level = VPMU_L2;
    } else {
        m->delays += m->levels[level].delay;
    }
    return classes | vpmu_models_miss_classes(m->models, access, level);
}

VPMUReply vpmu_memory_fetch(VPMUTimedMemory *m, uint64_t address,
                            unsigned space)
{
    VPMUSide *side = &m->models->code;
    uint64_t line = address >> side->line_bits;
    VPMUReply reply = {};
    VPMULevel level;

    if (!vpmu_side_knows(side, address, space) &&
        !vpmu_models_learn_page(m->models, address, space, VPMU_ACCESS_FETCH,
                                &reply.classes)) {
        return reply;
    }
    if (reply.classes) {
        reply.time = reply.walk = walk_time(m, address);
    }
    if (vpmu_side_hits(side, address, 0)) {
        return reply;
    }
    level = vpmu_models_fill(m->models, vpmu_side_line(side, address),
                             VPMU_ACCESS_FETCH);
    reply.classes |= vpmu_models_miss_classes(m->models, VPMU_ACCESS_FETCH,
                                              level);
    reply.time += line == m->last_code_miss + 1
                  ? MAX(m->levels[level].demand_interval, CODE_LINE_INTERVAL)
                  : EXPOSED_PART(m->levels[level].delay);
    m->last_code_miss = line;
    return reply;
}
