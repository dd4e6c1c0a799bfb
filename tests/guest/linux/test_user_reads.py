# SPDX-License-Identifier: GPL-2.0-or-later
"""RDPMC, and Arm's reads from EL0."""

import signal

import pytest

import workloads
from machines import A57, QEMU64, SKYLAKE, SMP, VENDORS, on

_TURNS = 10_007
# The number of each in perf_event_open, and its count across the loop.
_EVENTS = {
    "cycles": (0, 4 + 2 * _TURNS),
    "instructions": (1, 4 + 2 * _TURNS),
    "branches": (4, _TURNS),
}


@pytest.mark.parametrize("event", _EVENTS)
@on(*VENDORS, *SMP, QEMU64, SKYLAKE, A57)
def test_user_space_reads_a_counter(guest, machine, event):
    number, expected = _EVENTS[event]
    program = workloads.c_program(guest, "user-reads")
    result = guest.attempt(f"{program} {number} {_TURNS}")
    in_loop, before, direct, after = map(int, result.stdout.split()[:4])
    assert in_loop == expected
    assert in_loop <= before < direct < after

    refusal = signal.SIGILL if machine.vendor == "arm" else signal.SIGSEGV
    assert result.returncode == 128 + refusal
