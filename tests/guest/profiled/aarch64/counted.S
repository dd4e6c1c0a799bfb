/*
 * Functions whose instructions and calls test_profile.py counts by hand.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "function-macros.S"

function _start
    mov x19, 100
1:  bl outer
    subs x19, x19, 1
    b.ne 1b
    mov x0, 10
    bl down
    mov x0, 6
    bl ping
    bl runs_on
    bl faults
    mov x8, 93
    mov x0, 0
    svc 0
end _start

/* It has no frame, so the stack pointer cannot tell it from its callee. */
function outer
    mov x20, x30
    bl leaf
    mov x30, x20
    b tail
end outer

function tail
    nop
    b leaf
end tail

function leaf
    nop
    nop
    ret
end leaf

function down
    str x30, [sp, -16]!
    subs x0, x0, 1
    b.eq 1f
    bl down
1:  ldr x30, [sp], 16
    ret
end down

function ping
    subs x0, x0, 1
    b.ne pong
    ret
end ping

function pong
    b ping
end pong

function runs_on
    nop
end runs_on

function run_into
    nop
    ret
end run_into

function faults
    ldr x0, =pages + 4096
    str xzr, [x0]
    str xzr, [x0, 4096]
    str xzr, [x0, 8192]
    ret
end faults

    .bss
    .balign 8
pages:
    .skip 5 * 4096
