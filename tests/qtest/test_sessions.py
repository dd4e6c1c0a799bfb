# SPDX-License-Identifier: GPL-2.0-or-later
"""Counting from outside, and the life of a session."""

import os

import pytest
from support.qmp import QmpError, connect_unix, wait_until
from support.vm import LOADS, Vm, instructions, totals
from vpmu.arch import X86_64

CYCLES = [{"name": "cycles"}]


def test_totals(arch):
    with Vm(arch, "-smp", "2") as vm:
        vm.start_session({"name": "instructions:u", "period": 1009},
                         "L1-dcache-loads:u", "stalled-cycles-backend",
                         "cycles:u", "cycles:k", "cycles")
        vm.guest("l", 1000)
        assert totals(vm.session())[0] == instructions(1000)
        vm.guest("l", 500)
        session = vm.stop_session()
        vm.guest("l", 1)
        assert vm.session() == session

    total = instructions(1000) + instructions(500)
    assert session["events"][0] == {
        "name": "instructions:u", "period": 1009, "total": total,
        "samples": total // 1009, "cpus": [{"cpu-index": 0, "value": total},
                                           {"cpu-index": 1, "value": 0}]}
    _, loads, stalls, user, kernel, both = totals(session)
    assert (loads, stalls, user) == (1500 * LOADS, 0, total)
    assert kernel > 0 and both == user + kernel


