/*
 * Virtual PMU: the host's trace of one vCPU thread
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include "hw/vpmu/source/host/aux-session.h"

#define LOSS_FLAGS \
    (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)

typedef struct AuxRecord {
    struct perf_event_header header;
    uint64_t offset;
    uint64_t size;
    uint64_t flags;
} AuxRecord;

size_t vpmu_aux_ring_size(uint64_t budget, unsigned rings, size_t page_size)
{
    size_t size = VPMU_LARGEST_AUX;

    for (; size >= vpmu_aux_smallest_ring(page_size); size /= 2) {
        if (size + VPMU_AUX_CONTROL_PAGES * page_size <= budget / rings) {
            return size;
        }
    }
    return 0;
}

void vpmu_aux_session_init(VPMUAuxSession *s, const VPMUAuxPmus *pmus,
                           VPMUAuxReader *reader)
{
    *s = (VPMUAuxSession) { .pmus = pmus, .reader = reader };
}

void vpmu_aux_session_close(VPMUAuxSession *s)
{
    while (s->open) {
        vpmu_aux_event_close(&s->events[--s->open]);
    }
    g_clear_pointer(&s->filter, g_free);
    s->running = false;
}

static void report_gap(VPMUAuxSession *s)
{
    s->gaps++;
    s->reader->gap(s->reader);
}

static bool open_all(VPMUAuxSession *s, size_t ring_size)
{
    for (; s->open < s->pmus->count; s->open++) {
        if (!vpmu_aux_event_open(&s->events[s->open], s->pmus->types[s->open],
                                 &s->spec, ring_size)) {
            int saved_errno = errno;

            vpmu_aux_session_close(s);
            errno = saved_errno;
            return false;
        }
    }
    return true;
}

static bool open_for(VPMUAuxSession *s, const VPMUAuxSpec *spec)
{
    size_t size = s->pmus->ring_size;

    if (s->open && s->spec.period == spec->period &&
        s->spec.kernel == spec->kernel &&
        !memcmp(s->spec.config, spec->config, sizeof(spec->config))) {
        return true;
    }
    vpmu_aux_session_close(s);
    s->spec = *spec;
    while (!open_all(s, size)) {
        size /= 2;
        if ((errno != EPERM && errno != ENOMEM) ||
            size < vpmu_aux_smallest_ring(s->pmus->page_size)) {
            return false;
        }
    }
    return true;
}

static bool set_filter(VPMUAuxSession *s, const char *filter)
{
    if (!g_strcmp0(s->filter, filter)) {
        return true;
    }
    for (unsigned i = 0; i < s->open; i++) {
        if (!vpmu_aux_event_set_filter(&s->events[i], filter ?: "")) {
            return false;
        }
    }
    g_free(s->filter);
    s->filter = g_strdup(filter);
    return true;
}

bool vpmu_aux_session_start(VPMUAuxSession *s, const VPMUAuxSpec *spec,
                            const char *filter)
{
    if (!open_for(s, spec) || !set_filter(s, filter)) {
        int saved_errno = errno;

        vpmu_aux_session_close(s);
        report_gap(s);
        errno = saved_errno;
        return false;
    }
    for (unsigned i = 0; i < s->open; i++) {
        vpmu_aux_event_enable(&s->events[i], true);
    }
    s->running = true;
    return true;
}

static AuxRecord record_at(const struct perf_event_mmap_page *page,
                           uint64_t position)
{
    const uint8_t *ring = (const uint8_t *)page + page->data_offset;
    size_t offset = position % page->data_size;
    size_t first = MIN(sizeof(AuxRecord), page->data_size - offset);
    AuxRecord record;

    memcpy(&record, ring + offset, first);
    memcpy((uint8_t *)&record + first, ring, sizeof(record) - first);
    return record;
}

static void read_trace(VPMUAuxSession *s, const VPMUAuxEvent *event,
                       const AuxRecord *record)
{
    size_t offset = record->offset % event->trace_size;
    size_t first = MIN(record->size, event->trace_size - offset);

    if (record->size > event->trace_size) {
        report_gap(s);
        return;
    }
    s->bytes += record->size;
    s->reader->read(s->reader, event->trace + offset, first);
    if (record->size > first) {
        s->reader->read(s->reader, event->trace, record->size - first);
    }
    if (s->reader->pause) {
        s->reader->pause(s->reader);
    }
    if (record->flags & LOSS_FLAGS) {
        report_gap(s);
    }
}

/* With less room, a driver may stop and not say so.  It rounds to pages. */
static uint64_t safe_room(const VPMUAuxSession *s)
{
    return 2 * MAX(VPMU_AUX_WATERMARK, s->pmus->page_size);
}

static void drain_event(VPMUAuxSession *s, const VPMUAuxEvent *event)
{
    struct perf_event_mmap_page *page = event->page;
    /* In this order, so that each byte before the first has its record. */
    uint64_t trace_head = __atomic_load_n(&page->aux_head, __ATOMIC_ACQUIRE);
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = page->data_tail, gaps = s->gaps;
    bool was_full =
        head - tail + 2 * sizeof(AuxRecord) > page->data_size ||
        trace_head - page->aux_tail + safe_room(s) > event->trace_size;

    if (head == tail && trace_head == page->aux_tail) {
        return;
    }
    while (tail < head) {
        AuxRecord record = record_at(page, tail);

        if (record.header.type == PERF_RECORD_AUX) {
            read_trace(s, event, &record);
            trace_head = MAX(trace_head, record.offset + record.size);
        } else if (record.header.type == PERF_RECORD_LOST) {
            report_gap(s);
        }
        tail += record.header.size;
    }
    if (was_full && s->gaps == gaps) {
        report_gap(s);
    }
    __atomic_store_n(&page->aux_tail, trace_head, __ATOMIC_RELEASE);
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

void vpmu_aux_session_stop(VPMUAuxSession *s)
{
    if (s->running) {
        s->running = false;
        for (unsigned i = 0; i < s->open; i++) {
            vpmu_aux_event_enable(&s->events[i], false);
        }
        for (unsigned i = 0; i < s->open; i++) {
            drain_event(s, &s->events[i]);
        }
    }
}
