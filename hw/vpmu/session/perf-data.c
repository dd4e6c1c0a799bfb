/*
 * Virtual PMU: writing a session as perf.data
 *
 * The file is little-endian, and laid out thus:
 *
 *   header, sample ids, attributes, features | records | table of features
 *
 * perf looks for the table just after the records.  So a flush moves it, and
 * then rewrites the header; all else is written once.  The index of a trace
 * comes last of all.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/perf-records.h"

#define HEADER_SIZE 104
#define ATTR_SIZE 112
#define ATTR_BRANCHES_OFFSET 72
#define SECTION_SIZE 16
#define AUXTRACE_RECORD_SIZE 48
#define TYPE_SOFTWARE 1
#define TYPE_RAW 4
#define FEATURE_BRANCH_STACK 15
#define FEATURE_AUXTRACE 18

enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_IDENTIFIER = 1 << 16,
};

enum {
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
};

enum {
    ATTR_EXCLUDE_USER = 1 << 4,
    ATTR_EXCLUDE_KERNEL = 1 << 5,
    ATTR_FREQUENCY = 1 << 10,
    ATTR_SAMPLE_ID_ALL = 1 << 18,
};

enum {
    BRANCHES_USER = 1 << 0,
    BRANCHES_KERNEL = 1 << 1,
    BRANCHES_ANY = 1 << 3,
    BRANCHES_WITH_TYPE = 1 << 16,
};

#define KERNEL_NAME "[kernel.kallsyms]"

/* The trace, if there is one, has an event after the session's own. */
static unsigned attr_count(const VPMUPerfLayout *layout)
{
    return layout->event_count + (layout->trace != VPMU_PERF_NO_TRACE);
}

static uint64_t sample_type(const VPMUPerfLayout *layout, bool is_trace)
{
    static const uint64_t of_part[VPMU_PARTS] = {
        [VPMU_PART_TOTALS] = SAMPLE_READ,
        [VPMU_PART_BRANCHES] = SAMPLE_BRANCH_STACK,
        [VPMU_PART_CALLERS] = SAMPLE_CALLCHAIN,
    };
    uint64_t type = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME |
                    SAMPLE_CPU | SAMPLE_PERIOD;

    for (VPMUSamplePart part = 0; part < VPMU_PARTS && !is_trace; part++) {
        type |= layout->words[part] ? of_part[part] : 0;
    }
    return type;
}

static void put_attr(VPMUPerfData *data, unsigned number)
{
    const VPMUPerfLayout *layout = data->layout;
    bool is_trace = number == layout->event_count;
    VPMUPerfEvent trace = {
        .spec.selector.code = vpmu_perf_trace_config(layout->trace),
        .spec.levels = VPMU_ALL_LEVELS,
        .period = 1,
    };
    const VPMUPerfEvent *event = is_trace ? &trace : &layout->events[number];
    unsigned branches = is_trace ? 0 : layout->branch_levels;
    GByteArray *out = data->buffer;
    size_t start = out->len;

    put(out, is_trace ? TRACE_PMU_TYPE :
             event->is_clock ? TYPE_SOFTWARE : TYPE_RAW, 4);
    put(out, ATTR_SIZE, 4);
    put(out, event->spec.selector.code, 8);
    put(out, event->frequency ?: event->period, 8);
    put(out, sample_type(layout, is_trace), 8);
    put(out, READ_ID | (layout->words[VPMU_PART_TOTALS] ? READ_GROUP : 0), 8);
    put(out, ATTR_SAMPLE_ID_ALL | (event->frequency ? ATTR_FREQUENCY : 0) |
        (event->spec.levels & VPMU_USER ? 0 : ATTR_EXCLUDE_USER) |
        (event->spec.levels & VPMU_KERNEL ? 0 : ATTR_EXCLUDE_KERNEL), 8);
    if (branches) {
        put_padded(out, "", start + ATTR_BRANCHES_OFFSET - out->len);
        put(out, BRANCHES_ANY | BRANCHES_WITH_TYPE |
            (branches & VPMU_USER ? BRANCHES_USER : 0) |
            (branches & VPMU_KERNEL ? BRANCHES_KERNEL : 0), 8);
    }
    put_padded(out, "", start + ATTR_SIZE - out->len);
}

static void put_ids(VPMUPerfData *data, unsigned event)
{
    for (unsigned cpu = 0; cpu < data->layout->cpus; cpu++) {
        put(data->buffer, sample_id(data, event, cpu), 8);
    }
}

/*
 * The guest's build id is not known.  But with none, perf would take the
 * symbols of the host's kernel for the guest's, so give one that fits nothing.
 */
static void put_build_id(VPMUPerfData *data)
{
    size_t start = begin_record(data->buffer, 0, MISC_KERNEL);

    put(data->buffer, NO_PID, 4);
    put_padded(data->buffer, "unknown guest kernel", 24);
    put_padded(data->buffer, KERNEL_NAME, 28);
    end_record(data->buffer, start);
}

static void put_arch(VPMUPerfData *data)
{
    put_counted_string(data->buffer, data->layout->arch);
}

/* Those available, and those online. */
static void put_cpu_counts(VPMUPerfData *data)
{
    put(data->buffer, data->layout->cpus, 4);
    put(data->buffer, data->layout->cpus, 4);
}

