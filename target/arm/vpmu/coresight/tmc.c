/*
 * Virtual PMU: a CoreSight trace memory controller that writes to RAM (TMC-ETR)
 *
 * The registers follow Linux's driver for them,
 * drivers/hwtracing/coresight/coresight-tmc-etr.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "tmc.h"
#include "hw/registerfields.h"
#include "hw/sysbus.h"
#include "hw/vpmu/hwtrace/coresight/formatter.h"
#include "hw/vpmu/trace.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/lockable.h"
#include "qemu/log.h"

REG32(RSZ, 0x004)
    FIELD(RSZ, WORDS, 0, 31)
REG32(STS, 0x00c)
    FIELD(STS, FULL, 0, 1)
    FIELD(STS, READY, 2, 1)
    FIELD(STS, FORMATTER_EMPTY, 3, 1)
    FIELD(STS, MEMORY_ERROR, 5, 1)
REG32(RRP, 0x014)
REG32(RWP, 0x018)
REG32(CTL, 0x020)
    FIELD(CTL, CAPTURE, 0, 1)
REG32(RRPHI, 0x038)
REG32(RWPHI, 0x03c)
REG32(AXICTL, 0x110)
REG32(DBALO, 0x118)
REG32(DBAHI, 0x11c)
REG32(FFSR, 0x300)
    FIELD(FFSR, STOPPED, 1, 1)
REG32(FFCR, 0x304)
    FIELD(FFCR, FORMAT, 0, 1)
    FIELD(FFCR, FLUSH, 6, 1)
    FIELD(FFCR, STOP_ON_FLUSH, 12, 1)
REG32(CLAIMSET, 0xfa0)
REG32(CLAIMCLR, 0xfa4)
REG32(LAR, 0xfb0)
REG32(AUTHSTATUS, 0xfb8)
REG32(DEVID, 0xfc8)
REG32(DEVTYPE, 0xfcc)
REG32(PIDR4, 0xfd0)

#define FFCR_BITS 0x3733
#define CLAIM_TAGS 0xf
#define NON_SECURE_DEBUG_ENABLED 0xf
/* An ETR, 64 bits wide, with 48 bits of address and no scatter-gather. */
#define DEVID_VALUE (1 << 6 | 3 << 8 | 1 << 16 | 48 << 17 | 1 << 24)
#define DEVTYPE_BUFFER_SINK 0x21

/* From PIDR4 on.  Drivers know a TMC only by Arm's part number, 0x961. */
static const uint8_t identity[] = {
    0x04, 0x00, 0x00, 0x00, 0x61, 0xb9, 0x0b, 0x00, 0x0d, 0x90, 0x05, 0xb1,
};

struct VPMUTmc {
    SysBusDevice parent_obj;
    MemoryRegion registers;

    /* For all that follows.  Whoever holds it must not take the BQL. */
    QemuMutex lock;
    VPMUAuxRing ring;

    uint64_t base;
    uint32_t words;
    /* RWP, from the base. */
    uint64_t offset;
    bool enabled;
    bool stopped;
    bool full;
    bool failed;
    uint32_t ffcr;
    uint32_t claim;
    /* It has no effect. */
    uint32_t axictl;
};

static bool is_capturing(const VPMUTmc *s)
{
    return s->enabled && !s->stopped && !s->failed;
}

static uint64_t buffer_size(const VPMUTmc *s)
{
    return (uint64_t)s->words * sizeof(uint32_t);
}

static size_t ring_room(VPMUAuxRing *ring, uint64_t *address)
{
    VPMUTmc *s = container_of(ring, VPMUTmc, ring);

    if (is_capturing(s) && s->offset >= buffer_size(s)) {
        qemu_log_mask(LOG_GUEST_ERROR, "vpmu: the ETR's buffer is empty\n");
        s->failed = true;
    }
    *address = s->base + s->offset;
    return is_capturing(s) ? MIN(buffer_size(s) - s->offset, SIZE_MAX) : 0;
}

static void ring_advance(VPMUAuxRing *ring, size_t size)
{
    VPMUTmc *s = container_of(ring, VPMUTmc, ring);

    s->offset += size;
    if (s->offset == buffer_size(s)) {
        s->offset = 0;
        s->full = true;
    }
}

