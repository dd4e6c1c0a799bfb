/*
 * What the fuzz targets share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "hw/vpmu/hwtrace/aux-ring.h"

/* What is left of an input. */
typedef struct FuzzInput {
    const uint8_t *data;
    size_t size;
} FuzzInput;

/* Each target defines these two.  The first asserts what must always hold. */
void fuzz_one(FuzzInput *input);
/* Calls fuzz_add_seed() for each input that the search starts from. */
void fuzz_make_seeds(void);

void fuzz_add_seed(const void *data, size_t size);

/* Takes a little-endian number of @size bytes.  Zeros follow the input. */
uint64_t fuzz_take(FuzzInput *input, unsigned size);
/* Appends what fuzz_take() will take. */
void fuzz_put(GByteArray *seed, uint64_t value, unsigned size);

/* A guest's memory, which has no address beyond @size. */
typedef struct FuzzRam {
    uint8_t *bytes;
    size_t size;
    uint64_t reads;
    uint64_t bytes_written;
    /* Of the latest write. */
    uint64_t last_address;
} FuzzRam;

VPMUGuestRam fuzz_guest_ram(FuzzRam *ram);

/* libFuzzer's entry points */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
