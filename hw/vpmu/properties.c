/*
 * Virtual PMU: the device's properties
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/enum-property.h"
#include "hw/vpmu/feature.h"
#include "hw/vpmu/properties.h"
#include "hw/vpmu/quirks.h"

static const PropertyInfo revision_info = VPMU_ENUM_PROPERTY_INFO(VpmuRevision);
static const PropertyInfo source_info = VPMU_ENUM_PROPERTY_INFO(VpmuSource);
static const PropertyInfo timing_info = VPMU_ENUM_PROPERTY_INFO(VpmuTiming);
static const PropertyInfo core_info = VPMU_ENUM_PROPERTY_INFO(VpmuCore);

static const VPMUOption own_options[] = {
    { DEFINE_PROP_SIGNED("revision", VPMUState, wanted_revision,
                         VPMU_REVISION_1, revision_info, VpmuRevision),
      "Fixes all that a guest can probe: 1, 2 or latest" },
    { DEFINE_PROP_SIGNED("source", VPMUState, wanted_source, VPMU_SOURCE_AUTO,
                         source_info, VpmuSource),
      "Where counts come from: auto, tcg, host, kvm or none" },
    { DEFINE_PROP_INT64("counters", VPMUState, counters, VPMU_COUNTERS_OF_CPU),
      "General counters per vCPU; -1 means as many as the real CPU has" },
    { DEFINE_PROP_STRING("allow-events", VPMUState, start_lists.allow),
      "The only events that the guest may count, joined by '+'" },
    { DEFINE_PROP_STRING("deny-events", VPMUState, start_lists.deny),
      "Events that the guest may not count, joined by '+'" },
    { DEFINE_PROP_BOOL("follow-calls", VPMUState, follows_calls, false),
      "Keep track of callers all the time, for sessions that start later" },
    {}
};

static const VPMUOption record_options[] = {
    { DEFINE_PROP_STRING("record", VPMURecordRequest, file),
      "Record into this perf.data, from the first instruction to the exit" },
    { DEFINE_PROP_STRING("record-event", VPMURecordRequest, event),
      "What to sample; by default cycles, or cpu-clock if there are none" },
    { DEFINE_PROP_UINT64("record-period", VPMURecordRequest, period, 0),
      "Events between two samples" },
    { DEFINE_PROP_UINT32("record-frequency", VPMURecordRequest, frequency, 0),
      "Samples in a second, if there is no period; 0 means 999" },
    { DEFINE_PROP_BOOL("record-call-graph", VPMURecordRequest, call_graph,
                       false), "Give each sample its callers" },
    { DEFINE_PROP_BOOL("record-trace", VPMURecordRequest, trace, false),
      "Record a trace of all branches, and sample only what is asked for" },
    { DEFINE_PROP_BOOL("record-flight", VPMURecordRequest, flight_recorder,
                       false), "Keep only the newest, and stop on a crash" },
    {}
};

#define SIZES_A_MODEL "For the models of source=tcg; 0 means as the CPU has it"
#define DEFINE_CACHE_SIZE(name, level)                                      \
    { DEFINE_PROP_SIZE(name, VPMUGeometry, of[VPMU_SIZE_OF(level)], 0),     \
      SIZES_A_MODEL }
#define DEFINE_DIMENSION(name, dimension) \
    { DEFINE_PROP_UINT64(name, VPMUGeometry, of[dimension], 0), SIZES_A_MODEL }

static const VPMUOption geometry_options[] = {
    DEFINE_CACHE_SIZE("l1i-size", VPMU_L1I),
    DEFINE_DIMENSION("l1i-ways", VPMU_WAYS_OF(VPMU_L1I)),
    DEFINE_CACHE_SIZE("l1d-size", VPMU_L1D),
    DEFINE_DIMENSION("l1d-ways", VPMU_WAYS_OF(VPMU_L1D)),
    DEFINE_CACHE_SIZE("l2-size", VPMU_L2),
    DEFINE_DIMENSION("l2-ways", VPMU_WAYS_OF(VPMU_L2)),
    DEFINE_CACHE_SIZE("llc-size", VPMU_LLC),
    DEFINE_DIMENSION("llc-ways", VPMU_WAYS_OF(VPMU_LLC)),
    DEFINE_DIMENSION("cache-line", VPMU_CACHE_LINE),
    DEFINE_DIMENSION("itlb-entries", VPMU_ITLB_ENTRIES),
    DEFINE_DIMENSION("dtlb-entries", VPMU_DTLB_ENTRIES),
    DEFINE_DIMENSION("predictor-entries", VPMU_PREDICTOR_ENTRIES),
    DEFINE_DIMENSION("indirect-entries", VPMU_INDIRECT_ENTRIES),
    DEFINE_DIMENSION("return-stack", VPMU_RETURN_STACK),
    {}
};

#define DEFINE_PARAMETER(name, parameter, help)                             \
    { DEFINE_PROP_UINT64(name, VPMUTimingState, parameters[parameter], 0),  \
      help "; 0 means as the core has it" }

static const VPMUOption timing_options[] = {
    { DEFINE_PROP_SIGNED("timing", VPMUTimingState, mode, VPMU_TIMING_IDEAL,
                         timing_info, VpmuTiming),
      "ideal: a cycle is an instruction; model: it is a modelled core's" },
    { DEFINE_PROP_SIGNED("core", VPMUTimingState, core_id, VPMU_CORE_AUTO,
                         core_info, VpmuCore),
      "The core that timing=model stands for; auto goes by the CPU model" },
    DEFINE_PARAMETER("frequency", VPMU_FREQUENCY, "In MHz"),
    DEFINE_PARAMETER("width", VPMU_WIDTH, "Slots dispatched in a cycle"),
    DEFINE_PARAMETER("window", VPMU_WINDOW, "Slots in flight"),
    DEFINE_PARAMETER("l1-latency", VPMU_L1_LATENCY, "In cycles"),
    DEFINE_PARAMETER("l2-latency", VPMU_L2_LATENCY, "In cycles"),
    DEFINE_PARAMETER("llc-latency", VPMU_LLC_LATENCY, "In cycles"),
    DEFINE_PARAMETER("memory-latency", VPMU_MEMORY_LATENCY, "In cycles"),
    DEFINE_PARAMETER("walk-latency", VPMU_WALK_LATENCY, "In cycles"),
    DEFINE_PARAMETER("mispredict-penalty", VPMU_MISPREDICT_PENALTY,
                     "In cycles"),
    DEFINE_PARAMETER("memory-bandwidth", VPMU_MEMORY_BANDWIDTH, "In MB/s"),
    { DEFINE_PROP_UINT64("detail", VPMUTimingState, parameters[VPMU_DETAIL], 0),
      "The percentage of instructions that are modelled one by one; "
      "0 means 5" },
    { DEFINE_PROP_ON_OFF_AUTO("x-timing-hint", VPMUTimingState, hint,
                              ON_OFF_AUTO_AUTO),
      "Say that top-down needs timing=model; auto means on a terminal" },
    {}
};

/* Appends @options, whose structure lies at @offset in the VPMUState. */
static void add_options(GArray *all, const VPMUOption *options, size_t offset)
{
    for (; options && options->property.name; options++) {
        VPMUOption option = *options;

        option.property.offset += offset;
        g_array_append_val(all, option);
    }
}

