/*
 * Virtual PMU, profiler: the socket to the program that knows the symbols
 *
 * QEMU reads no ELF file, and parses nothing of the guest's.  It asks once for
 * each page of code, and the vCPU waits for the answer, so the guest notices
 * nothing.  scripts/vpmu/profile/link.py has the protocol.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_PROFILE_LINK_H
#define HW_VPMU_PROFILE_LINK_H

#include "hw/vpmu/profile/graph.h"

typedef struct VPMULink {
    FILE *in;
    FILE *out;
    /* What it has said of each page. */
    GHashTable *kernel_pages;
    GHashTable *user_pages;
    /* The other end has gone, or has made no sense. */
    bool is_broken;
} VPMULink;

/* It uses a copy of @fd. */
void vpmu_link_open(VPMULink *link, int fd);
void vpmu_link_close(VPMULink *link);

/* Sends a line, or a part of one, that has no answer. */
void vpmu_link_tell(VPMULink *link, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Waits for the answer to the last line, which is a number. */
uint64_t vpmu_link_answer(VPMULink *link);

/*
 * What lies at @address for @task, or for the kernel if that is 0.  Returns
 * the address as the object counts it, which is an unnamed symbol's entry too.
 */
uint64_t vpmu_link_look_up(VPMULink *link, uint64_t task, uint64_t address,
                           VPMUSymbol *symbol);

/* Call when a task may have mapped other code. */
void vpmu_link_forget_user_pages(VPMULink *link);

#endif
