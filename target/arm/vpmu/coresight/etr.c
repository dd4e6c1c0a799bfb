/*
 * Virtual PMU: coresight=etr, an ETMv4 for each CPU and one sink for them all
 *
 * The funnel between them has no registers, and exists only in the device tree.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "trace-unit.h"
#include "tmc.h"
#include "hw/vpmu/hwtrace/coresight/feature.h"
#include "hw/vpmu/hwtrace/guest-ram.h"
#include "migration/vmstate.h"
#include "system/device_tree.h"
#include "vpmu/hwtrace/board.h"
#include "vpmu/pmuv3.h"

/* The virt board has nothing between its small devices and virtio-mmio. */
#define TMC_ADDRESS 0x09f00000

#define FUNNEL "/funnel"

typedef struct EtmCpu {
    TraceUnit unit;
    VPMUTmc *tmc;
} EtmCpu;

static EtmCpu *etm_of(TraceUnit *t)
{
    return container_of(t, EtmCpu, unit);
}

/* To a CPU's ring, the funnel is a buffer with no end and no addresses. */
static size_t ring_room(VPMUAuxRing *ring, uint64_t *address)
{
    *address = 0;
    return ring->staged;
}

static void ring_advance(VPMUAuxRing *ring, size_t size)
{
}

static void ring_fault(VPMUAuxRing *ring)
{
}

static const VPMUAuxLayout layout = { ring_room, ring_advance, ring_fault };

static bool write_to_funnel(void *opaque, uint64_t address, const void *data,
                            size_t size)
{
    EtmCpu *s = opaque;

    return vpmu_tmc_accept(s->tmc, s->unit.regs[TRC_TRACEIDR], data, size);
}

static unsigned etr_flush(TraceUnit *t)
{
    vpmu_aux_flush_to_guest(t->vc, &t->ring);
    return VPMU_AUX_BATCH;
}

static VpmuTraceState etr_state(TraceUnit *t)
{
    return vpmu_tmc_state(etm_of(t)->tmc);
}

static void etr_fail(TraceUnit *t)
{
    vpmu_tmc_fail(etm_of(t)->tmc);
}

static const TraceSink sink = {
    .flush = etr_flush,
    .state = etr_state,
    .fail = etr_fail,
};

static void add_endpoint(const char *port, uint32_t own, uint32_t remote)
{
    g_autofree char *path = g_strconcat(port, "/endpoint", NULL);
    void *fdt = vpmu_arm_fdt();

    qemu_fdt_add_path(fdt, path);
    qemu_fdt_setprop_cell(fdt, path, "phandle", own);
    qemu_fdt_setprop_cell(fdt, path, "remote-endpoint", remote);
}

/* From the only output of the node @from. */
static void add_link(const char *from, const char *to_port)
{
    g_autofree char *from_port = g_strconcat(from, "/out-ports/port", NULL);
    uint32_t output = qemu_fdt_alloc_phandle(vpmu_arm_fdt());
    uint32_t input = qemu_fdt_alloc_phandle(vpmu_arm_fdt());

    add_endpoint(from_port, output, input);
    add_endpoint(to_port, input, output);
}

static void add_funnel_and_sink(void)
{
    static const char compatible[] = "arm,coresight-tmc\0arm,primecell";
    g_autofree char *path = g_strdup_printf("/etr@%x", TMC_ADDRESS);
    g_autofree char *port = g_strconcat(path, "/in-ports/port", NULL);
    void *fdt = vpmu_arm_fdt();

    qemu_fdt_add_subnode(fdt, path);
    qemu_fdt_setprop(fdt, path, "compatible", compatible, sizeof(compatible));
    qemu_fdt_setprop_sized_cells(fdt, path, "reg", 2, TMC_ADDRESS,
                                 2, VPMU_TMC_SIZE);
    qemu_fdt_setprop_cell(fdt, path, "clocks", vpmu_arm_fdt_clock_phandle());
    qemu_fdt_setprop_string(fdt, path, "clock-names", "apb_pclk");
    qemu_fdt_setprop(fdt, path, "dma-coherent", NULL, 0);

    vpmu_arm_fdt_add_node(FUNNEL, "arm,coresight-static-funnel");
    qemu_fdt_add_subnode(fdt, FUNNEL "/in-ports");
    qemu_fdt_setprop_cell(fdt, FUNNEL "/in-ports", "#address-cells", 1);
    qemu_fdt_setprop_cell(fdt, FUNNEL "/in-ports", "#size-cells", 0);
    add_link(FUNNEL, port);
}

static void add_source(int cpu_index)
{
    g_autofree char *path = g_strdup_printf("/etm-%d", cpu_index);
    g_autofree char *port = g_strdup_printf(FUNNEL "/in-ports/port@%x",
                                            cpu_index);

    vpmu_arm_fdt_add_cpu_node(path, "arm,coresight-etm4x-sysreg", cpu_index);
    add_link(path, port);
    qemu_fdt_setprop_cell(vpmu_arm_fdt(), port, "reg", cpu_index);
}

static bool etr_claims(const VPMUState *s)
{
    return vpmu_coresight_sink(s) == VPMU_CORESIGHT_ETR;
}

static void etr_attach(VPMUCpu *vc)
{
    trace_unit_attach_sysregs(vc, false);
}

static void etr_start(VPMUState *s)
{
    VPMUTmc *tmc = vpmu_tmc_create(TMC_ADDRESS,
                                   vpmu_guest_ram(vpmu_cpu(first_cpu)));
    CPUState *cs;

    add_funnel_and_sink();
    CPU_FOREACH(cs) {
        etm_of(trace_unit_of(vpmu_cpu(cs)))->tmc = tmc;
        add_source(cs->cpu_index);
    }
}

static void etr_reset(VPMUCpu *vc)
{
    EtmCpu *s = etm_of(trace_unit_of(vc));

    trace_unit_reset(vc, &sink);
    s->unit.ring.layout = &layout;
    s->unit.ring.ram = (VPMUGuestRam) { .write = write_to_funnel, .opaque = s };
}

static const VMStateDescription vmstate_etm = {
    .name = "vpmu-etm",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = trace_unit_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(unit, EtmCpu, 0, vmstate_trace_unit, TraceUnit),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUUnit etr_unit = {
    .feature = VPMU_FEATURE_CORESIGHT,
    .front_end = &vpmu_pmuv3,
    .cpu_size = sizeof(EtmCpu),
    .vmsd = &vmstate_etm,
    .reset = etr_reset,
    .program = trace_unit_program,
    .claims = etr_claims,
    .check = vpmu_arm_board_check,
    .check_firmware = vpmu_arm_check_device_tree,
    .attach = etr_attach,
    .start = etr_start,
    .describe = trace_unit_describe,
    .inject = trace_unit_inject,
};

VPMU_REGISTER_UNIT(etr_unit)