static void ring_fault(VPMUAuxRing *ring)
{
    container_of(ring, VPMUTmc, ring)->failed = true;
}

static const VPMUAuxLayout layout = { ring_room, ring_advance, ring_fault };

bool vpmu_tmc_accept(VPMUTmc *s, unsigned id, const void *data, size_t size)
{
    QEMU_LOCK_GUARD(&s->lock);
    return vpmu_format_frames(&s->ring, id, data, size);
}

VpmuTraceState vpmu_tmc_state(VPMUTmc *s)
{
    QEMU_LOCK_GUARD(&s->lock);
    return is_capturing(s) ? VPMU_TRACE_STATE_TRACING :
           s->enabled && s->failed ? VPMU_TRACE_STATE_ERROR
                                   : VPMU_TRACE_STATE_STOPPED;
}

void vpmu_tmc_fail(VPMUTmc *s)
{
    QEMU_LOCK_GUARD(&s->lock);
    s->failed = true;
}

static uint32_t status(const VPMUTmc *s)
{
    uint32_t bits = 0;

    bits = FIELD_DP32(bits, STS, FULL, s->full);
    bits = FIELD_DP32(bits, STS, READY, !is_capturing(s));
    bits = FIELD_DP32(bits, STS, FORMATTER_EMPTY, !is_capturing(s));
    return FIELD_DP32(bits, STS, MEMORY_ERROR, s->failed);
}

static uint64_t read_register(VPMUTmc *s, hwaddr offset)
{
    uint64_t next, oldest;

    QEMU_LOCK_GUARD(&s->lock);
    next = s->base + s->offset;
    oldest = s->full ? next : s->base;
    switch (offset) {
    case A_RSZ:
        return s->words;
    case A_STS:
        return status(s);
    case A_RRP:
    case A_RRPHI:
        return extract64(oldest, offset == A_RRP ? 0 : 32, 32);
    case A_RWP:
    case A_RWPHI:
        return extract64(next, offset == A_RWP ? 0 : 32, 32);
    case A_DBALO:
    case A_DBAHI:
        return extract64(s->base, offset == A_DBALO ? 0 : 32, 32);
    case A_CTL:
        return s->enabled;
    case A_AXICTL:
        return s->axictl;
    case A_FFSR:
        return is_capturing(s) ? 0 : R_FFSR_STOPPED_MASK;
    case A_FFCR:
        return s->ffcr | R_FFCR_FORMAT_MASK;
    case A_CLAIMSET:
        return CLAIM_TAGS;
    case A_CLAIMCLR:
        return s->claim;
    case A_AUTHSTATUS:
        return NON_SECURE_DEBUG_ENABLED;
    case A_DEVID:
        return DEVID_VALUE;
    case A_DEVTYPE:
        return DEVTYPE_BUFFER_SINK;
    case A_PIDR4 ... VPMU_TMC_SIZE - 1:
        return identity[(offset - A_PIDR4) / sizeof(uint32_t)];
    default:
        return 0;
    }
}

static void set_enabled(VPMUTmc *s, bool enabled)
{
    if (enabled && !s->enabled) {
        s->offset = 0;
        s->stopped = s->full = s->failed = false;
    }
    s->enabled = enabled;
}

static void describe_buffer(VPMUTmc *s, hwaddr offset, uint32_t value)
{
    if (s->enabled) {
        qemu_log_mask(LOG_GUEST_ERROR, "vpmu: the ETR's buffer cannot change "
                      "while it is enabled\n");
    } else if (offset == A_RSZ) {
        s->words = value & R_RSZ_WORDS_MASK;
    } else {
        s->base = deposit64(s->base, offset == A_DBALO ? 0 : 32, 32, value);
    }
}

static uint64_t tmc_read(void *opaque, hwaddr offset, unsigned size)
{
    uint64_t value = read_register(opaque, offset);

    trace_vpmu_tmc_read(offset, value);
    return value;
}

