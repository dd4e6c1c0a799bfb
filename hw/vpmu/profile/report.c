/*
 * Virtual PMU, profiler: sending the results
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/profile/report.h"

/* A path with less than one part in so many is too narrow to be drawn. */
#define PATH_RESOLUTION 10000

static bool are_zero(const VPMUCosts *costs)
{
    return !memcmp(costs, &(VPMUCosts) {}, sizeof(*costs));
}

static void tell_numbers(VPMULink *link, const uint64_t *numbers,
                         unsigned count, const char *ending)
{
    for (unsigned i = 0; i < count; i++) {
        vpmu_link_tell(link, " %" PRIu64, numbers[i]);
    }
    vpmu_link_tell(link, "%s", ending);
}

/* Modelled costs go to the first instruction, and a stub's to the last. */
static VPMUCosts costs_of_insn(const VPMUCode *code, unsigned insn)
{
    VPMUCosts costs = insn ? (VPMUCosts) {} : code->costs;

    costs.of[VPMU_COST_INSNS] = vpmu_code_runs(code, insn);
    if (insn == code->length - 1) {
        costs.of[VPMU_COST_INSNS] += code->costs.of[VPMU_COST_INSNS];
    }
    return costs;
}

static void report_code(const VPMUCode *code, VPMUCosts *self, VPMULink *link)
{
    for (unsigned i = 0; i < code->length; i++) {
        VPMUCosts costs = costs_of_insn(code, i);

        vpmu_costs_add(self, &costs);
        if (code->function->symbol.has_lines && !are_zero(&costs)) {
            vpmu_link_tell(link, "instruction %u %" PRIu64,
                           code->function->number,
                           code->address + code->offsets[i]);
            tell_numbers(link, costs.of, VPMU_COSTS, "\n");
        }
    }
}

static void report_functions(const VPMUGraph *g, VPMULink *link)
{
    const GPtrArray *functions = g->functions.items;
    VPMUCosts *self = g_new0(VPMUCosts, functions->len);

    for (unsigned i = 0; i < g->code.items->len; i++) {
        const VPMUCode *code = g->code.items->pdata[i];

        report_code(code, &self[code->function->number], link);
    }
    for (unsigned i = 0; i < functions->len; i++) {
        const VPMUFunction *function = functions->pdata[i];

        vpmu_link_tell(link, "function %u %u %" PRIu64 " %" PRIu64, i,
                       function->symbol.object, function->symbol.entry,
                       function->calls);
        tell_numbers(link, self[i].of, VPMU_COSTS, "");
        tell_numbers(link, function->inclusive.of, VPMU_COSTS, "\n");
    }
    g_free(self);
}

static void report_arcs(const VPMUGraph *g, VPMULink *link)
{
    for (unsigned i = 0; i < g->arcs.items->len; i++) {
        const VPMUArc *arc = g->arcs.items->pdata[i];
        const VPMUCode *site = arc->site;

        if (arc->calls || !are_zero(&arc->inclusive)) {
            vpmu_link_tell(link, "arc %u %" PRIu64 " %u %" PRIu64,
                           site->function->number,
                           site->address + site->offsets[site->length - 1],
                           arc->callee->number, arc->calls);
            tell_numbers(link, arc->inclusive.of, VPMU_COSTS, "\n");
        }
    }
}

typedef uint64_t PathCosts[VPMU_PATH_COSTS];

static bool is_visible(const PathCosts path, const PathCosts all)
{
    for (VPMUCost cost = 0; cost < VPMU_PATH_COSTS; cost++) {
        if (path[cost] > all[cost] / PATH_RESOLUTION) {
            return true;
        }
    }
    return false;
}

/* A path is made after its parent. */
static void report_paths(const VPMUGraph *g, VPMULink *link)
{
    const GPtrArray *paths = g->paths.items;
    PathCosts *sums = g_new0(PathCosts, paths->len);

    for (unsigned i = paths->len - 1; i; i--) {
        const VPMUPath *path = paths->pdata[i];

        for (VPMUCost cost = 0; cost < VPMU_PATH_COSTS; cost++) {
            sums[i][cost] += path->self[cost];
            sums[path->parent->number][cost] += sums[i][cost];
        }
    }
    for (unsigned i = 1; i < paths->len; i++) {
        const VPMUPath *path = paths->pdata[i];

        if (is_visible(sums[i], sums[0])) {
            vpmu_link_tell(link, "path %u %u %u", i, path->parent->number,
                           path->function->number);
            tell_numbers(link, sums[i], VPMU_PATH_COSTS, "\n");
        }
    }
    g_free(sums);
}

void vpmu_report_graph(const VPMUGraph *g, VPMULink *link)
{
    report_functions(g, link);
    report_arcs(g, link);
    report_paths(g, link);
}
