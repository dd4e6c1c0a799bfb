/*
 * Prints the steps that OpenCSD finds in a guest's trace, one a line
 *
 *     decode-trace ete|etm ID TRACE IMAGE ADDRESS
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <stdio.h>
#include "opencsd.h"

static char *image;
static gsize image_size;
static uint64_t image_address;

static bool fetch(uint64_t address, uint32_t *insn)
{
    uint64_t offset = address - image_address;

    if (offset >= image_size || image_size - offset < sizeof(*insn)) {
        return false;
    }
    memcpy(insn, image + offset, sizeof(*insn));
    return true;
}

int main(int argc, char **argv)
{
    g_autofree char *trace = NULL;
    g_autoptr(GArray) steps = NULL;
    Source source = { .fetch = fetch };
    gsize size;

    if (argc != 6 || !g_file_get_contents(argv[3], &trace, &size, NULL) ||
        !g_file_get_contents(argv[4], &image, &image_size, NULL)) {
        return 2;
    }
    source.is_ete = g_str_equal(argv[1], "ete");
    source.id = g_ascii_strtoull(argv[2], NULL, 0);
    image_address = g_ascii_strtoull(argv[5], NULL, 0);

    steps = opencsd_decode(&source, (uint8_t *)trace, size);
    for (unsigned i = 0; i < steps->len; i++) {
        Step *step = &g_array_index(steps, Step, i);

        printf("%c %" PRIu64 " %u %u %u %u\n", step->kind, step->value,
               step->type, step->level, step->context_id, step->vmid);
    }
    return 0;
}