static void add_feature(GArray *all, VpmuFeature id)
{
    const VPMUFeature *feature = vpmu_feature(id);
    size_t state = offsetof(VPMUState, features) +
                   id * sizeof(VPMUFeatureState);
    const VPMUOption on_off_auto[] = {
        { DEFINE_PROP_ON_OFF_AUTO(VpmuFeature_str(id), VPMUFeatureState, wanted,
                                  ON_OFF_AUTO_AUTO), feature->help },
        {}
    };

    if (feature->help) {
        add_options(all, on_off_auto, state);
    }
    add_options(all, feature->options,
                state + offsetof(VPMUFeatureState, options));
}

void vpmu_add_properties(DeviceClass *dc)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(VPMUOption));
    Property *properties;

    add_options(all, own_options, 0);
    for (VpmuFeature id = 0; id < VPMU_FEATURE__MAX; id++) {
        add_feature(all, id);
    }
    add_options(all, record_options, offsetof(VPMUState, record));
    add_options(all, geometry_options, offsetof(VPMUState, geometry));
    add_options(all, timing_options, offsetof(VPMUState, timing));

    /* The class keeps these for good. */
    properties = g_new(Property, all->len);
    for (unsigned i = 0; i < all->len; i++) {
        properties[i] = g_array_index(all, VPMUOption, i).property;
    }
    device_class_set_props_n(dc, properties, all->len);
    for (unsigned i = 0; i < all->len; i++) {
        object_class_property_set_description(
            OBJECT_CLASS(dc), properties[i].name,
            g_array_index(all, VPMUOption, i).help);
    }
    vpmu_add_quirk_properties(OBJECT_CLASS(dc));
}
