/*
 * A64 loops of known length: each way in which an instruction can leave a
 * translation block, and each kind of branch
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loop-macros.S"

    .arch armv8.8-a+sve

/* At most one of these is mapped; a fault swaps them.  See loop-support.c. */
#define PAGE_A 0xc0000000
#define BRANCH_TO_X20 0x800
/* From where this code runs to its guarded mapping */
#define TO_GUARDED 0x80000000

.macro close_loop name
    subs x0, x0, #1
    b.ne \name
    svc #1
.endm

/* The instruction faults, and the handler goes on at X20. */
.macro skipped insn:vararg
    adr x20, 9f
    \insn
9:  nop
.endm

begin_loop plain
    .rept 700
    nop
    .endr
end_loop plain, 700

begin_loop branches
    cmp xzr, xzr
    b.ne 1f
1:  b.eq 1f                         /* taken, to where it would fall */
1:  cbz xzr, 1f
1:  cbnz xzr, 1f
1:  tbz xzr, #3, 1f
1:  tbnz xzr, #3, 1f
1:  b.al 1f
1:  isb
    b 1f
2:  ret
1:  bl 2b
    adr x1, 2b
    blr x1
    adr x1, 1f
    br x1
1:
end_loop branches, 17, not_taken=3, taken=3, jump=2, ind_jump=1, call=1, \
         ind_call=1, ret=2

begin_loop accesses
    adrp x1, scratch
    ldr x2, [x1]
    ldp x2, x3, [x1]
    ldar x2, [x1]
    str x2, [x1]
    stp x2, x3, [x1]
    dc zva, x1
    prfm pldl1keep, [x1]
end_loop accesses, 8, load=3, store=3

begin_loop memory_fault
    mov x1, #PAGE_A
    adrp x3, scratch
    ldr x2, [x1]
    str x2, [x3]
    str x2, [x1, #4096]
    ldr x2, [x3]
end_loop memory_fault, 6, load=2, store=2, traps=2

/* This access is checked at run time, in the middle of a block. */
begin_loop register_trap
    adrp x1, scratch
    skipped mrs x2, ctr_el0
    ldr x2, [x1]
end_loop register_trap, 4, load=1, traps=1

begin_loop fault_without_unwind
    skipped udf #0
    skipped brk #0
    skipped fmov d0, x0
end_loop fault_without_unwind, 6, traps=3

begin_loop branch_target_fault
    adr x20, 2f
    adr x1, 1f
    mov x2, #TO_GUARDED
    add x1, x1, x2
    br x1
1:  nop
2:
end_loop branch_target_fault, 5, ind_jump=1, traps=1, set_up=on_armv8_8

begin_loop misaligned_pc
    adr x20, 1f
    add x1, x20, #2
    br x1
1:
end_loop misaligned_pc, 3, ind_jump=1, traps=1

begin_loop system_calls
    nop
    svc #0
    skipped hvc #0
end_loop system_calls, 4, traps=2

begin_loop waits
    yield
    wfe
    wfi                             /* the timer ends it */
end_loop waits, 3

begin_loop mmio
    mov x1, #0x9000000              /* the UART's flags */
    ldr w2, [x1, #0x18]
    adrp x3, scratch
    str x2, [x3]
    ldr w2, [x1, #0x18]
    nop
end_loop mmio, 6, load=2, store=1

begin_loop self_modifying
    adr x1, 1f
    ldr w2, [x1]
    eor w2, w2, #0x20
    str w2, [x1]
    isb
1:  mov x3, #0
end_loop self_modifying, 6, load=1, store=1

/* The handler moves the watchpoint, or the breakpoint, to the other place. */
begin_loop watchpoint
    adrp x1, scratch
    str x2, [x1]
    ldr x2, [x1, #16]
    str x2, [x1, #8]
    nop
end_loop watchpoint, 5, load=1, store=2, traps=2, set_up=with_watchpoint

begin_loop breakpoint
    adr x1, broken_at
    br x1
    .balign 16
    .globl broken_at
broken_at:
    nop
    nop
    nop
end_loop breakpoint, 5, ind_jump=1, traps=2, set_up=with_breakpoint

/* Misaligned, so with several vCPUs it runs with the others stopped. */
begin_loop exclusive_step
    adrp x1, scratch
    add x1, x1, #2
    ldadd w2, w3, [x1]
    ldr w2, [x1]
end_loop exclusive_step, 4, load=1, rmw=1, set_up=on_armv8_8

begin_loop exclusives
    adrp x1, scratch
    ldxr x2, [x1]
    stxr w3, x2, [x1]
    stxr w3, x2, [x1]               /* fails */
end_loop exclusives, 4, load=1, store=2, set_up=without_timer

/* The first faults part of the way; the timer interrupts the second. */
begin_loop memory_operations
    mov x1, #PAGE_A
    add x1, x1, #0x900
    mov x2, #0xe00
    setp [x1]!, x2!, xzr
    setm [x1]!, x2!, xzr
    sete [x1]!, x2!, xzr
    adrp x1, scratch
    mov x2, #0x100000
    add x3, x1, x2
    cpyfp [x1]!, [x3]!, x2!
    cpyfm [x1]!, [x3]!, x2!
    cpyfe [x1]!, [x3]!, x2!
end_loop memory_operations, 12, store=3, rmw=3, traps=2, set_up=on_armv8_8

/*
 * A step trap follows each instruction, the loop's own too.  After SVC it is
 * left pending, and takes the place of an instruction.
 */
begin_loop single_step
    adr x30, 1f
1:  blr x30                         /* to itself, and then onwards */
    svc #0
end_loop single_step, 4, ind_call=2, traps=7, set_up=with_stepping

begin_loop fetch_fault
    mov x1, #PAGE_A
    add x1, x1, #BRANCH_TO_X20
    adr x20, 1f
    br x1
1:  add x1, x1, #4096
    adr x20, 1f
    br x1
1:
end_loop fetch_fault, 9, ind_jump=4, traps=2

    .balign 4096
    .globl skid_loop
skid_loop:
    .rept 100
    nop
    nop
    ldr x1, skid_loop
    .endr
    close_loop skid_loop

    .bss
    .balign 4096
    .globl scratch
scratch:
    .skip 0x200000