static void tmc_write(void *opaque, hwaddr offset, uint64_t value,
                      unsigned size)
{
    VPMUTmc *s = opaque;

    trace_vpmu_tmc_write(offset, value);
    QEMU_LOCK_GUARD(&s->lock);
    switch (offset) {
    case A_RSZ:
    case A_DBALO:
    case A_DBAHI:
        describe_buffer(s, offset, value);
        break;
    case A_CTL:
        set_enabled(s, value & R_CTL_CAPTURE_MASK);
        break;
    case A_AXICTL:
        s->axictl = value;
        break;
    case A_FFCR:
        /* No frame is ever unfinished, so a flush is over at once. */
        s->ffcr = value & FFCR_BITS;
        s->stopped |= (value & R_FFCR_FLUSH_MASK) &&
                      (value & R_FFCR_STOP_ON_FLUSH_MASK);
        break;
    case A_CLAIMSET:
        s->claim |= value & CLAIM_TAGS;
        break;
    case A_CLAIMCLR:
        s->claim &= ~value;
        break;
    case A_LAR:
        break;
    default:
        if (value) {
            qemu_log_mask(LOG_UNIMP, "vpmu: the ETR ignores a write at 0x%"
                          HWADDR_PRIx "\n", offset);
        }
    }
}

static const MemoryRegionOps tmc_ops = {
    .read = tmc_read,
    .write = tmc_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 8 },
    .impl = { .min_access_size = 4, .max_access_size = 4 },
};

static void tmc_reset_hold(Object *obj, ResetType type)
{
    VPMUTmc *s = VPMU_TMC(obj);

    QEMU_LOCK_GUARD(&s->lock);
    s->base = s->offset = 0;
    s->words = s->ffcr = s->claim = s->axictl = 0;
    s->enabled = s->stopped = s->full = s->failed = false;
}

static void tmc_init(Object *obj)
{
    VPMUTmc *s = VPMU_TMC(obj);

    qemu_mutex_init(&s->lock);
    s->ring.layout = &layout;
    memory_region_init_io(&s->registers, obj, &tmc_ops, s, TYPE_VPMU_TMC,
                          VPMU_TMC_SIZE);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->registers);
}

static void tmc_finalize(Object *obj)
{
    qemu_mutex_destroy(&VPMU_TMC(obj)->lock);
}

VPMUTmc *vpmu_tmc_create(hwaddr address, VPMUGuestRam ram)
{
    VPMUTmc *s = VPMU_TMC(qdev_new(TYPE_VPMU_TMC));

    s->ring.ram = ram;
    sysbus_realize_and_unref(SYS_BUS_DEVICE(s), &error_fatal);
    sysbus_mmio_map(SYS_BUS_DEVICE(s), 0, address);
    return s;
}

static const VMStateDescription vmstate_tmc = {
    .name = TYPE_VPMU_TMC,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(base, VPMUTmc),
        VMSTATE_UINT32(words, VPMUTmc),
        VMSTATE_UINT64(offset, VPMUTmc),
        VMSTATE_BOOL(enabled, VPMUTmc),
        VMSTATE_BOOL(stopped, VPMUTmc),
        VMSTATE_BOOL(full, VPMUTmc),
        VMSTATE_BOOL(failed, VPMUTmc),
        VMSTATE_UINT32(ffcr, VPMUTmc),
        VMSTATE_UINT32(claim, VPMUTmc),
        VMSTATE_UINT32(axictl, VPMUTmc),
        VMSTATE_END_OF_LIST()
    },
};

static void tmc_class_init(ObjectClass *klass, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->desc = "CoreSight TMC-ETR of the virtual PMU";
    dc->vmsd = &vmstate_tmc;
    /* Reason: it is part of -device vpmu,coresight=etr. */
    dc->user_creatable = false;
    RESETTABLE_CLASS(klass)->phases.hold = tmc_reset_hold;
}

static const TypeInfo tmc_types[] = {
    {
        .name = TYPE_VPMU_TMC,
        .parent = TYPE_SYS_BUS_DEVICE,
        .instance_size = sizeof(VPMUTmc),
        .instance_init = tmc_init,
        .instance_finalize = tmc_finalize,
        .class_init = tmc_class_init,
    },
};

DEFINE_TYPES(tmc_types)
