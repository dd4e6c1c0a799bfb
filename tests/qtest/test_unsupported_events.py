# SPDX-License-Identifier: GPL-2.0-or-later
"""An event that counts zero for want of a source is named, once."""

import re

import pytest
from support.qmp import QmpError
from support.vm import Vm, instructions
from vpmu.arch import AARCH64, X86_64
from vpmu.check.machine import has_pmu

MOST_WARNINGS = 128
OFFCORE_RSP0 = 0x1a6
FIXED_CTR_CTRL = 0x38d
GLOBAL_CTRL = 0x38f
PERFEVTSEL0 = 0x186
INSTRUCTIONS = {"x86_64": 0xc0, "aarch64": 0x08}


def warned_of(vm):
    return re.findall(r"warning: vpmu: event (.*) is not supported and "
                      r"counts zero", vm.log)


def degraded(vm):
    return vm.qmp.events_named("VPMU_DEGRADED")


@pytest.mark.parametrize("guest, cpu, code, name", [
    (X86_64, "SapphireRapids", 0x0879, "idq.dsb_uops"),
    (X86_64, "SapphireRapids", 0x0c000ca3, "cycle_activity.stalls_l1d_miss"),
    (X86_64, "Skylake-Server", 0x01a1, "uops_dispatched_port.port_0"),
    (X86_64, "EPYC-Genoa", 0x0027, "retired_cpuid_instructions"),
    (AARCH64, "neoverse-n1", 0x15, "l1d_cache_wb"),
    (AARCH64, "max", 0x8074, "sve_pred_spec"),
    # Only the qualifiers make these unsupported.
    (X86_64, "SapphireRapids", 0x02000151, "cpu/l1d.replacement,cmask=2/"),
    (X86_64, "EPYC-Rome", 0x018400c3,
     "cpu/ex_ret_brn_misp,cmask=1,inv,edge/"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_it_is_named_once(guest, cpu, code, name):
    with Vm(guest, cpu=cpu) as vm:
        assert [vm.guest("c", code, 10) for _ in range(2)] == [0, 0]
        vm("system_reset")
        vm.answer()
        vm.guest("c", code, 10)
        assert warned_of(vm) == [f"{name} (r{code:x})"]
        assert degraded(vm) == [{"reason": "unsupported-event", "event": name,
                                 "encoding": f"r{code:x}", "cpu-index": 0}]


def test_events_that_work_are_not(arch):
    with Vm(arch) as vm:
        codes = {int(event["encoding"][1:], 16)
                 for event in vm("query-vpmu-events") if "encoding" in event}
        assert INSTRUCTIONS[arch.name] in codes
        for code in codes:
            vm.guest("c", code, 1)
        assert (vm.log, degraded(vm)) == ("", [])


def test_nor_is_one_that_is_never_enabled():
    with Vm(X86_64) as vm:
        vm.guest("w", PERFEVTSEL0, 0x030879)
        assert vm.counters()[0]["encoding"] == "r0879"
        assert (vm.log, degraded(vm)) == ("", [])


def test_each_offcore_response_is_an_event_of_its_own():
    any_load, code_read, load_that_hits = 0x10001, 0x10004, 0x1c0001
    with Vm(X86_64, cpu="SapphireRapids") as vm:
        for response in (any_load, code_read, load_that_hits, code_read):
            vm.guest("w", OFFCORE_RSP0, response)
            vm.guest("c", 0x12a, 1)
        assert warned_of(vm) == [f"cpu/config=0x12a,offcore_rsp={response:#x}/"
                                 for response in (code_read, load_that_hits)]


@pytest.mark.skipif(has_pmu(), reason="this machine has a PMU")
def test_a_fixed_counter_that_the_host_cannot_feed():
    with Vm(X86_64, device="vpmu,source=host") as vm:
        vm.guest("w", FIXED_CTR_CTRL, 0x33)
        vm.guest("w", GLOBAL_CTRL, 3 << 32)
        assert warned_of(vm) == ["inst_retired.any_p (rc0)"]


def test_the_warnings_are_bounded(arch):
    codes = [0xee | umask << 8 for umask in range(MOST_WARNINGS + 50)]
    with Vm(arch) as vm:
        for code in codes:
            vm.guest("c", code, 1)
        *named, last = vm.log.splitlines()
        assert len(named) == len(warned_of(vm)) == MOST_WARNINGS
        assert last.endswith("further unsupported events are not named")
        encodings = [data.get("encoding") for data in degraded(vm)]
        assert encodings[:MOST_WARNINGS + 1] == [
            *(f"r{code:x}" for code in codes[:MOST_WARNINGS]), None]
        assert vm.guest("c", INSTRUCTIONS[arch.name], 10) == instructions(10)


def test_a_log_file_gets_it_too(arch, tmp_path):
    with Vm(arch, "-d", "unimp", "-D", tmp_path / "log") as vm:
        vm.guest("c", 0xee, 1)
        assert warned_of(vm) == ["ree"]
    assert "vpmu: event ree is not supported" in (tmp_path / "log").read_text()


def test_any_event_can_be_asked_about():
    names = ["r0879", "cpu/event=0xc4,umask=0x11/", "branches:k", "branches:u",
             "l1d.replacement", "cpu/l1d.replacement,cmask=2/"]
    with Vm(X86_64, device="vpmu,deny-events=branches:k", boot=False) as vm:
        answers = vm("query-vpmu-events", names=names)
        assert vm("query-vpmu-events", names=[]) == []
        with pytest.raises(QmpError, match="nearest is 'cycles'"):
            vm("query-vpmu-events", names=["branches", "cycels"])
    assert [answer["name"] for answer in answers] == names
    assert [(answer["encoding"], answer["quality"], answer["allowed"])
            for answer in answers] == [
        ("r0879", "unsupported", True), ("r11c4", "exact", True),
        ("r00c4", "exact", False), ("r00c4", "exact", True),
        ("r0151", "modelled", True), ("r2000151", "unsupported", True)]
