/*
 * Virtual PMU: events as perf spells them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/events/event-name.h"
#include "hw/vpmu/events/timed-events.h"

#define GENERIC(name, event) { name, 0, VPMU_EVENT_##event }

const VPMUEventRow vpmu_generic_events[] = {
    GENERIC("cycles", CYCLES),
    GENERIC("cpu-cycles", CYCLES),
    GENERIC("ref-cycles", REF_CYCLES),
    GENERIC("bus-cycles", REF_CYCLES),
    GENERIC("instructions", INSTRUCTIONS),
    GENERIC("slots", SLOTS),
    GENERIC("branches", BRANCHES),
    GENERIC("branch-instructions", BRANCHES),
    GENERIC("branch-misses", BRANCH_MISSES),
    GENERIC("cache-references", CACHE_REFERENCES),
    GENERIC("cache-misses", CACHE_MISSES),
    GENERIC("stalled-cycles-frontend", FRONTEND_STALLS),
    GENERIC("idle-cycles-frontend", FRONTEND_STALLS),
    GENERIC("stalled-cycles-backend", BACKEND_STALLS),
    GENERIC("idle-cycles-backend", BACKEND_STALLS),
    GENERIC("branch-loads", BRANCHES),
    GENERIC("branch-load-misses", BRANCH_MISSES),
    GENERIC("L1-dcache-loads", LOADS),
    GENERIC("L1-dcache-load-misses", L1D_MISSES),
    GENERIC("L1-dcache-stores", STORES),
    GENERIC("L1-dcache-store-misses", L1D_STORE_MISSES),
    GENERIC("L1-dcache-prefetches", UNSUPPORTED),
    GENERIC("L1-dcache-prefetch-misses", UNSUPPORTED),
    GENERIC("dTLB-loads", LOADS),
    GENERIC("dTLB-load-misses", DTLB_LOAD_MISSES),
    GENERIC("dTLB-stores", STORES),
    GENERIC("dTLB-store-misses", DTLB_STORE_MISSES),
    GENERIC("dTLB-prefetches", UNSUPPORTED),
    GENERIC("dTLB-prefetch-misses", UNSUPPORTED),
    GENERIC("LLC-loads", LLC_LOADS),
    GENERIC("LLC-load-misses", LLC_LOAD_MISSES),
    GENERIC("LLC-stores", LLC_STORES),
    GENERIC("LLC-store-misses", LLC_STORE_MISSES),
    GENERIC("LLC-prefetches", UNSUPPORTED),
    GENERIC("LLC-prefetch-misses", UNSUPPORTED),
    GENERIC("node-loads", UNSUPPORTED),
    GENERIC("node-load-misses", UNSUPPORTED),
    GENERIC("node-stores", UNSUPPORTED),
    GENERIC("node-store-misses", UNSUPPORTED),
    GENERIC("node-prefetches", UNSUPPORTED),
    GENERIC("node-prefetch-misses", UNSUPPORTED),
    GENERIC("L1-icache-loads", L1I_ACCESSES),
    GENERIC("L1-icache-load-misses", L1I_MISSES),
    GENERIC("L1-icache-prefetches", UNSUPPORTED),
    GENERIC("L1-icache-prefetch-misses", UNSUPPORTED),
    GENERIC("iTLB-loads", UNSUPPORTED),
    GENERIC("iTLB-load-misses", ITLB_MISSES),
    {}
};

static const char *const term_names[VPMU_TERMS] = {
    [VPMU_TERM_EVENT] = "event",
    [VPMU_TERM_UMASK] = "umask",
    [VPMU_TERM_CMASK] = "cmask",
    [VPMU_TERM_INV] = "inv",
    [VPMU_TERM_EDGE] = "edge",
    [VPMU_TERM_ANY] = "any",
};

typedef struct Parser {
    const VPMUEventTable *table;
    GError **error;
    uint64_t code;
    /* A generic name that this CPU has no code for. */
    const VPMUEventRow *generic;
    /* @code is the host's, whatever this CPU would make of it. */
    bool of_host;
    bool has_event;
} Parser;

static G_GNUC_PRINTF(2, 3) bool fail(Parser *p, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(p->error,
                      g_error_new_valist(VPMU_ERROR, 0, format, args));
    va_end(args);
    return false;
}

