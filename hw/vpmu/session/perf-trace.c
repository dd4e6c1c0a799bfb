/*
 * Virtual PMU: a trace and its code, as perf.data has them
 *
 * perf reads the code that it decodes from files.  For the upper half of the
 * addresses it also takes code from records, as it does for a kernel's
 * trampolines.  The lower half is mapped from the perf.data itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/session/perf-records.h"

enum { AUXTRACE_INTEL_PT = 1, AUXTRACE_CS_ETM = 3 };

/* Bits of the event's config */
#define PT_TSC (1 << 10)
#define PT_NO_RETURN_COMPRESSION (1 << 11)
#define PT_BRANCHES ((1 << 13) | 1)
#define ETM_CONTEXT_IDS (1 << 14)
#define ETM_TIMESTAMPS (1 << 28)

#define PT_HAS_CPU_WIDE_SWITCHES 3
#define ETE_MAGIC G_GUINT64_CONSTANT(0x5050505050505050)
#define ETE_TRACE_IDS 0x6f
#define AUX_IS_UNFORMATTED 0x100
#define KSYMBOL_OUT_OF_LINE 2

#define MAX_SHARED_PAGES 65536

const char *vpmu_perf_trace_name(VPMUPerfTrace trace)
{
    return trace == VPMU_PERF_ETE ? "cs_etm//" : "intel_pt//";
}

uint64_t vpmu_perf_trace_config(VPMUPerfTrace trace)
{
    return trace == VPMU_PERF_ETE ? ETM_CONTEXT_IDS | ETM_TIMESTAMPS
                                  : PT_TSC | PT_BRANCHES;
}

static void put_words(GByteArray *out, const uint64_t *words, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        put(out, words[i], 8);
    }
}

static void put_pt_info(GByteArray *out)
{
    static const uint64_t info[] = {
        AUXTRACE_INTEL_PT, TRACE_PMU_TYPE,
        /* The shift, factor and zero that make a TSC a time; and they hold. */
        0, 1, 0, true,
        PT_TSC, PT_NO_RETURN_COMPRESSION, PT_HAS_CPU_WIDE_SWITCHES,
        /* It is no snapshot, and each CPU has a stream. */
        false, true,
        /* There are no MTC or CYC packets. */
        0, 0, 0, 0, 0,
        /* This ratio keeps perf's guesses of time short.  No filter is set. */
        1, 0,
    };

    put_words(out, info, G_N_ELEMENTS(info));
}

static void put_ete_info(GByteArray *out, unsigned cpus)
{
    const uint64_t header[] = {
        /* The header's version, and whether it is a snapshot. */
        AUXTRACE_CS_ETM, 1, (uint64_t)TRACE_PMU_TYPE << 32 | cpus, false,
    };

    put_words(out, header, G_N_ELEMENTS(header));
    for (unsigned cpu = 0; cpu < cpus; cpu++) {
        const uint64_t registers[] = {
            0x840, /* TRCCONFIGR: context ids and timestamps */
            1 + cpu % ETE_TRACE_IDS, /* TRCTRACEIDR */
            0x28000001, /* TRCIDR0: 64-bit timestamps, and no commits */
            0xfff0, /* TRCIDR1: see TRCDEVARCH */
            0x88, /* TRCIDR2: 64-bit addresses, and 32-bit context ids */
            0, 0, /* TRCIDR8 and TRCAUTHSTATUS */
            0x47705a13, /* TRCDEVARCH: ETE */
        };

        put(out, ETE_MAGIC, 8);
        put(out, cpu, 8);
        put(out, G_N_ELEMENTS(registers), 8);
        put_words(out, registers, G_N_ELEMENTS(registers));
    }
}

void vpmu_perf_begin_trace(VPMUPerfData *data)
{
    size_t start = begin_record(data->buffer, RECORD_AUXTRACE_INFO, 0);

    if (data->layout->trace == VPMU_PERF_ETE) {
        put_ete_info(data->buffer, data->layout->cpus);
    } else {
        put_pt_info(data->buffer);
    }
    end_record(data->buffer, start);
}

