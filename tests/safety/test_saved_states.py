# SPDX-License-Identifier: GPL-2.0-or-later
"""The device states in tests/fixtures load, and carry on.

A fixture has only the device's sections. They take the places of their like in
the stream of a guest that has just booted. All units are set for user mode, so
the registers stand still while the guest's kernel reads them.
"""

import hashlib
import json
import os
from dataclasses import replace

import machines
import pytest
import streams
from machines import CheckedVm, on, user_cycles
from support.qmp import wait_until
from vpmu.arch import ARCHES
from vpmu.util import paths

FIXTURES = paths.ROOT / "tests/fixtures"
PASSES = 200
MACHINES = [machines.INTEL, replace(machines.ARCH_LBR, properties="pt=on"),
            machines.AMD, machines.TRBE, machines.SPE_AND_ETR,
            replace(machines.PEBS, arguments=()),
            replace(machines.IBS, arguments=()), machines.AMD_LBR,
            replace(machines.PTWRITE, arguments=()), machines.BRBE]


def sysreg(op0, op1, crn, crm, op2):
    return op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2


def numbers(first, count=1):
    return list(range(first, first + count))


_INTEL = [(0x570, 0), (0x570, 0x2409), (0x186, 0x41003c), (0x4c1, 0),
          (0x38d, 0x222)]
_INTEL_READ = [*numbers(0xc1, 4), *numbers(0x186, 4), *numbers(0x309, 3),
               *numbers(0x38d, 3), 0x1d9, 0x560, 0x561, 0x570, 0x571]
_ARM = [(sysreg(3, 3, 14, 12, 0), 0x80000011), (sysreg(3, 3, 14, 8, 0), 0),
        (sysreg(3, 3, 14, 15, 7), 0x80000000), (sysreg(3, 0, 1, 2, 1), 0x21),
        (sysreg(3, 0, 9, 9, 0), 0x79)]
_ARM_READ = [*numbers(sysreg(3, 3, 9, 12, 0), 4), sysreg(3, 3, 9, 13, 0),
             sysreg(3, 0, 9, 14, 1), sysreg(3, 3, 9, 14, 0),
             *numbers(sysreg(3, 0, 9, 9, 2), 3),
             *numbers(sysreg(3, 0, 9, 10, 0), 2), sysreg(3, 0, 9, 10, 3),
             *(sysreg(2, 1, 0, crm, 0) for crm in (1, 4)),
             sysreg(2, 1, 0, 0, 2)]
# What to write after the guest's own set-up, and what else to read back.
REGISTERS = {
    "intel": ([*_INTEL, (0x1c8, 1)],
              [*_INTEL_READ, 0x1c9, *numbers(0x680, 32), *numbers(0x6c0, 32),
               *numbers(0xdc0, 32)]),
    "arch-lbr": ([*_INTEL, (0x14ce, 0x7f0005)],
                 [*_INTEL_READ, *numbers(0x1200, 32), *numbers(0x1500, 32),
                  *numbers(0x1600, 32)]),
    "amd": ([(0xc0010200, 0x410076), (0xc0010201, 0)],
            [*numbers(0xc0010200, 12), *numbers(0xc0000300, 2)]),
    "pebs": ([*_INTEL[2:], (0x14ce, 0x7f0005), (0x3f2, 3), (0x3f6, 30),
              (0x3f7, 0x12), (0x140, 1)], [0x1d9, 0x3f1, 0x600, 0xc2]),
    # Each kind has a sample that waits to be read, and so does not count.
    "ibs": ([(0xc0010200, 0x410076), (0xc0010201, 0)],
            numbers(0xc0011030, 13)),
    "amd-lbr": ([(0xc0010200, 0x410076), (0xc0010201, 0), (0xc000010e, 1),
                 (0xc000010f, 0x40), (0x1d9, 0x800)],
                [0xc0000300, *numbers(0xc0010300, 32)]),
    "ptwrite": ([(0x570, 0), (0x570, 0x3429), *_INTEL[2:], (0x14ce, 0)],
                _INTEL_READ),
    "brbe": ([*_ARM[:3], (sysreg(2, 1, 9, 0, 0), 0x19)],
             [*numbers(sysreg(2, 1, 9, 0, 0), 2),
              *(number for crm in range(16) for high in (0, 4)
                for number in numbers(sysreg(2, 1, 8, crm, high), 3))]),
    "trbe": (_ARM, [*_ARM_READ, *numbers(sysreg(3, 0, 9, 11, 0), 4)]),
    # The ETR's size, write pointer, control and base.
    "spe-and-etr": (_ARM, [*_ARM_READ, *(0x10800 + offset // 4 for offset
                                         in (0x4, 0x18, 0x20, 0x118))]),
}


