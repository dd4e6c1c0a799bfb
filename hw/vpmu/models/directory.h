/*
 * Virtual PMU: what the vCPUs' caches share
 *
 * There is one last level, and a directory that says which vCPUs, its members,
 * have a line in their L2.  A line has any number of readers, or one writer.
 * Any thread may call.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_MODELS_DIRECTORY_H
#define HW_VPMU_MODELS_DIRECTORY_H

#include "hw/vpmu/models/cache.h"
#include "hw/vpmu/models/geometry.h"

/* A line's holders are the bits of one word. */
#define VPMU_MAX_MEMBERS 64
#define VPMU_DIRECTORY_LOCKS 1024

typedef struct VPMUMember VPMUMember;
struct VPMUMember {
    /*
     * It may no longer write to @line; if it @loses that, nor read it.  This is
     * called on another member's thread, with a lock held.
     */
    void (*snoop)(VPMUMember *member, uint64_t line, bool loses);
    /* Its bit among a line's holders, while it is a member; else 0. */
    uint64_t bit;
};

typedef struct VPMUDirectoryEntry {
    /* The line plus one, above a bit that says whether it has been written. */
    uint64_t tag;
    uint64_t holders;
} VPMUDirectoryEntry;

typedef struct VPMUDirectory {
    /* This guards who is a member. */
    GMutex lock;
    uint64_t member_bits;
    VPMUMember *members[VPMU_MAX_MEMBERS];

    VPMUDirectoryEntry *entries;
    unsigned set_bits;
    VPMUCache llc;
    /* Each guards some sets. */
    GMutex entry_locks[VPMU_DIRECTORY_LOCKS];
    GMutex llc_locks[VPMU_DIRECTORY_LOCKS];
} VPMUDirectory;

/* For up to @members at a time.  It takes little memory until one joins. */
VPMUDirectory *vpmu_directory_new(const VPMUGeometry *geometry,
                                  unsigned members);
void vpmu_directory_free(VPMUDirectory *d);

/* @member holds no line at either time.  The first to join finds all cold. */
void vpmu_directory_join(VPMUDirectory *d, VPMUMember *member);
void vpmu_directory_leave(VPMUDirectory *d, VPMUMember *member);

static inline unsigned vpmu_directory_members(const VPMUDirectory *d)
{
    return __builtin_popcountll(__atomic_load_n(&d->member_bits,
                                                __ATOMIC_RELAXED));
}

/* @member, whose L2 has missed, gets @line.  Returns where from. */
VPMULevel vpmu_directory_fetch(VPMUDirectory *d, VPMUMember *member,
                               uint64_t line, bool writes);

/* Fails unless @member alone has @line, which it may then write to. */
bool vpmu_directory_claim(VPMUDirectory *d, VPMUMember *member, uint64_t line);

bool vpmu_directory_holds(VPMUDirectory *d, VPMUMember *member, uint64_t line);

/* @line has left @member's L2. */
void vpmu_directory_drop(VPMUDirectory *d, VPMUMember *member, uint64_t line);

/* Takes @line out of the last level, and away from every member. */
void vpmu_directory_flush(VPMUDirectory *d, uint64_t line);

void vpmu_directory_empty_llc(VPMUDirectory *d);

#endif
