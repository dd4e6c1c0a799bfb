/*
 * Virtual PMU, profiler: the device by which the guest starts and stops it
 *
 * scripts/profile adds it, and scripts/guest/profile-agent.c drives it.  It
 * takes one profile in its life.  Under -icount one thread runs all vCPUs, so
 * nothing in the profiler has a lock.  With bare=on the guest has no part in
 * it, and is profiled from its first instruction to QEMU's exit.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/boards.h"
#include "hw/pci/pci_device.h"
#include "hw/qdev-properties.h"
#include "hw/vpmu/profile/tasks.h"
#include "hw/vpmu/source/source.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/log.h"
#include "system/cpu-timers.h"
#include "system/cpus.h"
#include "system/runstate.h"
#include "system/system.h"

#define TYPE_VPMU_PROFILER "x-vpmu-profiler"
OBJECT_DECLARE_SIMPLE_TYPE(VPMUProfiler, VPMU_PROFILER)

/* In the range that QEMU's pci-ids.rst leaves for experiments. */
#define VPMU_PROFILER_DEVICE_ID 0x10f6
#define VPMU_PROFILER_SIZE 0x10000

/* Each has 64 bits, and can only be written. */
enum {
    /* Stops the machine right here, for its boot to be saved. */
    VPMU_PROFILER_PAUSE = 0,
    /* The writer's address of the ring of perf records for the next CPU. */
    VPMU_PROFILER_RING = 8,
    /* The writer's next exec is the command. */
    VPMU_PROFILER_START = 16,
    /* How many instructions the guest's own counter has seen of it. */
    VPMU_PROFILER_STOP = 24,
};

typedef enum Phase { PHASE_READY, PHASE_RUNNING, PHASE_OVER } Phase;

struct VPMUProfiler {
    PCIDevice parent_obj;

    /* The socket of link.h.  Without one, the guest can only pause. */
    int32_t fd;
    bool needs_focus;
    bool may_pause;
    bool is_bare;

    MemoryRegion registers;
    Phase phase;
    uint64_t guest_count;
    VPMUProfile profile;
    /* By cpu_index */
    VPMUProfileCpu *cpus;
    unsigned cpu_count;
    unsigned rings;
    Notifier exit_notifier;
};

/* These two run between blocks, where the mode of translation may change. */
static void attach_all(CPUState *launcher, run_on_cpu_data data)
{
    VPMUProfiler *s = data.host_ptr;
    CPUState *cs;

    vpmu_profile_init(&s->profile, s->fd, s->needs_focus);
    s->profile.is_bare = s->is_bare;
    CPU_FOREACH(cs) {
        VPMUCpu *vc = vpmu_cpu(cs);

        vpmu_cpu_sync(vc);
        vc->profile = &s->cpus[cs->cpu_index];
        vc->profile->profile = &s->profile;
        if (s->is_bare) {
            vpmu_tasks_adopt(vc->profile);
        } else if (cs == launcher) {
            vpmu_tasks_launch(vc->profile);
        }
        vpmu_cpu_commit(vc);
    }
}

static void detach_all(CPUState *unused, run_on_cpu_data data)
{
    VPMUProfiler *s = data.host_ptr;
    CPUState *cs;

    CPU_FOREACH(cs) {
        VPMUCpu *vc = vpmu_cpu(cs);

        vpmu_cpu_sync(vc);
        /* An exit can come from the middle of a block, which this counts. */
        vpmu_cpu_commit(vc);
        vc->profile = NULL;
        vpmu_cpu_commit(vc);
    }
    vpmu_profile_finish(&s->profile,
                        s->is_bare ? s->profile.insns : s->guest_count);
}

static void start_bare(void *opaque, bool running, RunState state)
{
    VPMUProfiler *s = opaque;

    if (running && s->phase == PHASE_READY) {
        s->phase = PHASE_RUNNING;
        run_on_cpu(first_cpu, attach_all, RUN_ON_CPU_HOST_PTR(s));
    }
}

/* The vCPUs have stopped, unless it is their own thread that exits. */
static void finish_bare(Notifier *notifier, void *unused)
{
    VPMUProfiler *s = container_of(notifier, VPMUProfiler, exit_notifier);

    if (s->phase == PHASE_RUNNING) {
        s->phase = PHASE_OVER;
        detach_all(NULL, RUN_ON_CPU_HOST_PTR(s));
    }
}

/* No vCPU runs another instruction, and the clock stands, so it repeats. */
static void pause_machine(void)
{
    qemu_system_vmstop_request_prepare();
    qemu_system_vmstop_request(RUN_STATE_PAUSED);
    pause_all_vcpus();
}

