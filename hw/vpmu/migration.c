/*
 * Virtual PMU: migration
 *
 * The device's section says what the PMU looks like, and is checked against the
 * destination.  Each vCPU has a section of its own, since vCPUs come and go.
 * What a source has counted is folded into the counters first.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/unit.h"
#include "io/channel-buffer.h"
#include "migration/qemu-file.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"

/* Names travel as text, padded with zeros, so that enums may change. */
#define NAME_SIZE 16
#define SECTION_NAME_SIZE 32

/* A further feature needs a subsection. */
#define SAVED_UNITS 4
QEMU_BUILD_BUG_ON(VPMU_FEATURE__MAX != SAVED_UNITS);

typedef struct SavedList {
    bool present;
    char text[VPMU_MAX_LIST_LENGTH + 1];
} SavedList;

typedef struct SavedUnit {
    /* The value of its property, but never "auto". */
    char setting[NAME_SIZE];
    /* This tells apart the units that CPU models have for one feature. */
    char section[SECTION_NAME_SIZE];
} SavedUnit;

/* The device's section, while it is saved or loaded. */
typedef struct Description {
    VPMUState *parent;
    char source[NAME_SIZE];
    char kind[NAME_SIZE];
    uint8_t version;
    uint8_t general;
    uint8_t fixed;
    /* In the order of the features. */
    SavedUnit units[SAVED_UNITS];
    uint32_t spe_units;
    /* As the device was started, and as vpmu-set-policy has left them. */
    SavedList start_allow;
    SavedList start_deny;
    SavedList allow;
    SavedList deny;
    VPMUGeometry geometry;
} Description;

static void save_list(SavedList *saved, const char *list)
{
    saved->present = list;
    strpadcpy(saved->text, sizeof(saved->text), list ?: "", 0);
}

static const char *load_list(SavedList *saved)
{
    saved->text[VPMU_MAX_LIST_LENGTH] = '\0';
    return saved->present ? saved->text : NULL;
}

static SavedUnit describe_unit(const VPMUState *s, VpmuFeature feature)
{
    const VPMUUnit *unit = s->units[feature];
    SavedUnit saved = {};

    pstrcpy(saved.setting, sizeof(saved.setting),
            !unit ? "off" :
            feature == VPMU_FEATURE_CORESIGHT ? VpmuCoresight_str(s->coresight)
                                              : "on");
    pstrcpy(saved.section, sizeof(saved.section), unit ? unit->vmsd->name : "");
    return saved;
}

static int description_pre_save(void *opaque)
{
    Description *d = opaque;
    VPMUState *s = d->parent;

    strpadcpy(d->source, NAME_SIZE, VpmuSource_str(s->source->id), 0);
    strpadcpy(d->kind, NAME_SIZE, VpmuKind_str(s->front_end->kind), 0);
    d->version = s->shape.version;
    d->general = s->shape.general;
    d->fixed = s->shape.fixed;
    for (VpmuFeature feature = 0; feature < VPMU_FEATURE__MAX; feature++) {
        d->units[feature] = describe_unit(s, feature);
    }
    d->spe_units = s->spe_units;
    d->geometry = s->geometry;
    save_list(&d->start_allow, s->start_lists.allow);
    save_list(&d->start_deny, s->start_lists.deny);
    save_list(&d->allow, s->policy_lists.allow);
    save_list(&d->deny, s->policy_lists.deny);
    return 0;
}

static bool check_shape(VPMUState *s, Description *d, Error **errp)
{
    const char *source = VpmuSource_str(s->source->id);
    const char *kind = VpmuKind_str(s->front_end->kind);

    d->source[NAME_SIZE - 1] = d->kind[NAME_SIZE - 1] = '\0';
    if (!g_str_equal(d->source, source)) {
        error_setg(errp, "it was saved with source=%s, but this device has "
                   "source=%s", d->source, source);
    } else if (g_str_equal(d->kind, kind) && d->general != s->shape.general) {
        error_setg(errp, "it was saved with counters=%u, but this device has "
                   "counters=%u", d->general, s->shape.general);
    } else if (!g_str_equal(d->kind, kind) || d->version != s->shape.version ||
               d->fixed != s->shape.fixed) {
        error_setg(errp, "it was saved with another -cpu, whose PMU is %s "
                   "version %u with %u fixed counters; this one's is %s "
                   "version %u with %u", d->kind, d->version, d->fixed, kind,
                   s->shape.version, s->shape.fixed);
    } else {
        return true;
    }
    return false;
}

