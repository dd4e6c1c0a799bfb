/*
 * The Intel PT stream of a host that runs a guest, and what the guest did
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <intel-pt.h>
#include "simulated-pt.h"

/* Each is 64 KiB.  The kernels share their high half, as two of Linux do. */
#define REGION_SIZE 0x10000
#define GUEST_32_BIT 0x400000ULL
#define GUEST_USER 0x555555550000ULL
#define GUEST_KERNEL 0xffffffff81000000ULL
#define HOST_KERNEL 0xffffffffc0de0000ULL
#define HOST_USER 0x7f5a5a5a0000ULL

#define HOST_CR3 0x5a5a5a5000ULL
#define HOST_VMCS 0x5a5a5a6000ULL
#define HOST_EPOCH 0x5a5a0000000000ULL

#define GUEST_RAM (1ULL << 30)
#define GUEST_LIFETIME (1ULL << 32)

#define PSB_PERIOD 2048

const uint8_t guest_block[BLOCK_SIZE] = {
    0x0f, 0xa2,         /*  0: cpuid */
    0x74, 0x0c,         /*  2: jz 16 */
    0x74, 0x02,         /*  4: jz 8 */
    0xff, 0xe0,         /*  6: jmp *%rax */
    0x74, 0x05,         /*  8: jz 15 */
    0x0f, 0x22, 0xd8,   /* 10: mov %rax, %cr3 */
    0x74, 0x00,         /* 13: jz 15 */
    0xcf,               /* 15: iret */
};

typedef struct Cpu {
    SimulatedPt *pt;
    GRand *random;
    bool with_ranges;
    struct pt_encoder *encoder;
    uint8_t packet[32];

    bool in_guest;
    uint64_t ip;
    uint64_t guest_cr3;
    uint64_t time;
    /* Of the last exit that was in range. */
    uint64_t exit_ip;

    bool enabled;
    bool told_32_bit;
    bool has_last_ip;
    uint64_t last_ip;
    struct pt_packet_tnt tnt;
    unsigned tnt_room;
    size_t next_psb;
} Cpu;

bool is_host_ip(uint64_t ip)
{
    return ip >> 16 == HOST_KERNEL >> 16 || ip >> 32 == HOST_USER >> 32;
}

bool is_host_cr3(uint64_t cr3)
{
    return cr3 >> 16 == HOST_CR3 >> 16;
}

bool is_host_tsc(uint64_t tsc)
{
    return tsc >> 40 == HOST_EPOCH >> 40;
}

/* The code of a region can run on into the next page. */
static bool maps(VPMUPtWitness *witness, uint64_t ip, uint64_t cr3)
{
    return ip - GUEST_32_BIT < 2ULL * REGION_SIZE ||
           ip - GUEST_USER < 2ULL * REGION_SIZE ||
           ip - GUEST_KERNEL < 2ULL * REGION_SIZE;
}

static bool has_ram(VPMUPtWitness *witness, uint64_t address)
{
    return address < GUEST_RAM;
}

static bool has_had_time(VPMUPtWitness *witness, uint64_t tsc)
{
    return tsc < GUEST_LIFETIME;
}

VPMUPtWitness simulated_witness = { maps, has_ram, has_had_time };

static bool one_in(Cpu *c, unsigned n)
{
    return !g_rand_int_range(c->random, 0, n);
}

/* Never just behind an exit, where it would pass for an emulation. */
static uint64_t block_in(Cpu *c, uint64_t region)
{
    uint64_t block = region + BLOCK_SIZE * (uint64_t)g_rand_int_range(
        c->random, 0, REGION_SIZE / BLOCK_SIZE);

    return block - c->exit_ip < BLOCK_SIZE ? block + BLOCK_SIZE : block;
}

static bool is_32_bit(uint64_t ip)
{
    return !(ip >> 32);
}

/* The second holds half of each kernel. */
static bool in_range(const Cpu *c, uint64_t ip)
{
    return !c->with_ranges ||
           (ip >= GUEST_USER && ip < GUEST_USER + REGION_SIZE / 2) ||
           (ip >= GUEST_KERNEL + REGION_SIZE / 2 &&
            ip < HOST_KERNEL + REGION_SIZE / 2);
}

static void encode(Cpu *c, struct pt_packet packet)
{
    int size;

    pt_enc_sync_set(c->encoder, 0);
    size = pt_enc_next(c->encoder, &packet);
    g_assert_cmpint(size, >, 0);
    g_byte_array_append(c->pt->stream, c->packet, size);
}

static void send_outcomes(Cpu *c)
{
    if (c->tnt.bit_size) {
        encode(c, (struct pt_packet) {
            c->tnt.bit_size > 6 ? ppt_tnt_64 : ppt_tnt_8, .payload.tnt = c->tnt
        });
        c->tnt = (struct pt_packet_tnt) {};
        c->tnt_room = one_in(c, 16) ? 47 : 6;
    }
}

