/*
 * Virtual PMU: writing samples as perf.data
 *
 * The file is little-endian, and laid out thus:
 *
 *   header, sample ids, attributes, features | records | table of features
 *
 * perf looks for the table just after the records.  So a flush moves it, and
 * then rewrites the header; all else is written once.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/perf-data.h"

#define HEADER_SIZE 104
#define ATTR_SIZE 112
#define ATTR_BRANCHES_OFFSET 72
#define SECTION_SIZE 16
#define TYPE_RAW 4
#define FEATURE_BRANCH_STACK 15

enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_SAMPLE = 9,
};

enum {
    MISC_KERNEL = 1,
    MISC_USER = 2,
    MISC_EXACT_IP = 1 << 14,
};

enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_READ = 1 << 4,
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
    ATTR_SAMPLE_ID_ALL = 1 << 18,
};

enum {
    BRANCHES_USER = 1 << 0,
    BRANCHES_KERNEL = 1 << 1,
    BRANCHES_ANY = 1 << 3,
    BRANCHES_WITH_TYPE = 1 << 16,
};

enum {
    BRANCH_MISPREDICTED = 1 << 0,
    BRANCH_PREDICTED = 1 << 1,
    BRANCH_CYCLES_SHIFT = 4,
    BRANCH_TYPE_SHIFT = 20,
};

#define NO_PID UINT32_MAX
#define KERNEL_NAME "[kernel.kallsyms]"
#define USER_SPACE_SIZE (G_GUINT64_CONSTANT(1) << 63)

/* A guest can make any number of address spaces; some are announced twice. */
#define ANNOUNCED_SLOTS 4093

struct VPMUPerfData {
    int fd;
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
};

static void put(GByteArray *out, uint64_t value, unsigned size)
{
    value = GUINT64_TO_LE(value);
    g_byte_array_append(out, (const guint8 *)&value, size);
}

static void put_padded(GByteArray *out, const char *text, size_t size)
{
    size_t length = strlen(text);

    g_byte_array_append(out, (const guint8 *)text, length);
    for (; length < size; length++) {
        put(out, 0, 1);
    }
}

static size_t padded_size(const char *text)
{
    return (strlen(text) + 8) & ~7;
}

static void put_counted_string(GByteArray *out, const char *text)
{
    put(out, padded_size(text), 4);
    put_padded(out, text, padded_size(text));
}

static void put_section(GByteArray *out, uint64_t offset, uint64_t size)
{
    put(out, offset, 8);
    put(out, size, 8);
}

static size_t begin_record(GByteArray *out, unsigned type, unsigned misc)
{
    put(out, type, 4);
    put(out, misc, 2);
    put(out, 0, 2);
    return out->len - 8;
}

static void end_record(GByteArray *out, size_t start)
{
    guint16 size = GUINT16_TO_LE(out->len - start);

    memcpy(out->data + start + 6, &size, sizeof(size));
}

/* perf takes differences of totals by id, so each CPU needs its own. */
static uint64_t sample_id(const VPMUPerfData *data, unsigned event,
                          unsigned cpu)
{
    return 1 + (uint64_t)event * data->layout->cpus + cpu;
}

static void put_task(GByteArray *out, uint32_t pid)
{
    put(out, pid, 4);
    put(out, pid, 4);
}

/* Any record but a sample ends like this. */
static void end_side_record(VPMUPerfData *data, size_t start, uint32_t pid,
                            uint64_t time, unsigned cpu)
{
    put_task(data->buffer, pid);
    put(data->buffer, time, 8);
    put(data->buffer, cpu, 8);
    put(data->buffer, sample_id(data, 0, cpu), 8);
    end_record(data->buffer, start);
}

static void add_mapping(VPMUPerfData *data, unsigned misc, uint32_t pid,
                        uint64_t size, const char *name)
{
    size_t start = begin_record(data->buffer, RECORD_MMAP, misc);

    put_task(data->buffer, pid);
    put(data->buffer, 0, 8);
    put(data->buffer, size, 8);
    put(data->buffer, 0, 8);
    put_padded(data->buffer, name, padded_size(name));
    end_side_record(data, start, pid, 0, 0);
}

/*
 * Small tables share a page.  Their offsets go into bits that the page frame
 * leaves clear in the first 32 GiB.
 */
static uint32_t pid_of(uint64_t address_space)
{
    uint64_t offset_in_16_bytes = (address_space & 0xfff) >> 4;

    return ((address_space >> 12) ^ offset_in_16_bytes << 23) & INT32_MAX;
}

/* An anonymous mapping makes perf look for symbols in /tmp/perf-PID.map. */
static uint32_t announce(VPMUPerfData *data, uint64_t address_space)
{
    uint32_t pid = pid_of(address_space);
    uint32_t *known = &data->announced[pid % ANNOUNCED_SLOTS];
    char name[16];
    size_t start;

    if (*known != pid) {
        *known = pid;
        g_snprintf(name, sizeof(name), "0x%" PRIx64, address_space);
        start = begin_record(data->buffer, RECORD_COMM, 0);
        put_task(data->buffer, pid);
        put_padded(data->buffer, name, padded_size(name));
        end_side_record(data, start, pid, 0, 0);
        add_mapping(data, MISC_USER, pid, USER_SPACE_SIZE, "//anon");
    }
    return pid;
}

