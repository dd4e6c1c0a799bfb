/*
 * Virtual PMU, profiler: the socket to the program that knows the symbols
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/profile/link.h"

/* No guest has smaller pages. */
#define PAGE_BYTES 4096
#define MAX_CACHED_PAGES 65536

/* Beside the role, in an answer */
#define IS_FOCUS 0x100
#define HAS_LINES 0x200
#define ROLE_MASK 0xff

typedef struct Range {
    /* In the page.  It begins where the one before it ends. */
    unsigned end;
    VPMUSymbol symbol;
} Range;

typedef struct Page {
    uint64_t address;
    uint64_t task;
    uint64_t object_address;
    GArray *ranges;
} Page;

static gboolean pages_are_equal(gconstpointer a, gconstpointer b)
{
    const Page *first = a, *second = b;

    return first->address == second->address && first->task == second->task;
}

static void free_page(gpointer opaque)
{
    g_array_free(((Page *)opaque)->ranges, true);
    g_free(opaque);
}

static GHashTable *new_page_table(void)
{
    return g_hash_table_new_full(g_int64_hash, pages_are_equal, free_page,
                                 NULL);
}

static FILE *open_copy(int fd, const char *mode)
{
    int copy = dup(fd);

    return copy < 0 ? NULL : fdopen(copy, mode);
}

void vpmu_link_open(VPMULink *link, int fd)
{
    *link = (VPMULink) {
        .in = open_copy(fd, "r"),
        .out = open_copy(fd, "w"),
        .kernel_pages = new_page_table(),
        .user_pages = new_page_table(),
    };
    link->is_broken = !link->in || !link->out;
}

void vpmu_link_close(VPMULink *link)
{
    g_clear_pointer(&link->in, fclose);
    g_clear_pointer(&link->out, fclose);
    g_hash_table_destroy(link->kernel_pages);
    g_hash_table_destroy(link->user_pages);
}

void vpmu_link_tell(VPMULink *link, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!link->is_broken && vfprintf(link->out, format, arguments) < 0) {
        link->is_broken = true;
    }
    va_end(arguments);
}

static uint64_t next_number(VPMULink *link)
{
    uint64_t number;

    link->is_broken = link->is_broken ||
                      fread(&number, sizeof(number), 1, link->in) != 1;
    return link->is_broken ? 0 : number;
}

uint64_t vpmu_link_answer(VPMULink *link)
{
    link->is_broken = link->is_broken || fflush(link->out);
    return next_number(link);
}

static Page *ask_for_page(VPMULink *link, const Page *key)
{
    Page *page = g_memdup2(key, sizeof(*key));
    Range range = {};

    vpmu_link_tell(link, "page %" PRIu64 " %" PRIu64 "\n", key->task,
                   key->address);
    range.symbol.object = vpmu_link_answer(link);
    page->object_address = next_number(link);
    page->ranges = g_array_new(false, false, sizeof(Range));
    while (range.end < PAGE_BYTES) {
        uint64_t end = next_number(link);
        uint64_t flags = next_number(link);

        link->is_broken |= end <= range.end || end > PAGE_BYTES ||
                           (flags & ROLE_MASK) >= VPMU_ROLES;
        range.end = link->is_broken ? PAGE_BYTES : end;
        range.symbol.role = link->is_broken ? VPMU_ROLE_ORDINARY
                                            : flags & ROLE_MASK;
        range.symbol.is_focus = flags & IS_FOCUS;
        range.symbol.has_lines = flags & HAS_LINES;
        range.symbol.entry = next_number(link);
        g_array_append_val(page->ranges, range);
    }
    return page;
}

uint64_t vpmu_link_look_up(VPMULink *link, uint64_t task, uint64_t address,
                           VPMUSymbol *symbol)
{
    GHashTable *pages = task ? link->user_pages : link->kernel_pages;
    unsigned offset = address % PAGE_BYTES;
    Page key = { address - offset, task };
    Page *page = g_hash_table_lookup(pages, &key);
    const Range *range;

    if (!page) {
        if (g_hash_table_size(pages) == MAX_CACHED_PAGES) {
            g_hash_table_remove_all(pages);
        }
        page = ask_for_page(link, &key);
        g_hash_table_add(pages, page);
    }
    range = &g_array_index(page->ranges, Range, 0);
    while (range->end <= offset) {
        range++;
    }
    *symbol = range->symbol;
    if (symbol->role == VPMU_ROLE_UNNAMED ||
        symbol->role == VPMU_ROLE_GENERATED) {
        symbol->entry = page->object_address + offset;
    }
    return page->object_address + offset;
}

void vpmu_link_forget_user_pages(VPMULink *link)
{
    g_hash_table_remove_all(link->user_pages);
}
