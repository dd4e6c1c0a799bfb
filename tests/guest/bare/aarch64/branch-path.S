/*
 * A path in user mode for test_branch_stack.py, which lists it by its labels
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

    .text
    .globl branch_path
branch_path:
    mov x1, #0
not_taken:
    cbnz x1, .
cond:
    cbz x1, jump
leaf:
    ret
jump:
    b load_target
    udf #0
load_target:
    adr x1, call
indirect_jump:
    br x1
    udf #0
call:
    bl leaf
load_callee:
    adr x1, leaf
indirect_call:
    blr x1
system_call:
    svc #0
count:
    subs x0, x0, #1
again:
    b.ne branch_path
leave:
    svc #1

/* Of these, only the one for a synchronous exception from EL0 is used. */
    .balign 2048
    .globl path_vectors
path_vectors:
    .skip 0x400
handler:
    cbz x0, leave_lower
handler_return:
    eret
