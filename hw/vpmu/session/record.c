/*
 * Virtual PMU: sessions for those who have no QMP client
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/callers/callers.h"
#include "hw/vpmu/session/record.h"
#include "hw/vpmu/source/source.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "system/runstate.h"

#define DEFAULT_FREQUENCY 999
#define SESSION_OF_PROPERTY "record"

static const char *default_event(const VPMUState *s)
{
    VPMUSelector cycles = vpmu_event_plain(VPMU_EVENT_CYCLES);

    return vpmu_quality(s, &cycles) == VPMU_QUALITY_UNSUPPORTED ? "cpu-clock"
                                                                : "cycles";
}

bool vpmu_record_create(VPMUState *s, const char *id,
                        const VPMURecordRequest *request, Error **errp)
{
    ERRP_GUARD();
    VpmuSessionEvent event = {
        .name = request->event ?: (char *)default_event(s),
        .has_period = request->period,
        .period = request->period,
        .has_frequency = request->frequency || !request->period,
        .frequency = request->frequency ?: DEFAULT_FREQUENCY,
    };
    bool samples = !request->trace || request->event || request->period ||
                   request->frequency || request->call_graph;
    VpmuSessionEventList events = { .value = &event };

    qmp_vpmu_session_create(&(VpmuSessionConfig) {
        .id = (char *)id,
        .file = request->file,
        .has_events = samples,
        .events = samples ? &events : NULL,
        .has_call_graph = request->call_graph,
        .call_graph = request->call_graph,
        .has_trace = request->trace,
        .trace = request->trace,
        .has_overwrite = true,
        .overwrite = request->flight_recorder,
        .has_stop_on_crash = request->flight_recorder,
        .stop_on_crash = request->flight_recorder,
    }, errp);
    return !*errp;
}

/* By now the machine has been reset, or has been loaded. */
static void on_first_run(void *opaque, bool running, RunState state)
{
    static bool has_run;
    VPMUState *s = opaque;

    if (!running || has_run) {
        return;
    }
    has_run = true;
    if (s->follows_calls) {
        vpmu_callers_hold(s);
    }
    if (s->record.file) {
        qmp_vpmu_session_start(SESSION_OF_PROPERTY, &error_warn);
    }
}

bool vpmu_record_from_start(VPMUState *s, Error **errp)
{
    const VPMURecordRequest *record = &s->record;

    if (s->follows_calls && !vpmu_source_follows_flow(s->source)) {
        error_setg(errp, "follow-calls needs source=tcg, since source=%s does "
                   "not follow the guest's instructions",
                   VpmuSource_str(s->source->id));
        return false;
    }
    if (!record->file &&
        (record->event || record->period || record->frequency ||
         record->call_graph || record->trace || record->flight_recorder)) {
        error_setg(errp, "the record-* properties need record=FILE");
        return false;
    }
    if (record->file &&
        !vpmu_record_create(s, SESSION_OF_PROPERTY, record, errp)) {
        return false;
    }
    qemu_add_vm_change_state_handler(on_first_run, s);
    return true;
}
