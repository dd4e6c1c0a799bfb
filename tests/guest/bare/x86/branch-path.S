/*
 * A path in user mode for test_branch_stack.py, which lists it by its labels
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .text
    .globl branch_path
branch_path:
    xor %eax, %eax
not_taken:
    jnz .
cond:
    jz jump
leaf:
    ret
jump:
    jmp load_target
    int3
load_target:
    lea call(%rip), %rax
indirect_jump:
    jmp *%rax
    int3
call:
    call leaf
load_callee:
    lea leaf(%rip), %rax
indirect_call:
    call *%rax
system_call:
    syscall
count:
    dec %edi
again:
    jnz branch_path
leave:
    int $0x81

    .globl handler
handler:
    nop
handler_return:
    sysretq
