# SPDX-License-Identifier: GPL-2.0-or-later
"""Hosts on which a source cannot work, and those on which it just can."""

import pytest
from inner import Vm, refusal
from places import (ARM, EMULATED_X86, PARANOIA, UNPRIVILEGED, X86, altered,
                    essential, on, setting, under_kvm)
from support import host_perf
from support.qmp import QmpError
from support.vm import instructions


def check_sessions_alone(host):
    file = host.folder / "clock.data"
    with Vm(host, "source=none") as vm:
        assert vm("query-kvm")["enabled"]
        vm.start_session({"name": "cpu-clock:u", "frequency": 999},
                         file=str(file), call_graph=True)
        vm.guest("l", 300_007)
        vm.stop_session()
    found = [int(address, 16) for [address] in
             host_perf.script(file, "ip", "--hide-call-graph")]
    assert len(found) > 50 and set(found) <= set(vm.user_loop)


@essential
@on(EMULATED_X86)
def test_kvm_with_no_pmu(host):
    unload = "rmmod kvm_amd kvm"
    with altered(host,
                 f"{unload} && modprobe kvm enable_pmu=0 && modprobe kvm_amd",
                 f"{unload} && modprobe kvm_amd"):
        for source in ("host", "kvm", "auto"):
            message = refusal(host, f"source={source}")
            assert "no PMU" in message and "enable_pmu" in message
        check_sessions_alone(host)
        with Vm(host, "source=auto", "-accel", "tcg") as vm:
            assert vm("query-vpmu")["source"] == "tcg"
        assert "cannot fall back" in refusal(host, "source=kvm", "-accel",
                                             "tcg")


@on(EMULATED_X86)
def test_mediated_pmu(host):
    # This kernel is too old to have one, so only the parameter is mocked.
    folder = "/sys/module/kvm_amd/parameters"
    with altered(host, f"mount -t tmpfs mock {folder} && "
                 f"echo Y >{folder}/enable_mediated_pmu", f"umount {folder}"):
        message = refusal(host, "source=host")
        assert "mediated" in message and "source=kvm" in message
        with Vm(host, "source=kvm") as vm:
            assert vm.count("instructions", 1000) == instructions(1000)


@essential
@on(EMULATED_X86)
@pytest.mark.parametrize("accel, most", [("kvm", 1), ("tcg", 2)])
def test_paranoid_host(host, accel, most):
    options = {"accel": accel, "wrapper": UNPRIVILEGED}
    with setting(host, PARANOIA, most + 1):
        message = refusal(host, "source=host", **options)
        assert "perf_event_paranoid" in message and f"to {most}" in message
    with (setting(host, PARANOIA, most),
          Vm(host, "source=host", **options) as vm):
        assert vm.count("instructions", 1000) >= 100 * 1000


@on(EMULATED_X86)
def test_kvm_source_needs_no_privilege_but_says_what_it_lacks(host):
    with (setting(host, PARANOIA, 3),
          Vm(host, "source=kvm", wrapper=UNPRIVILEGED) as vm):
        assert vm.count("instructions", 1000) == instructions(1000)
        watch = vm("query-vpmu")["watch"]
        assert not watch["enabled"] and "free-counters" not in watch
        assert "perf_event_paranoid" in watch["reason"]
        with pytest.raises(QmpError, match="perf_event_paranoid"):
            vm.start_session("instructions")


@on(EMULATED_X86)
def test_event_that_fails_to_open_later(host):
    with (setting(host, PARANOIA, 1),
          Vm(host, "source=host", wrapper=UNPRIVILEGED) as vm):
        with setting(host, PARANOIA, 3):
            assert vm.count("branches", 1000) == 0
            vm.wait_for_degradation("unavailable")


@on(ARM)
def test_sessions_alone_on_arm(host):
    check_sessions_alone(host)


@on(ARM)
def test_host_source_under_arm_kvm(host):
    assert "source=kvm" in refusal(host, "source=host")


@on(X86 + ARM)
def test_tcg_source_under_kvm(host):
    assert "-accel tcg" in refusal(host, "source=tcg")


@under_kvm(X86)
def test_other_vendor(host, source):
    other = {"intel": "EPYC-Rome", "amd": "Skylake-Server"}[host.vendor]
    vendor = {"intel": "AuthenticAMD", "amd": "GenuineIntel"}[host.vendor]
    assert "vendor" in refusal(host, f"source={source}",
                               cpu=f"{other},vendor={vendor}")
