/*
 * Virtual PMU, profiler: functions, their code, and who calls whom
 *
 * This holds no name.  It grows with the code that has run, and not with time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROFILE_GRAPH_H
#define HW_VPMU_PROFILE_GRAPH_H

/* The report has them in this order.  All but the first are modelled. */
typedef enum VPMUCost {
    VPMU_COST_INSNS,
    VPMU_COST_CYCLES,
    VPMU_COST_BRANCH_MISSES,
    VPMU_COST_CACHE_MISSES,
    VPMU_COST_L1D_LOAD_MISSES,
    VPMU_COST_L1I_MISSES,
    VPMU_COST_DTLB_LOAD_MISSES,
    VPMU_COSTS
} VPMUCost;

/* The tree of call paths has only so many of those. */
#define VPMU_PATH_COSTS (VPMU_COST_CYCLES + 1)

typedef struct VPMUCosts {
    uint64_t of[VPMU_COSTS];
} VPMUCosts;

/* scripts/vpmu/profile/link.py has the same numbers. */
typedef enum VPMURole {
    VPMU_ROLE_ORDINARY,
    /* No symbol covers it, so it is taken to begin where it is first called. */
    VPMU_ROLE_UNNAMED,
    /* The same, but made by a JIT, which also enters one by indirect jumps. */
    VPMU_ROLE_GENERATED,
    /* A PLT entry, which counts as part of the call that leads through it. */
    VPMU_ROLE_STUB,
    /* The dynamic linker's.  To jump out of that is to pass a call on. */
    VPMU_ROLE_LINKER,
    /* From here on they are the kernel's: see tasks.h. */
    VPMU_ROLE_SWITCH,
    VPMU_ROLE_FORK,
    VPMU_ROLE_EXEC,
    VPMU_ROLE_EXIT,
    VPMU_ROLES
} VPMURole;

/* Each item below begins with the key by which it is found. */
typedef struct VPMUKey {
    uint64_t first;
    uint64_t second;
} VPMUKey;

/* An object is a program, a library, the kernel, or a JIT's output. */
typedef struct VPMUSymbol {
    uint32_t object;
    /* As the object's own symbols count addresses. */
    uint64_t entry;
    VPMURole role;
    /* The count may be limited to such functions and their callees. */
    bool is_focus;
    /* The report is to give each instruction's count. */
    bool has_lines;
} VPMUSymbol;

typedef struct VPMUFunction {
    VPMUKey key;
    VPMUSymbol symbol;
    uint32_t number;
    /* Its frames on the stack that is in use. */
    uint32_t frames;
    uint64_t calls;
    VPMUCosts inclusive;
} VPMUFunction;

/* The part of a translated block that lies in one function. */
typedef struct VPMUCode {
    VPMUKey key;
    VPMUFunction *function;
    uint64_t address;
    uint16_t length;
    bool is_entry;
    /* The last arc that has led from it. */
    struct VPMUArc *last_arc;
    /* How often it has run from end to end. */
    uint64_t runs;
    /* Optional: for each instruction, how often it has run besides. */
    uint64_t *partial_runs;
    /* Its modelled costs, and all those of the stubs that it leads to. */
    VPMUCosts costs;
    /* Of each instruction, from @address. */
    uint16_t offsets[];
} VPMUCode;

/* A call path.  A recursive call leads back to an earlier one. */
typedef struct VPMUPath {
    VPMUKey key;
    struct VPMUPath *parent;
    const VPMUFunction *function;
    uint32_t number;
    uint64_t self[VPMU_PATH_COSTS];
} VPMUPath;

/* The calls from one place to one function. */
typedef struct VPMUArc {
    VPMUKey key;
    VPMUCode *site;
    VPMUFunction *callee;
    /* The path on which it was last taken, and where it led. */
    const VPMUPath *from;
    VPMUPath *to;
    uint64_t calls;
    VPMUCosts inclusive;
} VPMUArc;

#define VPMU_RECENT_ITEMS 8192

typedef struct VPMUTable {
    GHashTable *by_key;
    /* In the order of their making, which repeats from run to run. */
    GPtrArray *items;
    /* By their hashes.  This spares most calls the table's own cost. */
    VPMUKey **recent;
} VPMUTable;

/* Further paths count as their parents.  No function's figure depends on it. */
#define VPMU_MAX_PATHS (1 << 20)

typedef struct VPMUGraph {
    VPMUTable functions;
    VPMUTable code;
    VPMUTable arcs;
    VPMUTable paths;
    /* Where the paths of recursive calls lead. */
    VPMUTable recursions;
    VPMUPath *root;
    /* Roughly what it and its stacks take, for its owner to limit. */
    size_t bytes;
    /* The stack for which VPMUFunction.frames holds. */
    struct VPMUStack *stack_in_use;
    bool lacks_paths;
    bool lacks_frames;
} VPMUGraph;

void vpmu_graph_init(VPMUGraph *g);
void vpmu_graph_destroy(VPMUGraph *g);

/* Each of these finds an item, or makes it. */
VPMUFunction *vpmu_graph_function(VPMUGraph *g, const VPMUSymbol *symbol);
VPMUArc *vpmu_graph_arc(VPMUGraph *g, VPMUCode *site, VPMUFunction *callee);
VPMUPath *vpmu_graph_path(VPMUGraph *g, VPMUPath *parent,
                          const VPMUFunction *function);

/* @offsets counts from any place before the code. */
VPMUCode *vpmu_graph_code(VPMUGraph *g, VPMUFunction *function,
                          uint64_t address, const uint16_t *offsets,
                          unsigned length);

/* The instructions of @code from number @first to just before @end have run. */
void vpmu_code_ran_partly(VPMUGraph *g, VPMUCode *code, unsigned first,
                          unsigned end);

static inline uint64_t vpmu_code_runs(const VPMUCode *code, unsigned insn)
{
    return code->runs + (code->partial_runs ? code->partial_runs[insn] : 0);
}

static inline void vpmu_costs_add(VPMUCosts *sum, const VPMUCosts *costs)
{
    for (VPMUCost cost = 0; cost < VPMU_COSTS; cost++) {
        sum->of[cost] += costs->of[cost];
    }
}

#endif
