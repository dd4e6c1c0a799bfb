# SPDX-License-Identifier: GPL-2.0-or-later
"""Hosts that lack events, or that describe themselves oddly."""

import re

import pytest
from inner import Vm, refusal
from places import EMULATED_ARM, EMULATED_X86, altered, on
from support.qmp import QmpError
from support.vm import LOADS, instructions
from vpmu.nested import variants
from vpmu.nested.hosts import Equipment

PASSES = 10_007
N1 = Equipment(device=(*Equipment.device, variants.LACKED_BY_N1))


def qualities(vm):
    return {event["name"]: event["quality"]
            for event in vm("query-vpmu-events")}


@on(EMULATED_ARM, N1)
def test_generic_name_takes_an_event_that_the_host_has(host):
    with Vm(host, "source=kvm") as vm:
        found = qualities(vm)
        # PMCEID tells of the first two, and only a trial of the others.
        assert [found[name] for name in (
            "ld_retired", "stall_backend_mem", "br_skip_retired",
            "mem_access_rd", "L1-dcache-loads")] == [
            *["unsupported"] * 3, *["measured"] * 2]
        with pytest.raises(QmpError, match="br_return_retired"):
            vm.start_session("br_return_retired")
        vm.start_session("L1-dcache-loads:u")
        vm.guest("l", PASSES)
        assert vm.stop_session()["events"][0]["total"] == LOADS * PASSES


@on(EMULATED_ARM, N1)
def test_guest_of_the_same_model_gets_an_equal_event(host):
    ld_retired = 0x06
    with Vm(host, "source=host", accel="tcg", cpu="neoverse-n1") as vm:
        assert vm("query-vpmu")["host"]["raw-events"]
        assert qualities(vm)["pc_write_retired"] == "unsupported"
        assert vm.guest("c", ld_retired, PASSES) >= LOADS * PASSES


@on(EMULATED_X86)
@pytest.mark.parametrize("source, cpu", [
    ("kvm", "EPYC-Rome"), ("host", "EPYC-Rome"), ("host", "EPYC-Milan")])
def test_event_that_fails_its_trial(host, source, cpu):
    with (host.quirk("x-lacked-events", "c8"),
          Vm(host, f"source={source}", cpu=cpu, boot=False) as vm):
        found = qualities(vm)
    assert (found["ex_ret_near_ret"], found["ex_ret_brn"]) == ("unsupported",
                                                               "measured")


@on(EMULATED_X86)
@pytest.mark.parametrize("accel, source", [("kvm", "kvm"), ("kvm", "host"),
                                           ("tcg", "host")])
def test_hybrid_model_with_one_type_of_core(host, accel, source):
    is_so = host.equipment.set_up == variants.EMPTY_HYBRID_PMU
    with (altered(host, ":" if is_so else variants.EMPTY_HYBRID_PMU,
                  ":" if is_so else "umount $pmus && rm -r /tmp/pmus"),
          Vm(host, f"source={source}", accel=accel) as vm):
        assert vm.count("instructions", PASSES) >= instructions(PASSES) / 3


@on(EMULATED_ARM)
def test_number_of_counters_needs_a_kvm_that_keeps_it(host):
    if host.linux_version < (6, 7):
        assert "before Linux 6.7" in refusal(host, "source=kvm,counters=3")
    else:
        with Vm(host, "source=kvm,counters=3") as vm:
            assert vm.guest("r", 0) >> 11 & 31 == 3


@on(EMULATED_ARM)
def test_watcher_leaves_a_fixed_counter_for_instructions_alone(host):
    """PMUv3p9 has one, which KVM does not give to a guest."""
    with Vm(host, "source=kvm", "-trace", "vpmu_host_open") as vm:
        promised = vm("query-vpmu")["counters"] + 1
        opened = re.findall(r"vpmu_host_open type 0 config (\w+)", vm.log)
    assert opened[-promised:] == ["0x0"] * promised
