/*
 * Virtual PMU: what can be counted
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_EVENT_H
#define HW_VPMU_EVENTS_EVENT_H

/* What top-down analysis says has become of a slot of the pipeline. */
typedef enum VPMUSlotFate {
    /* It has retired, as an instruction's first or as a further one. */
    VPMU_FATE_LIGHT,
    VPMU_FATE_HEAVY,
    VPMU_FATE_WRONG_PATH,
    VPMU_FATE_RECOVERY,
    VPMU_FATE_FETCH_LATENCY,
    VPMU_FATE_FETCH_BANDWIDTH,
    VPMU_FATE_MEMORY,
    VPMU_FATE_CORE,
    VPMU_SLOT_FATES
} VPMUSlotFate;

/* Sets of those */
#define VPMU_FATE(name) (1ull << VPMU_FATE_##name)
#define VPMU_RETIRING (VPMU_FATE(LIGHT) | VPMU_FATE(HEAVY))
#define VPMU_BAD_SPECULATION (VPMU_FATE(WRONG_PATH) | VPMU_FATE(RECOVERY))
#define VPMU_FRONT_END (VPMU_FATE(FETCH_LATENCY) | VPMU_FATE(FETCH_BANDWIDTH))
#define VPMU_BACK_END (VPMU_FATE(MEMORY) | VPMU_FATE(CORE))
#define VPMU_ALL_FATES ((1ull << VPMU_SLOT_FATES) - 1)

#define VPMU_VENDOR_CLASSES 16

/*
 * What a source observes.  Every instruction is in VPMU_CLASS_INSN, in at
 * most one branch class and in at most one memory class.
 */
