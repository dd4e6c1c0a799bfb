/*
 * A TCG plugin that misuses one of the device's functions as QEMU exits
 *
 * Its arguments are the deed, and that function's address in hexadecimal.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

const int qemu_plugin_version = 4;

static char deed;
static void *(*function)(uintptr_t);

static void misbehave(void)
{
    switch (deed) {
    case 'f': {
        void *block = malloc(4096);
        /* The compiler must not see the use after free, and drop it. */
        volatile uintptr_t address = (uintptr_t)block;

        free(block);
        function(address);
        break;
    }
    case 'n':
        function(0);
        break;
    default:
        /* A stale register may hide the last few. */
        for (unsigned i = 0; i < 100; i++) {
            function(1);
        }
    }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    void *address;

    (void)id;
    (void)info;
    if (argc != 1 || sscanf(argv[0], "%c%*[a-z]=%p", &deed, &address) != 2) {
        return -1;
    }
    function = address;
    return atexit(misbehave);
}
