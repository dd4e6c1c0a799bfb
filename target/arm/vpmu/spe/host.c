/*
 * Virtual PMU: SPE's samples, taken from the host's SPE as TCG runs the guest
 *
 * The host samples the vCPU's thread in stretches.  In each, the registers and
 * the setting stay the same, no block's code is reused, and the journal has all
 * that the TLB has held.  So its records can wait until it ends.  The host is
 * stopped while they are read, so reading them makes no more of them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include <linux/perf_event.h>
#include "emulator.h"
#include "exec/cputlb.h"
#include "exec/ramlist.h"
#include "hw/vpmu/source/host/under-tcg.h"
#include "internals.h"
#include "hw/vpmu/target.h"
#include "migration/vmstate.h"
#include "vpmu/pmuv3.h"

/* The config of the host's events */
#define HOST_TIMESTAMPS BIT_ULL(0)
#define HOST_JITTER BIT_ULL(16)
#define HOST_LOADS BIT_ULL(33)
#define HOST_STORES BIT_ULL(34)

typedef struct HostSpeCpu {
    SpeCpu spe;
    VPMUTcgTracer tracer;
    VPMUAuxReader reader;
    VPMUSpeReencoder reencoder;
    /* Those that were no fault of the session's */
    uint64_t gaps;

    /* A stretch has begun, though the host may have refused to sample it. */
    bool in_stretch;
    SpeSetting setting;

    /* The journal has missed nothing since it was cleared, with these two. */
    bool journal_is_whole;
    uint64_t address_space;
    uint32_t ram_version;
} HostSpeCpu;

static HostSpeCpu *host_spe_of(VPMUCpu *vc)
{
    return container_of(spe_of(vc), HostSpeCpu, spe);
}

/* From the session, through the re-encoder, to the front end */

static void read_trace(VPMUAuxReader *reader, const uint8_t *data, size_t size)
{
    vpmu_spe_reencode(&container_of(reader, HostSpeCpu, reader)->reencoder,
                      data, size);
}

static void pause_trace(VPMUAuxReader *reader)
{
    HostSpeCpu *h = container_of(reader, HostSpeCpu, reader);

    if (!vpmu_spe_reencoder_restart(&h->reencoder)) {
        h->gaps++;
        spe_collide(&h->spe);
    }
}

static void miss_trace(VPMUAuxReader *reader)
{
    pause_trace(reader);
    spe_collide(&container_of(reader, HostSpeCpu, reader)->spe);
}

static bool locate(VPMUSpeReencoder *r, uint64_t host_pc, uint64_t *code,
                   unsigned *el)
{
    return spe_locate(container_of(r, HostSpeCpu, reencoder)->spe.vc->cs,
                      host_pc, code, el);
}

static bool fetch(VPMUSpeReencoder *r, uint64_t physical, uint32_t *opcode,
                  VPMUClassSet *classes)
{
    return spe_fetch(container_of(r, HostSpeCpu, reencoder)->spe.vc, physical,
                     opcode, classes);
}

static void submit(VPMUSpeReencoder *r, VPMUSpeRecord *record)
{
    HostSpeCpu *h = container_of(r, HostSpeCpu, reencoder);

    if (spe_profiles_level(&h->spe, &h->setting, record->el)) {
        spe_submit(&h->spe, &h->setting, record);
    }
}

static const VPMUSpeEmulator emulator = { locate, fetch, submit };

/* Stretches */

static VPMUSpeMoment now(const HostSpeCpu *h)
{
    VPMUSpeMoment moment = {
        .guest = gt_get_countervalue(cpu_env(h->spe.vc->cs)),
    };

#ifdef HOST_AARCH64
    asm volatile("mrs %0, cntvct_el0" : "=r"(moment.host));
#endif
    return moment;
}

/* Linux 7 takes intervals below the one that the host's CPUs can keep up. */
static uint64_t shortest_interval = VPMU_SPE_INTERVAL_STEP;

