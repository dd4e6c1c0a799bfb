# SPDX-License-Identifier: GPL-2.0-or-later
"""A session's file, as Debian's perf reads it."""

import os
import re
import resource
from collections import Counter
from pathlib import Path

import pytest
from support.host_perf import perf, script
from support.qmp import QmpError, wait_until
from support.vm import INSTRUCTIONS, LOADS, USER_OFFSET, Vm, instructions
from vpmu.arch import X86_64
from vpmu.nested.hosts import paranoia

MISC_EXACT_IP = 1 << 14


def sampled(period, name="instructions:u"):
    return {"name": name, "period": period}


def offsets(vm, file):
    base = vm.loop_address + USER_OFFSET[vm.arch.name]
    return [int(ip, 16) - base for [ip] in script(file, "ip")]


def instruction_offsets(period, count):
    """Of the instructions that complete each period."""
    return [4 * ((period * n - 1) % INSTRUCTIONS) for n in range(1, count + 1)]


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "perf.data")


def test_samples_name_the_very_instruction(arch, file):
    Path(file).write_bytes(b"old" * 100000)
    with Vm(arch) as vm:
        vm.start_session(sampled(1009), file=file)
        vm.guest("l", 1000)
        assert vm.stop_session()["lost"] == 0
        assert offsets(vm, file) == instruction_offsets(
            1009, instructions(1000) // 1009)

        vm.start_session(sampled(37, "L1-dcache-loads:u"), id="t", file=file)
        vm.guest("l", 10)
        vm.stop_session("t")
        assert offsets(vm, file) == [12 * ((37 * n - 1) % LOADS) + 8
                                     for n in range(1, 1000 // 37 + 1)]


def test_fields(arch, file):
    with Vm(arch) as vm:
        space = vm.guest("a", 0)
        vm.start_session(sampled(1009), sampled(101, "cycles:k"), file=file)
        vm.guest("l", 100)
        user, kernel = vm.stop_session()["events"]

    rows = script(file, "comm,pid,cpu,misc,time,period,event", "--ns")
    task = (hex(space), str(space >> 12), "[000]")
    assert Counter((*row[:4], *row[5:]) for row in rows) == {
        (*task, "U", "1009", "instructions:u:"): instructions(100) // 1009,
        (*task, "K", "101", "cycles:k:"): kernel["total"] // 101}
    times = [float(row[4].rstrip(":")) for row in rows]
    assert 0 < times[0] < times[-1]
    assert f"# arch : {arch.name}" in perf("report", "-i", file,
                                           "--header-only")


@pytest.mark.parametrize("source, is_exact", [
    ("tcg", True),
    pytest.param("host", False, marks=pytest.mark.skipif(
        os.geteuid() != 0 and paranoia() > 2,
        reason="kernel.perf_event_paranoid is above 2"))])
def test_only_a_source_without_skid_claims_exact_addresses(source, is_exact,
                                                           file):
    with Vm(X86_64, device=f"vpmu,source={source}") as vm:
        vm.start_session(sampled(1_000_003, "cycles:u"), file=file)
        vm.guest("l", 200_000)
        vm.stop_session()
    flags = re.findall(r"PERF_RECORD_SAMPLE\(IP, (0x\w+)\)",
                       perf("report", "-D", "-i", file))
    assert {bool(int(misc, 16) & MISC_EXACT_IP) for misc in flags} == {
        is_exact}


def test_time_base(arch, file):
    with Vm(arch) as vm:
        vm.start_session("L1-dcache-loads:u", {
            **sampled(5 * INSTRUCTIONS), "time-base": True}, file=file)
        vm.guest("l", 100)
        vm.stop_session()
    assert Counter(map(tuple, script(file, "period,event"))) == {
        (str(5 * LOADS), "L1-dcache-loads:u:"): 20,
        (str(5 * INSTRUCTIONS), "instructions:u:"): 20}


def test_user_symbols(arch, file):
    with Vm(arch) as vm:
        space = vm.guest("a", 1)
        vm.start_session(sampled(1009), file=file)
        vm.guest("l", 100)
        vm.stop_session()
    start = vm.loop_address + USER_OFFSET[arch.name]
    symbols = Path(f"/tmp/perf-{space >> 12}.map")
    with symbols.open("x") as out:
        out.write(f"{start:x} 1000 the_loop\n")
    try:
        report = perf("report", "-i", file, "--stdio")
    finally:
        symbols.unlink()
    assert re.search(r"100\.00% .* \[\.\] the_loop", report), report


def test_flight_recorder(arch, file):
    with Vm(arch) as vm:
        vm.start_session(sampled(101), file=file, overwrite=True,
                         buffer_size=4096)
        vm.guest("l", 1000)
        assert vm.stop_session()["lost"] == 0
        kept = offsets(vm, file)
    assert 100 <= len(kept) <= 4096 // 32
    assert kept == instruction_offsets(
        101, instructions(1000) // 101)[-len(kept):]


def test_lost_samples_are_counted(arch, file):
    # Two instructions make more samples than the ring holds.
    with Vm(arch) as vm:
        vm.start_session(*[sampled(1)] * 64, file=file, buffer_size=4096)
        vm.guest("l", 200)
        lost = vm.stop_session()["lost"]
        told = [event["data"] for event in vm.qmp.events
                if event["event"] == "VPMU_DEGRADED"]
    assert lost > 0
    assert told[-1] == {"reason": "ring-full", "session": "s", "lost": lost}

    stats = perf("report", "-i", file, "--stats")
    written = int(re.search(r"SAMPLE events: +(\d+)", stats)[1])
    assert written + lost == 64 * instructions(200)
    assert "LOST events" in stats


def test_full_disk(arch, file):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    # Python ignores SIGXFSZ; inheriting that turns it into an error.
    with Vm(arch, preexec_fn=limit_file_size, restore_signals=False) as vm:
        vm.start_session(sampled(101), file=file)
        vm.guest("l", 10)
        wait_until(lambda: script(file, "ip"), "the first samples")
        vm.guest("l", 1000)
        with pytest.raises(QmpError, match="could not write.*too large"):
            vm("vpmu-session-stop", id="s")
        session = vm.session()
        assert {"reason": "write-failed", "session": "s",
                "lost": session["lost"]} in [
                    event.get("data") for event in vm.qmp.events]
    assert session["state"] == "stopped" and "too large" in session["error"]
    assert (len(script(file, "ip")) + session["lost"] ==
            (instructions(10) + instructions(1000)) // 101)


@pytest.mark.parametrize("overwrite", [False, True])
def test_quit(arch, file, overwrite):
    with Vm(arch) as vm:
        vm.start_session(sampled(1009), file=file, overwrite=overwrite)
        vm.guest("l", 1000)
        vm("quit")
        assert vm.wait_for_exit() == 0
    assert len(script(file, "ip")) == instructions(1000) // 1009


@pytest.mark.parametrize("mode", [os.O_RDWR, os.O_WRONLY | os.O_APPEND])
def test_descriptor_set_in_a_sandbox(arch, file, mode):
    descriptor = os.open(file, mode | os.O_CREAT)
    with Vm(arch, "-add-fd", f"fd={descriptor},set=4", "-sandbox",
            "on,obsolete=deny,elevateprivileges=deny,spawn=deny,"
            "resourcecontrol=deny", pass_fds=[descriptor]) as vm:
        os.close(descriptor)
        vm.start_session(sampled(1009), file="/dev/fdset/4")
        vm.guest("l", 1000)
        vm.stop_session()
    assert len(script(file, "ip")) == instructions(1000) // 1009