uint64_t vpmu_perf_branch_flags(const VPMUBranch *branch, uint16_t cycles)
{
    /* Far branches and exceptions are of no one type, so they are unknown. */
    static const uint8_t types[VPMU_CLASSES] = {
        [VPMU_CLASS_COND_TAKEN] = 1,
        [VPMU_CLASS_JUMP] = 2,
        [VPMU_CLASS_INDIRECT_JUMP] = 3,
        [VPMU_CLASS_CALL] = 4,
        [VPMU_CLASS_INDIRECT_CALL] = 5,
        [VPMU_CLASS_RETURN] = 6,
        [VPMU_CLASS_INTERRUPT] = 12,
    };

    return (branch->mispredicted ? BRANCH_MISPREDICTED : BRANCH_PREDICTED) |
           cycles << BRANCH_CYCLES_SHIFT |
           types[branch->kind] << BRANCH_TYPE_SHIFT;
}

static void put_branches(GByteArray *out, const VPMUSampleBranches *branches)
{
    put(out, branches->count, 8);
    for (unsigned i = 0; i < branches->count; i++) {
        put(out, branches->entries[i].from, 8);
        put(out, branches->entries[i].to, 8);
        put(out, branches->entries[i].info, 8);
    }
}

void vpmu_perf_data_add_sample(VPMUPerfData *data, unsigned cpu,
                               const VPMUSample *sample)
{
    const VPMUPerfLayout *layout = data->layout;
    uint32_t pid = announce(data, sample->address_space);
    GByteArray *out = data->buffer;
    size_t start = begin_record(out, RECORD_SAMPLE,
                                (layout->skids ? 0 : MISC_EXACT_IP) |
                                (sample->in_user ? MISC_USER : MISC_KERNEL));

    put(out, sample_id(data, sample->event, cpu), 8);
    put(out, sample->pc, 8);
    put_task(out, pid);
    put(out, sample->time, 8);
    put(out, cpu, 8);
    put(out, layout->events[sample->event].period, 8);
    if (layout->has_time_base) {
        put(out, layout->event_count, 8);
        for (unsigned i = 0; i < layout->event_count; i++) {
            put(out, sample->words[i], 8);
            put(out, sample_id(data, i, cpu), 8);
        }
    }
    if (layout->branch_levels) {
        put_branches(out, (const void *)
                     &sample->words[vpmu_perf_sample_totals(layout)]);
    }
    end_record(out, start);
    data->last_time = sample->time;
}

void vpmu_perf_data_add_lost(VPMUPerfData *data, unsigned cpu, uint64_t count)
{
    size_t start = begin_record(data->buffer, RECORD_LOST, 0);

    put(data->buffer, sample_id(data, 0, cpu), 8);
    put(data->buffer, count, 8);
    end_side_record(data, start, NO_PID, data->last_time, cpu);
}

static void put_attr(VPMUPerfData *data, const VPMUPerfEvent *event)
{
    bool reads = data->layout->has_time_base;
    unsigned branches = data->layout->branch_levels;
    GByteArray *out = data->buffer;
    size_t start = out->len;

    put(out, TYPE_RAW, 4);
    put(out, ATTR_SIZE, 4);
    put(out, event->spec.selector.code, 8);
    put(out, event->period, 8);
    put(out, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME |
        SAMPLE_CPU | SAMPLE_PERIOD | (reads ? SAMPLE_READ : 0) |
        (branches ? SAMPLE_BRANCH_STACK : 0), 8);
    put(out, READ_ID | (reads ? READ_GROUP : 0), 8);
    put(out, ATTR_SAMPLE_ID_ALL |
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

    put(data->buffer, layout->event_count, 4);
    put(data->buffer, ATTR_SIZE, 4);
    for (unsigned i = 0; i < layout->event_count; i++) {
        put_attr(data, &layout->events[i]);
        put(data->buffer, layout->cpus, 4);
        put_counted_string(data->buffer, layout->events[i].name);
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

VPMUPerfData *vpmu_perf_data_new(int fd, const VPMUPerfLayout *layout)
{
    VPMUPerfData *data = g_new0(VPMUPerfData, 1);
    uint64_t ids_size = layout->cpus * sizeof(uint64_t);

    data->fd = fd;
    data->layout = layout;
    data->buffer = g_byte_array_new();
    data->feature_table = g_byte_array_new();
    memset(data->announced, 0xff, sizeof(data->announced));

    put_padded(data->buffer, "", HEADER_SIZE);
    for (unsigned i = 0; i < layout->event_count; i++) {
        put_ids(data, i);
    }
    data->attrs_offset = data->buffer->len;
    for (unsigned i = 0; i < layout->event_count; i++) {
        put_attr(data, &layout->events[i]);
        put_section(data->buffer, HEADER_SIZE + i * ids_size, ids_size);
    }
    put_features(data);
    data->data_offset = data->buffer->len;

    add_mapping(data, MISC_KERNEL, NO_PID, UINT64_MAX, KERNEL_NAME);
    return data;
}

void vpmu_perf_data_free(VPMUPerfData *data)
{
    g_byte_array_unref(data->buffer);
    g_byte_array_unref(data->feature_table);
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
    put_section(out, data->attrs_offset, data->layout->event_count * attr_size);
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
