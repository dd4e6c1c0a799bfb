/*
 * Virtual PMU: the host events of one vCPU
 *
 * Guests stop and start their counters at each context switch and each sample.
 * The host's events run on through that, and only differences are taken.  They
 * are not pinned, so the host's kernel has them take turns if it must.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/source/host/pool.h"

/* An unclaimed event gives its counter back after this long. */
#define LINGER_NS 10000000
/* An event that the host refused is asked for again after this long. */
#define RETRY_NS 100000000

#define WINDOW_NS 10000000
/* Each feed may have one more on its way, and the tick goes on. */
#define INTERRUPTS_IN_WINDOW \
    (VPMU_MAX_INTERRUPT_RATE / (1000000000 / WINDOW_NS) - VPMU_POOL_FEEDS - 12)

/* The tick will come long before this many events have. */
#define FAR_AWAY (1ull << 30)
/* The tick counts our own time too, and must leave most to the guest. */
#define MIN_TICK_NS 1000000
#define COSTS_IN_TICK 16
#define MAX_TICK_NS 100000000

typedef struct Slot {
    VPMUFeed feed;
    VPMUDelta delta;
    uint64_t alarm;
    int64_t claimed_at;
    int64_t retry_at;
} Slot;

struct VPMUPool {
    VPMUPoolConfig config;
    /* The last is VPMU_NO_FEED. */
    Slot slots[VPMU_POOL_FEEDS + 1];
    /* Bit masks of slots: with a spec, with a claim, and counting. */
    uint64_t known;
    uint64_t claimed;
    uint64_t enabled;

    bool grouped;
    VPMUGroup group;

    VPMUHostEvent *ticker;
    /* 0 while it is disabled. */
    uint64_t tick_ns;
    bool ticked;
    bool keeps_ticking;
    int64_t collected_at;
    /* From that to the resume, after the last tick. */
    int64_t tick_cost_ns;

    int64_t window_end;
    unsigned interrupts;
    unsigned degradations;
};

VPMUPool *vpmu_pool_new(const VPMUPoolConfig *config)
{
    VPMUPool *pool = g_new0(VPMUPool, 1);

    pool->config = *config;
    pool->grouped = config->grouped;
    pool->slots[VPMU_NO_FEED].delta.missed = 1;
    return pool;
}

static void close_slot(VPMUPool *pool, unsigned i)
{
    vpmu_feed_close(&pool->slots[i].feed);
    pool->enabled &= ~(1ull << i);
}

static void close_all(VPMUPool *pool)
{
    VPMU_FOREACH_BIT(i, pool->known) {
        close_slot(pool, i);
    }
    for (unsigned i = 0; i < pool->config.pmus.count; i++) {
        g_clear_pointer(&pool->group.leaders[i], vpmu_host_event_close);
    }
}

void vpmu_pool_free(VPMUPool *pool)
{
    close_all(pool);
    g_clear_pointer(&pool->ticker, vpmu_host_event_close);
    g_free(pool);
}

unsigned vpmu_pool_max_descriptors(const VPMUPoolConfig *config)
{
    return (VPMU_POOL_FEEDS + config->grouped) * config->pmus.count + 1;
}

void vpmu_pool_release(VPMUPool *pool)
{
    pool->claimed = 0;
}

static bool same_spec(const VPMUHostSpec *a, const VPMUHostSpec *b)
{
    return a->kind == b->kind && a->code == b->code && a->extra == b->extra &&
           a->guest_levels == b->guest_levels;
}

static unsigned spare_slot(const VPMUPool *pool)
{
    unsigned oldest = VPMU_NO_FEED;

    VPMU_FOREACH_BIT(i, ((1ull << VPMU_POOL_FEEDS) - 1) & ~pool->claimed) {
        if (!(pool->known & (1ull << i))) {
            return i;
        }
        if (oldest == VPMU_NO_FEED ||
            pool->slots[i].claimed_at < pool->slots[oldest].claimed_at) {
            oldest = i;
        }
    }
    return oldest;
}

unsigned vpmu_pool_claim(VPMUPool *pool, const VPMUHostSpec *spec)
{
    unsigned spare;

    VPMU_FOREACH_BIT(i, pool->known) {
        if (same_spec(&pool->slots[i].feed.spec, spec)) {
            pool->claimed |= 1ull << i;
            return i;
        }
    }

    spare = spare_slot(pool);
    if (spare == VPMU_NO_FEED) {
        pool->degradations |= 1 << VPMU_DEGRADATION_UNAVAILABLE;
        return spare;
    }
    close_slot(pool, spare);
    pool->slots[spare] = (Slot) { .feed.spec = *spec, .alarm = VPMU_NEVER };
    pool->known |= 1ull << spare;
    pool->claimed |= 1ull << spare;
    return spare;
}

void vpmu_pool_set_alarm(VPMUPool *pool, unsigned feed, uint64_t events)
{
    if (events < FAR_AWAY) {
        pool->slots[feed].alarm = MIN(pool->slots[feed].alarm, events);
    }
}

