/*
 * Virtual PMU, profiler: a ring of perf records in the guest's memory
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "exec/memory.h"
#include "exec/target_page.h"
#include "hw/vpmu/profile/perf-ring.h"
#include "qemu/bswap.h"

/* In Linux's struct perf_event_mmap_page */
enum {
    DATA_HEAD = 1024,
    DATA_TAIL = 1032,
    DATA_OFFSET = 1040,
    DATA_SIZE = 1048,
};

/* This keeps the guest from aiming the ring at a device. */
static const MemTxAttrs ram_only = { .memory = true };

static hwaddr physical(const VPMUPerfRing *ring, uint64_t offset)
{
    size_t page_size = qemu_target_page_size();

    return ring->pages[offset / page_size] + offset % page_size;
}

static uint64_t load(const VPMUPerfRing *ring, uint64_t offset)
{
    uint64_t word = 0;

    address_space_read_full(&address_space_memory, physical(ring, offset),
                            ram_only, &word, sizeof(word));
    return le64_to_cpu(word);
}

static bool find_pages(VPMUPerfRing *ring, CPUState *cs, vaddr address,
                       uint64_t size)
{
    size_t page_size = qemu_target_page_size();
    size_t count = DIV_ROUND_UP(size, page_size);

    ring->pages = g_renew(hwaddr, ring->pages, count);
    for (size_t i = 0; i < count; i++) {
        ring->pages[i] = cpu_get_phys_page_debug(cs, address + i * page_size);
        if (ring->pages[i] == (hwaddr)-1) {
            return false;
        }
    }
    return true;
}

bool vpmu_perf_ring_open(VPMUPerfRing *ring, CPUState *cs, vaddr address)
{
    if (find_pages(ring, cs, address, DATA_SIZE + sizeof(uint64_t))) {
        ring->data_offset = load(ring, DATA_OFFSET);
        ring->data_size = load(ring, DATA_SIZE);
        ring->tail = 0;
        if (ring->data_offset > DATA_SIZE && ring->data_size &&
            ring->data_offset < VPMU_PERF_RING_MAX_BYTES &&
            ring->data_size <= VPMU_PERF_RING_MAX_BYTES - ring->data_offset &&
            find_pages(ring, cs, address,
                       ring->data_offset + ring->data_size)) {
            return true;
        }
    }
    vpmu_perf_ring_close(ring);
    return false;
}

void vpmu_perf_ring_close(VPMUPerfRing *ring)
{
    g_clear_pointer(&ring->pages, g_free);
}

char *vpmu_perf_ring_take(VPMUPerfRing *ring)
{
    uint64_t head = ring->pages ? load(ring, DATA_HEAD) : ring->tail;
    size_t words = MIN(head - ring->tail, ring->data_size) / sizeof(uint64_t);
    uint64_t tail = cpu_to_le64(head);
    uint64_t *data;
    char *text;

    if (!words) {
        return NULL;
    }
    data = g_new(uint64_t, words);
    for (size_t i = 0; i < words; i++) {
        uint64_t offset = (ring->tail + i * sizeof(*data)) % ring->data_size;

        data[i] = cpu_to_le64(load(ring, ring->data_offset + offset));
    }
    ring->tail = head;
    address_space_write(&address_space_memory, physical(ring, DATA_TAIL),
                        ram_only, &tail, sizeof(tail));
    text = g_base64_encode((guchar *)data, words * sizeof(*data));
    g_free(data);
    return text;
}
