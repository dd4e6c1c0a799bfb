/*
 * The registers of ETE, TRBE and the TMC-ETR, for C and for assembly
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef CORESIGHT_REGISTERS_H
#define CORESIGHT_REGISTERS_H

/* The assembler knows the trace unit's, but wants a newer CPU for these. */
#define TRFCR_EL1 s3_0_c1_c2_1
#define TRFCR_EL2 s3_4_c1_c2_1
#define TRFCR_EL12 s3_5_c1_c2_1
#define TRBLIMITR_EL1 s3_0_c9_c11_0
#define TRBPTR_EL1 s3_0_c9_c11_1
#define TRBBASER_EL1 s3_0_c9_c11_2
#define TRBSR_EL1 s3_0_c9_c11_3
#define TRBIDR_EL1 s3_0_c9_c11_7

#define CONFIG_CONTEXT_IDS 0x40
#define CONFIG_VMIDS 0x8080
#define CONFIG_TIMESTAMPS 0x800
#define EVENT_ALWAYS 1
#define VIEW_STARTED 0x200

#define TRACE_EL0 0x1
#define TRACE_OWN_LEVEL 0x2
#define TRACE_CONTEXTIDR_EL2 0x8
#define TIME_VIRTUAL 0x20
#define TIME_PHYSICAL 0x60

#define TRBE_ENABLE 0x1
#define TRBE_WRAPS 0x2
#define TRBE_CIRCULAR 0x6
#define TRBE_PHYSICAL 0x20

#define TRBSR_FILLED 0x1
#define TRBSR_STOPPED 0x20000
#define TRBSR_EXTERNAL 0x40000
#define TRBSR_WRAP 0x100000
#define TRBSR_IRQ 0x400000

#define TMC 0x09f00000
#define TMC_RSZ 0x004
#define TMC_STS 0x00c
#define TMC_RRP 0x014
#define TMC_RWP 0x018
#define TMC_CTL 0x020
#define TMC_DBALO 0x118
#define TMC_DBAHI 0x11c
#define TMC_FFCR 0x304
#define TMC_CLAIMSET 0xfa0
#define TMC_CLAIMCLR 0xfa4

#endif
