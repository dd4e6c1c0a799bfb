/*
 * Virtual PMU: finding the guest in the host's Intel PT stream
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <intel-pt.h>
#include "hw/vpmu/hwtrace/pt/reader.h"

#define WINDOW_SIZE 8192
/* It is the longest packet. */
#define PSB_SIZE 16

#define PAGE_BITS 12
#define MAPPED_PAGES 1024

/* First bytes of packets */
#define EXTENDED 0x02
#define TIP_16 0x2d
#define TIP_32 0x4d

typedef enum Side {
    LOST,
    HOST,
    /* After the PIP of an entry, which says next where it leads. */
    ENTERING,
    GUEST,
    /* After a FUP, which a PIP makes an exit, and a TIP the guest's event. */
    INTERRUPTED,
} Side;

/* What a PSB+ has said so far. */
typedef struct Status {
    bool is_guest;
    bool has_ip;
    bool has_tsc;
    uint64_t cr3;
    uint64_t tsc;
} Status;

struct VPMUPtReader {
    VPMUPtSplicer *splicer;
    VPMUPtWitness *witness;
    /* Pages that the guest has been seen to map, each by its last address. */
    uint64_t mapped[MAPPED_PAGES];
    struct pt_packet_decoder *decoder;
    uint64_t losses;
    bool was_in_range;

    Side side;
    /* The manual's PacketEn. */
    bool enabled;
    VPMUPtMode mode;
    /* Both sides' addresses are compressed against it. */
    bool has_ip;
    uint64_t ip;
    /* The next FUP only places the start or the end of a transaction. */
    bool in_tsx_event;
    bool in_psb;
    Status status;

    /* Input is put at the end, so that libipt sees where it stops. */
    uint8_t window[WINDOW_SIZE];
    /* The last bytes of it, which begin a packet. */
    size_t left_over;
};

static void lose(VPMUPtReader *r)
{
    r->losses += r->side != LOST;
    r->side = LOST;
    r->has_ip = r->in_psb = r->in_tsx_event = false;
    vpmu_splicer_lose(r->splicer);
}

/* Returns whether the packet gives an address, and that is known in full. */
static bool take_ip(VPMUPtReader *r, const struct pt_packet_ip *packet)
{
    static const uint64_t kept[] = {
        [pt_ipc_update_16] = UINT64_MAX << 16,
        [pt_ipc_update_32] = UINT64_MAX << 32,
        [pt_ipc_update_48] = UINT64_MAX << 48,
        [pt_ipc_full] = 0,
    };

    if (packet->ipc == pt_ipc_suppressed) {
        return false;
    }
    r->has_ip |= !kept[packet->ipc];
    r->ip = packet->ipc == pt_ipc_sext_48
            ? (uint64_t)((int64_t)(packet->ip << 16) >> 16)
            : (r->ip & kept[packet->ipc]) | packet->ip;
    return r->has_ip;
}

static bool is_mapped(VPMUPtReader *r, uint64_t ip)
{
    uint64_t *known = &r->mapped[(ip >> PAGE_BITS) % MAPPED_PAGES];
    uint64_t last = ip | ((1 << PAGE_BITS) - 1);

    if (*known != last && r->witness->maps(r->witness, ip, r->splicer->cr3)) {
        *known = last;
    }
    return *known == last;
}

static inline bool may_be_guests(VPMUPtReader *r, uint64_t ip)
{
    return !(ip >> 63) || is_mapped(r, ip);
}

static bool fits_guest(VPMUPtReader *r, const Status *status)
{
    return r->witness->has_ram(r->witness, status->cr3) &&
           (!status->has_ip || may_be_guests(r, r->ip)) &&
           (!status->has_tsc || !r->splicer->config.tsc ||
            r->witness->has_had_time(r->witness, status->tsc));
}

static bool take_mode(VPMUPtReader *r, const struct pt_packet_mode *mode)
{
    if (mode->leaf == pt_mol_tsx) {
        r->in_tsx_event = r->enabled && !r->in_psb && !mode->bits.tsx.abrt;
        return true;
    }
    r->mode = mode->bits.exec.csl ? VPMU_PT_MODE_64 :
              mode->bits.exec.csd ? VPMU_PT_MODE_32 : VPMU_PT_MODE_16;
    return !(mode->bits.exec.csl && mode->bits.exec.csd);
}

/* Each function from here to read_packet() fails on what is out of place. */

static bool end_psb(VPMUPtReader *r)
{
    const Status *status = &r->status;

    r->in_psb = false;
    if (r->side != LOST && (r->side != (status->is_guest ? GUEST : HOST) ||
                            (r->side == GUEST &&
                             r->enabled != status->has_ip))) {
        return false;
    }
    if (status->is_guest && !fits_guest(r, status)) {
        return false;
    }
    r->enabled = status->has_ip;
    r->side = status->is_guest ? GUEST : HOST;
    if (status->is_guest) {
        vpmu_splicer_confirm(r->splicer);
        vpmu_splicer_sync(r->splicer, status->has_ip ? &r->ip : NULL, r->mode,
                          status->cr3,
                          status->has_tsc ? status->tsc : r->splicer->tsc);
    }
    return true;
}

