# SPDX-License-Identifier: GPL-2.0-or-later
"""The operator's sessions, on the host's perf events."""

import pytest
from inner import Vm, branches
from places import (ARM, EMULATED_ARM, EMULATED_X86, X86, counted, essential,
                    needs_linux, needs_root, on, under_kvm)
from support.qmp import QmpError
from support.vm import instructions, sampled_addresses, totals

PASSES = 300_007
PERIOD = 1_000_003


@under_kvm(X86 + ARM)
def test_totals_beside_the_guest_and_its_policy(host, source):
    with Vm(host, f"source={source},deny-events=branches", "-smp", "2") as vm:
        vm.start_session("instructions:u", "branches:u", "instructions:k")
        assert vm.count("instructions", PASSES) == counted(
            host, instructions(PASSES))
        session = vm.stop_session()
        vm.guest("l", PASSES)
        assert vm.session() == session

    user, taken, kernel = totals(session)
    assert user == counted(host, instructions(PASSES))
    assert taken == counted(host, branches(host, PASSES))
    assert 0 < kernel < user
    assert session["events"][0]["cpus"][1] == {"cpu-index": 1, "value": 0}
    if host.is_emulated:
        assert not any(event.get("estimated") for event in session["events"])


@essential
@under_kvm(X86 + ARM)
def test_samples_are_in_the_guests_loop(host, source):
    file = host.folder / f"loop-{source}.data"
    with Vm(host, f"source={source}") as vm:
        vm.start_session({"name": "instructions:u", "period": PERIOD},
                         file=str(file))
        vm.guest("l", PASSES)
        session = vm.stop_session()
    found = sampled_addresses(file)
    assert len(found) + session["lost"] == counted(
        host, instructions(PASSES) // PERIOD)
    # On real counters a sample skids, now and then out of the loop.
    assert sum(address in vm.user_loop for address in found) >= (
        instructions(PASSES) // PERIOD * (1 if host.is_emulated else 0.5))


@on(X86 + ARM)
@pytest.mark.parametrize("accel", ["kvm", "tcg"])
def test_no_address_is_the_hosts(host, accel):
    file = host.folder / f"all-{accel}.data"
    source = "kvm" if (accel, host.vendor) == ("kvm", "arm") else "host"
    with Vm(host, f"source={source}", accel=accel,
            cpu="max" if accel == "tcg" else None) as vm:
        vm.start_session({"name": "instructions", "period": 100_003},
                         file=str(file))
        # Each of these leaves the guest several times.
        vm.guest("x", 300, 1)
        vm.guest("l", PASSES // 10)
        vm.stop_session()
    found = sampled_addresses(file)
    assert found and set(found) <= vm.code_addresses


@under_kvm(X86 + ARM)
def test_options_for_tcg_are_refused(host, source):
    with Vm(host, f"source={source}", boot=False) as vm:
        with pytest.raises(QmpError, match="address-space"):
            vm.start_session("instructions", address_space=4096)
        with pytest.raises(QmpError, match="'branch-stack' needs source=tcg"):
            vm.start_session("instructions", branch_stack=True)
        assert vm("query-vpmu-sessions") == []


@under_kvm(EMULATED_X86)
def test_names_from_libpfm4(host, source):
    with Vm(host, f"source={source}") as vm:
        vm.start_session("RETIRED_INSTRUCTIONS:u",
                         "retired_far_control_transfers:u")
        vm.guest("l", 1000)
        assert totals(vm.stop_session()) == [instructions(1000), 1]


@needs_root
@under_kvm(EMULATED_X86 + EMULATED_ARM)
def test_session_that_takes_turns_says_so(host, source):
    if host.vendor == "arm":
        needs_linux(host, (6, 6), "an event misses EL0 as its turn begins")
    passes = 1_000_003
    with host.counters_left(1), Vm(host, f"source={source}") as vm:
        vm.start_session("instructions:u", "branches:u")
        vm.guest("l", passes)
        session = vm.stop_session()
        vm.wait_for_degradation("multiplexed")
    assert [event["estimated"] for event in session["events"]] == [True, True]
    assert totals(session) == pytest.approx([instructions(passes), passes],
                                            rel=0.1)