typedef enum VPMUClass {
    VPMU_CLASS_INSN,

    VPMU_CLASS_COND_NOT_TAKEN,
    VPMU_CLASS_COND_TAKEN,
    VPMU_CLASS_JUMP,
    VPMU_CLASS_INDIRECT_JUMP,
    VPMU_CLASS_CALL,
    VPMU_CLASS_INDIRECT_CALL,
    VPMU_CLASS_RETURN,
    VPMU_CLASS_FAR,

    VPMU_CLASS_LOAD,
    VPMU_CLASS_STORE,
    VPMU_CLASS_LOAD_STORE,
    /* It is in a memory class too. */
    VPMU_CLASS_LOCKED,
    /* An AArch32 call or indirect branch whose condition has failed */
    VPMU_CLASS_SKIPPED_BRANCH,

    /* The instruction mix.  mix.h has what each vendor makes of the rest. */
    VPMU_CLASS_INTEGER_DIVIDE,
    VPMU_CLASS_FP_DIVIDE,
    VPMU_CLASS_FIRST_OF_VENDOR,

    VPMU_INSN_CLASSES = VPMU_CLASS_FIRST_OF_VENDOR + VPMU_VENDOR_CLASSES,

    /* These happen between instructions, and take no cycle. */
    VPMU_CLASS_INTERRUPT = VPMU_INSN_CLASSES,
    VPMU_CLASS_EXCEPTION,

    /* These follow from an access's address.  A split one crosses a line. */
    VPMU_CLASS_UNALIGNED_LOAD,
    VPMU_CLASS_UNALIGNED_STORE,
    VPMU_CLASS_SPLIT_LOAD,
    VPMU_CLASS_SPLIT_STORE,
    VPMU_CLASS_PAGE_SPLIT_LOAD,

    /* These come from the models.  A mispredict is one of the first three. */
    VPMU_CLASS_COND_MISS,
    VPMU_CLASS_INDIRECT_MISS,
    VPMU_CLASS_RETURN_MISS,
    VPMU_CLASS_COND_TAKEN_MISS,
    VPMU_CLASS_COND_NOT_TAKEN_MISS,
    VPMU_CLASS_INDIRECT_CALL_MISS,

    VPMU_CLASS_L1I_MISS,
    VPMU_CLASS_L2_CODE_HIT,
    VPMU_CLASS_L2_CODE_MISS,
    /* Each miss in a TLB is followed by its kinds: 4 KiB, 2 MiB and 1 GiB. */
    VPMU_CLASS_ITLB_MISS,
    VPMU_CLASS_SMALL_CODE_WALK,
    VPMU_CLASS_LARGE_CODE_WALK,
    VPMU_CLASS_HUGE_CODE_WALK,

    VPMU_CLASS_L1D_LOAD_MISS,
    VPMU_CLASS_L1D_STORE_MISS,
    VPMU_CLASS_L2_LOAD_HIT,
    VPMU_CLASS_L2_STORE_HIT,
    VPMU_CLASS_L2_LOAD_MISS,
    VPMU_CLASS_L2_STORE_MISS,
    VPMU_CLASS_LLC_LOAD,
    VPMU_CLASS_LLC_STORE,
    /* A miss in the L2 is in one of these four pairs. */
    VPMU_CLASS_LLC_LOAD_HIT,
    VPMU_CLASS_LLC_STORE_HIT,
    VPMU_CLASS_LLC_LOAD_MISS,
    VPMU_CLASS_LLC_STORE_MISS,
    /* Another vCPU has the line; for a HITM, it has written to it. */
    VPMU_CLASS_PEER_LOAD,
    VPMU_CLASS_PEER_STORE,
    VPMU_CLASS_HITM_LOAD,
    VPMU_CLASS_HITM_STORE,
    VPMU_CLASS_DTLB_LOAD_MISS,
    VPMU_CLASS_SMALL_LOAD_WALK,
    VPMU_CLASS_LARGE_LOAD_WALK,
    VPMU_CLASS_HUGE_LOAD_WALK,
    VPMU_CLASS_DTLB_STORE_MISS,
    VPMU_CLASS_SMALL_STORE_WALK,
    VPMU_CLASS_LARGE_STORE_WALK,
    VPMU_CLASS_HUGE_STORE_WALK,

    /* These come from the timing model. */
    VPMU_CLASS_CYCLE,
    /* A pair of instructions in one slot */
    VPMU_CLASS_FUSED,
    /* The cycles of VPMU_FATE_MEMORY, by what they wait for */
    VPMU_CLASS_L1_STALL,
    VPMU_CLASS_L2_STALL,
    VPMU_CLASS_LLC_STALL,
    VPMU_CLASS_DRAM_STALL,
    VPMU_CLASS_STORE_STALL,
    /* The same for VPMU_FATE_FETCH_LATENCY */
    VPMU_CLASS_L1I_STALL,
    VPMU_CLASS_ITLB_STALL,
    VPMU_CLASS_REDIRECT_STALL,
    /* Cycles in which at least one is under way */
    VPMU_CLASS_INTEGER_DIVIDING,
    VPMU_CLASS_FP_DIVIDING,
    VPMU_CLASS_LOAD_MISSING,
    VPMU_CLASS_LOAD_WALKING,
    VPMU_CLASS_STORE_WALKING,
    /* One for each that is under way, in each cycle */
    VPMU_CLASS_LOAD_MISS_PENDING,
    VPMU_CLASS_LOAD_WALK_PENDING,
    VPMU_CLASS_STORE_WALK_PENDING,
    /* The decoders find a branch that the predictor did not know of. */
    VPMU_CLASS_REDIRECT,
    VPMU_CLASS_FAILED_FORWARD,
    VPMU_CLASS_MICROCODED,
    VPMU_CLASS_MICROCODE_SLOT,
    /* For each VPMUSlotFate: a slot, and then a cycle's worth of slots. */
    VPMU_CLASS_FIRST_SLOT,
    VPMU_CLASS_FIRST_CYCLE_SHARE = VPMU_CLASS_FIRST_SLOT + VPMU_SLOT_FATES,

    VPMU_CLASSES = VPMU_CLASS_FIRST_CYCLE_SHARE + VPMU_SLOT_FATES
} VPMUClass;

