/*
 * Virtual PMU: each vCPU's sections in a migration
 *
 * They are not part of the device's, since vCPUs come and go.  What a source
 * has counted is folded into the counters first.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/migration/sections.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/unit.h"
#include "io/channel-buffer.h"
#include "migration/qemu-file.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/error-report.h"

static const VMStateDescription vmstate_counter = {
    .name = "vpmu/counter",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(value, VPMUCounter),
        VMSTATE_UINT64(overflows, VPMUCounter),
        VMSTATE_UINT8(residue, VPMUCounter),
        VMSTATE_BOOL(asserted, VPMUCounter),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_usage = {
    .name = "vpmu/usage",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(state, VPMUUsage),
        VMSTATE_INT64(until, VPMUUsage),
        VMSTATE_UINT64(enabled_ns, VPMUUsage),
        VMSTATE_UINT64(running_ns, VPMUUsage),
        VMSTATE_END_OF_LIST()
    },
};

static int cpu_pre_save(void *opaque)
{
    vpmu_cpu_sync(opaque);
    return 0;
}

/* Nothing of what ran earlier may land on the new values, or linger. */
static int cpu_pre_load(void *opaque)
{
    vpmu_cpu_reset(opaque);
    return 0;
}

static int cpu_post_load(void *opaque, int version_id)
{
    VPMUCpu *vc = opaque;

    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        const VPMUCounter *counter = &vc->counters[i];

        if (counter->value & ~MAKE_64BIT_MASK(0, counter->width)) {
            error_report("vpmu: counter %u of CPU %d was saved with a value "
                         "that does not fit it", i, vc->index);
            return -EINVAL;
        }
    }
    vpmu_cpu_apply_policy(vc);
    return 0;
}

static bool outcomes_are_valid(void *opaque, int version_id)
{
    VPMUOutcomes outcomes = ((VPMUCpu *)opaque)->flow.outcomes;

    return outcomes && outcomes < VPMU_FULL_OUTCOMES;
}

static const VMStateDescription *cpu_vmsd(const VPMUFrontEnd *front_end)
{
    static VMStateField fields[] = {
        VMSTATE_STRUCT_ARRAY(counters, VPMUCpu, VPMU_MAX_COUNTERS, 0,
                             vmstate_counter, VPMUCounter),
        VMSTATE_STRUCT_ARRAY(usage, VPMUCpu, VPMU_MAX_COUNTERS, 0,
                             vmstate_usage, VPMUUsage),
        /* The front end's structure begins where the VPMUCpu does. */
        { .name = "registers", .flags = VMS_STRUCT },
        VMSTATE_UINT64(flow.outcomes, VPMUCpu),
        VMSTATE_VALIDATE("outcomes have their leading 1", outcomes_are_valid),
        VMSTATE_END_OF_LIST()
    };
    static const VMStateDescription vmsd = {
        .name = "vpmu-cpu",
        .version_id = 1,
        .minimum_version_id = 1,
        .pre_save = cpu_pre_save,
        .pre_load = cpu_pre_load,
        .post_load = cpu_post_load,
        .fields = fields,
    };

    fields[2].vmsd = front_end->vmsd;
    fields[2].size = front_end->cpu_size;
    return &vmsd;
}

/*
 * Fields are checked only once they are in place, and the operator may go on
 * after a snapshot has been refused.  So a load that fails is undone.
 */
static int load_or_undo(QEMUFile *f, void *opaque, size_t size,
                        const VMStateField *field)
{
    const VMStateDescription *vmsd = field->vmsd;
    QIOChannel *backup = QIO_CHANNEL(qio_channel_buffer_new(0));
    QEMUFile *out = qemu_file_new_output(backup);
    QEMUFile *in = qemu_file_new_input(backup);
    int ret;

    vmstate_save_state(out, vmsd, opaque, NULL);
    /* A load peeks beyond its end, for subsections. */
    qemu_put_byte(out, 0);
    qemu_fflush(out);

    ret = vmstate_load_state(f, vmsd, opaque, vmsd->version_id);
    if (ret) {
        qio_channel_io_seek(backup, 0, SEEK_SET, &error_abort);
        vmstate_load_state(in, vmsd, opaque, vmsd->version_id);
    }
    qemu_fclose(in);
    qemu_fclose(out);
    object_unref(backup);
    return ret;
}

static int save(QEMUFile *f, void *opaque, size_t size,
                const VMStateField *field, JSONWriter *vmdesc)
{
    return vmstate_save_state(f, field->vmsd, opaque, vmdesc);
}

typedef struct Section {
    VMStateDescription vmsd;
    VMStateField fields[2];
} Section;

static Section cpu_section, source_section, unit_sections[VPMU_FEATURE__MAX];

static void add_section(Section *section, const VMStateDescription *vmsd,
                        VPMUCpu *vc, void *opaque)
{
    static const VMStateInfo info = { "undoable", load_or_undo, save };

    /* load_or_undo() is told no version, so a section grows by subsections. */
    assert(vmsd->version_id == vmsd->minimum_version_id);
    *section = (Section) {
        .vmsd = {
            .name = vmsd->name,
            .version_id = vmsd->version_id,
            .minimum_version_id = vmsd->version_id,
            .fields = section->fields,
        },
        .fields = {
            { .name = "state", .info = &info, .vmsd = vmsd,
              .flags = VMS_SINGLE },
            VMSTATE_END_OF_LIST()
        },
    };
    vmstate_register(NULL, vc->index, &section->vmsd, opaque);
}

/* This registers after the CPU itself, whose state program() may read. */
void vpmu_migration_add_cpu(VPMUCpu *vc)
{
    const VMStateDescription *source_vmsd = vc->vpmu->source->vmsd;

    add_section(&cpu_section, cpu_vmsd(vc->vpmu->front_end), vc, vc);
    if (source_vmsd) {
        add_section(&source_section, source_vmsd, vc, vc->source_state);
    }
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        add_section(&unit_sections[unit->feature], unit->vmsd, vc,
                    vc->units[unit->feature]);
    }
}

void vpmu_migration_remove_cpu(VPMUCpu *vc)
{
    vmstate_unregister(NULL, &cpu_section.vmsd, vc);
    vmstate_unregister(NULL, &source_section.vmsd, vc->source_state);
    VPMU_FOREACH_UNIT(unit, vc->vpmu) {
        vmstate_unregister(NULL, &unit_sections[unit->feature].vmsd,
                           vc->units[unit->feature]);
    }
}
