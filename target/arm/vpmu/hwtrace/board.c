/*
 * Virtual PMU: how a unit becomes known on the virt board
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <libfdt.h>
#include "cpu.h"
#include "board.h"
#include "cpregs.h"
#include "hw/arm/fdt.h"
#include "hw/arm/virt.h"
#include "hw/irq.h"
#include "hw/vpmu/trace.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "system/device_tree.h"

#define ID_FIELD_BITS 4

static VirtMachineState *board(void)
{
    return VIRT_MACHINE(qdev_get_machine());
}

bool vpmu_arm_board_check(const VPMUState *s, Error **errp)
{
    if (!object_dynamic_cast(qdev_get_machine(), TYPE_VIRT_MACHINE)) {
        error_setg(errp, "this board cannot tell the guest of it; use "
                   "-machine virt");
        return false;
    }
    if (arm_feature(cpu_env(first_cpu), ARM_FEATURE_EL3)) {
        error_setg(errp, "it has no controls for EL3 and Secure state; use "
                   "-machine secure=off");
        return false;
    }
    return true;
}

bool vpmu_arm_boots_with_acpi(void)
{
    return board()->bootinfo.firmware_loaded && virt_is_acpi_enabled(board());
}

bool vpmu_arm_check_device_tree(const VPMUState *s, Error **errp)
{
    if (vpmu_arm_boots_with_acpi()) {
        error_setg(errp, "the ACPI tables do not describe it, only the device "
                   "tree does; use -machine acpi=off");
        return false;
    }
    return true;
}

void vpmu_arm_advertise(VPMUCpu *vc, unsigned shift, unsigned version)
{
    ARMCPU *cpu = ARM_CPU(vc->cs);
    uint32_t key = ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 0, 5, 3, 0, 0);
    ARMCPRegInfo *ri = g_hash_table_lookup(cpu->cp_regs,
                                           GUINT_TO_POINTER(key));

    cpu->isar.id_aa64dfr0 = deposit64(cpu->isar.id_aa64dfr0, shift,
                                      ID_FIELD_BITS, version);
    ri->resetvalue = cpu->isar.id_aa64dfr0;
}

/* The GIC's inputs are the shared interrupts, then each CPU's private ones. */
void vpmu_ppi_connect(VPMUPpi *ppi, VPMUCpu *vc, unsigned intid)
{
    DeviceState *gic = board()->gic;
    unsigned shared = object_property_get_uint(OBJECT(gic), "num-irq",
                                               &error_abort) - GIC_INTERNAL;

    ppi->line = qdev_get_gpio_in(gic,
                                 shared + vc->index * GIC_INTERNAL + intid);
    ppi->cpu_index = vc->index;
    ppi->intid = intid;
}

void vpmu_ppi_set(VPMUPpi *ppi, bool level)
{
    if (level != ppi->level) {
        BQL_LOCK_GUARD();
        trace_vpmu_arm_unit_irq(ppi->cpu_index, ppi->intid, level);
        ppi->level = level;
        qemu_set_irq(ppi->line, level);
    }
}

void *vpmu_arm_fdt(void)
{
    return MACHINE(board())->fdt;
}

/* Old versions of the board give their CPUs none. */
uint32_t vpmu_arm_fdt_cpu_phandle(int cpu_index)
{
    g_autofree char *path = g_strdup_printf("/cpus/cpu@%d", cpu_index);
    void *fdt = vpmu_arm_fdt();

    if (!fdt_get_phandle(fdt, fdt_path_offset(fdt, path))) {
        qemu_fdt_setprop_cell(fdt, path, "phandle",
                              qemu_fdt_alloc_phandle(fdt));
    }
    return qemu_fdt_get_phandle(fdt, path);
}

void vpmu_arm_fdt_add_node(const char *path, const char *compatible)
{
    qemu_fdt_add_subnode(vpmu_arm_fdt(), path);
    qemu_fdt_setprop_string(vpmu_arm_fdt(), path, "compatible", compatible);
}

void vpmu_arm_fdt_add_cpu_node(const char *path, const char *compatible,
                               int cpu_index)
{
    vpmu_arm_fdt_add_node(path, compatible);
    qemu_fdt_setprop_cell(vpmu_arm_fdt(), path, "cpu",
                          vpmu_arm_fdt_cpu_phandle(cpu_index));
}

uint32_t vpmu_arm_fdt_clock_phandle(void)
{
    return board()->clock_phandle;
}

char *vpmu_arm_fdt_gic_path(void)
{
    return g_strdup_printf("/intc@%" PRIx64,
                           board()->memmap[VIRT_GIC_DIST].base);
}

unsigned vpmu_arm_gic_version(void)
{
    return object_property_get_uint(OBJECT(board()->gic), "revision",
                                    &error_abort);
}

static uint32_t ppi_flags(void)
{
    if (vpmu_arm_gic_version() > 2) {
        return GIC_FDT_IRQ_FLAGS_LEVEL_HI;
    }
    return GIC_FDT_IRQ_FLAGS_LEVEL_HI |
           MAKE_64BIT_MASK(GIC_FDT_IRQ_PPI_CPU_START,
                           MACHINE(board())->smp.cpus);
}

void vpmu_arm_fdt_add_ppi_node(const char *path, const char *compatible,
                               unsigned intid, uint32_t partition)
{
    g_autofree char *gic = vpmu_arm_fdt_gic_path();
    void *fdt = vpmu_arm_fdt();
    unsigned count = qemu_fdt_getprop_cell(fdt, gic, "#interrupt-cells", NULL,
                                           &error_abort);
    uint32_t cells[] = {
        cpu_to_be32(GIC_FDT_IRQ_TYPE_PPI), cpu_to_be32(INTID_TO_PPI(intid)),
        cpu_to_be32(ppi_flags()), cpu_to_be32(partition),
    };

    g_assert(count <= ARRAY_SIZE(cells));
    vpmu_arm_fdt_add_node(path, compatible);
    qemu_fdt_setprop(fdt, path, "interrupts", cells, count * sizeof(*cells));
}
