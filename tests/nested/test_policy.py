# SPDX-License-Identifier: GPL-2.0-or-later
"""A denied event counts nothing under KVM, with either source."""

import pytest
from inner import Vm, branches
from places import ARM, EMULATED_X86, X86, counted, essential, on, under_kvm
from support.qmp import QmpError
from support.vm import instructions
from vpmu.check.trial import Refusal

PASSES = 10_007
EVENTS = ("instructions", "cycles", "branches", "loads")


def counting(vm):
    return {event for event in EVENTS if vm.count(event, PASSES)}


@under_kvm(X86 + ARM)
@pytest.mark.parametrize("properties, expected", [
    ("deny-events=instructions+L1-dcache-loads", {"cycles", "branches"}),
    ("allow-events=@architectural,deny-events=cycles",
     {"instructions", "branches"}),
    ("allow-events=", set()),
], ids=["deny", "allow", "nothing"])
def test_at_start_up(host, source, properties, expected):
    with Vm(host, f"source={source},{properties}") as vm:
        assert counting(vm) == expected
        allowed = {event["name"] for event in vm("query-vpmu-events")
                   if event["allowed"]}
        assert allowed & set(EVENTS) == expected


@on(ARM)
def test_allow_list_of_which_all_is_denied(host):
    with Vm(host, "source=kvm,allow-events=cycles,"
            "deny-events=cycles+chain+sw_incr") as vm:
        assert not counting(vm)


@essential
@under_kvm(X86)
def test_at_run_time(host, source):
    def run():
        vm.guest("l", PASSES)
        return [(each["state"], each["value"]) for each in vm.counters()[:2]]

    def after(runs, branch_runs, state):
        return [(state, counted(host, runs * instructions(PASSES))),
                ("counting",
                 counted(host, branch_runs * branches(host, PASSES)))]

    with Vm(host, f"source={source}") as vm:
        vm.start_counters([vm.codes["instructions"], vm.codes["branches"]])
        assert run() == after(1, 1, "counting")
        vm("vpmu-set-policy", deny_events=["instructions"])
        assert run() == after(1, 2, "denied")
        vm("vpmu-set-policy")
        assert run() == after(2, 3, "counting")


@on(X86)
def test_host_source_tells_privilege_levels_apart(host):
    with Vm(host, "source=host,deny-events=instructions:k+cycles:u") as vm:
        assert counting(vm) == {"instructions", "branches", "loads"}


@on(X86 + ARM)
def test_kvm_source_cannot_at_start_up(host):
    with pytest.raises(Refusal, match="deny-events.*(:u|:k|privilege)"):
        Vm(host, "source=kvm,deny-events=cycles:u")


@on(X86)
def test_refused_policy_changes_nothing(host):
    with Vm(host, "source=kvm,deny-events=branches") as vm:
        with pytest.raises(QmpError, match=":u|:k|privilege"):
            vm("vpmu-set-policy", deny_events=["cycles:k"])
        assert vm("query-vpmu")["deny-events"] == ["branches"]
        assert counting(vm) == {"instructions", "cycles", "loads"}


@on(ARM)
def test_arm_policy_is_fixed_at_start_up(host):
    with Vm(host, "source=kvm,deny-events=branches") as vm:
        with pytest.raises(QmpError, match="start-up"):
            vm("vpmu-set-policy", deny_events=["cycles"])
        assert vm("query-vpmu")["deny-events"] == ["branches"]
        assert counting(vm) == {"instructions", "cycles", "loads"}


@under_kvm(EMULATED_X86)
def test_name_from_libpfm4(host, source):
    with Vm(host, f"source={source},"
            "deny-events=RETIRED_BRANCH_INSTRUCTIONS") as vm:
        assert counting(vm) == {"instructions", "cycles", "loads"}
