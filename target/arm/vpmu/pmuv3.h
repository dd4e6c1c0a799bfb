/*
 * Virtual PMU: Arm PMUv3
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_PMUV3_H
#define TARGET_ARM_VPMU_PMUV3_H

#include "hw/vpmu/cpu.h"
#include "hw/vpmu/front-end.h"

/* The cycle counter's place among the event counters. */
#define PMUV3_CYCLE_COUNTER 31

typedef enum PMUv3Reg {
    PMUV3_CR,
    PMUV3_CNTENSET,
    PMUV3_CNTENCLR,
    PMUV3_INTENSET,
    PMUV3_INTENCLR,
    PMUV3_OVSSET,
    PMUV3_OVSCLR,
    PMUV3_SWINC,
    /* These have a number, which may be PMUV3_CYCLE_COUNTER. */
    PMUV3_EVTYPER,
    PMUV3_EVCNTR,
} PMUv3Reg;

extern const VPMUFrontEnd vpmu_pmuv3;
extern const VPMUKvmTarget vpmu_arm_kvm;

/* The event counters that the current exception level may use. */
unsigned pmuv3_visible_counters(VPMUCpu *vc);

/*
 * Whether any counter of EL2's, or else of EL1's, has its overflow flag set or
 * is among the @slots that are overflowing.
 */
bool pmuv3_has_overflowed(VPMUCpu *vc, bool of_el2, uint64_t slots);

/* PMCEID0_EL0 or PMCEID1_EL0. */
uint64_t pmuv3_common_events(const VPMUState *s, unsigned n);

/* The caller has checked @n, and syncs and commits. */
uint64_t pmuv3_read(VPMUCpu *vc, PMUv3Reg reg, unsigned n);
void pmuv3_write(VPMUCpu *vc, PMUv3Reg reg, unsigned n, uint64_t value);

/* For a unit: @count of its internal @event have happened at the level @el. */
void pmuv3_count(VPMUCpu *vc, VPMUEvent event, unsigned el, uint64_t count);

/* Takes the PMU's system registers over from the CPU's built-in model. */
void pmuv3_attach_sysregs(VPMUCpu *vc);

/* For VPMUTarget.event_name */
char *vpmu_arm_event_name(CPUState *cs, uint64_t code);

/* The bits of a long-format TTBR that locate a table of two entries or more. */
#define VPMU_ARM_TTBR_ADDRESS MAKE_64BIT_MASK(4, 44)

#endif