static bool check_units(VPMUState *s, Description *d, Error **errp)
{
    for (VpmuFeature feature = 0; feature < VPMU_FEATURE__MAX; feature++) {
        const char *name = VpmuFeature_str(feature);
        SavedUnit ours = describe_unit(s, feature);
        SavedUnit *saved = &d->units[feature];

        saved->setting[NAME_SIZE - 1] = '\0';
        if (!g_str_equal(saved->setting, ours.setting)) {
            error_setg(errp, "it was saved with %s=%s, but this device has "
                       "%s=%s", name, saved->setting, name, ours.setting);
            return false;
        }
        if (memcmp(saved->section, ours.section, sizeof(ours.section)) != 0) {
            error_setg(errp, "it was saved with another -cpu, whose %s is of "
                       "another kind", name);
            return false;
        }
    }
    if (d->spe_units != s->spe_units) {
        error_setg(errp, "it was saved with spe-units=%u, but this device has "
                   "spe-units=%u", d->spe_units, s->spe_units);
        return false;
    }
    return true;
}

static bool check_geometry(VPMUState *s, Description *d, Error **errp)
{
    for (unsigned i = 0; i < VPMU_DIMENSIONS; i++) {
        const char *name = vpmu_dimension_name(i);

        if (d->geometry.of[i] != s->geometry.of[i]) {
            error_setg(errp, "it was saved with %s=%" PRIu64 ", but this "
                       "device has %s=%" PRIu64, name, d->geometry.of[i], name,
                       s->geometry.of[i]);
            return false;
        }
    }
    return true;
}

/*
 * The stream's policy replaces ours, which must not silently loosen it.  So
 * ours must be what the source was started with, or what it has now.
 */
static bool check_list(const char *property, const char *ours,
                       SavedList *start, SavedList *current, Error **errp)
{
    if (g_strcmp0(ours, load_list(start)) &&
        g_strcmp0(ours, load_list(current))) {
        error_setg(errp, "it was saved with %s=%s, but this device has %s=%s",
                   property, load_list(start) ?: "(unset)", property,
                   ours ?: "(unset)");
        return false;
    }
    return true;
}

static int description_post_load(void *opaque, int version_id)
{
    Description *d = opaque;
    VPMUState *s = d->parent;
    Error *err = NULL;
    CPUState *cs;

    if (!check_shape(s, d, &err) || !check_units(s, d, &err) ||
        !check_geometry(s, d, &err) ||
        !check_list("allow-events", s->start_lists.allow, &d->start_allow,
                    &d->allow, &err) ||
        !check_list("deny-events", s->start_lists.deny, &d->start_deny,
                    &d->deny, &err) ||
        !vpmu_set_policy(s, load_list(&d->allow), load_list(&d->deny), &err)) {
        error_reportf_err(err, "vpmu: cannot load the state: ");
        return -EINVAL;
    }
    /* It holds even if the stream ends, or is refused, before their turn. */
    CPU_FOREACH(cs) {
        vpmu_cpu_apply_policy(vpmu_cpu(cs));
    }
    return 0;
}

static const VMStateDescription vmstate_list = {
    .name = "vpmu/list",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(present, SavedList),
        VMSTATE_BUFFER_UNSAFE(text, SavedList, 0, VPMU_MAX_LIST_LENGTH + 1),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_unit = {
    .name = "vpmu/unit",
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER_UNSAFE(setting, SavedUnit, 0, NAME_SIZE),
        VMSTATE_BUFFER_UNSAFE(section, SavedUnit, 0, SECTION_NAME_SIZE),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_description = {
    .name = "vpmu/description",
    .pre_save = description_pre_save,
    .post_load = description_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER_UNSAFE(source, Description, 0, NAME_SIZE),
        VMSTATE_BUFFER_UNSAFE(kind, Description, 0, NAME_SIZE),
        VMSTATE_UINT8(version, Description),
        VMSTATE_UINT8(general, Description),
        VMSTATE_UINT8(fixed, Description),
        VMSTATE_STRUCT_ARRAY(units, Description, SAVED_UNITS, 0, vmstate_unit,
                             SavedUnit),
        VMSTATE_UINT32(spe_units, Description),
        VMSTATE_STRUCT(start_allow, Description, 0, vmstate_list, SavedList),
        VMSTATE_STRUCT(start_deny, Description, 0, vmstate_list, SavedList),
        VMSTATE_STRUCT(allow, Description, 0, vmstate_list, SavedList),
        VMSTATE_STRUCT(deny, Description, 0, vmstate_list, SavedList),
        VMSTATE_UINT64_ARRAY(geometry.of, Description, VPMU_DIMENSIONS),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_vpmu = {
    .name = "vpmu",
    .version_id = 1,
    .minimum_version_id = 1,
    /* Ahead of the CPUs, which would fail on a mismatch without saying why. */
    .priority = MIG_PRI_IOMMU,
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(VPMUState, Description, vmstate_description),
        VMSTATE_END_OF_LIST()
    },
};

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
