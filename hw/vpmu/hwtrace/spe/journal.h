/*
 * Virtual PMU: each way in which a vCPU may have reached a page
 *
 * A host's record says where an access went, but not by which of the guest's
 * addresses.  The journal hears of each translation that the vCPU is given, and
 * forgets none.  So if it knows only one for a page, that is the one that was
 * used, whatever has become of the TLB and the page tables since.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_SPE_JOURNAL_H
#define HW_VPMU_HWTRACE_SPE_JOURNAL_H

/* At half of this it asks to be cleared.  Beyond it, it knows nothing. */
#define VPMU_JOURNAL_CAPACITY (1u << 18)

/* Each has its own pages, which the caller may number in its own way. */
typedef enum VPMUPageUse {
    VPMU_USER_DATA,
    VPMU_KERNEL_DATA,
    VPMU_USER_CODE,
    VPMU_KERNEL_CODE,
} VPMUPageUse;

typedef struct VPMUGuestAddress {
    uint64_t virt;
    uint64_t phys;
} VPMUGuestAddress;

typedef struct VPMUJournal {
    GHashTable *pages;
    uint64_t offset_mask;
    bool overflowed;
    /* It has had to give up on an address, or soon will. */
    bool wants_clearing;
} VPMUJournal;

void vpmu_journal_init(VPMUJournal *j, unsigned page_bits);
void vpmu_journal_destroy(VPMUJournal *j);

/* The vCPU must then be made to forget its translations too. */
void vpmu_journal_clear(VPMUJournal *j);

/* All three addresses are of the starts of pages. */
void vpmu_journal_add(VPMUJournal *j, VPMUPageUse use, uint64_t page,
                      VPMUGuestAddress guest);

/* Whether data at @address may be the guest's at all. */
bool vpmu_journal_has_data(const VPMUJournal *j, uint64_t address);

/*
 * Fails unless there was just one way to @address.  A kernel has instructions
 * that reach data as its user would, so those ways count for it too.
 */
bool vpmu_journal_find(VPMUJournal *j, VPMUPageUse use, uint64_t address,
                       VPMUGuestAddress *guest);

#endif
