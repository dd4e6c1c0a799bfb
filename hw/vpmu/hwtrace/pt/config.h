/*
 * Virtual PMU: what a guest asks of Intel PT
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_CONFIG_H
#define HW_VPMU_HWTRACE_PT_CONFIG_H

#define VPMU_PT_RANGES 4

/* Beside a CR3, whose low bits a trace ignores: it is a guest's guest's. */
#define VPMU_PT_NON_ROOT G_GUINT64_CONSTANT(1)

typedef enum VPMUPtRangeUse {
    VPMU_PT_RANGE_UNUSED,
    VPMU_PT_RANGE_FILTER,
    VPMU_PT_RANGE_STOP,
} VPMUPtRangeUse;

typedef struct VPMUPtRange {
    VPMUPtRangeUse use;
    uint64_t first;
    uint64_t last;
} VPMUPtRange;

typedef struct VPMUPtConfig {
    bool kernel;
    bool user;
    bool matches_cr3;
    uint64_t cr3;
    bool has_ranges;
    VPMUPtRange ranges[VPMU_PT_RANGES];

    bool branches;
    bool compresses_returns;
    bool ptwrite;
    /* A PTW packet is followed by the address of its instruction. */
    bool locates_ptwrite;
    bool tsc;
    bool mtc;
    /* An MTC period is 2 ** @mtc_shift ticks of the crystal. */
    uint8_t mtc_shift;
    /* The fewest cycles that a CYC packet reports; 0 for no such packets. */
    uint32_t cyc_threshold;
    uint32_t psb_period;
} VPMUPtConfig;

static inline bool vpmu_pt_matches_cr3(const VPMUPtConfig *config, uint64_t cr3)
{
    return !config->matches_cr3 || (cr3 & ~VPMU_PT_NON_ROOT) == config->cr3;
}

static inline bool vpmu_pt_has_range(const VPMUPtConfig *config,
                                     VPMUPtRangeUse use)
{
    for (unsigned i = 0; i < VPMU_PT_RANGES; i++) {
        if (config->ranges[i].use == use) {
            return true;
        }
    }
    return false;
}

static inline bool vpmu_pt_in_range(const VPMUPtConfig *config,
                                    VPMUPtRangeUse use, uint64_t ip)
{
    for (unsigned i = 0; i < VPMU_PT_RANGES; i++) {
        const VPMUPtRange *range = &config->ranges[i];

        if (range->use == use && range->first <= ip && ip <= range->last) {
            return true;
        }
    }
    return false;
}

#endif
