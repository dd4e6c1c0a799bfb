/*
 * Runs five of Debian's libraries, with the names of their functions
 *
 * Debian strips those from its programs, but not from its static libraries.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <bzlib.h>
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <lzma.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#define CAPACITY (8 << 20)

static char input[CAPACITY], output[CAPACITY];

int main(int argc, char **argv)
{
    size_t size = fread(input, 1, CAPACITY - 1, stdin);
    const char *name = argc > 1 ? argv[1] : "";

    if (!strcmp(name, "sqlite")) {
        sqlite3 *db;

        return sqlite3_open(":memory:", &db) ||
               sqlite3_exec(db, input, NULL, NULL, NULL);
    }
    if (!strcmp(name, "lua")) {
        lua_State *state = luaL_newstate();

        luaL_openlibs(state);
        return luaL_dostring(state, input);
    }
    if (!strcmp(name, "bzip2")) {
        unsigned room = CAPACITY;

        return BZ2_bzBuffToBuffCompress(output, &room, input, size, 9, 0, 0);
    }
    if (!strcmp(name, "zlib")) {
        uLongf room = CAPACITY;

        return compress((Bytef *)output, &room, (Bytef *)input, size);
    }
    if (!strcmp(name, "xz")) {
        size_t written = 0;

        return lzma_easy_buffer_encode(LZMA_PRESET_DEFAULT, LZMA_CHECK_CRC64,
                                       NULL, (uint8_t *)input, size,
                                       (uint8_t *)output, &written, CAPACITY);
    }
    fprintf(stderr, "usage: %s sqlite|lua|bzip2|zlib|xz <INPUT\n", argv[0]);
    return 2;
}