def test_many_at_once_beside_the_guest(arch):
    events = [{"name": "instructions:u", "period": 100000 + n}
              for n in range(64)]
    with Vm(arch, "-smp", "2") as vm:
        vm.start_session(*events, id="wide")
        vm.start_session("instructions:u", id="other", cpus=[1])
        vm.guest("s", 30011)
        # The guest checks its own counts, while these come and go.
        for n in range(14):
            vm.start_session({"name": "branches", "period": 997}, id=f"s{n}")
        with pytest.raises(QmpError, match="at most 16"):
            vm.start_session("cycles", id="more")
        for n in range(14):
            vm.stop_session(f"s{n}")
            vm("vpmu-session-delete", id=f"s{n}")
        total = vm.go_on()

        assert [(event["total"], event["samples"])
                for event in vm.stop_session("wide")["events"]] == [
                    (total, total // event["period"]) for event in events]
        assert vm.stop_session("other")["events"][0]["cpus"] == [
            {"cpu-index": 1, "value": 0}]


def test_address_space(arch):
    with Vm(arch) as vm:
        spaces = [vm.guest("a", n) for n in (0, 1)]
        for n, space in enumerate(spaces):
            # The low bits of CR3 and TTBR0 are no part of the address.
            vm.start_session("instructions:u", "instructions", id=f"s{n}",
                             address_space=space + 1)
        vm("stop")
        vm.start_session("instructions", id="all")
        before = [totals(vm.session(f"s{n}"))[1] for n in (0, 1)]
        vm("cont")
        for n, passes in [(0, 3), (1, 50), (0, 700)]:
            vm.guest("a", n)
            vm.guest("l", passes)
        vm("stop")
        first, second, [both] = (totals(vm.stop_session(name))
                                 for name in ("s0", "s1", "all"))
    assert first[0] == instructions(3) + instructions(700)
    assert second[0] == instructions(50)
    assert first[1] + second[1] - sum(before) == both


def test_firmware_and_reset(arch):
    with Vm(arch, boot=False) as vm:
        vm.start_session("instructions:u", "instructions:k")
        assert totals(vm.session()) == [0, 0]
        vm("cont")
        vm.answer()
        vm("system_reset")
        vm.answer()
        user, kernel = totals(vm.stop_session())
    # The guest runs one pass at each boot.
    assert user == 2 * instructions(1) and kernel > 0


def test_configuration_comes_back(arch, tmp_path):
    options = {"id": "a.b-c", "file": str(tmp_path / "é, x"), "cpus": [1],
               "buffer-size": 8192, "overwrite": True, "address-space": 4096,
               "branch-stack": True}
    events = [{"name": "CYCLES:k", "period": 5, "time-base": True},
              {"name": "branches"}]
    with Vm(arch, "-smp", "2", boot=False) as vm:
        vm("vpmu-session-create", **options, events=events)
        assert vm("query-vpmu-sessions") == [{
            **options, "state": "created", "lost": 0, "events": [
                {**event, "total": 0, "samples": 0,
                 "cpus": [{"cpu-index": 1, "value": 0}]} for event in events]}]
        assert "session a.b-c: created" in vm.hmp("info vpmu")


def test_refusals_change_nothing(arch, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    file = tmp_path / "never"
    sampled = {"name": "cycles", "period": 9}
    refusals = [
        ({"events": []}, "from 1 to 64 events, not 0"),
        ({"events": CYCLES * 65}, "from 1 to 64 events, not 65"),
        ({"events": [{"name": "instrucions"}]}, "nearest is 'instructions'"),
        ({"events": [{"name": "x" * 256}]}, "at most 255"),
        ({"events": [{"name": "cycles:pp"}]}, "not a modifier"),
        ({"events": [{"name": "node-stores"}]}, "not supported"),
        ({"events": [{"name": "cycles", "period": 0}]}, "period of zero"),
        ({"events": [{"name": "cycles", "time-base": True}]},
         "needs a period"),
        ({"events": [{**sampled, "time-base": True}, sampled]}, "no other"),
        ({"cpus": [1]}, "no vCPU 1"),
        ({"cpus": [1 << 32]}, "no vCPU 4294967296"),
        ({"cpus": [0, 0]}, "twice"),
        ({"cpus": []}, "'cpus' is empty"),
        ({"buffer-size": 4095}, "'buffer-size' must be"),
        ({"buffer-size": 1 << 40}, "'buffer-size' must be"),
        ({"id": ""}, "'id' must be"),
        ({"id": "s" * 65}, "'id' must be"),
        ({"id": "old"}, "exists already"),
        ({"file": str(tmp_path / "no/such")}, "no/such.*No such file"),
        ({"file": str(tmp_path)}, "Is a directory"),
        ({"file": str(tmp_path / "fifo")}, "fifo"),
        ({"file": "/dev/null"}, "not a regular file"),
        ({"file": "/dev/fdset/7"}, "fdset"),
        ({"file": f"{tmp_path}/./kept"}, "the file of session 'old'"),
    ]
    (tmp_path / "kept").write_text("precious")
    with Vm(arch, boot=False) as vm:
        vm("vpmu-session-create", id="old", events=CYCLES,
           file=str(tmp_path / "kept"))
        before = vm("query-vpmu-sessions")
        for change, message in refusals:
            with pytest.raises(QmpError, match=message):
                vm("vpmu-session-create", **{
                    "id": "s", "events": CYCLES, "file": str(file), **change})
        assert vm("query-vpmu-sessions") == before
    assert not file.exists()
    assert (tmp_path / "kept").read_text() == "precious"


def test_states(arch):
    def refuse(state, *verbs):
        for verb in verbs:
            with pytest.raises(QmpError, match=f"cannot {verb}.*'{state}'"):
                vm(f"vpmu-session-{verb}", id="s")
        assert vm.session()["state"] == state

    with Vm(arch, boot=False) as vm:
        vm("vpmu-session-create", id="s", events=CYCLES)
        refuse("created", "stop")
        vm("vpmu-session-start", id="s")
        refuse("running", "start", "delete")
        vm("vpmu-session-stop", id="s")
        refuse("stopped", "start", "stop")
        vm("vpmu-session-delete", id="s")
        for verb in ("start", "stop", "delete"):
            with pytest.raises(QmpError, match="no session 's'"):
                vm(f"vpmu-session-{verb}", id="s")


def test_plugged_cpu_joins():
    with Vm(X86_64, "-smp", "1,maxcpus=2", cpu="EPYC-Rome") as vm:
        vm.start_session("instructions", id="all")
        vm.start_session("instructions", id="first", cpus=[0])
        [slot] = [slot for slot in vm("query-hotpluggable-cpus")
                  if "qom-path" not in slot]
        vm("device_add", driver=slot["type"], **slot["props"])
        wait_until(lambda: len(vm("query-vpmu-counters")) == 2, "the CPU")
        assert [len(vm.stop_session(name)["events"][0]["cpus"])
                for name in ("all", "first")] == [2, 1]


def test_gdb_steps_one_instruction_at_a_time(arch, tmp_path):
    steps = 20
    with (Vm(arch, "-gdb", f"unix:{tmp_path}/gdb,server=on,wait=off",
             boot=False) as vm,
          connect_unix(tmp_path / "gdb") as gdb):
        vm.start_session({"name": "instructions", "period": 3})
        replies = b""
        for step in range(1, steps + 1):
            gdb.sendall(b"+$s#73")
            while replies.count(b"$T05") < step:
                received = gdb.recv(4096)
                assert received, "QEMU has ended"
                replies += received
            assert totals(vm.session()) == [step]
