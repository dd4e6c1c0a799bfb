/*
 * What the probing guest needs on Arm
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "hostile-access.h"
#include "probe.h"

/* A device's register, so volatile. */
#define FW_CFG_DATA (*(volatile uint8_t *)0x9020000)
/* It is volatile for the same reason. */
#define FW_CFG_SELECTOR (*(volatile uint16_t *)0x9020008)

#define CRN_RANGE(op0, op1, first, last) \
    { SYSREG(op0, op1, first, 0, 0), SYSREG(op0, op1, last, 15, 7) }

/* All but the timers, random numbers, and what an exception changes. */
const struct range read_ranges[] = {
    { SYSREG(2, 0, 0, 0, 0), SYSREG(2, 1, 15, 15, 7) },
    CRN_RANGE(2, 4, 9, 9), CRN_RANGE(2, 5, 9, 9),
    CRN_RANGE(3, 0, 0, 1), CRN_RANGE(3, 0, 9, 9), CRN_RANGE(3, 3, 9, 9),
    { SYSREG(3, 3, 14, 8, 0), SYSREG(3, 3, 14, 15, 7) },
    CRN_RANGE(3, 4, 1, 1), CRN_RANGE(3, 4, 9, 9),
    CRN_RANGE(3, 5, 1, 1), CRN_RANGE(3, 5, 9, 9),
    { ETR(0), ETR(0xffc) }, {}
};

/* Wherever Arm has put a register for monitoring or tracing. */
const struct range write_ranges[] = {
    CRN_RANGE(2, 1, 0, 9), CRN_RANGE(2, 4, 9, 9),
    { SYSREG(3, 0, 1, 2, 1), SYSREG(3, 0, 1, 2, 1) },
    { SYSREG(3, 4, 1, 2, 1), SYSREG(3, 4, 1, 2, 1) },
    CRN_RANGE(3, 0, 9, 9), CRN_RANGE(3, 3, 9, 9), CRN_RANGE(3, 4, 9, 9),
    { SYSREG(3, 3, 14, 8, 0), SYSREG(3, 3, 14, 15, 7) }, {}
};

const bool reads_unknown_registers;

void start_probing(void)
{
    prepare_levels();
}

bool probe_read(uint64_t reg, uint64_t *value)
{
    return read_register(TOP_LEVEL, reg, value);
}

bool probe_write(uint64_t reg, uint64_t value)
{
    return access_register(TOP_LEVEL, reg, &value, true);
}

void fw_cfg_select(uint16_t key)
{
    FW_CFG_SELECTOR = __builtin_bswap16(key);
}

uint8_t fw_cfg_read(void)
{
    return FW_CFG_DATA;
}