void vpmu_pool_forget_periods(VPMUPool *pool)
{
    VPMU_FOREACH_BIT(i, pool->known) {
        vpmu_feed_forget_period(&pool->slots[i].feed);
    }
    if (pool->tick_ns) {
        pool->tick_ns = VPMU_NO_PERIOD;
        pool->ticked = true;
    }
}

/* A group runs whole or not at all, so its members cannot take turns. */
static void disband(VPMUPool *pool)
{
    close_all(pool);
    pool->grouped = false;
}

static bool read_group(VPMUPool *pool)
{
    for (unsigned i = 0; i < pool->config.pmus.count; i++) {
        if (!vpmu_host_event_read(pool->group.leaders[i],
                                  &pool->group.readings[i])) {
            return false;
        }
    }
    return true;
}

static void note_interrupts(VPMUPool *pool, VPMUInterrupts taken)
{
    pool->interrupts += taken.count;
    if (taken.throttled) {
        pool->interrupts = INTERRUPTS_IN_WINDOW;
        pool->degradations |= 1 << VPMU_DEGRADATION_THROTTLED;
    }
}

/* Returns whether it missed any time. */
static bool collect_slot(VPMUPool *pool, unsigned i, unsigned context)
{
    Slot *slot = &pool->slots[i];

    note_interrupts(pool, vpmu_feed_take_interrupts(&slot->feed));
    /* What runs while no counter wants the event says nothing of its rate. */
    if (!vpmu_feed_read(&slot->feed, pool->grouped ? &pool->group : NULL,
                        pool->claimed >> i & 1 ? context : VPMU_CONTEXTS,
                        &slot->delta)) {
        close_slot(pool, i);
        slot->retry_at = slot->claimed_at + RETRY_NS;
    }
    return slot->delta.missed;
}

void vpmu_pool_collect(VPMUPool *pool, unsigned context, int64_t now_ns)
{
    bool missed = false;

    pool->collected_at = now_ns;
    if (pool->tick_ns) {
        unsigned ticks = vpmu_host_event_take_interrupts(pool->ticker).count;

        pool->interrupts += ticks;
        pool->ticked |= ticks;
    }
    if (pool->grouped && pool->enabled && !read_group(pool)) {
        disband(pool);
    }
    VPMU_FOREACH_BIT(i, pool->enabled) {
        missed |= collect_slot(pool, i, context);
    }

    VPMU_FOREACH_BIT(i, pool->claimed) {
        Slot *slot = &pool->slots[i];

        if (!slot->feed.enabled) {
            slot->delta = (VPMUDelta) { .missed = 1 };
        }
        if (!slot->feed.enabled || slot->feed.gap_ns > VPMU_MAX_GAP_NS) {
            pool->degradations |= 1 << VPMU_DEGRADATION_UNAVAILABLE;
        } else if (slot->delta.missed) {
            pool->degradations |= 1 << VPMU_DEGRADATION_MULTIPLEXED;
        }
    }
    if (pool->grouped && missed) {
        disband(pool);
    }
}

const VPMUDelta *vpmu_pool_delta(const VPMUPool *pool, unsigned feed)
{
    return &pool->slots[feed].delta;
}

static bool form_group(VPMUPool *pool)
{
    static const VPMUHostSpec spec = { .kind = VPMU_HOST_LEADER };
    VPMUHostEvent **leaders = pool->group.leaders;

    for (unsigned i = 0; i < pool->config.pmus.count; i++) {
        leaders[i] = leaders[i] ?: vpmu_host_event_open(&spec, 0, NULL);
        if (!leaders[i]) {
            return false;
        }
    }
    return true;
}

static bool open_slot(VPMUPool *pool, Slot *slot)
{
    const VPMUHostPmus *pmus = &pool->config.pmus;

    if (pool->grouped) {
        if (form_group(pool) &&
            vpmu_feed_open(&slot->feed, pmus, &pool->group)) {
            return true;
        }
        disband(pool);
    }
    return vpmu_feed_open(&slot->feed, pmus, NULL);
}

static void enable_slot(VPMUPool *pool, unsigned i, bool enable)
{
    vpmu_feed_enable(&pool->slots[i].feed, enable);
    pool->enabled &= ~(1ull << i);
    pool->enabled |= (uint64_t)enable << i;
}

/* The claimed feeds that do not count, and may be asked for now. */
static uint64_t startable(const VPMUPool *pool, int64_t now)
{
    uint64_t slots = 0;

    VPMU_FOREACH_BIT(i, pool->claimed & ~pool->enabled) {
        slots |= (uint64_t)(now >= pool->slots[i].retry_at) << i;
    }
    return slots;
}

