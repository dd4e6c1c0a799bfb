/*
 * Virtual PMU: the code that a trace has run through
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <zlib.h>
#include "hw/vpmu/guest/look.h"
#include "hw/vpmu/session/code.h"

/* With more, all are forgotten, and so are recorded again. */
#define MAX_PAGES 65536
#define RECENT_PAGES 1024

typedef struct Page {
    /* These two are its key.  The second is 0 where all processes share it. */
    uint64_t address;
    uint64_t address_space;
    uint64_t physical;
    /* When it was last looked at. */
    uint64_t round;
    unsigned version;
    uint32_t checksum;
    bool is_recorded;
} Page;

struct VPMUSessionCode {
    VPMUCpu *vc;
    VPMURecorder *recorder;
    GHashTable *pages;
    Page *recent[RECENT_PAGES];
    /* It advances whenever mappings are in doubt. */
    uint64_t round;
    VPMUCodePage copy;
};

static guint hash_page(gconstpointer opaque)
{
    const Page *page = opaque;

    return (page->address * 31 + page->address_space) / VPMU_CODE_PAGE;
}

static gboolean pages_are_equal(gconstpointer a, gconstpointer b)
{
    const Page *first = a, *second = b;

    return first->address == second->address &&
           first->address_space == second->address_space;
}

VPMUSessionCode *vpmu_session_code_new(VPMUCpu *vc, VPMURecorder *recorder)
{
    VPMUSessionCode *code = g_new0(VPMUSessionCode, 1);

    code->vc = vc;
    code->recorder = recorder;
    code->pages = g_hash_table_new_full(hash_page, pages_are_equal, g_free,
                                        NULL);
    return code;
}

void vpmu_session_code_free(VPMUSessionCode *code)
{
    g_hash_table_destroy(code->pages);
    g_free(code);
}

void vpmu_session_code_doubt(VPMUSessionCode *code)
{
    code->round++;
}

static Page *find_page(VPMUSessionCode *code, const Page *key)
{
    Page **recent = &code->recent[hash_page(key) % RECENT_PAGES];

    if (!*recent || !pages_are_equal(*recent, key)) {
        *recent = g_hash_table_lookup(code->pages, key);
    }
    if (!*recent) {
        if (g_hash_table_size(code->pages) == MAX_PAGES) {
            g_hash_table_remove_all(code->pages);
            memset(code->recent, 0, sizeof(code->recent));
        }
        *recent = g_memdup2(key, sizeof(*key));
        g_hash_table_add(code->pages, *recent);
    }
    return *recent;
}

/* A page that finds the ring full is tried again when it next runs. */
static void record(VPMUSessionCode *code, const VPMUView *view, Page *page,
                   uint64_t time)
{
    uint8_t *bytes = code->copy.bytes;
    size_t size = vpmu_view_read(view, page->address, bytes,
                                 sizeof(code->copy));
    uint32_t checksum = crc32(0, bytes, size);
    VPMUSample *slot;

    if (page->is_recorded && checksum == page->checksum) {
        return;
    }
    slot = vpmu_recorder_reserve(code->recorder, code->vc->index,
                                 VPMU_LANE_CODE);
    page->is_recorded = slot;
    page->checksum = checksum;
    if (slot) {
        *slot = (VPMUSample) { time, page->address, page->address_space };
        memset(bytes + size, 0, sizeof(code->copy) - size);
        memcpy(slot->words, bytes, sizeof(code->copy));
        vpmu_recorder_publish(code->recorder, code->vc->index, VPMU_LANE_CODE);
    }
}

static void check(VPMUSessionCode *code, uint64_t address,
                  uint64_t address_space, uint64_t time)
{
    bool is_shared = vpmu_perf_is_shared_code(address);
    Page *page = find_page(code, &(Page) {
        address, is_shared ? 0 : address_space
    });
    unsigned version = vpmu_code_version(address);
    bool is_current = page->is_recorded && page->version == version;
    uint64_t physical;
    VPMUView view;

    if (is_current && (is_shared || page->round == code->round)) {
        return;
    }
    vpmu_look_at(code->vc, &view);
    if (!vpmu_view_translate(&view, address, &physical)) {
        return;
    }
    if (!is_current || physical != page->physical) {
        record(code, &view, page, time);
    }
    page->physical = physical;
    page->version = version;
    page->round = code->round;
}

void vpmu_session_code_ran(VPMUSessionCode *code, uint64_t first, uint64_t last,
                           uint64_t address_space, uint64_t time)
{
    for (uint64_t page = first / VPMU_CODE_PAGE; page <= last / VPMU_CODE_PAGE;
         page++) {
        check(code, page * VPMU_CODE_PAGE, address_space, time);
    }
}
