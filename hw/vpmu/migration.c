/*
 * Virtual PMU: migration
 *
 * The device's section says what the PMU looks like, and is checked against the
 * destination.  Each vCPU has a section of its own, since vCPUs come and go.
 * Whatever a source holds is folded into the counters first, and is not sent.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "migration/vmstate.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"

/* The device's section, while it is saved or loaded. */
typedef struct Description {
    VPMUState *parent;
    uint8_t source[16];
    uint8_t front_end[16];
    uint8_t version;
    uint8_t general;
    uint8_t fixed;
} Description;

static int description_pre_save(void *opaque)
{
    Description *d = opaque;
    VPMUState *s = d->parent;

    strpadcpy((char *)d->source, sizeof(d->source),
              VpmuSource_str(s->source->id), 0);
    strpadcpy((char *)d->front_end, sizeof(d->front_end), s->front_end->name,
              0);
    d->version = s->shape.version;
    d->general = s->shape.general;
    d->fixed = s->shape.fixed;
    return 0;
}

static int description_post_load(void *opaque, int version_id)
{
    Description *d = opaque;
    VPMUState *s = d->parent;
    g_autofree char *source = g_strndup((char *)d->source, sizeof(d->source));
    g_autofree char *front_end = g_strndup((char *)d->front_end,
                                           sizeof(d->front_end));

    if (!g_str_equal(source, VpmuSource_str(s->source->id))) {
        error_report("vpmu: the state was saved with source=%s, "
                     "but this device has source=%s",
                     source, VpmuSource_str(s->source->id));
    } else if (g_str_equal(front_end, s->front_end->name) &&
               d->general != s->shape.general) {
        error_report("vpmu: the state was saved with counters=%u, "
                     "but this device has counters=%u",
                     d->general, s->shape.general);
    } else if (!g_str_equal(front_end, s->front_end->name) ||
               d->version != s->shape.version || d->fixed != s->shape.fixed) {
        error_report("vpmu: the state was saved with another -cpu, whose PMU "
                     "is %s version %u; this one's is %s version %u",
                     front_end, d->version, s->front_end->name,
                     s->shape.version);
    } else {
        return 0;
    }
    return -EINVAL;
}

static const VMStateDescription vmstate_description = {
    .name = "vpmu/description",
    .pre_save = description_pre_save,
    .post_load = description_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER(source, Description),
        VMSTATE_BUFFER(front_end, Description),
        VMSTATE_UINT8(version, Description),
        VMSTATE_UINT8(general, Description),
        VMSTATE_UINT8(fixed, Description),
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

/* Also before a load, or what ran earlier would land on the new values. */
static int cpu_sync(void *opaque)
{
    vpmu_cpu_sync(opaque);
    return 0;
}

static int cpu_post_load(void *opaque, int version_id)
{
    VPMUCpu *vc = opaque;

    for (unsigned i = 0; i < vpmu_counter_count(vc); i++) {
        if (vc->counters[i].value & ~MAKE_64BIT_MASK(0, vc->counters[i].width)) {
            error_report("vpmu: counter %u of CPU %d was saved with a value "
                         "that does not fit it", i, vc->cs->cpu_index);
            return -EINVAL;
        }
    }
    vpmu_cpu_commit(vc);
    return 0;
}

static const VMStateDescription *cpu_vmsd(const VPMUFrontEnd *front_end)
{
    static VMStateField fields[] = {
        VMSTATE_STRUCT_ARRAY(counters, VPMUCpu, VPMU_MAX_COUNTERS, 0,
                             vmstate_counter, VPMUCounter),
        /* The front end's structure begins where the VPMUCpu does. */
        { .name = "registers", .flags = VMS_STRUCT },
        VMSTATE_END_OF_LIST()
    };
    static const VMStateDescription vmsd = {
        .name = "vpmu-cpu",
        .version_id = 1,
        .minimum_version_id = 1,
        .pre_save = cpu_sync,
        .pre_load = cpu_sync,
        .post_load = cpu_post_load,
        .fields = fields,
    };

    fields[1].vmsd = front_end->vmsd;
    fields[1].size = front_end->cpu_size;
    return &vmsd;
}

/* This registers after the CPU itself, whose state program() may read. */
void vpmu_migration_add_cpu(VPMUCpu *vc)
{
    vmstate_register(NULL, vc->cs->cpu_index, cpu_vmsd(vc->vpmu->front_end), vc);
}

void vpmu_migration_remove_cpu(VPMUCpu *vc)
{
    vmstate_unregister(NULL, cpu_vmsd(vc->vpmu->front_end), vc);
}
