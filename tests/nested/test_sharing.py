# SPDX-License-Identifier: GPL-2.0-or-later
"""More guest counters than the host has free: estimates, and warnings."""

import time

import pytest
from inner import Vm, branches
from places import (ARM, EMULATED_ARM, EMULATED_X86, X86, counted, essential,
                    needs_root, on, setting)
from support.qmp import wait_until
from support.vm import BATCH_PASSES, instructions
from vpmu.nested import variants
from vpmu.nested.shell import PATIENCE

EVENTS = ("instructions", "cycles", "branches", "loads")
PASSES = 2_000_003

# Instructions, cycles, branches, conditional or immediate ones, returns or
# indirect ones, loads, stores, accesses. An AMD host translates Intel's codes.
_EIGHT = {
    "x86_64": [0xc0, 0x3c, 0xc4, 0x11c4, 0x08c4, 0x81d0, 0x82d0, 0x83d0],
    "aarch64": [0x08, 0x11, 0x21, 0x78, 0x7a, 0x70, 0x71, 0x13],
}
_TCG_CPUS = {"x86_64": "Icelake-Server-v4", "aarch64": "neoverse-n1"}
# Its indirect branches make the emulator branch indirectly too.
_BRANCHY_LOOP = 1
# Some 150 turns on the counters of an emulated host.
_BRANCHY_PASSES = {"x86_64": 1_000_000, "aarch64": 300_000}


def share(counter):
    return counter["time-running"] / counter["time-enabled"]


@needs_root
@on(X86 + ARM)
def test_eight_counters_under_tcg(host):
    def count(codes):
        vm.start_counters(codes)
        vm.guest("n", _BRANCHY_LOOP, _BRANCHY_PASSES[host.arch.name])
        return vm.stop_counters(len(codes))

    codes = _EIGHT[host.arch.name]
    with Vm(host, "source=host,counters=8", accel="tcg",
            cpu=_TCG_CPUS[host.arch.name]) as vm:
        assert not vm("query-vpmu")["host"]["cycles-are-time"]
        alone = []
        for first in (0, 4):
            alone += count(codes[first:first + 4])
        assert all(alone) and not vm.degradations()

        with host.counters_left(3):
            together = count(codes)
        print("alone", alone, "together", together, sep="\n")
        assert together == pytest.approx(alone, rel=0.1)
        assert min(map(share, vm.counters()[4:8])) < 0.6
        assert "multiplexed" in vm.degradations()


@on(X86 + ARM)
def test_tcg_charges_the_guests_privilege_level(host):
    def run(command, *numbers):
        vm.start_session("instructions:u", "instructions:k", id=command)
        vm.guest(command, *numbers)
        return [event["total"] for event in vm.stop_session(command)["events"]]

    with Vm(host, "source=host", accel="tcg", cpu="max") as vm:
        user, kernel = run("l", 300_000)
        # The host needs an instruction or more for each of the guest's loads.
        assert user > 100 * 300_000 and user > kernel
        user, kernel = run("v", 0, 0)
        assert user == 0 and kernel > 0


@needs_root
@on(EMULATED_X86)
def test_estimates_never_run_backwards(host):
    with host.counters_left(2), Vm(host, "source=host") as vm:
        vm.start_counters(vm.codes[event] for event in EVENTS)
        vm.guest("u")
        history = [[0] * len(EVENTS)]
        deadline = time.monotonic() + PATIENCE
        while len(history) < 200 or history[-1][0] < instructions(PASSES):
            assert time.monotonic() < deadline, "the counter stands still"
            history.append([each["value"] for each in vm.counters()[:4]])
        runs = vm.go_on() // BATCH_PASSES
        history.append(vm.stop_counters(4))
        shares = [share(counter) for counter in vm.counters()[:4]]
        assert vm.degradations() == {"multiplexed"}

    for values in zip(*history):
        assert list(values) == sorted(values)
    assert history[-1][0] == pytest.approx(runs * instructions(BATCH_PASSES),
                                           rel=0.1)
    assert shares == pytest.approx([0.5] * 4, abs=0.1)


@essential
@needs_root
@on(X86)
def test_overflows_keep_coming(host):
    period = 10_000_019
    with host.counters_left(2), Vm(host, "source=host") as vm:
        for index, event in enumerate(EVENTS[1:], 1):
            vm.guest("p", index, vm.codes[event])
        assert vm.guest("o", period, PASSES) == pytest.approx(
            instructions(PASSES) / period, rel=0.1)
        if host.is_emulated:
            assert share(vm.counters()[0]) < 0.6


@needs_root
@on(X86)
def test_host_takes_the_counter_away(host):
    def value():
        return vm.counters()[0]["value"]

    with Vm(host, "source=host") as vm:
        vm.start_counters([vm.codes["branches"]])
        vm.guest("u")
        wait_until(value, "a count")
        with host.counters_left(0):
            vm.wait_for_degradation("unavailable")
            held = vm.counters()[0]
        wait_until(lambda: value() > held["value"], "the counter's return")
        vm.go_on()
        assert share(held) < 1
        assert vm.count("branches", 10_007) == counted(
            host, branches(host, 10_007))


@essential
@needs_root
@on(X86 + ARM)
def test_watcher_sees_too_few_counters(host):
    def free():
        return vm("query-vpmu")["watch"].get("free-counters")

    with Vm(host, "source=kvm,counters=4") as vm:
        info = vm("query-vpmu")
        assert info["watch"]["enabled"]
        promised = info["counters"] + info["fixed-counters"]
        if host.is_emulated:
            wait_until(lambda: free() == promised, "the first look")
            assert not vm.degradations()

        with host.counters_left(2):
            vm.wait_for_degradation("too-few-counters")
            wait_until(lambda: free() == 2 + info["fixed-counters"],
                       "the number of free counters")
        if host.is_emulated:
            wait_until(lambda: free() == promised, "their return")


@on(EMULATED_X86 + EMULATED_ARM)
def test_watcher_leaves_a_full_pmu_exact(host):
    """Its probes must not take the counters that the guest is using."""
    with Vm(host, "source=kvm") as vm:
        taken = variants.WATCHDOG in host.equipment.kernel_args
        number = vm("query-vpmu")["counters"] - taken
        vm.start_counters([vm.codes["instructions"]] * number)
        # 0.6 s of the host's time, in which it looks several times.
        vm.guest("l", PASSES)
        assert vm.stop_counters(number) == [instructions(PASSES)] * number
        assert vm.degradations() <= ({"too-few-counters"} if taken else set())


@on(EMULATED_X86)
def test_throttling_by_the_hosts_kernel_is_never_silent(host):
    settings = "/proc/sys/kernel/perf_"
    passes = 300_007
    with (setting(host, f"{settings}cpu_time_max_percent", 99),
          setting(host, f"{settings}event_max_sample_rate", 250),
          Vm(host, "source=host") as vm):
        # Some twenty for each of the host's ticks, of which it allows one.
        assert vm.guest("o", 200_003, passes) > 0
        vm.wait_for_degradation("throttled")
