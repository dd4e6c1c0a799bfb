/*
 * A CPU that wanders through endless random code, and tells an encoder
 *
 * The instruction at an address follows from a hash of it.  So the code fills
 * the whole address space, and an indirect branch can lead anywhere.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_CORESIGHT_RANDOM_CPU_H
#define TESTS_UNIT_CORESIGHT_RANDOM_CPU_H

#include "hw/vpmu/hwtrace/coresight/etm-encoder.h"
#include "opencsd.h"

typedef struct RandomCpu {
    GRand *rand;
    VPMUEtmEncoder encoder;
    VPMUAuxRing ring;

    uint64_t pc;
    VPMUEtmPlace place;
    VPMUEtmException exception;
    uint64_t time;
    uint64_t cycles;

    /* Each Step taken where trace is allowed, and each time that was read. */
    GArray *ran;
    GArray *times;
} RandomCpu;

bool random_code_fetch(uint64_t address, uint32_t *insn);

void random_cpu_init(RandomCpu *cpu, unsigned seed,
                     const VPMUEtmConfig *config);
void random_cpu_clear(RandomCpu *cpu);

/* Runs until the encoder has had one call. */
void random_cpu_run(RandomCpu *cpu);

#endif
