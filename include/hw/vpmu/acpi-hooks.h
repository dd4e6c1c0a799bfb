/*
 * Virtual PMU: what the virt board's ACPI tables ask of the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_ACPI_HOOKS_H
#define HW_VPMU_ACPI_HOOKS_H

/* The GSIV of the interrupt of @cs's SPE buffer, or 0 for none. */
unsigned vpmu_acpi_spe_interrupt(CPUState *cs);

#endif