static void put(Cpu *c, struct pt_packet packet)
{
    send_outcomes(c);
    encode(c, packet);
}

static void put_ip(Cpu *c, enum pt_packet_type type, uint64_t ip)
{
    uint64_t change = c->has_last_ip ? ip ^ c->last_ip : UINT64_MAX;

    put(c, (struct pt_packet) { type, .payload.ip = {
        .ipc = !(change >> 16) ? pt_ipc_update_16 :
               !(change >> 32) ? pt_ipc_update_32 :
               !(change >> 48) ? pt_ipc_update_48 :
               one_in(c, 8) ? pt_ipc_full : pt_ipc_sext_48,
        .ip = ip,
    } });
    c->has_last_ip = true;
    c->last_ip = ip;
}

static void put_mode(Cpu *c)
{
    c->told_32_bit = is_32_bit(c->ip);
    put(c, (struct pt_packet) { ppt_mode, .payload.mode.bits.exec = {
        .csl = !c->told_32_bit, .csd = c->told_32_bit
    } });
}

static void put_pip(Cpu *c)
{
    put(c, (struct pt_packet) { ppt_pip, .payload.pip = {
        c->in_guest ? c->guest_cr3 : HOST_CR3, c->in_guest
    } });
}

static void put_tsc(Cpu *c, bool of_guest)
{
    put(c, (struct pt_packet) {
        ppt_tsc, .payload.tsc.tsc = ++c->time + (of_guest ? 0 : HOST_EPOCH)
    });
}

static void put_vmcs(Cpu *c)
{
    put(c, (struct pt_packet) { ppt_vmcs, .payload.vmcs.base = HOST_VMCS });
}

static void put_maintenance(Cpu *c)
{
    if (one_in(c, 16)) {
        put(c, (struct pt_packet) { ppt_mnt, .payload.mnt.payload = HOST_CR3 });
    }
}

static void put_psb_if_due(Cpu *c)
{
    if (c->pt->stream->len < c->next_psb) {
        return;
    }
    c->next_psb = c->pt->stream->len + PSB_PERIOD;
    put(c, (struct pt_packet) { ppt_psb });
    c->has_last_ip = true;
    c->last_ip = 0;
    put_tsc(c, c->in_guest);
    put_pip(c);
    put_vmcs(c);
    put_maintenance(c);
    put(c, (struct pt_packet) { ppt_cbr, .payload.cbr.ratio = 30 });
    if (c->enabled) {
        put_mode(c);
        put_ip(c, ppt_fup, c->ip);
    }
    put(c, (struct pt_packet) { ppt_psbend });
}

/* Anything but a conditional branch that stays in range. */
static void go_to(Cpu *c, uint64_t ip)
{
    bool was_enabled = c->enabled;

    c->ip = ip;
    c->enabled = in_range(c, ip);
    if (c->enabled && (!was_enabled || c->told_32_bit != is_32_bit(ip))) {
        put_mode(c);
    }
    if (was_enabled || c->enabled) {
        put_ip(c, !was_enabled ? ppt_tip_pge :
                  c->enabled ? ppt_tip : ppt_tip_pgd, ip);
    }
}

static void interrupt(Cpu *c)
{
    if (c->enabled) {
        put_ip(c, ppt_fup, c->ip);
    }
}

static void branch(Cpu *c, bool taken, uint64_t ip)
{
    if (c->enabled != in_range(c, ip)) {
        go_to(c, ip);
        return;
    }
    c->ip = ip;
    if (c->enabled) {
        c->tnt.payload = c->tnt.payload << 1 | taken;
        if (++c->tnt.bit_size >= c->tnt_room) {
            send_outcomes(c);
        }
    }
}

static void stop_tracing(Cpu *c)
{
    interrupt(c);
    if (c->enabled) {
        put(c, (struct pt_packet) { ppt_tip_pgd });
    }
    c->enabled = c->has_last_ip = false;
}

static void start_tracing(Cpu *c)
{
    put_tsc(c, false);
    go_to(c, block_in(c, HOST_KERNEL));
}

static void run_host(Cpu *c, uint64_t region)
{
    go_to(c, block_in(c, region));
    while (!one_in(c, 40)) {
        put_psb_if_due(c);
        if (one_in(c, 4)) {
            go_to(c, block_in(c, region));
        } else if (one_in(c, 50)) {
            put_pip(c);
        } else if (one_in(c, 100)) {
            put_vmcs(c);
        } else {
            branch(c, one_in(c, 2), c->ip);
        }
    }
}

