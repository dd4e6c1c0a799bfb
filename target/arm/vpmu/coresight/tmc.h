/*
 * Virtual PMU: a CoreSight trace memory controller that writes to RAM (TMC-ETR)
 *
 * Modelled: the circular mode, into one contiguous buffer, always in frames.
 * Not modelled: the FIFO modes, reading the buffer through a register,
 * scatter-gather and triggers.  It has no interrupt.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_VPMU_CORESIGHT_TMC_H
#define TARGET_ARM_VPMU_CORESIGHT_TMC_H

#include "hw/vpmu/hwtrace/aux-ring.h"
#include "hw/vpmu/unit.h"

#define TYPE_VPMU_TMC "vpmu-tmc-etr"
OBJECT_DECLARE_SIMPLE_TYPE(VPMUTmc, VPMU_TMC)

#define VPMU_TMC_SIZE 0x1000

VPMUTmc *vpmu_tmc_create(hwaddr address, VPMUGuestRam ram);

/* Any vCPU may call these, with or without the BQL. */

/* Fails if not all of @data has reached the buffer. */
bool vpmu_tmc_accept(VPMUTmc *s, unsigned id, const void *data, size_t size);
VpmuTraceState vpmu_tmc_state(VPMUTmc *s);
void vpmu_tmc_fail(VPMUTmc *s);

#endif
