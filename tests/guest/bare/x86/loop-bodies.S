/*
 * x86 loops of known length: each way in which an instruction can leave a
 * translation block, and each class of instruction
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "loop-macros.S"

/* At most one of these is mapped; a fault swaps them.  See loop-support.c. */
#define PAGE_A 0x40000000
#define PAGE_B 0x40001000
#define JUMP_TO_RBP 0x800

.macro close_loop name
    dec %edi
    jnz \name
    int $0x81
.endm

/* The instruction faults, and the handler skips it. */
.macro skipped insn:vararg
    mov $9f, %ebp
    \insn
9:  nop
.endm

begin_loop plain
    .rept 700
    nop
    .endr
end_loop plain, 700

begin_loop branches
    xor %eax, %eax
    jnz 1f
1:  jz 1f                           /* taken, to where it would fall */
1:  jmp 1f
2:  ret
1:  call 2b
    mov $2b, %eax
    call *%rax
    mov $1f, %eax
    jmp *%rax
1:  mov $3, %ecx
1:  loop 1b
    jrcxz 1f
1:
end_loop branches, 16, not_taken=2, taken=4, jump=1, ind_jump=1, call=1, \
         ind_call=1, ret=2, load=2, store=2

begin_loop far_branches
    mov %rsp, %rax
    push $0x23
    push %rax
    pushf
    push $0x2b
    push $1f
    iretq
2:  lretl
1:  lcall *far_pointer
    .pushsection .rodata
far_pointer:
    .long 2b
    .word 0x2b
    .popsection
end_loop far_branches, 9, far=3, load=2, store=5, rmw=1

begin_loop loads
    mov (%rsp), %rax
    add (%rsp), %rax
    cmp %rax, (%rsp)
    cmpb $1, (%rsp)
    testb $1, (%rsp)
    btl $1, (%rsp)
    mull (%rsp)
    cmovo (%rsp), %rax
    movups (%rsp), %xmm0
    addss (%rsp), %xmm0
    mov scratch, %al
    flds (%rsp)
    fcomps (%rsp)
    verr (%rsp)
end_loop loads, 14, load=14

begin_loop stores
    mov %rax, (%rsp)
    movb $1, (%rsp)
    seto (%rsp)
    movups %xmm0, (%rsp)
    movss %xmm0, (%rsp)
    movnti %rax, (%rsp)
    fnstcw (%rsp)
    stmxcsr (%rsp)
    fxsave scratch
    sgdt (%rsp)
    str (%rsp)
end_loop stores, 11, store=11

begin_loop loads_that_store
    add %eax, (%rsp)
    incl (%rsp)
    notl (%rsp)
    shll (%rsp)
    btsl $1, (%rsp)
    xchg %eax, (%rsp)
    lock xadd %eax, (%rsp)
    lock cmpxchg %ecx, (%rsp)
    push (%rsp)
    pop (%rsp)
end_loop loads_that_store, 10, rmw=10

begin_loop no_access
    lea 8(%rsp), %rax
    nopl (%rax)
    prefetcht0 (%rax)
    clflush (%rax)
    mfence
    add %eax, %ecx
end_loop no_access, 6

begin_loop memory_fault
    nop
    mov PAGE_A, %eax
    mov %eax, (%rsp)
    mov %eax, PAGE_B
    mov (%rsp), %eax
end_loop memory_fault, 5, load=2, store=2, traps=2

begin_loop fault_without_unwind
    skipped ud2
    skipped hlt
end_loop fault_without_unwind, 4, traps=2

begin_loop fault_in_helper
    xor %ecx, %ecx
    skipped div %ecx
    mov (%rsp), %eax
end_loop fault_in_helper, 4, load=1, traps=1

begin_loop overflow_trap
    .code32
    mov $0x7fffffff, %eax
    inc %eax
    into
    inc %eax
    into
    mov (%esp), %eax
end_loop overflow_trap, 6, far=1, load=1, traps=1, set_up=in_32_bit_mode
    .code64

begin_loop software_interrupts
    int $0x80
    int3
    .byte 0xf1                      /* INT1 */
    skipped int $0x22               /* its gate is not for user mode */
end_loop software_interrupts, 5, far=3, traps=4

begin_loop system_calls
    nop
    syscall
end_loop system_calls, 2, far=1

begin_loop pauses
    nop
    pause
end_loop pauses, 2

begin_loop mmio
    mov $0xfee00030, %esi           /* the APIC's version */
    mov (%rsi), %eax
    mov %eax, (%rsp)
    mov (%rsi), %eax
    nop
end_loop mmio, 5, load=2, store=1

begin_loop self_modifying
    nop
    incl 1f + 1
1:  mov $0, %eax
    mov (%rsp), %eax
end_loop self_modifying, 4, load=1, rmw=1

begin_loop watchpoint
    nop
    mov %eax, scratch
    mov (%rsp), %eax
end_loop watchpoint, 3, load=1, store=1, traps=1, set_up=with_watchpoint

/* Misaligned, so with several vCPUs it runs with the others stopped. */
begin_loop exclusive_step
    nop
    lock incl scratch + 62
    mov (%rsp), %eax
end_loop exclusive_step, 3, load=1, rmw=1

begin_loop strings
    mov %edi, %ebx
    mov $scratch, %edi
    mov $scratch, %esi
    xor %ecx, %ecx
    rep stosb
    mov $70000, %ecx                /* more than TCG does in one go */
    rep lodsb
    mov $scratch, %esi
    mov $9, %ecx
    repe cmpsb
    mov $PAGE_B - 4, %edi
    mov $8, %ecx
    rep movsb
    mov %ebx, %edi
end_loop strings, 14, load=2, store=1, rmw=1, traps=2

begin_loop interrupt_shadow
    mov %ss, %eax
    mov %eax, %ss
    nop
    cli
    sti
    jmp 1f
1:
end_loop interrupt_shadow, 6, jump=1

/* A trap follows each instruction, and each round of the string. */
begin_loop single_step
    pushf
    orl $0x100, (%rsp)
    popf
    mov $3, %ecx
1:  loop 1b
    mov $scratch, %esi
    mov $3, %ecx
    rep lodsb
    pushf
    andl $~0x100, (%rsp)
    popf
end_loop single_step, 13, not_taken=1, taken=2, load=3, store=2, rmw=2, \
         traps=13

begin_loop breakpoint
    mov $broken_at, %eax
    jmp *%rax
    .balign 4
    .globl broken_at
broken_at:
    nop
    nop
    nop
end_loop breakpoint, 5, ind_jump=1, traps=2, set_up=with_breakpoint

begin_loop fetch_fault
    mov $1f, %ebp
    jmp PAGE_A + JUMP_TO_RBP
1:  mov $1f, %ebp
    jmp PAGE_B + JUMP_TO_RBP
1:
end_loop fetch_fault, 6, jump=2, ind_jump=2, traps=2

/* The translator drops an instruction that it finds to span two pages. */
    .balign 4096
    .skip 4096 - 4
page_crossing:
    nop
    mov scratch, %eax
end_loop page_crossing, 2, load=1

    .balign 4096
    .globl skid_loop
skid_loop:
    .rept 100
    .byte 0x0f, 0x1f, 0x40, 0       /* NOP */
    .byte 0x0f, 0x1f, 0x40, 0
    mov 8(%rsp), %eax
    .endr
    sub $1, %rdi
    jnz skid_loop
    int $0x81

    .bss
    .balign 4096
    .globl scratch
scratch:
    .skip 70000
