/*
 * Virtual PMU: which pages of code may have changed
 *
 * Code that has been changed must be translated again before it runs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_HWTRACE_CODE_VERSIONS_H
#define HW_VPMU_HWTRACE_CODE_VERSIONS_H

#define VPMU_CODE_PAGE 4096

/* For a block at the virtual addresses @first to @last, from any thread. */
void vpmu_code_translated(uint64_t first, uint64_t last);

/* It has changed if the page at @address, or the one after it, may have. */
unsigned vpmu_code_version(uint64_t address);

#endif
