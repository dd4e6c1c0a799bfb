/*
 * Virtual PMU: finding the guest in the host's Intel PT stream
 *
 * The stream is of a vCPU's thread, in all rings, with no return compression.
 * A PIP packet marks each VM entry and exit, and each PSB+ says which side it
 * is on.  Nothing of the host's side is passed on.  Any packet that is out of
 * place makes the reader lose what is not confirmed, and wait for a PSB.
 *
 * A stream has no checksum, and damage can forge or remove a mark.  So what is
 * taken for the guest's must also fit the guest itself, as a witness tells.
 * The host's side begins and ends in its kernel, so addresses in the upper half
 * are enough.  A process's own may rightly be unmapped by the time they are
 * read.
 *
 * No decision compares a guest's value with the host's, or a guest could guess
 * the host's addresses and see from its trace which guess was right.
 * Only the spacing of PSBs still shows how much of the host was traced.
 *
 * This needs glib and libipt, and nothing of QEMU.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_PT_READER_H
#define HW_VPMU_HWTRACE_PT_READER_H

#include "hw/vpmu/hwtrace/pt/splicer.h"

typedef struct VPMUPtReader VPMUPtReader;

/* What the guest's own state says, at the end of the stretch that is read. */
typedef struct VPMUPtWitness VPMUPtWitness;
struct VPMUPtWitness {
    /* Under its present tables, or else those at @cr3. */
    bool (*maps)(VPMUPtWitness *witness, uint64_t ip, uint64_t cr3);
    bool (*has_ram)(VPMUPtWitness *witness, uint64_t address);
    bool (*has_had_time)(VPMUPtWitness *witness, uint64_t tsc);
};

/* It begins on the host's side, at the start of a packet. */
VPMUPtReader *vpmu_pt_reader_new(VPMUPtSplicer *splicer,
                                 VPMUPtWitness *witness);
void vpmu_pt_reader_free(VPMUPtReader *r);

/* The next bytes, which may end anywhere. */
void vpmu_pt_reader_read(VPMUPtReader *r, const uint8_t *data, size_t size);

/* Some bytes are missing here. */
void vpmu_pt_reader_skip(VPMUPtReader *r);

/* The thread itself has stopped the trace, so all is as at the beginning. */
void vpmu_pt_reader_rest(VPMUPtReader *r);

/* Whether the host's address filters let the guest's last exit through. */
bool vpmu_pt_reader_was_in_range(const VPMUPtReader *r);

/* How often it has lost its place. */
uint64_t vpmu_pt_reader_losses(const VPMUPtReader *r);

#endif
