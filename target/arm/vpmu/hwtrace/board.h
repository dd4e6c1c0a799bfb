/*
 * Virtual PMU: how a unit becomes known on the virt board
 *
 * The device is realized once the board has made its device tree, and before
 * that is loaded.  All but the check need the virt board.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_HWTRACE_BOARD_H
#define TARGET_ARM_VPMU_HWTRACE_BOARD_H

#include "hw/vpmu/cpu.h"

/* A level-sensitive interrupt of one vCPU.  A reset must keep it. */
typedef struct VPMUPpi {
    qemu_irq line;
    int cpu_index;
    unsigned intid;
    bool level;
} VPMUPpi;

/* For VPMUUnit.check: every unit needs the virt board, without EL3. */
bool vpmu_arm_board_check(const VPMUState *s, Error **errp);

/* Whether there is firmware, and ACPI tables for it to give the guest. */
bool vpmu_arm_boots_with_acpi(void);

/* For VPMUUnit.check_firmware, if only the device tree describes the unit. */
bool vpmu_arm_check_device_tree(const VPMUState *s, Error **errp);

/* Sets a field of ID_AA64DFR0_EL1, such as R_ID_AA64DFR0_PMSVER_SHIFT. */
void vpmu_arm_advertise(VPMUCpu *vc, unsigned shift, unsigned version);

void vpmu_ppi_connect(VPMUPpi *ppi, VPMUCpu *vc, unsigned intid);

/* Takes the BQL if the level changes. */
void vpmu_ppi_set(VPMUPpi *ppi, bool level);

void *vpmu_arm_fdt(void);
uint32_t vpmu_arm_fdt_cpu_phandle(int cpu_index);
uint32_t vpmu_arm_fdt_clock_phandle(void);

void vpmu_arm_fdt_add_node(const char *path, const char *compatible);

/* For a part of one CPU. */
void vpmu_arm_fdt_add_cpu_node(const char *path, const char *compatible,
                               int cpu_index);

/* The caller frees it. */
char *vpmu_arm_fdt_gic_path(void);

/* 2, 3 or 4. */
unsigned vpmu_arm_gic_version(void);

/*
 * Adds a node whose interrupt is a PPI.  @partition is a phandle, or 0 for all
 * CPUs, and is left out unless the GIC's node has four interrupt cells by now.
 */
void vpmu_arm_fdt_add_ppi_node(const char *path, const char *compatible,
                               unsigned intid, uint32_t partition);

#endif