static void enter_vm(Cpu *c, uint64_t ip)
{
    run_host(c, HOST_KERNEL);
    c->in_guest = true;
    put_pip(c);
    if (one_in(c, 8)) {
        put_tsc(c, false);
    }
    go_to(c, ip);
}

static void exit_vm(Cpu *c)
{
    if (one_in(c, 8)) {
        put_tsc(c, false);
    }
    interrupt(c);
    if (c->enabled) {
        c->exit_ip = c->ip;
    }
    c->in_guest = false;
    put_pip(c);
    go_to(c, HOST_KERNEL);
    run_host(c, HOST_KERNEL);
}

static void rest(Cpu *c)
{
    size_t here;

    run_host(c, HOST_USER);
    run_host(c, HOST_KERNEL);
    stop_tracing(c);
    here = c->pt->stream->len;
    g_array_append_val(c->pt->rests, here);
}

static void note_step(Cpu *c, uint64_t ip)
{
    Step step = { ip, c->guest_cr3, in_range(c, ip) };

    g_array_append_val(c->pt->steps, step);
}

static void visit_host(Cpu *c)
{
    uint64_t ip = c->ip;

    put_maintenance(c);
    exit_vm(c);
    if (one_in(c, 8)) {
        rest(c);
        start_tracing(c);
    } else if (one_in(c, 8)) {
        /* The thread is switched out. */
        stop_tracing(c);
        start_tracing(c);
    }
    if (one_in(c, 4)) {
        ip = block_in(c, GUEST_KERNEL);
    } else if (ip % BLOCK_SIZE == 0) {
        note_step(c, ip);
        ip += 2;
    }
    enter_vm(c, ip);
}

static void put_transaction(Cpu *c)
{
    put(c, (struct pt_packet) { ppt_mode, .payload.mode = {
        pt_mol_tsx, .bits.tsx.intx = one_in(c, 2)
    } });
    put_ip(c, ppt_fup, c->ip);
}

static void run_instruction(Cpu *c)
{
    static const uint64_t regions[] = {
        GUEST_32_BIT, GUEST_USER, GUEST_KERNEL
    };
    uint64_t ip = c->ip, region = ip - ip % REGION_SIZE;
    bool taken;

    note_step(c, ip);
    switch (ip % BLOCK_SIZE) {
    case 0:
        c->ip += 2;
        break;
    case 2:
        taken = !one_in(c, 4);
        branch(c, taken, ip + (taken ? 14 : 2));
        break;
    case 4:
        taken = one_in(c, 16);
        branch(c, taken, ip + (taken ? 4 : 2));
        break;
    case 6:
        go_to(c, block_in(c, region));
        break;
    case 8:
        taken = !(ip >> 63) || one_in(c, 2);
        branch(c, taken, ip + (taken ? 7 : 2));
        break;
    case 10:
        c->guest_cr3 = one_in(c, 2) ? GUEST_CR3 : OTHER_GUEST_CR3;
        put_pip(c);
        c->ip += 3;
        break;
    case 13:
        branch(c, one_in(c, 2), ip + 2);
        break;
    default:
        go_to(c, block_in(c, regions[g_rand_int_range(c->random, 0, 3)]));
    }
}

SimulatedPt *simulate_pt(GRand *random, unsigned steps, unsigned stretch,
                         bool with_ranges)
{
    SimulatedPt *pt = g_new(SimulatedPt, 1);
    Cpu cpu = {
        .pt = pt,
        .random = random,
        .with_ranges = with_ranges,
        .guest_cr3 = GUEST_CR3,
        .tnt_room = 6,
    }, *c = &cpu;
    struct pt_config config;

    *pt = (SimulatedPt) {
        .stream = g_byte_array_new(),
        .steps = g_array_new(false, false, sizeof(Step)),
        .rests = g_array_new(false, false, sizeof(size_t)),
    };
    pt_config_init(&config);
    config.begin = c->packet;
    config.end = c->packet + sizeof(c->packet);
    c->encoder = pt_alloc_encoder(&config);

    start_tracing(c);
    enter_vm(c, block_in(c, GUEST_KERNEL));
    while (pt->steps->len < steps) {
        put_psb_if_due(c);
        if (one_in(c, stretch)) {
            visit_host(c);
        } else if (one_in(c, 500)) {
            interrupt(c);
            go_to(c, block_in(c, GUEST_KERNEL));
        } else if (c->enabled && one_in(c, 500)) {
            put_transaction(c);
        } else {
            run_instruction(c);
        }
    }
    exit_vm(c);
    rest(c);
    pt_free_encoder(c->encoder);
    return pt;
}

void simulated_pt_free(SimulatedPt *pt)
{
    g_byte_array_unref(pt->stream);
    g_array_unref(pt->steps);
    g_array_unref(pt->rests);
    g_free(pt);
}
