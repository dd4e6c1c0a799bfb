/*
 * BRBE's types of record, and the names that the assembler lacks
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef BRBE_KINDS_H
#define BRBE_KINDS_H

#define TYPE_JUMP 0x00
#define TYPE_INDIRECT_JUMP 0x01
#define TYPE_CALL 0x02
#define TYPE_INDIRECT_CALL 0x03
#define TYPE_RETURN 0x05
#define TYPE_ERET 0x07
#define TYPE_COND 0x08
#define TYPE_SYSTEM_CALL 0x22
#define TYPE_TRAP 0x23

#define BRBCR_EL1 s2_1_c9_c0_0

/* The length of the path of that name. */
#define JUMPS 12

#endif
