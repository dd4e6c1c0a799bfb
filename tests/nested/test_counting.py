# SPDX-License-Identifier: GPL-2.0-or-later
"""What a bare guest counts under KVM, and what the operator sees of it."""

import pytest
from inner import Vm, branches
from places import (ARM, EMULATED_ARM, EMULATED_X86, X86, counted, essential,
                    needs_overflows_in_user_mode, on, under_kvm)
from support.vm import LOADS, instructions

PASSES = 10_007
TIMES = {"overflows", "time-enabled", "time-running"}

_AMD_CORE_CTL0 = 0xc0010200
_INV_CMASK_1 = 0x01800000


@essential
@under_kvm(X86 + ARM)
def test_loop_counts_exactly(host, source):
    with Vm(host, f"source={source}") as vm:
        for passes in (PASSES, 30 * PASSES):
            assert vm.count("instructions", passes) == counted(
                host, instructions(passes))
            assert vm.count("branches", passes) == counted(
                host, branches(host, passes))
        if host.is_emulated:
            assert vm.count("loads", PASSES) == LOADS * PASSES
            assert vm.count("cycles", PASSES) == instructions(PASSES)
            assert not vm.degradations()


@essential
@under_kvm(EMULATED_X86 + EMULATED_ARM)
def test_every_overflow_interrupts(host, source):
    needs_overflows_in_user_mode(host)
    period = 1_000_003
    with Vm(host, f"source={source}") as vm:
        assert vm.guest("o", period, 30 * PASSES) == (
            instructions(30 * PASSES) // period)


@under_kvm(X86 + ARM)
def test_queries(host, source):
    with Vm(host, f"source={source},counters=4") as vm:
        info = vm("query-vpmu")
        assert (info["source"], info["counters"]) == (source, 4)
        assert info["kind"] == host.vendor.replace("arm", "pmuv3")
        assert info.keys() & {"host", "watch"} == {
            "host" if source == "host" else "watch"}
        assert not any(feature["enabled"] for feature in info["features"])
        assert f"source {source}" in vm.hmp("info vpmu").replace(":", "")

        events = {event["name"]: event for event in vm("query-vpmu-events")}
        assert events["instructions"]["quality"] == "measured"

        vm.guest("p", 2, vm.codes["instructions"])
        vm.guest("l", PASSES)
        general = [each for each in vm.counters() if not each["fixed"]]
    assert [each["state"] for each in general] == [
        "stopped", "stopped", "counting", "stopped"]
    running = general[2]
    assert running["value"] == counted(host, instructions(PASSES))
    assert int(running["encoding"][1:], 16) == vm.codes["instructions"]
    assert (running["user"], running["kernel"]) == (True, False)
    assert running.keys() & TIMES == (TIMES if source == "host" else set())


@on(X86 + ARM)
def test_default_source_is_kvm(host):
    with Vm(host, "source=auto", boot=False) as vm:
        assert vm("query-vpmu")["source"] == "kvm"


@under_kvm(EMULATED_X86)
def test_amd_guest_has_the_counters_it_was_given(host, source):
    selector = 0x1c0
    with Vm(host, f"source={source},counters=3") as vm:
        assert vm("query-vpmu")["version"] == 2
        for index in range(4):
            vm.guest("w", _AMD_CORE_CTL0 + 2 * index, selector)
        assert [vm.guest("r", _AMD_CORE_CTL0 + 2 * index) == selector
                for index in range(4)] == [True, True, True, False]


@on(EMULATED_X86)
def test_running_counter_is_at_most_a_tick_stale(host):
    # The host retires an instruction a nanosecond, and the tick is 1 ms.
    tick = 1_000_000
    passes = 10 * tick // instructions(1)
    with Vm(host, "source=host") as vm:
        vm.start_counters([vm.codes["instructions"]])
        # The guest reads with RDPMC, after a loop in which it never exits.
        behind = instructions(passes) - vm.guest("v", 0, passes)
        assert 0 <= behind <= tick


@on(EMULATED_X86)
@pytest.mark.parametrize("cpu, is_the_hosts", [("EPYC-Rome", True),
                                               ("EPYC-Milan", False)])
def test_qualifiers_pass_only_to_the_same_model(host, cpu, is_the_hosts):
    with Vm(host, "source=host", cpu=cpu) as vm:
        assert vm("query-vpmu")["host"]["raw-events"] == is_the_hosts
        assert vm.count("instructions", PASSES) == instructions(PASSES)
        assert vm.count("loads", PASSES) == LOADS * PASSES

        vm.start_counters([vm.codes["branches"] | _INV_CMASK_1])
        vm.guest("l", PASSES)
        counter = vm.counters()[0]
    assert (counter["state"], counter["value"]) == (
        ("counting", instructions(PASSES) - branches(host, PASSES))
        if is_the_hosts else ("unsupported", 0))