static const VPMUEventRow *find_plain_row(const VPMUEventTable *table,
                                          VPMUEvent event)
{
    VPMU_FOREACH_ROW(row, table) {
        if (row->event == event && !row->only_tcg &&
            !(row->code & ~vpmu_encoding_event_bits(table->encoding)) &&
            !(table->host_lacks && table->host_lacks(row->code))) {
            return row;
        }
    }
    return NULL;
}

const VPMUEventRow *vpmu_event_encoding(const VPMUEventTable *table,
                                        VPMUEvent event)
{
    return find_plain_row(table, event) ?:
           find_plain_row(table, vpmu_event_stand_in(table->encoding, event));
}

/* Levenshtein's, ignoring case. */
static unsigned edit_distance(const char *typed, const char *known)
{
    unsigned row[VPMU_MAX_NAME_LENGTH + 1];
    size_t length = strlen(typed);

    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (; *known; known++) {
        unsigned diagonal = row[0]++;

        for (size_t i = 1; i <= length; i++) {
            unsigned replace = diagonal + (g_ascii_tolower(typed[i - 1]) !=
                                           g_ascii_tolower(*known));
            unsigned insert = MIN(row[i], row[i - 1]) + 1;

            diagonal = row[i];
            row[i] = MIN(replace, insert);
        }
    }
    return row[length];
}

typedef struct Match {
    const VPMUEventRow *row;
    unsigned distance;
} Match;

static bool improve(Match *best, const char *name, const VPMUEventRow *row)
{
    unsigned distance = edit_distance(name, row->name);

    if (best->row && distance >= best->distance) {
        return false;
    }
    *best = (Match) { row, distance };
    return true;
}

static bool parse_name(Parser *p, const char *name)
{
    bool is_generic = true;
    Match best = {};
    uint64_t host_code;

    for (const VPMUEventRow *row = vpmu_generic_events; row->name; row++) {
        improve(&best, name, row);
    }
    VPMU_FOREACH_ROW(row, p->table) {
        is_generic &= !improve(&best, name, row);
    }
    g_assert(best.row);
    if (best.distance && p->table->find_host_code &&
        p->table->find_host_code(name, &host_code)) {
        p->code |= host_code;
        p->of_host = true;
        return true;
    }
    if (best.distance) {
        return fail(p, "'%s' is not known for this CPU; the nearest is '%s'",
                    name, best.row->name);
    }

    if (!is_generic) {
        p->code |= best.row->code;
    } else if (vpmu_event_encoding(p->table, best.row->event)) {
        p->code |= vpmu_event_encoding(p->table, best.row->event)->code;
    } else {
        p->generic = best.row;
    }
    return true;
}

static bool parse_number(const char *text, unsigned base, uint64_t *value)
{
    guint64 number = 0;
    bool ok;

    if (!g_ascii_strncasecmp(text, "0x", 2)) {
        text += 2;
        base = 16;
    }
    ok = g_ascii_string_to_unsigned(text, base, 0, G_MAXUINT64, &number, NULL);
    *value = number;
    return ok;
}

static bool parse_event(Parser *p, const char *text)
{
    uint64_t code;

    if (p->has_event) {
        return fail(p, "it names more than one event");
    }
    p->has_event = true;
    if (g_ascii_tolower(text[0]) == 'r' && parse_number(text + 1, 16, &code)) {
        p->code |= code;
        return true;
    }
    return parse_name(p, text);
}

/* Spreads @value over @bits, which need not be adjacent. */
static bool set_term(Parser *p, const char *name, uint64_t bits, uint64_t value)
{
    p->code &= ~bits;
    VPMU_FOREACH_BIT(bit, bits) {
        p->code |= (value & 1) << bit;
        value >>= 1;
    }
    return !value || fail(p, "'%s' is at most %" G_GUINT64_FORMAT, name,
                          (G_GUINT64_CONSTANT(1) <<
                           __builtin_popcountll(bits)) - 1);
}