static VPMUAuxSpec spec_for(uint64_t pmsirr)
{
    return (VPMUAuxSpec) {
        .config = { HOST_TIMESTAMPS | HOST_LOADS | HOST_STORES |
                    (pmsirr & R_PMSIRR_RND_MASK ? HOST_JITTER : 0) },
        .period = MAX(pmsirr & R_PMSIRR_INTERVAL_MASK, shortest_interval),
    };
}

/*
 * Another process would bring aliases of all that it shares with the last.  RAM
 * that has been freed may become QEMU's own, but only after a stretch has ended
 * with its RCU critical section.
 */
static void prepare_journal(HostSpeCpu *h)
{
    CPUState *cs = h->spe.vc->cs;
    uint64_t address_space = vpmu_address_space(cs);
    uint32_t ram_version = qatomic_read(&ram_list.version);

    if (!h->journal_is_whole || h->reencoder.journal.wants_clearing ||
        h->address_space != address_space || h->ram_version != ram_version) {
        vpmu_journal_clear(&h->reencoder.journal);
        tlb_flush(cs);
        h->journal_is_whole = true;
        h->address_space = address_space;
        h->ram_version = ram_version;
    }
}

static void begin_stretch(HostSpeCpu *h, const SpeSetting *setting)
{
    VPMUAuxSpec spec = spec_for(h->spe.regs[SPE_PMSIRR]);

    prepare_journal(h);
    h->in_stretch = true;
    h->setting = *setting;
    h->reencoder.start = now(h);
    vpmu_aux_session_start(&h->tracer.session, &spec, NULL);
}

static void end_stretch(HostSpeCpu *h)
{
    if (h->in_stretch) {
        h->in_stretch = false;
        h->reencoder.end = now(h);
        vpmu_aux_session_stop(&h->tracer.session);
    }
}

/* Before Linux 6.10, no signal tells of this. */
static bool has_records(const VPMUAuxSession *session)
{
    for (unsigned i = 0; i < session->open; i++) {
        const struct perf_event_mmap_page *page = session->events[i].page;

        if (qatomic_read__nocheck(&page->aux_head) != page->aux_tail) {
            return true;
        }
    }
    return false;
}

static void enter(VPMUHostTracer *tracer)
{
    HostSpeCpu *h = container_of(tracer, HostSpeCpu, tracer.common);
    CPUState *cs = h->spe.vc->cs;
    SpeSetting setting = spe_setting(&h->spe);
    /* A hypervisor may be about to take away the buffer's translation. */
    bool above_owner = arm_current_el(cpu_env(cs)) > setting.owner;

    if (above_owner || memcmp(&setting, &h->setting, sizeof(setting)) != 0 ||
        h->address_space != vpmu_address_space(cs) ||
        h->reencoder.journal.wants_clearing ||
        has_records(&h->tracer.session)) {
        end_stretch(h);
    }
    if (!h->in_stretch && !above_owner && !spe_is_stopped(&h->spe)) {
        begin_stretch(h, &setting);
    }
}

/* Translated code is flushed only with each vCPU here, or on its way here. */
static void leave(VPMUHostTracer *tracer)
{
    end_stretch(container_of(tracer, HostSpeCpu, tracer.common));
}

static void catch_up(SpeCpu *s)
{
    end_stretch(container_of(s, HostSpeCpu, spe));
}

static void map(VPMUTcgTracer *tracer, int mmu_idx, vaddr page,
                const CPUTLBEntryFull *full, void *host_page)
{
    HostSpeCpu *h = container_of(tracer, HostSpeCpu, tracer);

    spe_note_mapping(&h->reencoder.journal, mmu_idx, page, full, host_page);
}

/* The unit */

