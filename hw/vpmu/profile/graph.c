/*
 * Virtual PMU, profiler: functions, their code, and who calls whom
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/profile/graph.h"

/* What the allocator and a table spend on an item. */
#define OVERHEAD 48

typedef struct Recursion {
    VPMUKey key;
    VPMUPath *path;
} Recursion;

static guint hash_key(gconstpointer opaque)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const VPMUKey *key = opaque;

    return (key->first * odd + key->second) * odd >> 32;
}

static gboolean keys_are_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(a, b, sizeof(VPMUKey));
}

static void free_code(gpointer opaque)
{
    g_free(((VPMUCode *)opaque)->partial_runs);
    g_free(opaque);
}

static VPMUTable new_table(GDestroyNotify free_item)
{
    return (VPMUTable) {
        g_hash_table_new(hash_key, keys_are_equal),
        g_ptr_array_new_with_free_func(free_item),
        g_new0(VPMUKey *, VPMU_RECENT_ITEMS),
    };
}

static void *find(VPMUTable *table, VPMUKey key)
{
    VPMUKey **recent = &table->recent[hash_key(&key) % VPMU_RECENT_ITEMS];

    if (!*recent || !keys_are_equal(*recent, &key)) {
        *recent = g_hash_table_lookup(table->by_key, &key);
    }
    return *recent;
}

static void *add(VPMUGraph *g, VPMUTable *table, VPMUKey key, size_t size)
{
    VPMUKey *item = g_malloc0(size);

    *item = key;
    g_hash_table_add(table->by_key, item);
    g_ptr_array_add(table->items, item);
    g->bytes += size + OVERHEAD;
    return item;
}

void vpmu_graph_init(VPMUGraph *g)
{
    *g = (VPMUGraph) {
        .functions = new_table(g_free),
        .code = new_table(free_code),
        .arcs = new_table(g_free),
        .paths = new_table(g_free),
        .recursions = new_table(g_free),
    };
    g->root = add(g, &g->paths, (VPMUKey) {}, sizeof(VPMUPath));
}

void vpmu_graph_destroy(VPMUGraph *g)
{
    VPMUTable *tables[] = {
        &g->functions, &g->code, &g->arcs, &g->paths, &g->recursions
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_hash_table_destroy(tables[i]->by_key);
        g_ptr_array_free(tables[i]->items, true);
        g_free(tables[i]->recent);
    }
}

VPMUFunction *vpmu_graph_function(VPMUGraph *g, const VPMUSymbol *symbol)
{
    VPMUKey key = { symbol->object, symbol->entry };
    VPMUFunction *function = find(&g->functions, key);

    if (!function) {
        function = add(g, &g->functions, key, sizeof(*function));
        function->symbol = *symbol;
        function->number = g->functions.items->len - 1;
    }
    return function;
}

VPMUCode *vpmu_graph_code(VPMUGraph *g, VPMUFunction *function,
                          uint64_t address, const uint16_t *offsets,
                          unsigned length)
{
    VPMUKey key = { (uint64_t)function->number << 16 | length, address };
    VPMUCode *code = find(&g->code, key);

    if (!code) {
        code = add(g, &g->code, key, sizeof(*code) + length * sizeof(*offsets));
        code->function = function;
        code->address = address;
        code->length = length;
        code->is_entry = address == function->symbol.entry;
        for (unsigned i = 0; i < length; i++) {
            code->offsets[i] = offsets[i] - offsets[0];
        }
    }
    return code;
}

void vpmu_code_ran_partly(VPMUGraph *g, VPMUCode *code, unsigned first,
                          unsigned end)
{
    if (!code->partial_runs) {
        code->partial_runs = g_new0(uint64_t, code->length);
        g->bytes += code->length * sizeof(uint64_t);
    }
    for (unsigned i = first; i < end; i++) {
        code->partial_runs[i]++;
    }
}

VPMUArc *vpmu_graph_arc(VPMUGraph *g, VPMUCode *site, VPMUFunction *callee)
{
    VPMUKey key = { (uintptr_t)site, callee->number };
    VPMUArc *arc = find(&g->arcs, key);

    if (!arc) {
        arc = add(g, &g->arcs, key, sizeof(*arc));
        arc->site = site;
        arc->callee = callee;
    }
    return arc;
}

/*
 * A function that merely serves two levels of a program is no recursion.  But a
 * parser's paths then multiply, so this holds only while there is ample room.
 */
static VPMUPath *recursion_to(const VPMUGraph *g, VPMUPath *parent,
                              const VPMUFunction *function)
{
    bool is_crowded = g->paths.items->len > VPMU_MAX_PATHS / 8;
    VPMUPath *nearest = NULL;

    for (VPMUPath *path = parent; path; path = path->parent) {
        if (path->function == function) {
            if (nearest || path == parent || is_crowded) {
                return nearest ?: path;
            }
            nearest = path;
        }
    }
    return NULL;
}

VPMUPath *vpmu_graph_path(VPMUGraph *g, VPMUPath *parent,
                          const VPMUFunction *function)
{
    VPMUKey key = { parent->number + 1, function->number };
    VPMUPath *path = find(&g->paths, key);
    Recursion *recursion = path ? NULL : find(&g->recursions, key);

    if (path || recursion) {
        return path ?: recursion->path;
    }
    if (g->paths.items->len + g->recursions.items->len >= VPMU_MAX_PATHS) {
        g->lacks_paths = true;
        return parent;
    }
    path = recursion_to(g, parent, function);
    if (path) {
        recursion = add(g, &g->recursions, key, sizeof(*recursion));
        recursion->path = path;
        return path;
    }
    path = add(g, &g->paths, key, sizeof(*path));
    path->parent = parent;
    path->function = function;
    path->number = g->paths.items->len - 1;
    return path;
}
