/*
 * Virtual PMU: CoreSight's frames, in which several traces share one buffer
 *
 * An odd byte of a frame is data.  An even one is a new source if its lowest
 * bit is set, or else data whose own lowest bit is among the flags in the last
 * byte.  A source's flag says that one more byte is of the old source.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hwtrace/coresight/formatter.h"

#define FLAGS (VPMU_FRAME_SIZE - 1)
/* Its data is padding. */
#define NO_SOURCE 0

static uint8_t source_byte(unsigned id)
{
    return id << 1 | 1;
}

static void set_flag(uint8_t *frame, unsigned slot, bool flag)
{
    frame[FLAGS] |= flag << slot / 2;
}

/* Fills @frame from @slot on, and returns how much of @data that took. */
static size_t fill(uint8_t *frame, unsigned slot, const uint8_t *data,
                   size_t size)
{
    size_t taken = 0;

    for (; slot < FLAGS; slot++) {
        size_t left = size - taken;

        if (slot % 2) {
            frame[slot] = data[taken++];
        } else if (left > 1 || (left && slot == FLAGS - 1)) {
            frame[slot] = data[taken] & ~1;
            set_flag(frame, slot, data[taken++] & 1);
        } else {
            frame[slot] = source_byte(NO_SOURCE);
            if (left) {
                frame[slot + 1] = data[taken++];
                set_flag(frame, slot, true);
            }
            break;
        }
    }
    return taken;
}

bool vpmu_format_frames(VPMUAuxRing *ring, unsigned id, const uint8_t *data,
                        size_t size)
{
    bool fits = true;

    for (size_t done = 0; done < size;) {
        uint8_t *frame = memset(ring->stage + ring->staged, 0, VPMU_FRAME_SIZE);
        unsigned slot = 0;

        if (!done) {
            frame[slot++] = source_byte(id);
        }
        done += fill(frame, slot, data + done, size - done);
        ring->staged += VPMU_FRAME_SIZE;
        if (done == size || ring->staged == sizeof(ring->stage)) {
            fits &= vpmu_aux_flush(ring);
        }
    }
    return fits;
}
