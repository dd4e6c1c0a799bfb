/*
 * Virtual PMU: the packets of an ETMv4 or ETE instruction trace, for A64
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/etm-packets.h"

/* Headers.  Those of several bytes are little-endian. */
#define TRACE_INFO_EMPTY 0x0001
#define OVERFLOW_MARK 0x0500
#define TIMESTAMP 0x02
#define EXCEPTION 0x06
#define CONTEXT 0x81
#define ADDRESS_AND_CONTEXT 0x85
#define ADDRESS_AGAIN 0x90
#define ADDRESS_SHORT 0x95
#define ADDRESS_32 0x9a
#define ADDRESS_64 0x9d

#define MORE 0x80
#define EXCEPTION_HAS_ADDRESS 0x01

#define CONTEXT_AARCH64 0x10
#define CONTEXT_NON_SECURE 0x20
#define CONTEXT_HAS_VMID 0x40
#define CONTEXT_HAS_ID 0x80

/* A timestamp's ninth byte has eight bits, and the others seven. */
#define TIME_GROUPS 8

void vpmu_etm_put_sync(VPMUEtmWriter *w)
{
    vpmu_aux_put(w->ring, 0, 8);
    vpmu_aux_put(w->ring, 0x80000000, 4);
    vpmu_aux_put(w->ring, TRACE_INFO_EMPTY, 2);
    w->last_time = 0;
}

void vpmu_etm_put_overflow(VPMUEtmWriter *w)
{
    vpmu_aux_put(w->ring, OVERFLOW_MARK, 2);
}

/* Bits 8 to 2, bits 15 to 9, and then whole bytes. */
static uint64_t long_form(uint64_t address)
{
    return (address >> 2 & 0x7f) | (address >> 1 & 0x7f00) |
           (address & ~0xffffULL);
}

void vpmu_etm_put_address(VPMUEtmWriter *w, uint64_t address)
{
    uint64_t changed = address ^ w->last_address;
    uint64_t low = address >> 2 & 0x7f;

    w->last_address = address;
    if (!changed) {
        vpmu_aux_put(w->ring, ADDRESS_AGAIN, 1);
    } else if (!(changed >> 9)) {
        vpmu_aux_put(w->ring, ADDRESS_SHORT | low << 8, 2);
    } else if (!(changed >> 17)) {
        vpmu_aux_put(w->ring,
                     ADDRESS_SHORT | (low | MORE) << 8 | address >> 9 << 16, 3);
    } else if (!(changed >> 32)) {
        vpmu_aux_put(w->ring, ADDRESS_32 | long_form(address) << 8, 5);
    } else {
        vpmu_aux_put(w->ring, ADDRESS_64, 1);
        vpmu_aux_put(w->ring, long_form(address), 8);
    }
}

static void put_context_body(VPMUEtmWriter *w, const VPMUEtmContext *context)
{
    vpmu_aux_put(w->ring,
                 context->level | CONTEXT_AARCH64 | CONTEXT_NON_SECURE |
                 (w->has_vmid ? CONTEXT_HAS_VMID : 0) |
                 (w->has_id ? CONTEXT_HAS_ID : 0), 1);
    if (w->has_vmid) {
        vpmu_aux_put(w->ring, context->vmid, 4);
    }
    if (w->has_id) {
        vpmu_aux_put(w->ring, context->id, 4);
    }
}

void vpmu_etm_put_context(VPMUEtmWriter *w, const VPMUEtmContext *context)
{
    vpmu_aux_put(w->ring, CONTEXT, 1);
    put_context_body(w, context);
}

void vpmu_etm_put_address_and_context(VPMUEtmWriter *w, uint64_t address,
                                      const VPMUEtmContext *context)
{
    w->last_address = address;
    vpmu_aux_put(w->ring, ADDRESS_AND_CONTEXT, 1);
    vpmu_aux_put(w->ring, long_form(address), 8);
    put_context_body(w, context);
}

void vpmu_etm_put_exception(VPMUEtmWriter *w, VPMUEtmException type,
                            uint64_t return_address)
{
    vpmu_aux_put(w->ring,
                 EXCEPTION | (type << 1 | EXCEPTION_HAS_ADDRESS) << 8, 2);
    vpmu_etm_put_address(w, return_address);
}

void vpmu_etm_put_timestamp(VPMUEtmWriter *w, uint64_t time)
{
    /* Decoders differ on what a sync leaves of the last, so restate it all. */
    uint64_t changed = w->last_time ? time ^ w->last_time : UINT64_MAX;

    w->last_time = time;
    vpmu_aux_put(w->ring, TIMESTAMP, 1);
    for (unsigned i = 0; i < TIME_GROUPS; i++) {
        changed >>= 7;
        vpmu_aux_put(w->ring, (time & 0x7f) | (changed ? MORE : 0), 1);
        time >>= 7;
        if (!changed) {
            return;
        }
    }
    vpmu_aux_put(w->ring, time, 1);
}
