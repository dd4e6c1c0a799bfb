/*
 * A guest that prints all that it can find out about its machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "probe.h"

#define FW_CFG_FILE_DIRECTORY 0x19
#define FW_CFG_NAME_SIZE 56

static void print_hex(uint64_t number)
{
    if (number >= 16) {
        print_hex(number / 16);
    }
    put_char("0123456789abcdef"[number % 16]);
}

void print_fact(const char *kind, uint64_t key, const uint64_t *values,
                unsigned count)
{
    print(kind);
    put_char(' ');
    print_hex(key);
    put_char(':');
    for (unsigned i = 0; i < count; i++) {
        put_char(' ');
        print_hex(values[i]);
    }
    put_char('\n');
}

static uint64_t read_big_endian(unsigned bytes)
{
    uint64_t value = 0;

    while (bytes--) {
        value = value << 8 | fw_cfg_read();
    }
    return value;
}

/* Selects the file, and returns its size, or 0 if there is none. */
static uint32_t open_file(const char *name)
{
    fw_cfg_select(FW_CFG_FILE_DIRECTORY);
    for (uint32_t files = read_big_endian(4); files; files--) {
        uint32_t size = read_big_endian(4);
        uint16_t key = read_big_endian(4) >> 16;
        const char *rest = name;
        bool matches = true;

        for (unsigned i = 0; i < FW_CFG_NAME_SIZE; i++) {
            matches &= fw_cfg_read() == (uint8_t)*rest;
            rest += *rest != 0;
        }
        if (matches) {
            fw_cfg_select(key);
            return size;
        }
    }
    return 0;
}

static void print_acpi_tables(void)
{
    uint32_t size = open_file("etc/acpi/tables");

    EXPECT(size > 0, true);
    for (uint32_t offset = 0; offset < size; offset += 8) {
        uint64_t bytes = read_big_endian(8);

        if (bytes) {
            print_fact("acpi", offset, &bytes, 1);
        }
    }
}

/* A register that acts as an unknown one does is left out. */
static void print_value(uint64_t reg)
{
    uint64_t value = 0;

    if (probe_read(reg, &value) != reads_unknown_registers || value) {
        print_fact("read", reg, &value, probe_read(reg, &value));
    }
}

/* Gives the bits that may be written alone, and those that then read back. */
static void print_writable_bits(uint64_t reg)
{
    uint64_t bits[2] = {};
    uint64_t old = 0, value;

    if (!probe_read(reg, &old) && !probe_write(reg, 0)) {
        return;
    }
    for (unsigned n = 0; n < 64; n++) {
        if (probe_write(reg, BIT(n))) {
            bits[0] |= BIT(n);
            bits[1] |= probe_read(reg, &value) ? value & BIT(n) : 0;
            probe_write(reg, old);
        }
    }
    if (bits[0] != UINT64_MAX || bits[1]) {
        print_fact("write", reg, bits, ARRAY_SIZE(bits));
    }
}

static void for_each(const struct range *ranges, void (*visit)(uint64_t reg))
{
    for (; ranges->last; ranges++) {
        for (uint64_t reg = ranges->first; reg <= ranges->last; reg++) {
            visit(reg);
        }
    }
}

void run_tests(void)
{
    start_probing();
    print_acpi_tables();
    for_each(read_ranges, print_value);
    for_each(write_ranges, print_writable_bits);
}
