/*
 * What the tests of CoreSight's registers share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef CORESIGHT_H
#define CORESIGHT_H

#include "machine.h"
#include "coresight-registers.h"

/* These expand the register's name first. */
#define GET(reg) READ(reg)
#define SET(reg, value) WRITE(reg, value)

#define PAGE 4096
#define BUFFER 0x41000000ULL
#define UART 0x9000000ULL
#define FLASH 0
#define NOTHING 0x9e00000ULL
#define UNTOUCHED 0xee

/* The device writes there, so it is volatile. */
#define BYTE_AT(address) (*(volatile uint8_t *)(uintptr_t)(address))

static inline void fill(uint64_t address, uint64_t size)
{
    while (size--) {
        BYTE_AT(address++) = UNTOUCHED;
    }
}

static inline bool is_untouched(uint64_t address, uint64_t size)
{
    while (size--) {
        if (BYTE_AT(address++) != UNTOUCHED) {
            return false;
        }
    }
    return true;
}

static inline bool is_sync(uint64_t address)
{
    for (unsigned i = 0; i < 11; i++) {
        if (BYTE_AT(address + i)) {
            return false;
        }
    }
    return BYTE_AT(address + 11) == 0x80;
}

/* Each call makes at least two bytes of trace: an atom and an address. */
static inline void make_calls(unsigned count)
{
    while (count--) {
        asm volatile("bl 1f; b 2f; 1: ret; 2:" : : : "x30", "memory");
    }
}

/* Of everything at this level, with one sync only. */
static inline void start_tracing(void)
{
    SET(oslar_el1, 0);
    SET(trcvictlr, EVENT_ALWAYS | VIEW_STARTED);
    SET(trctraceidr, 0x21);
    SET(trcprgctlr, 1);
    SET(TRFCR_EL1, TRACE_OWN_LEVEL);
}

static inline void stop_tracing(void)
{
    SET(TRFCR_EL1, 0);
    SET(trcprgctlr, 0);
}

static inline void trace_calls(unsigned count)
{
    start_tracing();
    make_calls(count);
    stop_tracing();
}

static inline void set_trbe(uint64_t base, uint64_t next, uint64_t limit)
{
    SET(TRBLIMITR_EL1, 0);
    SET(TRBSR_EL1, 0);
    SET(TRBBASER_EL1, base);
    SET(TRBPTR_EL1, next);
    SET(TRBLIMITR_EL1, limit | TRBE_ENABLE);
}

/* TRBSR_EL1 after an abort. */
static inline uint64_t aborted(unsigned stage, unsigned fault)
{
    return (uint64_t)(EC_DATA_ABORT + stage - 1) << 26 | TRBSR_IRQ |
           TRBSR_STOPPED | fault;
}

#define TRANSLATION_FAULT(level) (0x04 + (level))
#define PERMISSION_FAULT(level) (0x0c + (level))
#define EXTERNAL_ABORT (TRBSR_EXTERNAL | 0x10)

#endif