/* QEMU's Int128 would not do for the constants in tables. */
typedef __uint128_t VPMUClassSet;
G_STATIC_ASSERT(VPMU_CLASSES < 128);

/* This holds any set of an instruction's own classes. */
typedef uint32_t VPMUInsnClasses;
G_STATIC_ASSERT(VPMU_INSN_CLASSES <= 32);

#define VPMU_CLASS_BIT(cls) ((VPMUClassSet)1 << (cls))
#define VPMU_IS(name) VPMU_CLASS_BIT(VPMU_CLASS_##name)
/* From @first up to, but not including, @end. */
#define VPMU_CLASS_RANGE(first, end) \
    (VPMU_CLASS_BIT(VPMU_CLASS_##end) - VPMU_CLASS_BIT(VPMU_CLASS_##first))

#define VPMU_IS_COND (VPMU_IS(COND_NOT_TAKEN) | VPMU_IS(COND_TAKEN))
#define VPMU_IS_BRANCH VPMU_CLASS_RANGE(COND_NOT_TAKEN, LOAD)
#define VPMU_IS_LOADING (VPMU_IS(LOAD) | VPMU_IS(LOAD_STORE))
#define VPMU_IS_STORING (VPMU_IS(STORE) | VPMU_IS(LOAD_STORE))
#define VPMU_IS_ACCESS (VPMU_IS_LOADING | VPMU_IS_STORING)
#define VPMU_IS_MISALIGNED VPMU_CLASS_RANGE(UNALIGNED_LOAD, COND_MISS)
#define VPMU_IS_MISPREDICT VPMU_CLASS_RANGE(COND_MISS, COND_TAKEN_MISS)
/* A load's or a store's, as in VPMU_EITHER(L1D_, _MISS) */
#define VPMU_EITHER(before, after) \
    (VPMU_IS(before##LOAD##after) | VPMU_IS(before##STORE##after))

#define VPMU_INSN_CLASS_MASK VPMU_CLASS_RANGE(INSN, INTERRUPT)
#define VPMU_MIX_CLASS_MASK VPMU_CLASS_RANGE(INTEGER_DIVIDE, INTERRUPT)
#define VPMU_BRANCH_MISS_CLASS_MASK VPMU_CLASS_RANGE(COND_MISS, L1I_MISS)
#define VPMU_CODE_MISS_CLASS_MASK VPMU_CLASS_RANGE(L1I_MISS, L1D_LOAD_MISS)
#define VPMU_DATA_MISS_CLASS_MASK VPMU_CLASS_RANGE(L1D_LOAD_MISS, CYCLE)
#define VPMU_MISS_CLASS_MASK VPMU_CLASS_RANGE(COND_MISS, CYCLE)
#define VPMU_TIMED_CLASS_MASK (VPMU_CLASS_BIT(VPMU_CLASSES) - VPMU_IS(CYCLE))
#define VPMU_MODEL_CLASS_MASK (VPMU_MISS_CLASS_MASK | VPMU_TIMED_CLASS_MASK)
/* Those that no budget can foresee */
#define VPMU_UNFORESEEN_CLASS_MASK (VPMU_IS_MISALIGNED | VPMU_MODEL_CLASS_MASK)
#define VPMU_SLOTS_OF(fates) ((VPMUClassSet)(fates) << VPMU_CLASS_FIRST_SLOT)
#define VPMU_CYCLES_OF(fates) \
    ((VPMUClassSet)(fates) << VPMU_CLASS_FIRST_CYCLE_SHARE)

/* Visit each bit that is set in @mask, lowest first. */
#define VPMU_FOREACH_BIT(bit, mask)                                         \
    for (uint64_t bit##_rest = (mask), bit;                                 \
         bit##_rest && (bit = __builtin_ctzll(bit##_rest), true);           \
         bit##_rest &= bit##_rest - 1)

/* The same for a VPMUClassSet, half by half.  It cannot be left by "break". */
#define VPMU_FOREACH_CLASS(cls, set)                                        \
    for (VPMUClassSet cls##_set = (set), cls##_base = 0; cls##_set;         \
         cls##_set >>= 64, cls##_base += 64)                                \
        for (uint64_t cls##_rest = (uint64_t)cls##_set, cls;                \
             cls##_rest && (cls = (uint64_t)cls##_base +                    \
                                  __builtin_ctzll(cls##_rest), true);       \
             cls##_rest &= cls##_rest - 1)

static inline unsigned vpmu_class_count(VPMUClassSet set)
{
    return __builtin_popcountll((uint64_t)set) +
           __builtin_popcountll((uint64_t)(set >> 64));
}

/* What an event means, whatever a vendor calls it. */
typedef enum VPMUEvent {
    VPMU_EVENT_UNSUPPORTED,

    VPMU_EVENT_CYCLES,
    VPMU_EVENT_REF_CYCLES,
    VPMU_EVENT_SLOTS,
    VPMU_EVENT_INSTRUCTIONS,
    VPMU_EVENT_OPS,

    VPMU_EVENT_STALLS,
    VPMU_EVENT_FRONTEND_STALLS,
    VPMU_EVENT_BACKEND_STALLS,
    VPMU_EVENT_BAD_SPECULATION,

    VPMU_EVENT_BRANCHES,
    VPMU_EVENT_TAKEN,
    VPMU_EVENT_NEAR_TAKEN,
    VPMU_EVENT_COND,
    VPMU_EVENT_COND_TAKEN,
    VPMU_EVENT_COND_NOT_TAKEN,
    VPMU_EVENT_DIRECT,
    VPMU_EVENT_INDIRECT,
    VPMU_EVENT_INDIRECT_OR_FAR,
    VPMU_EVENT_NOT_DIRECT,
    VPMU_EVENT_CALLS,
    VPMU_EVENT_DIRECT_CALLS,
    VPMU_EVENT_INDIRECT_CALLS,
    VPMU_EVENT_RETURNS,
    VPMU_EVENT_FAR,

    VPMU_EVENT_LOADS,
    VPMU_EVENT_STORES,
    VPMU_EVENT_ACCESSES,
    VPMU_EVENT_PURE_LOADS,
    VPMU_EVENT_PURE_STORES,
    VPMU_EVENT_LOAD_STORES,

    /* Rows have only parts of these two.  FLOPS can be many an instruction. */
    VPMU_EVENT_MIX,
    VPMU_EVENT_FLOPS,

    VPMU_EVENT_INTERRUPTS,
    VPMU_EVENT_EXCEPTIONS,

    /* The front end advances these itself. */
    VPMU_EVENT_SOFTWARE,
    VPMU_EVENT_CHAIN,
    /* What a sampling unit could take, takes, keeps, and loses to collisions */
    VPMU_EVENT_SAMPLE_POPULATION,
    VPMU_EVENT_SAMPLES_TAKEN,
    VPMU_EVENT_SAMPLES_KEPT,
    VPMU_EVENT_SAMPLE_COLLISIONS,

    /* From here on, the instructions that ran do not settle the count. */
    VPMU_EVENT_BRANCH_MISSES,
    VPMU_EVENT_COND_MISSES,
    VPMU_EVENT_INDIRECT_MISSES,
    VPMU_EVENT_RETURN_MISSES,
    VPMU_EVENT_L1D_ACCESSES,
    VPMU_EVENT_L1D_MISSES,
    VPMU_EVENT_L1D_LOAD_MISSES,
    VPMU_EVENT_L1D_STORE_MISSES,
    VPMU_EVENT_L1I_ACCESSES,
    VPMU_EVENT_L1I_MISSES,
    VPMU_EVENT_L2_ACCESSES,
    VPMU_EVENT_L2_MISSES,
    VPMU_EVENT_DTLB_MISSES,
    VPMU_EVENT_DTLB_LOAD_MISSES,
    VPMU_EVENT_DTLB_STORE_MISSES,
    VPMU_EVENT_ITLB_MISSES,
    /* Of what the models lack: prefetchers, a second TLB, other nodes. */
    VPMU_EVENT_LACKED,

    /* From here on, it may depend on what other cores do. */
    VPMU_EVENT_CACHE_REFERENCES,
    VPMU_EVENT_CACHE_MISSES,
    VPMU_EVENT_LLC_LOADS,
    VPMU_EVENT_LLC_LOAD_MISSES,
    VPMU_EVENT_LLC_STORES,
    VPMU_EVENT_LLC_STORE_MISSES,
    /* A code of the host's own PMU, whose meaning we do not know. */
    VPMU_EVENT_NATIVE,

    VPMU_EVENTS
} VPMUEvent;

#define VPMU_FIRST_HARDWARE_EVENT VPMU_EVENT_BRANCH_MISSES
#define VPMU_FIRST_SHARED_EVENT VPMU_EVENT_CACHE_REFERENCES

static inline bool vpmu_event_is_internal(VPMUEvent event)
{
    return event >= VPMU_EVENT_SOFTWARE && event < VPMU_FIRST_HARDWARE_EVENT;
}

/* Those that tell of a pipeline, and so say nothing under timing=ideal. */
static inline bool vpmu_event_is_top_down(VPMUEvent event)
{
    return event == VPMU_EVENT_SLOTS ||
           (event >= VPMU_EVENT_STALLS && event <= VPMU_EVENT_BAD_SPECULATION);
}

/* The fields of a raw code, as perf names them in cpu/TERM=VALUE,.../ */
typedef enum VPMUTerm {
    VPMU_TERM_EVENT,
    VPMU_TERM_UMASK,
    /* These do not name an event, but qualify it. */
    VPMU_TERM_CMASK,
    VPMU_TERM_INV,
    VPMU_TERM_EDGE,
    VPMU_TERM_ANY,
    VPMU_TERMS
} VPMUTerm;

/* What the qualifiers of a raw code ask for. */
typedef struct VPMUQualifiers {
    /* Unless 0: count the cycles that have at least so many events. */
    uint8_t threshold;
    /* Count the other cycles instead. */
    bool invert;
    /* Count only the first of each run of such cycles. */
    bool edge;
} VPMUQualifiers;

/* How one kind of PMU lays out a raw code, which is perf's rNNN. */
typedef struct VPMUEncoding {
    /* The bits of each term, which need not be adjacent; 0 if it is absent. */
    uint64_t term_bits[VPMU_TERMS];
    /* Optional: how perf's names for such a PMU begin, besides "cpu". */
    const char *pmu_prefix;
    /* The event that Linux programs in the place of each, if it is another. */
    VPMUEvent stand_ins[VPMU_EVENTS];
    /* Optional */
    VPMUQualifiers (*qualifiers)(uint64_t code);
    /* Optional: Linux gives @code a meaning of its own, and no counter. */
    bool (*is_pseudo_event)(uint64_t code);
    /* Optional: the PMU has a register that says whether it has @code. */
    bool (*is_enumerated)(uint64_t code);
} VPMUEncoding;

extern const VPMUEncoding vpmu_encoding_intel;
extern const VPMUEncoding vpmu_encoding_amd;
extern const VPMUEncoding vpmu_encoding_arm;

typedef struct VPMUEventRow {
    const char *name;
    uint64_t code;
    VPMUEvent event;
    /* It equals @event on an ideal machine, but not on silicon. */
    bool loose;
    /* Under timing=model it counts @timed, whatever @event would. */
    bool has_timed;
    /* Only source=tcg knows it.  To the others, its code is like any other. */
    bool only_tcg;
    /* It counts just @classes, a part of @event, less any of @unless. */
    bool is_part;
    VPMUClassSet timed;
    VPMUClassSet classes;
    VPMUClassSet unless;
} VPMUEventRow;

#define VPMU_TABLE_LISTS 16

/* The events of a CPU model: lists that each end in a row with no name. */
typedef struct VPMUEventTable {
    const VPMUEncoding *encoding;
    const VPMUEventRow *lists[VPMU_TABLE_LISTS];
    /* The rows that are only for source=tcg apply. */
    bool for_tcg;
    /* The host's PMU takes these codes, and those with no row too. */
    bool native;
    /* Optional: finds the host's code for a name that has no row. */
    bool (*find_host_code)(const char *name, uint64_t *code);
    /* Optional: whether the host's PMU takes @code, but never counts it. */
    bool (*host_lacks)(uint64_t code);
    /* Optional: further rows, which only timing=model can supply. */
    const VPMUEventRow *timed_rows;
    /* Under timing=model, how many slots the guest takes a cycle to have. */
    unsigned slots;
} VPMUEventTable;

#define VPMU_FOREACH_ROW(row, table)                                        \
    for (unsigned row##_list = 0; row##_list < VPMU_TABLE_LISTS;            \
         row##_list++)                                                      \
        for (const VPMUEventRow *row = (table)->lists[row##_list];          \
             row && row->name; row++)                                       \
            if (!row->only_tcg || (table)->for_tcg)

/* A further register, which gives an event's code its meaning. */
typedef struct VPMUExtraTerm {
    /* As perf has it, such as "offcore_rsp"; NULL if there is none. */
    const char *name;
    uint64_t value;
} VPMUExtraTerm;

/* A decoded raw code: which cycles add one to a counter. */
typedef struct VPMUSelector {
    uint64_t code;
    VPMUExtraTerm extra;
    VPMUEvent event;
    /* As @code gives them.  @classes, @invert and @edge follow from these. */
    VPMUQualifiers qualifiers;
    /* @code is how the guest would program it. */
    bool has_code;
    /* Another kind of PMU cannot count it as @event. */
    bool loose;
    /* It comes from the timing model. */
    bool timed;
    /* @classes are only a part of @event's. */
    bool is_part;
    /* It counts the cycles in which none of @classes is observed, instead. */
    bool invert;
    /* It counts only the first of each run of its cycles. */
    bool edge;
    /* It counts each of these that is observed. */
    VPMUClassSet classes;
    /* Each of these cancels one of those, as a miss cancels a load's hit. */
    VPMUClassSet unless;
} VPMUSelector;

/* The bits of a raw code that name an event. */
static inline uint64_t vpmu_encoding_event_bits(const VPMUEncoding *encoding)
{
    return encoding->term_bits[VPMU_TERM_EVENT] |
           encoding->term_bits[VPMU_TERM_UMASK];
}

/* Those, and the bits that qualify it. */
static inline uint64_t vpmu_encoding_bits(const VPMUEncoding *encoding)
{
    uint64_t bits = 0;

    for (VPMUTerm term = 0; term < VPMU_TERMS; term++) {
        bits |= encoding->term_bits[term];
    }
    return bits;
}

/* The first row for the event in @code, or NULL. */
const VPMUEventRow *vpmu_event_find(const VPMUEventTable *table, uint64_t code);

/* The event that Linux programs in the place of @event, or else @event. */
VPMUEvent vpmu_event_stand_in(const VPMUEncoding *encoding, VPMUEvent event);

/* @event, with no code and no qualifier. */
VPMUSelector vpmu_event_plain(VPMUEvent event);

/* @event, under the qualifiers in @code. */
VPMUSelector vpmu_event_select(const VPMUEncoding *encoding, VPMUEvent event,
                               uint64_t code);

/* What @row means, under the qualifiers in @code. */
VPMUSelector vpmu_event_select_row(const VPMUEncoding *encoding,
                                   const VPMUEventRow *row, uint64_t code);

/* Bits of @code that neither name nor qualify an event are dropped. */
VPMUSelector vpmu_event_decode(const VPMUEventTable *table, uint64_t code);

#endif
