/*
 * What the fuzz targets share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "fuzz.h"

/* Names the folder to put the seeds in. */
#define SEEDS_VARIABLE "VPMU_FUZZ_SEEDS"

void fuzz_add_seed(const void *data, size_t size)
{
    static unsigned count;
    g_autofree char *path = g_strdup_printf("%s/seed-%u",
                                            g_getenv(SEEDS_VARIABLE), count++);

    g_assert(g_file_set_contents_full(path, data, size,
                                      G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

uint64_t fuzz_take(FuzzInput *input, unsigned size)
{
    size_t taken = MIN(size, input->size);
    uint64_t value = 0;

    memcpy(&value, input->data, taken);
    input->data += taken;
    input->size -= taken;
    return GUINT64_FROM_LE(value);
}

void fuzz_put(GByteArray *seed, uint64_t value, unsigned size)
{
    value = GUINT64_TO_LE(value);
    g_byte_array_append(seed, (const uint8_t *)&value, size);
}

static bool holds(const FuzzRam *ram, uint64_t address, size_t size)
{
    return address < ram->size && size <= ram->size - address;
}

static bool read_ram(void *opaque, uint64_t address, void *data, size_t size)
{
    FuzzRam *ram = opaque;

    ram->reads++;
    if (!holds(ram, address, size)) {
        return false;
    }
    memcpy(data, ram->bytes + address, size);
    return true;
}

static bool write_ram(void *opaque, uint64_t address, const void *data,
                      size_t size)
{
    FuzzRam *ram = opaque;

    /* The machine translates only a write's first address. */
    g_assert(size && address % 4096 + size <= 4096);
    if (!holds(ram, address, size)) {
        return false;
    }
    memcpy(ram->bytes + address, data, size);
    ram->bytes_written += size;
    ram->last_address = address;
    return true;
}

VPMUGuestRam fuzz_guest_ram(FuzzRam *ram)
{
    return (VPMUGuestRam) { read_ram, write_ram, ram };
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (g_getenv(SEEDS_VARIABLE)) {
        fuzz_make_seeds();
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(&(FuzzInput) { data, size });
    return 0;
}
