/*
 * Virtual PMU: SPE in the device tree and in ACPI
 *
 * Several units share one PPI, each with a partition of the CPUs.  Naming that
 * takes a fourth cell, which every interrupt in the tree must then have.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <libfdt.h>
#include "spe.h"
#include "hw/arm/virt.h"
#include "hw/vpmu/acpi-hooks.h"
#include "hw/vpmu/hwtrace/spe/feature.h"
#include "qapi/error.h"
#include "system/device_tree.h"

#define COMPATIBLE "arm,statistical-profiling-extension-v1"

#define INTERRUPT_CELLS 3
/* A PCI address and pin, the GIC's phandle and address, and an interrupt. */
#define MAP_ENTRY_CELLS (3 + 1 + 1 + 2 + INTERRUPT_CELLS)

static VirtMachineState *board(void)
{
    return VIRT_MACHINE(qdev_get_machine());
}

static unsigned pmu_count(const VPMUState *s)
{
    return vpmu_spe_options(s)->pmus;
}

bool spe_check_units(const VPMUState *s, Error **errp)
{
    unsigned cpus = MACHINE(board())->smp.cpus;
    unsigned pmus = pmu_count(s);

    if (pmus == 1) {
        return true;
    }
    if (!pmus || cpus % pmus) {
        error_setg(errp, "spe-units=%u does not split the vCPUs evenly; use a "
                   "divisor of %u", pmus, cpus);
    } else if (vpmu_arm_gic_version() < 3) {
        error_setg(errp, "spe-units=%u needs PPI partitions; use -machine "
                   "gic-version=3", pmus);
    } else if (vpmu_arm_boots_with_acpi()) {
        error_setg(errp, "ACPI cannot describe spe-units=%u; use -machine "
                   "acpi=off", pmus);
    } else {
        return true;
    }
    return false;
}

/* Appends a cell of 0 to each entry of a property, if the node has it. */
static void widen(void *fdt, int node, const char *name, unsigned cells)
{
    g_autoptr(GByteArray) wide = g_byte_array_new();
    const uint8_t zero[sizeof(fdt32_t)] = {};
    int entry = cells * sizeof(fdt32_t);
    int size;
    const uint8_t *value = fdt_getprop(fdt, node, name, &size);

    if (!value) {
        return;
    }
    for (int at = 0; at + entry <= size; at += entry) {
        g_byte_array_append(wide, value + at, entry);
        g_byte_array_append(wide, zero, sizeof(zero));
    }
    if (fdt_setprop(fdt, node, name, wide->data, wide->len)) {
        error_setg(&error_fatal, "vpmu: the device tree has no room for PPI "
                   "partitions; use spe-units=1");
    }
}

/* The GIC is the board's only interrupt controller. */
static void widen_interrupts(void *fdt, const char *gic)
{
    for (int node = 0; node >= 0; node = fdt_next_node(fdt, node, NULL)) {
        widen(fdt, node, "interrupts", INTERRUPT_CELLS);
        widen(fdt, node, "interrupt-map", MAP_ENTRY_CELLS);
    }
    qemu_fdt_setprop_cell(fdt, gic, "#interrupt-cells", INTERRUPT_CELLS + 1);
}

static void add_unit(void *fdt, const char *gic, unsigned unit, unsigned cpus)
{
    g_autofree char *partition = g_strdup_printf(
        "%s/ppi-partitions/interrupt-partition-%u", gic, unit);
    g_autofree char *path = g_strdup_printf("/spe-pmu-%u", unit);
    g_autofree fdt32_t *affinity = g_new(fdt32_t, cpus);
    uint32_t phandle = qemu_fdt_alloc_phandle(fdt);

    for (unsigned i = 0; i < cpus; i++) {
        affinity[i] = cpu_to_fdt32(vpmu_arm_fdt_cpu_phandle(unit * cpus + i));
    }
    qemu_fdt_add_path(fdt, partition);
    qemu_fdt_setprop(fdt, partition, "affinity", affinity,
                     cpus * sizeof(*affinity));
    qemu_fdt_setprop_cell(fdt, partition, "phandle", phandle);
    vpmu_arm_fdt_add_ppi_node(path, COMPATIBLE, SPE_INTID, phandle);
}

static void add_units(const struct arm_boot_info *info, void *fdt)
{
    g_autofree char *gic = vpmu_arm_fdt_gic_path();
    unsigned units = pmu_count(vpmu_find(&error_abort));

    /* A tree that comes from -dtb is the user's business. */
    if (fdt != vpmu_arm_fdt()) {
        return;
    }
    widen_interrupts(fdt, gic);
    /* A new node goes before the others, and Linux numbers them in order. */
    for (unsigned unit = units; unit--;) {
        add_unit(fdt, gic, unit, MACHINE(board())->smp.cpus / units);
    }
}

void spe_describe_in_fdt(VPMUState *s)
{
    if (pmu_count(s) == 1) {
        vpmu_arm_fdt_add_ppi_node("/spe-pmu", COMPATIBLE, SPE_INTID, 0);
    } else {
        /* Only when the tree is loaded has it all the other interrupts. */
        board()->bootinfo.modify_dtb = add_units;
    }
}

unsigned vpmu_acpi_spe_interrupt(CPUState *cs)
{
    VPMUCpu *vc = vpmu_cpu(cs);

    return vc && spe_of(vc) && pmu_count(vc->vpmu) == 1 ? SPE_INTID : 0;
}
