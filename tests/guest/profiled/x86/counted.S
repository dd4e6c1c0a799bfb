/*
 * Functions whose instructions and calls test_profile.py counts by hand.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "function-macros.S"

function _start
    mov $100, %ebx
1:  call outer
    dec %ebx
    jnz 1b
    mov $10, %edi
    call down
    mov $6, %edi
    call ping
    call runs_on
    call faults
    mov $60, %eax
    xor %edi, %edi
    syscall
end _start

function outer
    call leaf
    nop
    nop
    jmp tail
end outer

function tail
    nop
    jmp leaf
end tail

function leaf
    nop
    nop
    ret
end leaf

function down
    nop
    nop
    dec %edi
    jz 1f
    call down
1:  ret
end down

function ping
    dec %edi
    jnz pong
    ret
end ping

function pong
    jmp ping
end pong

function runs_on
    nop
end runs_on

function run_into
    nop
    ret
end run_into

/* It faults at each page, and counts once. */
function faults
    mov $pages, %edi
    mov $3 * 4096, %ecx
    rep stosb
    movb $0, 4096(%rdi)
    ret
end faults

    .lcomm pages, 5 * 4096
