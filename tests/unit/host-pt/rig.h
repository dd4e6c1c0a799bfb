/*
 * The PT re-encoder with a buffer, and libipt's opinion of what it writes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TESTS_UNIT_HOST_PT_RIG_H
#define TESTS_UNIT_HOST_PT_RIG_H

#include "hw/vpmu/hwtrace/pt/reader.h"

typedef struct Rig {
    VPMUAuxRing ring;
    VPMUPtSplicer splicer;
    VPMUPtReader *reader;
    GByteArray *output;
} Rig;

#define ALL_RINGS ((VPMUPtConfig) {                                         \
    .kernel = true, .user = true, .branches = true, .tsc = true,            \
    .psb_period = 2048                                                      \
})

/* The guest has started its trace, and then has stopped it. */
Rig *rig_start(VPMUPtConfig config);
void rig_stop(Rig *rig);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* What a stream names, as uint64_t.  Addresses are in full. */
typedef struct Contents {
    GArray *ips;
    GArray *cr3s;
    GArray *times;
    unsigned psbs;
    unsigned overflows;
    unsigned stops;
} Contents;

/* Asserts that each packet is whole, and comes where the manual allows. */
Contents check_packets(const GByteArray *trace);
void contents_clear(Contents *contents);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

#endif