def format_of(stream):
    """It changes with the name, size, place or version of any field."""
    devices = streams.description(stream)
    return hashlib.sha256(json.dumps([
        [(device["name"], device["version"]) for device in devices],
        [(name, [size for _, size in copies]) for name, copies
         in streams.fields(stream, devices).items()]]).encode()).hexdigest()


def counters(vm):
    return [" ".join(str(counter[key]) for key in
                     ("state", "encoding", "user", "kernel", "value",
                      "overflows")) for counter in vm.counters()]


def traces(vm):
    return {unit: [trace[key] for key in ("state", "written", "lost")]
            for unit, trace in vm.traces().items()}


def record(machine):
    """A fixture's sections, and what it must look like once it is loaded."""
    writes, reads = REGISTERS[machine.name]
    with CheckedVm(machine) as vm:
        vm("vpmu-set-policy", deny_events=["branch-misses"])
        vm.guest("e")
        assert all(vm.guest("w", *write) for write in writes)
        vm.guest("l", PASSES)
        registers = {hex(number): vm.guest("r", number)
                     for number in sorted({*dict(writes), *reads})}
        stream = streams.whole_stream(vm)
        return streams.cut_out(stream), {
            "arch": machine.arch.name, "cpu": machine.cpu,
            "properties": machine.properties, "format": format_of(stream),
            "registers": registers, "counters": counters(vm),
            "traces": traces(vm)}


@pytest.mark.parametrize("fixture", [
    pytest.param(path, id=f"{path.parent.name}-{path.stem}")
    for path in sorted(FIXTURES.glob("*/*.json"))])
def test_loads_and_carries_on(fixture):
    saved = json.loads(fixture.read_text())
    machine = machines.Machine(fixture.stem, ARCHES[saved["arch"]],
                               saved["cpu"], saved["properties"])
    with (CheckedVm(machine) as host,
          CheckedVm(machine, "-incoming", "defer", boot=False) as vm):
        # This sets what the CPU itself saves, such as Arm's OS lock.
        host.guest("e")
        (vm.scratch / "state").write_bytes(streams.spliced(
            streams.whole_stream(host),
            fixture.with_suffix(".state").read_bytes()))
        vm("migrate-incoming", uri="file:state")
        wait_until(lambda: vm("query-migrate").get("status") == "completed",
                   "the state")

        assert vm("query-vpmu")["deny-events"] == ["branch-misses"]
        assert counters(vm) == saved["counters"]
        assert traces(vm) == saved["traces"]
        vm("cont")
        assert saved["registers"] == {number: vm.guest("r", int(number, 16))
                                      for number in saved["registers"]}
        before = vm.traces()
        vm.guest("l", PASSES)
        assert (vm.counters()[0]["value"] ==
                2 * user_cycles(machine.arch, PASSES))
        assert all(trace["written"] > before[unit]["written"] > 0
                   for unit, trace in vm.traces().items())


@on(*MACHINES, always=MACHINES)
def test_todays_format_has_a_fixture(machine):
    """docs/security.rst says what to do if this fails."""
    state, description = record(machine)
    if version := os.environ.get("VPMU_NEW_FIXTURES"):
        path = FIXTURES / version / f"{machine.name}.json"
        path.parent.mkdir(exist_ok=True)
        with path.open("x") as file:
            print(json.dumps(description, indent=1), file=file)
        path.with_suffix(".state").write_bytes(state)
    assert description["format"] in [
        json.loads(path.read_text())["format"]
        for path in FIXTURES.glob(f"*/{machine.name}.json")]
