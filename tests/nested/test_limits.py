# SPDX-License-Identifier: GPL-2.0-or-later
"""What a guest can cost its host: descriptors, interrupts, system calls."""

from collections import Counter

import pytest
from inner import Vm
from places import (EMULATED_ARM, EMULATED_X86, X86, counted, essential,
                    needs_root, on, setting, under_kvm)
from support import churn
from support.vm import instructions

_OPENS = "syscalls:sys_enter_perf_event_open"
_READS = "syscalls:sys_enter_read"
_USER_READS = {"x86_64": "/sys/bus/event_source/devices/cpu*/rdpmc",
               "aarch64": "/proc/sys/kernel/perf_user_access"}


def holdings(vm):
    """Its descriptors, and the pages that it has mapped from perf events."""
    maps = vm.host.shell.run(f"cat /proc/{vm.pid}/maps")
    return Counter(vm.descriptors()), maps.count("[perf_event]")


def vcpu_thread(vm):
    return f"--tid={vm('query-cpus-fast')[0]['thread-id']}"


@needs_root
@on(X86)
def test_unchanged_event_opens_nothing(host):
    with Vm(host, "source=host") as vm:
        with host.tracing(f"--pid={vm.pid}", [_OPENS]) as first:
            vm.guest("x", 1, 1)
        before = holdings(vm)
        with host.tracing(f"--pid={vm.pid}", [_OPENS]) as later:
            total = vm.guest("x", 1000, 1)
        assert first[0] > 0 and later == [0]
        assert holdings(vm) == before
        if host.is_emulated:
            assert total == 1000 * instructions(1)


@essential
@on(X86)
def test_a_thousand_reprogrammings_stay_within_the_limit(host):
    with Vm(host, "source=host") as vm:
        limit = vm("query-vpmu")["host"]["max-descriptors"]
        before = len(vm.descriptors())
        held = []
        for _ in range(4):
            vm.guest("x", 256, 256)
            held.append(holdings(vm))
        # More events than that have come by, so some have been closed.
        assert limit < 256
        assert 8 < vm.perf_events() <= held[-1][0].total() - before <= limit
        assert held == [held[0]] * 4
        assert vm.count("instructions", 10_007) == counted(
            host, instructions(10_007))


@under_kvm(X86, group="churn")
def test_resets_and_unplugs_leak_nothing(host, source):
    def cycle():
        churn.plug_second_cpu(vm)
        churn.unplug_second_cpu(vm)

    with Vm(host, f"source={source}", "-smp", "1,maxcpus=2",
            bios=churn.firmware(host.vendor)) as vm:
        # With source=kvm, only a session makes the device open events.
        vm.start_session("instructions")
        churn.plug_second_cpu(vm)
        with_two = vm.perf_events()
        churn.unplug_second_cpu(vm)
        assert 0 < vm.perf_events() < with_two

        before = holdings(vm)
        for _ in range(1000 if source == "host" else 50):
            cycle()
        assert holdings(vm) == before


@under_kvm(X86)
def test_plugged_cpu_counts_under_the_policy(host, source):
    def cycles():
        return [(cpu["counters"][0]["state"], cpu["counters"][0]["value"] > 0)
                for cpu in vm("query-vpmu-counters")]

    with Vm(host, f"source={source}", "-smp", "1,maxcpus=2",
            bios=churn.firmware(host.vendor)) as vm:
        churn.plug_second_cpu(vm)
        assert cycles() == [("counting", True)] * 2
        churn.unplug_second_cpu(vm)
        assert cycles() == [("counting", True)]
        vm("vpmu-set-policy", deny_events=["cycles"])
        churn.plug_second_cpu(vm)
        assert cycles() == [("denied", False)] * 2


@on(EMULATED_X86)
@pytest.mark.parametrize("client", ["guest", "session"])
def test_interrupt_rate_is_limited(host, client):
    def interrupts():
        return int(host.shell.run("grep PMI: /proc/interrupts").split()[1])

    # An overflow is due every 100 ns of the guest's time.
    period, passes = 101, 300_007
    with Vm(host, "source=host") as vm:
        limit = vm("query-vpmu")["host"]["max-interrupt-rate"]
        before, start = interrupts(), vm.cpu_seconds()
        if client == "guest":
            assert vm.guest("o", period, passes) > 0
        else:
            vm.start_session({"name": "instructions:u", "period": period})
            vm.guest("l", passes)
            assert vm.stop_session()["events"][0]["total"] == (
                instructions(passes))
        seconds = vm.cpu_seconds() - start
        taken = interrupts() - before
        vm.wait_for_degradation("throttled")
    print(f"{taken} interrupts in {seconds} s")
    assert 0 < taken <= limit * seconds


@on(EMULATED_X86 + EMULATED_ARM)
@pytest.mark.parametrize("rdpmc", [True, False], ids=["rdpmc", "read"])
def test_read_paths(host, rdpmc):
    times = 200
    under_tcg = host.vendor == "arm"
    with (setting(host, _USER_READS[host.arch.name], int(rdpmc)),
          Vm(host, "source=host", **(
              {"accel": "tcg", "cpu": "neoverse-n1"} if under_tcg else {}))
          as vm):
        assert vm("query-vpmu")["host"]["rdpmc"] == rdpmc
        for index, event in enumerate(("cycles", "branches", "loads"), 1):
            vm.guest("p", index, vm.codes[event])
        with host.tracing(vcpu_thread(vm), [_READS]) as reads:
            total = vm.guest("x", times, 1)
        print(f"{reads[0]} reads")
        assert reads[0] < times / 10 if rdpmc else reads[0] >= times
        if under_tcg:
            assert total > times * instructions(1)
        else:
            assert total == times * instructions(1)
