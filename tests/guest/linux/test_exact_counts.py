# SPDX-License-Identifier: GPL-2.0-or-later
"""Whole programs of known length count exactly, whatever interrupts them."""

import pytest

import meanings
import perf_tool
import workloads
from machines import EDU, ICOUNT, SMP, VENDORS, on

_ROUNDS = {
    "mix": 300_007,
    "page-faults": 1009,
    "system-calls": 10_007,
    "signals": 1009,
    "strings": 503,
    "atomics": 10_007,
    "mmio": 20_011,
    "self-modifying": 5003,
}
_FAULTS_IN_A_ROUND = {"page-faults": 3, "strings": 4}

each_loop = pytest.mark.parametrize("name", [name for name in _ROUNDS
                                             if name != "mmio"])


def _with_edu(machines):
    return [machine.but("edu", qemu_args=(*machine.qemu_args, *EDU))
            for machine in machines]


def _edu_registers(guest):
    folder = guest.run("cd $(dirname $(grep -l 0x11e8 /sys/bus/pci/devices/*/"
                       "device)) && echo 1 >enable && pwd").strip()
    return f"{folder}/resource0"


def _check(guest, name, rounds, processes=1):
    """Check the hardware events, and return the kernel's own counts."""
    loop = workloads.loop(guest, name, rounds, processes)
    events = {**meanings.GENERIC, **meanings.MEMORY[guest.machine.vendor]}
    redirection = f" 3<>{_edu_registers(guest)}" if name == "mmio" else ""
    *counted, faults, migrations = perf_tool.values(
        guest, perf_tool.user_mode(events) + ",page-faults,cpu-migrations",
        loop.path + redirection)
    assert dict(zip(events, counted)) == {
        name: loop.listing.count(event) for name, event in events.items()}
    assert faults >= _FAULTS_IN_A_ROUND.get(name, 0) * rounds * processes
    return migrations


@each_loop
@on(*VENDORS, *ICOUNT)
def test_one_process(guest, name):
    _check(guest, name, _ROUNDS[name])


@on(*ICOUNT, *_with_edu(VENDORS + SMP))
def test_accesses_to_a_device(guest, machine):
    _check(guest, "mmio", _ROUNDS["mmio"], processes=machine.vcpus)


@each_loop
@on(*SMP)
def test_one_process_on_each_vcpu(guest, name):
    _check(guest, name, _ROUNDS[name], processes=2)


@on(*SMP)
def test_process_that_migrates(guest):
    rounds = 211
    # It may start on the CPU that it first asks for.
    assert _check(guest, "migration", rounds) >= rounds - 1


@on(*VENDORS, *SMP)
def test_user_and_kernel_add_up(guest):
    loop = workloads.loop(guest, "system-calls", 1009)
    user, kernel, both = perf_tool.values(
        guest, "{instructions:u,instructions:k,instructions:uk}", loop.path)
    assert user == loop.listing.count(meanings.EVERYTHING)
    assert kernel > user
    assert user + kernel == both
