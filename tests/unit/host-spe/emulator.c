/*
 * A simulated emulator, whose guest gets its SPE records from a re-encoder
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "emulator.h"
#include "target/arm/vpmu/tcg/a64-classes.h"

#define USER_CODE 0x400000ULL
#define USER_DATA 0x10000000ULL
#define USER_ALIAS 0x20000000ULL
#define KERNEL_CODE 0xffff800008000000ULL
#define KERNEL_DATA 0xffff000000000000ULL

G_STATIC_ASSERT(offsetof(Emulator, reencoder) == 0);

/* Its upper four bytes stay the same for 16 MiB, and none is 0 or 0xff. */
static uint64_t secret_address(GRand *random)
{
    uint64_t address = 0;

    for (unsigned byte = 3; byte < 7; byte++) {
        address |= (uint64_t)g_rand_int_range(random, 1, 0x80) << 8 * byte;
    }
    return address;
}

Secrets make_secrets(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Secrets secrets;

    secrets.translated_code = secret_address(random);
    secrets.guest_ram = secret_address(random);
    secrets.own_code = secret_address(random);
    secrets.own_data = secret_address(random);
    secrets.physical = secret_address(random);
    secrets.epoch = secret_address(random);
    secrets.pid = secret_address(random) >> 24;
    return secrets;
}

/* The words are as GNU as makes them, and the payloads as in the Arm ARM. */
const Instruction *instruction_at(uint32_t offset)
{
    static const Instruction program[] = {
        { 0xf9400002, true, false, 0x00 },  /* ldr x2, [x0] */
        { 0xf9000002, false, true, 0x01 },  /* str x2, [x0] */
        { 0x3dc00000, true, false, 0x04 },  /* ldr q0, [x0] */
        { 0xc8dffc02, true, false, 0x12 },  /* ldar x2, [x0] */
        { 0xc8017c02, false, true, 0x0b },  /* stxr w1, x2, [x0] */
        { 0xf8210002, true, true, 0x07 },   /* ldadd x1, x2, [x0] */
        { 0x91010000, false, false },       /* add x0, x0, #64 */
    };

    return &program[offset / 4 % G_N_ELEMENTS(program)];
}

unsigned level_at(uint32_t offset)
{
    return offset >= CODE_SIZE / 2;
}

uint64_t pc_at(uint32_t offset)
{
    return (level_at(offset) ? KERNEL_CODE : USER_CODE) + offset;
}

typedef enum Mapping {
    FOR_USER,
    FOR_KERNEL,
    TWICE_FOR_USER,
    FOR_BOTH,
    FOR_NOBODY,
} Mapping;

static Mapping mapping_at(uint32_t offset)
{
    static const Mapping mappings[] = {
        FOR_USER, FOR_USER, FOR_USER, FOR_KERNEL, FOR_KERNEL, TWICE_FOR_USER,
        FOR_BOTH, FOR_NOBODY,
    };

    return mappings[offset / PAGE % G_N_ELEMENTS(mappings)];
}

/* A kernel can also go its user's way, with LDTR and STTR. */
uint64_t address_of(uint32_t offset, unsigned el)
{
    switch (mapping_at(offset)) {
    case FOR_USER:
        return USER_DATA + offset;
    case FOR_KERNEL:
        return el ? KERNEL_DATA + offset : 0;
    case FOR_BOTH:
        return el ? 0 : USER_DATA + offset;
    default:
        return 0;
    }
}

static void map_data(Emulator *e, VPMUPageUse use, uint64_t base,
                     uint32_t offset)
{
    vpmu_journal_add(&e->reencoder.journal, use, e->secrets.guest_ram + offset,
                     (VPMUGuestAddress) { base + offset, GUEST_RAM + offset });
}

static void map_page(Emulator *e, uint32_t offset)
{
    Mapping mapping = mapping_at(offset);

    if (mapping != FOR_KERNEL && mapping != FOR_NOBODY) {
        map_data(e, VPMU_USER_DATA, USER_DATA, offset);
    }
    if (mapping == TWICE_FOR_USER) {
        map_data(e, VPMU_USER_DATA, USER_ALIAS, offset);
    }
    if (mapping == FOR_KERNEL || mapping == FOR_BOTH) {
        map_data(e, VPMU_KERNEL_DATA, KERNEL_DATA, offset);
    }
    if (offset < CODE_SIZE) {
        VPMUGuestAddress code = { pc_at(offset), GUEST_RAM + offset };

        vpmu_journal_add(&e->reencoder.journal,
                         level_at(offset) ? VPMU_KERNEL_CODE : VPMU_USER_CODE,
                         offset, code);
    }
}

static bool locate(VPMUSpeReencoder *r, uint64_t host_pc, uint64_t *code,
                   unsigned *el)
{
    *code = (host_pc - ((Emulator *)r)->secrets.translated_code) / EXPANSION;
    *code &= ~3ULL;
    *el = level_at(*code);
    return *code < CODE_SIZE;
}

static bool fetch(VPMUSpeReencoder *r, uint64_t physical, uint32_t *opcode,
                  VPMUClassSet *classes)
{
    g_assert_true(physical - GUEST_RAM < CODE_SIZE);
    *opcode = instruction_at(physical - GUEST_RAM)->opcode;
    *classes = vpmu_a64_classes(*opcode);
    return true;
}

static void submit(VPMUSpeReencoder *r, VPMUSpeRecord *record)
{
    Emulator *e = (Emulator *)r;

    record->has |= VPMU_SPE_HAS_TIMESTAMP;
    vpmu_spe_encode(&e->ring, record);
    g_byte_array_append(e->output, e->ring.stage, e->ring.staged);
    e->ring.staged = 0;
}

Emulator *emulator_new(const Secrets *secrets)
{
    static const VPMUSpeEmulator operations = { locate, fetch, submit };
    Emulator *e = g_new0(Emulator, 1);

    e->secrets = *secrets;
    e->output = g_byte_array_new();
    vpmu_spe_reencoder_init(&e->reencoder, &operations, PAGE_BITS);
    e->reencoder.start = (VPMUSpeMoment) { secrets->epoch, GUEST_EPOCH };
    e->reencoder.end = (VPMUSpeMoment) { secrets->epoch + HOST_TICKS,
                                         GUEST_EPOCH + HOST_TICKS / 2 };
    for (uint32_t offset = 0; offset < RAM_SIZE; offset += PAGE) {
        map_page(e, offset);
    }
    return e;
}

void emulator_free(Emulator *e)
{
    vpmu_spe_reencoder_destroy(&e->reencoder);
    g_byte_array_unref(e->output);
    g_free(e);
}