static bool host_spe_check(const VPMUState *s, Error **errp)
{
    VPMUAuxSpec spec = spec_for(0);
    const strList *pmu;

    if (!spe_check(s, errp) ||
        !vpmu_host_find_trace(vpmu_host(s), "arm_spe_*",
                              "boot it with kpti=off and load arm_spe_pmu",
                              &spec, errp)) {
        return false;
    }
    for (pmu = vpmu_host(s)->trace_names; pmu; pmu = pmu->next) {
        uint64_t own = vpmu_host_pmu_number(pmu->value, "caps/min_interval", 0);

        shortest_interval = MAX(shortest_interval, own);
    }
    return true;
}

static void host_spe_attach(VPMUCpu *vc)
{
    HostSpeCpu *h = host_spe_of(vc);

    h->spe.catch_up = catch_up;
    h->tracer = (VPMUTcgTracer) { .common = { enter, leave }, .map = map };
    h->reader = (VPMUAuxReader) { read_trace, pause_trace, miss_trace };
    vpmu_spe_reencoder_init(&h->reencoder, &emulator, TARGET_PAGE_BITS);
    vpmu_host_tcg_connect(vc, &h->tracer);
    spe_attach(vc);
}

static void host_spe_detach(VPMUCpu *vc)
{
    vpmu_aux_session_close(&host_spe_of(vc)->tracer.session);
    vpmu_spe_reencoder_destroy(&host_spe_of(vc)->reencoder);
}

static void host_spe_reset(VPMUCpu *vc)
{
    HostSpeCpu *h = host_spe_of(vc);

    vpmu_aux_session_close(&h->tracer.session);
    vpmu_aux_session_init(&h->tracer.session, &vpmu_host(vc->vpmu)->trace_pmus,
                          &h->reader);
    vpmu_journal_clear(&h->reencoder.journal);
    h->journal_is_whole = false;
    h->in_stretch = false;
    h->reencoder.dropped = 0;
    h->gaps = 0;
    spe_reset(vc);
}

static void host_spe_program(VPMUCpu *vc)
{
    HostSpeCpu *h = host_spe_of(vc);
    bool enabled = spe_is_enabled(&h->spe);

    h->journal_is_whole &= enabled;
    vpmu_host_tcg_set_tracing(vc, enabled);
    vpmu_ppi_set(&h->spe.interrupt, spe_is_stopped(&h->spe));
}

static void host_spe_describe(VPMUCpu *vc, VpmuTraceInfo *info)
{
    HostSpeCpu *h = host_spe_of(vc);

    spe_describe(vc, info);
    info->host = g_new(VpmuHostTraceCounts, 1);
    *info->host = (VpmuHostTraceCounts) {
        .read = h->tracer.session.bytes,
        .gaps = h->tracer.session.gaps + h->gaps,
        .has_dropped = true,
        .dropped = h->reencoder.dropped,
    };
}

/* A vCPU that has stopped is between stretches. */
static const VMStateDescription vmstate_host_spe = {
    .name = "vpmu-host-spe",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(spe, HostSpeCpu, 1, vmstate_vpmu_spe, SpeCpu),
        VMSTATE_UINT64(tracer.session.bytes, HostSpeCpu),
        VMSTATE_UINT64(tracer.session.gaps, HostSpeCpu),
        VMSTATE_UINT64(gaps, HostSpeCpu),
        VMSTATE_UINT64(reencoder.dropped, HostSpeCpu),
        VMSTATE_END_OF_LIST()
    },
};

static const VPMUUnit host_spe_unit = {
    .feature = VPMU_FEATURE_SPE,
    .front_end = &vpmu_pmuv3,
    .is_host_backed = true,
    .cpu_size = sizeof(HostSpeCpu),
    .vmsd = &vmstate_host_spe,
    .reset = host_spe_reset,
    .program = host_spe_program,
    .check = host_spe_check,
    .attach = host_spe_attach,
    .detach = host_spe_detach,
    .start = spe_describe_in_fdt,
    .describe = host_spe_describe,
    .inject = spe_inject,
};

VPMU_REGISTER_UNIT(host_spe_unit)