static void start_claimed(VPMUPool *pool, int64_t now)
{
    VPMUDelta ignored;
    uint64_t started = 0;

    /* Opening one can disband the group, which closes the others. */
    for (uint64_t todo; (todo = startable(pool, now));) {
        unsigned i = __builtin_ctzll(todo);
        Slot *slot = &pool->slots[i];

        if (slot->feed.parts || open_slot(pool, slot)) {
            enable_slot(pool, i, true);
            started |= 1ull << i;
        } else {
            slot->retry_at = now + RETRY_NS;
        }
    }

    /* What they counted up to here is nobody's. */
    if (pool->grouped && started && !read_group(pool)) {
        return;
    }
    VPMU_FOREACH_BIT(i, started) {
        vpmu_feed_read(&pool->slots[i].feed,
                       pool->grouped ? &pool->group : NULL, VPMU_CONTEXTS,
                       &ignored);
    }
}

static void stop_unclaimed(VPMUPool *pool, int64_t now)
{
    /* It must never be for their sake that another has to take turns. */
    bool make_room = startable(pool, now);

    VPMU_FOREACH_BIT(i, pool->enabled & ~pool->claimed) {
        if (make_room || now - pool->slots[i].claimed_at > LINGER_NS) {
            enable_slot(pool, i, false);
        }
    }
}

/* Returns whether the rest of this window must pass with no interrupts. */
static bool out_of_interrupts(VPMUPool *pool, int64_t now)
{
    if (now >= pool->window_end) {
        pool->window_end = now + WINDOW_NS;
        pool->interrupts = 0;
    }
    return pool->interrupts >= INTERRUPTS_IN_WINDOW;
}

/* An event that is waiting for its turn cannot interrupt; the tick must. */
static uint64_t tick_for(const Slot *slot, unsigned context)
{
    const VPMUEstimate *estimate = &slot->feed.estimates[context];
    double ns;

    if (slot->feed.wary_ns <= 0 || !estimate->has_rate || !estimate->rate) {
        return VPMU_TICK_NS;
    }
    /* A little late, so that the event comes first if it can. */
    ns = 1.25 * slot->alarm / estimate->rate;
    return CLAMP(ns, MIN_TICK_NS, VPMU_TICK_NS);
}

/* One slow round may be chance, as when the thread was switched out. */
static uint64_t shortest_tick(VPMUPool *pool, int64_t now)
{
    int64_t before = pool->tick_cost_ns;

    if (pool->ticked) {
        pool->tick_cost_ns = MAX(now - pool->collected_at, 0);
    }
    return MIN(COSTS_IN_TICK * MIN(before, pool->tick_cost_ns), MAX_TICK_NS);
}

/* It starts afresh, or our own time could use it up before the guest runs. */
static void set_tick(VPMUPool *pool, uint64_t ns)
{
    static const VPMUHostSpec spec = { .kind = VPMU_HOST_CLOCK };

    if (ns && !pool->ticker) {
        pool->ticker = vpmu_host_event_open(&spec, 0, NULL);
        if (!pool->ticker) {
            pool->degradations |= 1 << VPMU_DEGRADATION_UNAVAILABLE;
            return;
        }
    }
    if (ns) {
        vpmu_host_event_set_period(pool->ticker, ns);
    }
    if (!ns != !pool->tick_ns) {
        vpmu_host_event_enable(pool->ticker, ns);
    }
    pool->tick_ns = ns;
}

void vpmu_pool_keep_ticking(VPMUPool *pool, bool on)
{
    pool->keeps_ticking = on;
}

bool vpmu_pool_resume(VPMUPool *pool, unsigned context, int64_t now_ns)
{
    bool hushed = out_of_interrupts(pool, now_ns);
    bool rearmed = false;
    uint64_t tick = pool->config.tick_ns;

    VPMU_FOREACH_BIT(i, pool->claimed) {
        pool->slots[i].claimed_at = now_ns;
    }
    stop_unclaimed(pool, now_ns);
    start_claimed(pool, now_ns);

    VPMU_FOREACH_BIT(i, pool->enabled) {
        Slot *slot = &pool->slots[i];

        if (hushed && slot->alarm != VPMU_NEVER) {
            pool->degradations |= 1 << VPMU_DEGRADATION_THROTTLED;
            slot->alarm = VPMU_NEVER;
        }
        if (hushed && slot->feed.next_interrupt != VPMU_NEVER) {
            vpmu_feed_forget_period(&slot->feed);
        }
        rearmed |= vpmu_feed_arm(&slot->feed,
                                 MAX(slot->alarm, pool->config.min_period));
        tick = MIN(tick, tick_for(slot, context));
    }
    VPMU_FOREACH_BIT(i, pool->known) {
        pool->slots[i].alarm = VPMU_NEVER;
    }

    if (!(pool->enabled | pool->claimed) && !pool->keeps_ticking) {
        set_tick(pool, 0);
        return false;
    }
    if (pool->ticked || !pool->tick_ns ||
        (rearmed && tick < pool->config.tick_ns)) {
        set_tick(pool, MAX(tick, shortest_tick(pool, now_ns)));
        pool->ticked = false;
    }
    return true;
}

unsigned vpmu_pool_take_degradations(VPMUPool *pool)
{
    unsigned degradations = pool->degradations;

    pool->degradations = 0;
    return degradations;
}