static void put_event_names(VPMUPerfData *data)
{
    const VPMUPerfLayout *layout = data->layout;

    put(data->buffer, attr_count(layout), 4);
    put(data->buffer, ATTR_SIZE, 4);
    for (unsigned i = 0; i < attr_count(layout); i++) {
        put_attr(data, i);
        put(data->buffer, layout->cpus, 4);
        put_counted_string(data->buffer,
                           i < layout->event_count
                           ? layout->events[i].name
                           : vpmu_perf_trace_name(layout->trace));
        put_ids(data, i);
    }
}

static void put_features(VPMUPerfData *data)
{
    static const struct {
        unsigned bit;
        void (*put)(VPMUPerfData *data);
    } features[] = {
        { 2, put_build_id },
        { 6, put_arch },
        { 7, put_cpu_counts },
        { 12, put_event_names },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(features); i++) {
        size_t start = data->buffer->len;

        features[i].put(data);
        put_section(data->feature_table, start, data->buffer->len - start);
        put_padded(data->buffer, "", -data->buffer->len & 7);
        data->features |= 1u << features[i].bit;
    }
    if (data->layout->branch_levels) {
        put_section(data->feature_table, data->buffer->len, 0);
        data->features |= 1u << FEATURE_BRANCH_STACK;
    }
}

VPMUPerfData *vpmu_perf_data_new(int fd, const char *path,
                                 const VPMUPerfLayout *layout)
{
    VPMUPerfData *data = g_new0(VPMUPerfData, 1);
    uint64_t ids_size = layout->cpus * sizeof(uint64_t);

    data->fd = fd;
    data->path = path;
    data->layout = layout;
    data->index = g_array_new(false, false, sizeof(uint64_t));
    data->code = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    data->buffer = g_byte_array_new();
    data->feature_table = g_byte_array_new();
    memset(data->announced, 0xff, sizeof(data->announced));

    put_padded(data->buffer, "", HEADER_SIZE);
    for (unsigned i = 0; i < attr_count(layout); i++) {
        put_ids(data, i);
    }
    data->attrs_offset = data->buffer->len;
    for (unsigned i = 0; i < attr_count(layout); i++) {
        put_attr(data, i);
        put_section(data->buffer, HEADER_SIZE + i * ids_size, ids_size);
    }
    put_features(data);
    data->data_offset = data->buffer->len;

    /* perf takes a trace's pages only where the kernel has no mapping. */
    if (layout->trace) {
        vpmu_perf_begin_trace(data);
    } else {
        vpmu_perf_add_mapping(data, (VPMUPerfMapping) {
            NO_PID, 0, UINT64_MAX, KERNEL_NAME
        });
    }
    return data;
}

void vpmu_perf_data_free(VPMUPerfData *data)
{
    g_byte_array_unref(data->buffer);
    g_byte_array_unref(data->feature_table);
    g_array_unref(data->index);
    g_hash_table_unref(data->code);
    g_free(data);
}

size_t vpmu_perf_data_buffered(const VPMUPerfData *data)
{
    return data->buffer->len;
}

static int write_at(int fd, const GByteArray *bytes, uint64_t offset)
{
    size_t done = 0;

    if (lseek(fd, offset, SEEK_SET) < 0) {
        return -errno;
    }
    while (done < bytes->len) {
        ssize_t written = write(fd, bytes->data + done, bytes->len - done);

        if (written < 0 && errno != EINTR) {
            return -errno;
        }
        done += MAX(written, 0);
    }
    return 0;
}

static int write_header(VPMUPerfData *data, uint64_t end)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    unsigned attr_size = ATTR_SIZE + SECTION_SIZE;

    put_padded(out, "PERFILE2", 8);
    put(out, HEADER_SIZE, 8);
    put(out, attr_size, 8);
    put_section(out, data->attrs_offset, attr_count(data->layout) * attr_size);
    put_section(out, data->data_offset, end - data->data_offset);
    put_section(out, 0, 0);
    put(out, data->features, 8);
    put_padded(out, "", HEADER_SIZE - out->len);
    return write_at(data->fd, out, 0);
}

int vpmu_perf_data_flush(VPMUPerfData *data)
{
    GByteArray *table = data->feature_table;
    uint64_t end = data->end + data->buffer->len;
    int ret;

    if (!data->buffer->len) {
        return 0;
    }
    g_byte_array_append(data->buffer, table->data, table->len);
    ret = write_at(data->fd, data->buffer, data->end);
    ret = ret ?: write_header(data, end);
    g_byte_array_set_size(data->buffer, 0);

    if (!ret) {
        data->end = end;
    } else if (data->end) {
        /* This space is the file's already, so even a full disk has it. */
        write_at(data->fd, table, data->end);
    }
    return ret;
}

int vpmu_perf_data_finish(VPMUPerfData *data)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    const GByteArray *table = data->feature_table;
    const GArray *index = data->index;
    int ret;

    if (!index->len) {
        return 0;
    }
    put_section(out, data->end + table->len + SECTION_SIZE,
                sizeof(uint64_t) + (uint64_t)index->len * SECTION_SIZE);
    put(out, index->len, 8);
    for (unsigned i = 0; i < index->len; i++) {
        put_section(out, g_array_index(index, uint64_t, i),
                    AUXTRACE_RECORD_SIZE);
    }
    data->features |= 1u << FEATURE_AUXTRACE;
    ret = write_at(data->fd, out, data->end + table->len);
    return ret ?: write_header(data, data->end);
}
