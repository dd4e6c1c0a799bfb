/*
 * A simulated emulator, whose guest gets its SPE records from a re-encoder
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_HOST_SPE_EMULATOR_H
#define TESTS_UNIT_HOST_SPE_EMULATOR_H

#include "hw/vpmu/hwtrace/spe/reencoder.h"

#define PAGE_BITS 12
#define PAGE (1 << PAGE_BITS)

/* The guest's code comes first in its RAM: its user's, then its kernel's. */
#define GUEST_RAM 0x40000000ULL
#define RAM_SIZE (4096 * PAGE)
#define CODE_SIZE (32 * PAGE)

/* The host's code for each byte of the guest's */
#define EXPANSION 16

/* The guest's clock runs at half the rate of the host's. */
#define GUEST_EPOCH 0x1000000ULL
#define HOST_TICKS (1 << 24)

/* All that the guest must never learn */
typedef struct Secrets {
    uint64_t translated_code;
    uint64_t guest_ram;
    uint64_t own_code;
    uint64_t own_data;
    uint64_t physical;
    uint64_t epoch;
    uint32_t pid;
} Secrets;

Secrets make_secrets(uint32_t seed);

/* The guest.  An offset is one in its RAM. */

typedef struct Instruction {
    uint32_t opcode;
    bool loads;
    bool stores;
    /* The payload of its operation packet */
    uint8_t operation;
} Instruction;

const Instruction *instruction_at(uint32_t offset);
unsigned level_at(uint32_t offset);
uint64_t pc_at(uint32_t offset);

/* How @el reaches the data at @offset; 0 if in no way, or in several. */
uint64_t address_of(uint32_t offset, unsigned el);

typedef struct Emulator {
    VPMUSpeReencoder reencoder;
    Secrets secrets;
    VPMUAuxRing ring;
    GByteArray *output;
} Emulator;

/* Its journal has all of the guest's translations. */
Emulator *emulator_new(const Secrets *secrets);
void emulator_free(Emulator *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Emulator, emulator_free)

#endif
