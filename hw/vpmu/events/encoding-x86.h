/*
 * Virtual PMU: the fields of an x86 event select register that name an event
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VPMU_EVENTS_ENCODING_X86_H
#define HW_VPMU_EVENTS_ENCODING_X86_H

#define VPMU_X86_EVENT      0x000000ffull
#define VPMU_X86_UMASK      0x0000ff00ull
#define VPMU_X86_EDGE       0x00040000ull
#define VPMU_X86_ANY        0x00200000ull
#define VPMU_X86_INV        0x00800000ull
#define VPMU_X86_CMASK      0xff000000ull
#define VPMU_AMD_EVENT_HIGH 0xf00000000ull

#endif