static bool obey(VPMUProfiler *s, hwaddr offset, uint64_t value)
{
    bool is_ready = s->fd >= 0 && s->phase == PHASE_READY;

    if (offset == VPMU_PROFILER_PAUSE && s->may_pause) {
        s->may_pause = false;
        pause_machine();
    } else if (offset == VPMU_PROFILER_RING && is_ready &&
               s->rings < s->cpu_count) {
        return vpmu_perf_ring_open(&s->cpus[s->rings++].ring, current_cpu,
                                   value);
    } else if (offset == VPMU_PROFILER_START && is_ready) {
        s->phase = PHASE_RUNNING;
        async_run_on_cpu(current_cpu, attach_all, RUN_ON_CPU_HOST_PTR(s));
    } else if (offset == VPMU_PROFILER_STOP && s->phase == PHASE_RUNNING) {
        s->phase = PHASE_OVER;
        s->guest_count = value;
        async_run_on_cpu(current_cpu, detach_all, RUN_ON_CPU_HOST_PTR(s));
    } else {
        return false;
    }
    return true;
}

static uint64_t profiler_read(void *opaque, hwaddr offset, unsigned size)
{
    return 0;
}

static void profiler_write(void *opaque, hwaddr offset, uint64_t value,
                           unsigned size)
{
    if (!current_cpu || VPMU_PROFILER(opaque)->is_bare ||
        !obey(opaque, offset, value)) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: cannot obey a write to 0x%"
                      HWADDR_PRIx "\n", TYPE_VPMU_PROFILER, offset);
    }
}

static const MemoryRegionOps profiler_ops = {
    .read = profiler_read,
    .write = profiler_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 8, .max_access_size = 8 },
    .impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void profiler_realize(PCIDevice *dev, Error **errp)
{
    VPMUProfiler *s = VPMU_PROFILER(dev);
    VPMUState *vpmu = s->fd >= 0 ? vpmu_find(errp) : NULL;

    if (s->fd >= 0 && !vpmu) {
        return;
    }
    if (!icount_enabled() || (vpmu && !vpmu->source->has_models)) {
        error_setg(errp, "it needs -icount, and source=tcg");
        return;
    }
    if (s->is_bare && vpmu) {
        qemu_add_vm_change_state_handler(start_bare, s);
        s->exit_notifier.notify = finish_bare;
        qemu_add_exit_notifier(&s->exit_notifier);
    }
    s->cpu_count = MACHINE(qdev_get_machine())->smp.max_cpus;
    s->cpus = g_new0(VPMUProfileCpu, s->cpu_count);
    memory_region_init_io(&s->registers, OBJECT(s), &profiler_ops, s,
                          TYPE_VPMU_PROFILER, VPMU_PROFILER_SIZE);
    pci_register_bar(dev, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->registers);
}

static int profiler_pre_save(void *opaque)
{
    return ((VPMUProfiler *)opaque)->phase == PHASE_RUNNING ? -EBUSY : 0;
}

static const VMStateDescription vmstate_profiler = {
    .name = TYPE_VPMU_PROFILER,
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = profiler_pre_save,
    .fields = (const VMStateField[]) {
        VMSTATE_PCI_DEVICE(parent_obj, VPMUProfiler),
        VMSTATE_END_OF_LIST()
    },
};

static const Property profiler_properties[] = {
    DEFINE_PROP_INT32("fd", VPMUProfiler, fd, -1),
    DEFINE_PROP_BOOL("focus", VPMUProfiler, needs_focus, false),
    DEFINE_PROP_BOOL("may-pause", VPMUProfiler, may_pause, false),
    DEFINE_PROP_BOOL("bare", VPMUProfiler, is_bare, false),
};

static void profiler_class_init(ObjectClass *klass, void *data)
{
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(klass);
    DeviceClass *dc = DEVICE_CLASS(klass);

    pc->realize = profiler_realize;
    pc->vendor_id = PCI_VENDOR_ID_REDHAT_QUMRANET;
    pc->device_id = VPMU_PROFILER_DEVICE_ID;
    pc->class_id = PCI_CLASS_SYSTEM_OTHER;
    dc->desc = "Profiler of vpmu-profile";
    dc->hotpluggable = false;
    dc->vmsd = &vmstate_profiler;
    device_class_set_props(dc, profiler_properties);
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo profiler_types[] = {
    {
        .name = TYPE_VPMU_PROFILER,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(VPMUProfiler),
        .class_init = profiler_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_CONVENTIONAL_PCI_DEVICE },
            {}
        },
    },
};

DEFINE_TYPES(profiler_types)
