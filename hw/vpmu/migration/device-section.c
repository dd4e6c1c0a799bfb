/*
 * Virtual PMU: the device's section in a migration
 *
 * It says what the PMU looks like, and is checked against the destination.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/front-end.h"
#include "hw/vpmu/migration/sections.h"
#include "hw/vpmu/source/source.h"
#include "hw/vpmu/unit.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/cutils.h"

/* Names travel as text, padded with zeros, so that enums may change. */
#define NAME_SIZE 16
#define SECTION_NAME_SIZE 32

/* Format 1 has a place for each of the first features, which it knew. */
#define FORMAT_1_UNITS 4
#define FORMAT_1_COUNT_PROPERTY "spe-units"

/* Of a saved list of features; this QEMU need not know them all. */
#define MAX_NAMED_UNITS 32
QEMU_BUILD_BUG_ON(VPMU_FEATURE__MAX > MAX_NAMED_UNITS);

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

typedef struct NamedUnit {
    char feature[NAME_SIZE];
    SavedUnit unit;
} NamedUnit;

/* The device's section, while it is saved or loaded. */
typedef struct Description {
    VPMUState *parent;
    char source[NAME_SIZE];
    char kind[NAME_SIZE];
    uint8_t version;
    uint8_t general;
    uint8_t fixed;
    /* In the order of the features. */
    SavedUnit units[FORMAT_1_UNITS];
    uint32_t spe_units;
    /* As the device was started, and as vpmu-set-policy has left them. */
    SavedList start_allow;
    SavedList start_deny;
    SavedList allow;
    SavedList deny;
    VPMUGeometry geometry;

    /* The subsection, which a machine that format 1 describes does not send. */
    uint8_t revision;
    /* Each feature that is on. */
    uint8_t named_count;
    NamedUnit named[MAX_NAMED_UNITS];

    /* The subsection of timing=model.  Without it, @core is empty. */
    char core[NAME_SIZE];
    uint64_t parameters[VPMU_PARAMETERS];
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
    const VPMUUnit *unit = s->features[feature].unit;
    SavedUnit saved = {};

    pstrcpy(saved.setting, sizeof(saved.setting),
            vpmu_feature_setting(s, feature));
    pstrcpy(saved.section, sizeof(saved.section), unit ? unit->vmsd->name : "");
    return saved;
}

static uint32_t format_1_count(VPMUState *s)
{
    return object_property_get_uint(OBJECT(s), FORMAT_1_COUNT_PROPERTY,
                                    &error_abort);
}