static bool read_in_psb(VPMUPtReader *r, const struct pt_packet *packet)
{
    switch (packet->type) {
    case ppt_pad:
    case ppt_tma:
    case ppt_cbr:
    case ppt_mnt:
    case ppt_vmcs:
        return true;
    case ppt_tsc:
        r->status.has_tsc = true;
        r->status.tsc = packet->payload.tsc.tsc;
        return true;
    case ppt_pip:
        r->status.is_guest = packet->payload.pip.nr;
        r->status.cr3 = packet->payload.pip.cr3;
        return true;
    case ppt_mode:
        return take_mode(r, &packet->payload.mode);
    case ppt_fup:
        r->status.has_ip = take_ip(r, &packet->payload.ip);
        return r->status.has_ip;
    case ppt_psbend:
        return end_psb(r);
    default:
        return false;
    }
}

static bool read_pip(VPMUPtReader *r, const struct pt_packet_pip *pip)
{
    if (pip->nr && !r->witness->has_ram(r->witness, pip->cr3)) {
        return false;
    }
    if (r->side == HOST) {
        if (!pip->nr) {
            return true;
        }
        /* Only a kernel enters a guest, so any other address is damaged. */
        if (r->enabled && !(r->has_ip && r->ip >> 63)) {
            return false;
        }
        r->side = r->enabled ? ENTERING : GUEST;
        vpmu_splicer_enter_vm(r->splicer, pip->cr3);
        return true;
    }
    if (pip->nr) {
        /* A task switch is refused too, as it is an exit but for one bit. */
        if (r->side == GUEST) {
            vpmu_splicer_write_cr3(r->splicer, pip->cr3);
        }
        return r->side == GUEST;
    }
    if (r->side != (r->enabled ? INTERRUPTED : GUEST)) {
        return false;
    }
    if (r->enabled) {
        vpmu_splicer_exit_vm(r->splicer, r->ip);
    }
    vpmu_splicer_confirm(r->splicer);
    r->was_in_range = r->enabled;
    r->side = HOST;
    return true;
}

static bool read_fup(VPMUPtReader *r, const struct pt_packet_ip *fup)
{
    bool known = take_ip(r, fup);

    if (r->side == HOST || r->in_tsx_event) {
        r->in_tsx_event = false;
        return true;
    }
    if (r->side != GUEST || !r->enabled || !known ||
        !may_be_guests(r, r->ip)) {
        return false;
    }
    r->side = INTERRUPTED;
    return true;
}

/* Any of the three kinds. */
static inline bool read_tip(VPMUPtReader *r, enum pt_packet_type type,
                            struct pt_packet_ip target)
{
    bool was_enabled = r->enabled;
    uint64_t from = r->ip;
    bool known = take_ip(r, &target);

    r->enabled = type != ppt_tip_pgd;
    if (r->side == HOST) {
        return true;
    }
    if (was_enabled == (type == ppt_tip_pge) || (r->enabled && !known)) {
        return false;
    }
    /* This would tell the guest that the host's code is in its ranges. */
    if (r->side == ENTERING && !r->enabled) {
        r->side = GUEST;
        return true;
    }
    if (known && !may_be_guests(r, r->ip)) {
        return false;
    }
    if (r->side == INTERRUPTED) {
        vpmu_splicer_interrupt(r->splicer, from);
    }
    r->side = GUEST;
    if (r->enabled) {
        vpmu_splicer_arrive(r->splicer, r->ip, r->mode);
    } else {
        /* No address may follow that would give a forgery away. */
        vpmu_splicer_leave(r->splicer,
                           known && is_mapped(r, r->ip) ? &r->ip : NULL);
    }
    return true;
}

static inline bool read_tnt(VPMUPtReader *r, VPMUOutcomes outcomes)
{
    if (r->side != GUEST || !r->enabled || outcomes == VPMU_NO_OUTCOMES) {
        return r->side == HOST;
    }
    vpmu_splicer_outcomes(r->splicer, outcomes);
    return true;
}

static bool read_packet(VPMUPtReader *r, const struct pt_packet *packet)
{
    if (r->in_psb) {
        return read_in_psb(r, packet);
    }
    switch (packet->type) {
    case ppt_tnt_8:
    case ppt_tnt_64:
        return read_tnt(r, packet->payload.tnt.payload |
                           G_GUINT64_CONSTANT(1)
                           << packet->payload.tnt.bit_size);
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
        return read_tip(r, packet->type, packet->payload.ip);
    case ppt_fup:
        return read_fup(r, &packet->payload.ip);
    case ppt_pip:
        return read_pip(r, &packet->payload.pip);
    case ppt_mode:
        return take_mode(r, &packet->payload.mode);
    case ppt_psb:
        r->in_psb = r->has_ip = true;
        r->ip = 0;
        r->status = (Status) {};
        return true;
    /* A lone TSC may lie just on the other side of a VM entry or exit. */
    case ppt_tsc:
    case ppt_pad:
    case ppt_tma:
    case ppt_cbr:
    case ppt_mnt:
        return true;
    case ppt_vmcs:
        return r->side == HOST;
    default:
        /* It is an overflow, or the host was not asked for it. */
        return false;
    }
}

