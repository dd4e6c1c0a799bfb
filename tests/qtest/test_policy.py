# SPDX-License-Identifier: GPL-2.0-or-later
"""A denied event counts nothing, by any route."""

import pytest
from support.qmp import QmpError
from support.vm import LOADS, Vm, instructions, totals
from vpmu.arch import AARCH64, X86_64

PASSES = 10
ALL = instructions(PASSES)
CODES = {
    "x86_64": {"cycles": 0x3c, "instructions": 0xc0, "loads": 0x81d0},
    "aarch64": {"cycles": 0x11, "instructions": 0x08, "loads": 0x06},
}


def counts(vm):
    return [vm.guest("c", code, PASSES)
            for code in CODES[vm.arch.name].values()]


@pytest.mark.parametrize("properties, expected", [
    ("deny-events=instructions", [ALL, 0, LOADS * PASSES]),
    ("allow-events=@architectural", [ALL, ALL, 0]),
    ("allow-events=@core,deny-events=CYCLES+L1-dcache-loads", [0, ALL, 0]),
    ("allow-events=cycles:k+instructions:u+cache-misses", [0, ALL, 0]),
    ("allow-events=", [0, 0, 0]),
])
def test_at_start_up(arch, properties, expected):
    with Vm(arch, device=f"vpmu,{properties}") as vm:
        assert counts(vm) == expected


def test_at_run_time(arch):
    with Vm(arch, device="vpmu,deny-events=cycles") as vm:
        vm("vpmu-set-policy", allow_events=["cycles", "L1-dcache-loads"])
        assert counts(vm) == [ALL, 0, LOADS * PASSES]

        with pytest.raises(QmpError, match="deny-events.*nearest is 'cycles'"):
            vm("vpmu-set-policy", allow_events=[], deny_events=["cicles"])
        info = vm("query-vpmu")
        assert info["allow-events"] == ["cycles", "L1-dcache-loads"]
        assert "deny-events" not in info
        assert counts(vm) == [ALL, 0, LOADS * PASSES]

        vm("vpmu-set-policy")
        assert counts(vm) == [ALL, ALL, LOADS * PASSES]


@pytest.mark.parametrize("arch, setup, counter", [
    (X86_64, [(0x38d, 0x20), (0x38f, 1 << 33)], 0x30a),
    (AARCH64, [(3, 1 << 31), (1, 1 << 31), (0, 1)], 2),
], ids=["x86_64", "aarch64"])
def test_running_fixed_counter(arch, setup, counter):
    def run():
        vm.guest("l", PASSES)
        return vm.guest("r", counter)

    with Vm(arch) as vm:
        for register, value in setup:
            vm.guest("w", register, value)
        assert run() == ALL

        vm("vpmu-set-policy", deny_events=["cycles"])
        assert run() == ALL
        [held] = [c for c in vm.counters() if c["state"] == "denied"]
        assert held["fixed"] and held["time-enabled"] > held["time-running"]

        vm("vpmu-set-policy")
        assert run() == 2 * ALL


@pytest.mark.parametrize("arch, cpu, denied, route", [
    (X86_64, "Skylake-Server", "r00c0", 0x01c0),
    (X86_64, "Skylake-Server", "instructions", 0x012000c0),
    (X86_64, "Skylake-Server", "instructions", 0x000800c0),
    (X86_64, "Skylake-Server", "cycles", 0x108001c0),
    (X86_64, "EPYC-Rome", "ex_ret_instr", 0x200002800c0),
    (AARCH64, "max", "inst_retired", 0x1b),
    (AARCH64, "max", "instructions", 0xff00ff0008),
    (AARCH64, "cortex-a57", "instructions", 0xfc08),
], ids=lambda value: hex(value) if isinstance(value, int) else "")
def test_aliases_and_stray_bits(arch, cpu, denied, route):
    with Vm(arch, cpu=cpu) as vm:
        assert vm.guest("c", route, PASSES) == ALL
        vm("vpmu-set-policy", deny_events=[denied])
        assert vm.guest("c", route, PASSES) == 0


def test_sessions_are_not_limited(arch):
    with Vm(arch, device="vpmu,allow-events=") as vm:
        vm.start_session("instructions:u")
        vm.guest("l", PASSES)
        assert totals(vm.stop_session()) == [ALL]