static void add_kernel_page(VPMUPerfData *data, unsigned cpu,
                            const VPMUSample *slot)
{
    size_t start = begin_record(data->buffer, RECORD_KSYMBOL, MISC_KERNEL);
    char name[20];

    g_snprintf(name, sizeof(name), "0x%" PRIx64, slot->pc);
    put(data->buffer, slot->pc, 8);
    put(data->buffer, VPMU_CODE_PAGE, 4);
    put(data->buffer, KSYMBOL_OUT_OF_LINE, 4);
    put_padded(data->buffer, name, padded_size(name));
    end_side_record(data, start, NO_PID, slot->time, cpu);
}

/* Returns the offset of the bytes in the file. */
static uint64_t add_bytes(VPMUPerfData *data, unsigned cpu,
                          const VPMUSample *slot)
{
    GByteArray *out = data->buffer;
    size_t start = begin_record(out, RECORD_TEXT_POKE, MISC_KERNEL);
    uint64_t offset;

    put(out, slot->pc, 8);
    put(out, 0, 2);
    put(out, sizeof(VPMUCodePage), 2);
    offset = data->end + out->len;
    g_byte_array_append(out, (const guint8 *)slot->words, sizeof(VPMUCodePage));
    put(out, 0, 4);
    end_side_record(data, start, NO_PID, slot->time, cpu);
    return offset;
}

/* Processes share most of their code. */
static uint64_t offset_of_code(VPMUPerfData *data, unsigned cpu,
                               const VPMUSample *slot)
{
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA1, (const guchar *)slot->words, sizeof(VPMUCodePage));
    uint64_t *offset = g_hash_table_lookup(data->code, digest);

    if (!offset) {
        if (g_hash_table_size(data->code) == MAX_SHARED_PAGES) {
            g_hash_table_remove_all(data->code);
        }
        offset = g_new(uint64_t, 1);
        *offset = add_bytes(data, cpu, slot);
        g_hash_table_insert(data->code, g_steal_pointer(&digest), offset);
    }
    return *offset;
}

void vpmu_perf_data_add_code(VPMUPerfData *data, unsigned cpu,
                             const VPMUSample *slot)
{
    VPMUPerfMapping mapping = {
        .start = slot->pc,
        .size = VPMU_CODE_PAGE,
        .file = data->path,
        .time = slot->time,
    };

    if (vpmu_perf_is_shared_code(slot->pc)) {
        add_kernel_page(data, cpu, slot);
        add_bytes(data, cpu, slot);
        return;
    }
    mapping.pid = vpmu_perf_announce(data, slot->address_space);
    mapping.offset = offset_of_code(data, cpu, slot);
    vpmu_perf_add_mapping(data, mapping);
}

static void add_switches(VPMUPerfData *data, unsigned cpu,
                         const VPMUTraceChunk *chunk)
{
    for (unsigned i = 0; i < chunk->switch_count; i++) {
        uint32_t pid = vpmu_perf_announce(data,
                                          chunk->switches[i].address_space);
        size_t start = begin_record(data->buffer, RECORD_SWITCH_CPU_WIDE, 0);

        put_task(data->buffer, NO_PID);
        end_side_record(data, start, pid, chunk->switches[i].time, cpu);
    }
}

void vpmu_perf_data_add_trace(VPMUPerfData *data, unsigned cpu,
                              const VPMUSample *slot)
{
    const VPMUTraceChunk *chunk = (const void *)slot->words;
    unsigned padding = -chunk->size & 7;
    GByteArray *out = data->buffer;
    uint64_t offset;
    size_t start;

    add_switches(data, cpu, chunk);
    if (data->layout->trace == VPMU_PERF_ETE) {
        start = begin_record(out, RECORD_AUX, 0);
        put(out, data->traced, 8);
        put(out, chunk->size, 8);
        put(out, AUX_IS_UNFORMATTED, 8);
        end_side_record(data, start, NO_PID, slot->time, cpu);
    }

    start = begin_record(out, RECORD_AUXTRACE, 0);
    offset = data->end + start;
    put(out, chunk->size + padding, 8);
    put(out, data->traced, 8);
    put(out, slot->time, 8);
    /* The stream's number, its thread, and its CPU */
    put(out, cpu, 4);
    put(out, NO_PID, 4);
    put(out, cpu, 8);
    end_record(out, start);
    g_byte_array_append(out, chunk->bytes, chunk->size);
    put_padded(out, "", padding);

    g_array_append_val(data->index, offset);
    data->traced += chunk->size + padding;
    data->last_time = slot->time;
}