/* Without one, it gives the place from which one might yet be completed. */
static size_t find_psb(const VPMUPtReader *r, size_t offset, bool *found)
{
    static const uint8_t psb[PSB_SIZE] = {
        0x02, 0x82, 0x02, 0x82, 0x02, 0x82, 0x02, 0x82,
        0x02, 0x82, 0x02, 0x82, 0x02, 0x82, 0x02, 0x82,
    };

    for (; offset + PSB_SIZE <= WINDOW_SIZE; offset++) {
        if (!memcmp(r->window + offset, psb, PSB_SIZE)) {
            *found = true;
            return offset;
        }
    }
    *found = false;
    return offset;
}

/*
 * Nearly all packets are short TNTs, and TIPs with a near address, on which a
 * call of libipt costs more than all the rest.  Returns the size of one of
 * those two kinds, having read it, or else 0.
 */
static size_t read_common(VPMUPtReader *r, const uint8_t *bytes, bool *sound)
{
    uint8_t header = bytes[0];
    uint32_t low;

    if (!(header & 1) && header > EXTENDED) {
        *sound = read_tnt(r, header >> 1);
        return 1;
    }
    if (header != TIP_16 && header != TIP_32) {
        return 0;
    }
    memcpy(&low, bytes + 1, sizeof(low));
    low = GUINT32_FROM_LE(low);
    *sound = read_tip(r, ppt_tip, header == TIP_16
                      ? (struct pt_packet_ip) { pt_ipc_update_16, low & 0xffff }
                      : (struct pt_packet_ip) { pt_ipc_update_32, low });
    return header == TIP_16 ? 3 : 5;
}

/* Returns where it has failed, or has run out of whole packets. */
static size_t read_packets(VPMUPtReader *r, size_t offset, bool *failed)
{
    for (int size;; offset += size) {
        bool has_whole = offset + PSB_SIZE <= WINDOW_SIZE, sound = false;

        size = has_whole && !r->in_psb
               ? (int)read_common(r, r->window + offset, &sound) : 0;
        if (!size) {
            struct pt_packet packet;

            pt_pkt_sync_set(r->decoder, offset);
            size = pt_pkt_next(r->decoder, &packet, sizeof(packet));
            sound = size > 0 && read_packet(r, &packet);
        }
        if (!sound || !vpmu_splicer_make_room(r->splicer)) {
            *failed = size != -pte_eos || has_whole;
            return offset;
        }
    }
}

static void read_window(VPMUPtReader *r, size_t offset)
{
    for (bool goes_on = true; goes_on;) {
        if (r->side == LOST && !r->in_psb) {
            offset = find_psb(r, offset, &goes_on);
        }
        if (goes_on) {
            offset = read_packets(r, offset, &goes_on);
        }
        if (goes_on) {
            lose(r);
        }
    }
    r->left_over = WINDOW_SIZE - offset;
}

void vpmu_pt_reader_read(VPMUPtReader *r, const uint8_t *data, size_t size)
{
    uint8_t *end = r->window + WINDOW_SIZE;

    while (size) {
        size_t part = MIN(size, WINDOW_SIZE - r->left_over);

        memmove(end - part - r->left_over, end - r->left_over, r->left_over);
        memcpy(end - part, data, part);
        read_window(r, WINDOW_SIZE - part - r->left_over);
        data += part;
        size -= part;
    }
}

void vpmu_pt_reader_skip(VPMUPtReader *r)
{
    r->left_over = 0;
    lose(r);
}

void vpmu_pt_reader_rest(VPMUPtReader *r)
{
    if (r->side != HOST || r->in_psb || r->left_over) {
        vpmu_pt_reader_skip(r);
    }
    r->side = HOST;
    r->enabled = false;
    r->mode = VPMU_PT_MODE_64;
}

bool vpmu_pt_reader_was_in_range(const VPMUPtReader *r)
{
    return r->was_in_range;
}

uint64_t vpmu_pt_reader_losses(const VPMUPtReader *r)
{
    return r->losses;
}

VPMUPtReader *vpmu_pt_reader_new(VPMUPtSplicer *splicer,
                                 VPMUPtWitness *witness)
{
    VPMUPtReader *r = g_new0(VPMUPtReader, 1);
    struct pt_config config;

    pt_config_init(&config);
    config.begin = r->window;
    config.end = r->window + WINDOW_SIZE;
    r->decoder = pt_pkt_alloc_decoder(&config);
    /* Only for want of memory, at which glib would abort too. */
    g_assert(r->decoder);
    r->splicer = splicer;
    r->witness = witness;
    r->side = HOST;
    r->mode = VPMU_PT_MODE_64;
    return r;
}

void vpmu_pt_reader_free(VPMUPtReader *r)
{
    pt_pkt_free_decoder(r->decoder);
    g_free(r);
}
