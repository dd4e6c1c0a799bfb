/* SPDX-License-Identifier: GPL-2.0-or-later */

ENTRY(start)

SECTIONS
{
    . = LOAD_ADDRESS;
    .text : { *(.text.start) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .loops ALIGN(8) : { loops_begin = .; *(.loops) loops_end = .; }
    /* Stores to a page that holds code are slow. */
    .data ALIGN(4096) : { *(.data .data.*) *(.got*) }
    data_end = .;
    .bss : { *(.bss .bss.*) }
    bss_end = .;
    /DISCARD/ : { *(.note*) *(.eh_frame) *(.comment) }
}
