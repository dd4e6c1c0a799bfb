/*
 * Virtual PMU: the stream and stride prefetchers of the timing model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/models/prefetcher.h"

/* In bytes.  A longer stride has too few lines in a page to be followed. */
#define MAX_STRIDE 2048

/* Nothing depends on a run's length beyond this. */
#define LONG_RUN 64

static unsigned slot_for(uint64_t key, unsigned slots)
{
    return (key * 0x9e3779b97f4a7c15ull >> 40) % slots;
}

static VPMURun *expect(VPMUPrefetcher *p, uint64_t line, int direction,
                       VPMURun run)
{
    VPMUStream *stream = &p->streams[slot_for(line + direction, VPMU_STREAMS)];

    *stream = (VPMUStream) { line + direction, direction, run };
    return &stream->run;
}

static VPMURun *follow_stream(VPMUPrefetcher *p, uint64_t line)
{
    VPMUStream *stream = &p->streams[slot_for(line, VPMU_STREAMS)];
    VPMURun run = stream->run;

    if (stream->next_line != line) {
        expect(p, line, -1, (VPMURun) {});
        return expect(p, line, 1, (VPMURun) {});
    }
    stream->next_line = 0;
    run.length += run.length < LONG_RUN;
    return expect(p, line, stream->direction, run);
}

static VPMURun *follow_stride(VPMUPrefetcher *p, uint64_t site,
                              uint64_t address)
{
    VPMUStride *entry = &p->strides[site % VPMU_STRIDES];
    int64_t stride = address - entry->address;

    if (stride && stride == entry->stride && stride >= -MAX_STRIDE &&
        stride <= MAX_STRIDE) {
        entry->run.length += entry->run.length < LONG_RUN;
    } else {
        entry->run.length = 0;
    }
    entry->address = address;
    entry->stride = stride;
    return &entry->run;
}

VPMURun *vpmu_prefetcher_missed(VPMUPrefetcher *p, uint64_t site,
                                uint64_t address, uint64_t line)
{
    VPMURun *stream = follow_stream(p, line);
    VPMURun *stride = follow_stride(p, site, address);

    return stride->length > stream->length ? stride : stream;
}
