/*
 * Virtual PMU: the pieces that perf.data is made of
 *
 * Only perf-data.c, perf-samples.c and perf-trace.c include this.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_SESSION_PERF_RECORDS_H
#define HW_VPMU_SESSION_PERF_RECORDS_H

#include "hw/vpmu/session/perf-data.h"

enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_SAMPLE = 9,
    RECORD_AUX = 11,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_TEXT_POKE = 20,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
};

enum {
    MISC_KERNEL = 1,
    MISC_USER = 2,
    MISC_EXACT_IP = 1 << 14,
};

#define NO_PID UINT32_MAX

/* A guest can make any number of tasks; some are announced twice. */
#define ANNOUNCED_SLOTS 4093

/* No PMU of Linux's has this number. */
#define TRACE_PMU_TYPE 0x7670

struct VPMUPerfData {
    int fd;
    const char *path;
    const VPMUPerfLayout *layout;
    /* What has not reached the file yet. */
    GByteArray *buffer;
    GByteArray *feature_table;
    uint64_t features;
    uint64_t attrs_offset;
    uint64_t data_offset;
    /* Where the buffer belongs. */
    uint64_t end;
    uint64_t last_time;
    uint32_t announced[ANNOUNCED_SLOTS];
    VPMUTaskInfo named[ANNOUNCED_SLOTS];

    /* The rest is for a trace.  This is the offset of each chunk. */
    GArray *index;
    /* How many bytes all chunks have had. */
    uint64_t traced;
    /* From the digest of a page of code to its offset. */
    GHashTable *code;
};

static inline void put(GByteArray *out, uint64_t value, unsigned size)
{
    value = GUINT64_TO_LE(value);
    g_byte_array_append(out, (const guint8 *)&value, size);
}

static inline void put_padded(GByteArray *out, const char *text, size_t size)
{
    size_t length = strlen(text);

    g_byte_array_append(out, (const guint8 *)text, length);
    for (; length < size; length++) {
        put(out, 0, 1);
    }
}

static inline size_t padded_size(const char *text)
{
    return (strlen(text) + 8) & ~7;
}

static inline void put_counted_string(GByteArray *out, const char *text)
{
    put(out, padded_size(text), 4);
    put_padded(out, text, padded_size(text));
}

static inline void put_section(GByteArray *out, uint64_t offset, uint64_t size)
{
    put(out, offset, 8);
    put(out, size, 8);
}

static inline size_t begin_record(GByteArray *out, unsigned type, unsigned misc)
{
    put(out, type, 4);
    put(out, misc, 2);
    put(out, 0, 2);
    return out->len - 8;
}

static inline void end_record(GByteArray *out, size_t start)
{
    guint16 size = GUINT16_TO_LE(out->len - start);

    memcpy(out->data + start + 6, &size, sizeof(size));
}

/* perf takes differences of totals by id, so each CPU needs its own. */
static inline uint64_t sample_id(const VPMUPerfData *data, unsigned event,
                                 unsigned cpu)
{
    return 1 + (uint64_t)event * data->layout->cpus + cpu;
}

static inline void put_task(GByteArray *out, uint32_t pid)
{
    put(out, pid, 4);
    put(out, pid, 4);
}

/* Any record but a sample ends like this. */
static inline void end_side_record(VPMUPerfData *data, size_t start,
                                   uint32_t pid, uint64_t time, unsigned cpu)
{
    put_task(data->buffer, pid);
    put(data->buffer, time, 8);
    put(data->buffer, cpu, 8);
    put(data->buffer, sample_id(data, 0, cpu), 8);
    end_record(data->buffer, start);
}


typedef struct VPMUPerfMapping {
    uint32_t pid;
    uint64_t start;
    uint64_t size;
    const char *file;
    uint64_t offset;
    uint64_t time;
} VPMUPerfMapping;

/* perf-samples.c */

/* With NO_PID, it is the kernel's. */
void vpmu_perf_add_mapping(VPMUPerfData *data, VPMUPerfMapping mapping);
/* Returns the pid of @address_space, which perf then knows. */
uint32_t vpmu_perf_announce(VPMUPerfData *data, uint64_t address_space);

/* perf-trace.c */

/* Of the event that the trace belongs to. */
const char *vpmu_perf_trace_name(VPMUPerfTrace trace);
uint64_t vpmu_perf_trace_config(VPMUPerfTrace trace);
void vpmu_perf_begin_trace(VPMUPerfData *data);

#endif