static void describe_units(Description *d)
{
    VPMUState *s = d->parent;

    for (VpmuFeature feature = 0; feature < FORMAT_1_UNITS; feature++) {
        d->units[feature] = describe_unit(s, feature);
    }
    d->spe_units = format_1_count(s);

    d->named_count = 0;
    VPMU_FOREACH_BIT(feature, s->features_on) {
        NamedUnit *named = &d->named[d->named_count++];

        strpadcpy(named->feature, NAME_SIZE, VpmuFeature_str(feature), 0);
        named->unit = describe_unit(s, feature);
    }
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
    d->revision = s->revision;
    describe_units(d);
    d->geometry = s->geometry;
    strpadcpy(d->core, NAME_SIZE, s->timing.core.name ?: "", 0);
    memcpy(d->parameters, s->timing.core.of, sizeof(d->parameters));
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
    if (d->revision != s->revision) {
        error_setg(errp, "it was saved with revision=%u, but this device has "
                   "revision=%u", d->revision, s->revision);
    } else if (!g_str_equal(d->source, source)) {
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

/* Sorts what the stream says of each feature into @saved. */
static bool gather_units(Description *d, SavedUnit *saved, Error **errp)
{
    for (VpmuFeature feature = 0; feature < VPMU_FEATURE__MAX; feature++) {
        saved[feature] = feature < FORMAT_1_UNITS ? d->units[feature]
                                                  : (SavedUnit) { "off" };
    }
    for (unsigned i = 0; i < d->named_count; i++) {
        char *name = d->named[i].feature;
        int feature;

        name[NAME_SIZE - 1] = '\0';
        feature = qapi_enum_parse(&VpmuFeature_lookup, name, -1, NULL);
        if (feature < 0) {
            error_setg(errp, "it was saved with %s, which this QEMU lacks",
                       name);
            return false;
        }
        saved[feature] = d->named[i].unit;
    }
    return true;
}

static bool check_units(VPMUState *s, Description *d, Error **errp)
{
    SavedUnit all[VPMU_FEATURE__MAX];

    if (!gather_units(d, all, errp)) {
        return false;
    }
    for (VpmuFeature feature = 0; feature < VPMU_FEATURE__MAX; feature++) {
        const char *name = VpmuFeature_str(feature);
        SavedUnit ours = describe_unit(s, feature);
        SavedUnit *saved = &all[feature];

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
    if (d->spe_units != format_1_count(s)) {
        error_setg(errp, "it was saved with %s=%u, but this device has %s=%u",
                   FORMAT_1_COUNT_PROPERTY, d->spe_units,
                   FORMAT_1_COUNT_PROPERTY, format_1_count(s));
        return false;
    }
    return true;
}

static bool check_timing(VPMUState *s, Description *d, Error **errp)
{
    const VPMUCore *core = &s->timing.core;
    VpmuTiming saved = d->core[0] ? VPMU_TIMING_MODEL : VPMU_TIMING_IDEAL;

    d->core[NAME_SIZE - 1] = '\0';
    if (saved != s->timing.mode) {
        error_setg(errp, "it was saved with timing=%s, but this device has "
                   "timing=%s", VpmuTiming_str(saved),
                   VpmuTiming_str(s->timing.mode));
        return false;
    }
    if (!vpmu_is_timed(s)) {
        return true;
    }
    if (!g_str_equal(d->core, core->name)) {
        error_setg(errp, "it was saved with core=%s, but this device has "
                   "core=%s", d->core, core->name);
        return false;
    }
    for (VPMUParameter i = 0; i < VPMU_PARAMETERS; i++) {
        const char *name = vpmu_parameter_name(i);

        if (d->parameters[i] != core->of[i]) {
            error_setg(errp, "it was saved with %s=%" PRIu64 ", but this "
                       "device has %s=%" PRIu64, name, d->parameters[i], name,
                       core->of[i]);
            return false;
        }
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

/* This is what a stream with no subsection means. */
static int description_pre_load(void *opaque)
{
    Description *d = opaque;

    d->revision = 1;
    d->named_count = 0;
    d->core[0] = '\0';
    return 0;
}

static int description_post_load(void *opaque, int version_id)
{
    Description *d = opaque;
    VPMUState *s = d->parent;
    Error *err = NULL;
    CPUState *cs;

    if (!check_shape(s, d, &err) || !check_units(s, d, &err) ||
        !check_timing(s, d, &err) || !check_geometry(s, d, &err) ||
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

static const VMStateDescription vmstate_named_unit = {
    .name = "vpmu/named-unit",
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER_UNSAFE(feature, NamedUnit, 0, NAME_SIZE),
        VMSTATE_STRUCT(unit, NamedUnit, 0, vmstate_unit, SavedUnit),
        VMSTATE_END_OF_LIST()
    },
};

static bool is_beyond_format_1(void *opaque)
{
    const VPMUState *s = ((Description *)opaque)->parent;

    return s->revision != 1 || (s->features_on >> FORMAT_1_UNITS);
}

static bool named_units_fit(void *opaque, int version_id)
{
    return ((Description *)opaque)->named_count <= MAX_NAMED_UNITS;
}

static const VMStateDescription vmstate_revision = {
    .name = "vpmu/description/revision",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = is_beyond_format_1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(revision, Description),
        VMSTATE_UINT8(named_count, Description),
        VMSTATE_VALIDATE("the features fit their list", named_units_fit),
        VMSTATE_STRUCT_VARRAY_UINT8(named, Description, named_count, 0,
                                    vmstate_named_unit, NamedUnit),
        VMSTATE_END_OF_LIST()
    },
};

static bool is_timed(void *opaque)
{
    return vpmu_is_timed(((Description *)opaque)->parent);
}

static const VMStateDescription vmstate_timing = {
    .name = "vpmu/description/timing",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = is_timed,
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER_UNSAFE(core, Description, 0, NAME_SIZE),
        VMSTATE_UINT64_ARRAY(parameters, Description, VPMU_PARAMETERS),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_description = {
    .name = "vpmu/description",
    .pre_save = description_pre_save,
    .pre_load = description_pre_load,
    .post_load = description_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER_UNSAFE(source, Description, 0, NAME_SIZE),
        VMSTATE_BUFFER_UNSAFE(kind, Description, 0, NAME_SIZE),
        VMSTATE_UINT8(version, Description),
        VMSTATE_UINT8(general, Description),
        VMSTATE_UINT8(fixed, Description),
        VMSTATE_STRUCT_ARRAY(units, Description, FORMAT_1_UNITS, 0,
                             vmstate_unit, SavedUnit),
        VMSTATE_UINT32(spe_units, Description),
        VMSTATE_STRUCT(start_allow, Description, 0, vmstate_list, SavedList),
        VMSTATE_STRUCT(start_deny, Description, 0, vmstate_list, SavedList),
        VMSTATE_STRUCT(allow, Description, 0, vmstate_list, SavedList),
        VMSTATE_STRUCT(deny, Description, 0, vmstate_list, SavedList),
        VMSTATE_UINT64_ARRAY(geometry.of, Description, VPMU_DIMENSIONS),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription *const[]) {
        &vmstate_revision,
        &vmstate_timing,
        NULL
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