static bool parse_term(Parser *p, char *term)
{
    char *equals = strchr(term, '=');
    uint64_t value = 1;

    if (equals) {
        *equals = '\0';
    }
    g_strstrip(term);
    for (VPMUTerm i = 0; i < VPMU_TERMS; i++) {
        uint64_t bits = p->table->encoding->term_bits[i];

        if (g_ascii_strcasecmp(term, term_names[i])) {
            continue;
        }
        if (!bits) {
            return fail(p, "this CPU's PMU has no term '%s'", term);
        }
        if (equals && !parse_number(g_strstrip(equals + 1), 10, &value)) {
            return fail(p, "'%s' needs a number, not '%s'", term, equals + 1);
        }
        if (!equals && (bits & (bits - 1))) {
            return fail(p, "'%s' needs a number, as in %s=1", term, term);
        }
        if (i == VPMU_TERM_EVENT) {
            if (p->has_event) {
                return fail(p, "it names more than one event");
            }
            p->has_event = true;
        }
        return set_term(p, term, bits, value);
    }
    if (equals) {
        return fail(p, "'%s' is not a term; use event, umask, edge, any, inv "
                    "or cmask", term);
    }
    return parse_event(p, term);
}

static bool parse_terms(Parser *p, const char *pmu, const char *list)
{
    g_auto(GStrv) parts = g_strsplit(list, ",", -1);
    g_autofree char *name = g_ascii_strdown(pmu, -1);
    const char *prefix = p->table->encoding->pmu_prefix;

    if (!g_str_equal(name, "cpu") &&
        !(prefix && g_str_has_prefix(name, prefix))) {
        return fail(p, "there is no PMU '%s'; use cpu/.../", pmu);
    }
    for (char **part = parts; *part; part++) {
        if (!parse_term(p, *part)) {
            return false;
        }
    }
    return p->has_event || fail(p, "its terms name no event");
}

static bool parse_modifiers(Parser *p, const char *text, unsigned *levels)
{
    *levels = *text ? 0 : VPMU_ALL_LEVELS;
    for (const char *c = text; *c; c++) {
        switch (g_ascii_tolower(*c)) {
        case 'u':
            *levels |= VPMU_USER;
            break;
        case 'k':
            *levels |= VPMU_KERNEL;
            break;
        default:
            return fail(p, "'%s' is not a modifier; use u, k or both", text);
        }
    }
    return true;
}

bool vpmu_event_parse_levels(const char *text, unsigned *levels,
                             GError **error)
{
    return parse_modifiers(&(Parser) { .error = error }, text, levels);
}

static bool parse(Parser *p, char *text, unsigned *levels)
{
    char *open = strchr(text, '/');
    char *end = open ? strchr(open + 1, '/') : strchr(text, ':');
    const char *modifiers = end ? end + 1 : "";

    if (open && !end) {
        return fail(p, "its terms lack the closing '/'");
    }
    if (end) {
        *end = '\0';
    }
    if (open) {
        *open = '\0';
        modifiers += *modifiers == ':';
    }
    return (open ? parse_terms(p, text, open + 1) : parse_event(p, text)) &&
           parse_modifiers(p, modifiers, levels);
}

bool vpmu_event_parse(const VPMUEventTable *table, const char *text,
                      VPMUEventSpec *spec, GError **error)
{
    Parser p = { .table = table, .error = error };
    g_autofree char *copy = NULL;

    if (strlen(text) > VPMU_MAX_NAME_LENGTH) {
        return fail(&p, "an event's name has at most %d characters",
                    VPMU_MAX_NAME_LENGTH);
    }
    copy = g_strstrip(g_strdup(text));
    if (!*copy) {
        return fail(&p, "an event's name is empty");
    }
    if (!parse(&p, copy, &spec->levels)) {
        g_prefix_error(error, "event '%s': ", text);
        return false;
    }

    if (p.generic) {
        spec->selector = vpmu_event_select(table->encoding, p.generic->event,
                                           p.code);
        vpmu_apply_timing(table, &spec->selector);
    } else if (p.of_host && !table->native) {
        spec->selector = vpmu_event_select(table->encoding, VPMU_EVENT_NATIVE,
                                           p.code);
    } else {
        spec->selector = vpmu_event_decode(table, p.code);
    }
    return true;
}

char *vpmu_event_qualified_name(const VPMUEncoding *encoding, const char *name,
                                uint64_t code)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "cpu/%s", name);
    for (VPMUTerm term = VPMU_TERM_CMASK; term < VPMU_TERMS; term++) {
        uint64_t bits = encoding->term_bits[term];

        if (code & bits) {
            g_string_append_printf(text, ",%s", term_names[term]);
        }
        if ((code & bits) && (bits & (bits - 1))) {
            g_string_append_printf(text, "=%u", (unsigned)((code & bits) >>
                                                   __builtin_ctzll(bits)));
        }
    }
    return g_string_free(g_string_append_c(text, '/'), false);
}
