/*
 * The modes in which random x86 code runs, for C and for assembly
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RANDOM_MODES_H
#define RANDOM_MODES_H

#define IMAGE 0x100000
#define APIC_EOI_ADDRESS 0xfee000b0

/* Those below 0x38 are as in start.S. */
#define KERNEL_CODE64 0x08
#define KERNEL_DATA 0x10
#define USER_CODE32 0x1b
#define USER_DATA 0x23
#define USER_CODE64 0x2b
#define TASK_STATE 0x30
#define KERNEL_CODE32 0x40
#define CALL_GATE 0x4b
/* These start at the arena, */
#define KERNEL_CODE16 0x58
#define KERNEL_DATA16 0x60
#define USER_CODE16 0x6b
#define USER_DATA16 0x73
/* and this at the program. */
#define IMAGE_CODE16 0x78
#define GDT_ENTRIES 16

/* Outside long mode only these three kinds of vector are told apart. */
#define LEGACY_FAULT 13
#define LEGACY_INT3 3
#define LEGACY_INTERRUPT 0x20

#endif
