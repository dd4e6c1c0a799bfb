# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's perf finds the path that ran in its Intel PT traces."""

import re
from contextlib import closing

import pytest

import perf_selftests
import perf_tool
import workloads
from kernel_log import complaints
from machines import SAPPHIRE, SKYLAKE, on
from meanings import EVERYTHING
from operated_guest import OperatedGuest
from support import x86_program
from support.qmp import wait_until

# Each perf would spend seconds on the kernel's symbols, if it could see them.
TRACING = SAPPHIRE.but("pt", vcpus=2, packages=("gcc", "libc6-dev", "gdb"),
                       kernel_args=("sysctl.kernel.kptr_restrict=2",))
KPTR_RESTRICT = "/proc/sys/kernel/kptr_restrict"
# perf's script has time-outs, which a busy host would set off.
UNHURRIED = TRACING.but("icount", qemu_args=("-icount", "shift=0,sleep=off"))
LENGTH = 20000
PAGE = 4096
# At a real-time priority, perf empties a small buffer before it is full.
RECORD = "perf record -qN --no-bpf-event -r 1"


def random_program(guest, seed, length=LENGTH, **options):
    program = x86_program.build(guest.folder, seed, length,
                                **{"cpus": guest.machine.vcpus, **options})
    return program, guest.install(program.file)


def rows(output):
    assert "trace error" not in output and "lost" not in output
    # Debian's perf lacks the helper that reads a 32-bit vDSO.
    return [line.split() for line in output.splitlines()
            if "perf-read-vdso32" not in line]


def path(guest):
    return [int(ip, 16) for ip, in rows(
        guest.run("perf script --itrace=i1ie -F ip"))]


def branches_command(kinds="b"):
    return f"perf script --itrace={kinds}e -F ip,addr"


def parse_branches(output):
    """An end of 0 is where the trace leaves for the kernel, or comes back."""
    pairs = [(int(words[0], 16), int(words[-1], 16)) for words in rows(output)]
    return [pair for pair in pairs if all(pair)]


def branches(guest, kinds="b"):
    return parse_branches(guest.run(branches_command(kinds)))


def trace_size(guest):
    return sum(int(size, 16) for size in re.findall(
        r"PERF_RECORD_AUX offset: \w+ size: (\w+) flags: 0 ",
        guest.run("perf script -D --no-itrace | grep 'RECORD_AUX '")))


@pytest.mark.parametrize("seed, options", enumerate([
    "-e intel_pt//u", "-e intel_pt//u --per-thread", "-e intel_pt/cyc/u",
    "-e intel_pt/noretcomp,mtc=0,psb_period=0/u"]))
@on(TRACING)
def test_every_branch(guest, seed, options):
    program, file = random_program(guest, seed)
    guest.run(f"{RECORD} {options} {file}")
    assert branches(guest) == program.branches()


@on(SKYLAKE)
def test_older_model(guest):
    test_every_branch(guest, 10, "-e intel_pt//u")


@pytest.mark.parametrize("bits", [64, 32])
@on(TRACING)
def test_every_instruction_and_call(guest, bits):
    program, file = random_program(guest, 4, bits=bits)
    guest.run(f"{RECORD} -e intel_pt//u {file}")
    assert path(guest) == program.path
    assert branches(guest, "c") == program.branches("call")
    assert perf_tool.values(guest, "instructions:u", file) == [
        len(program.path)]


# INT3 is counted, but shows in a trace as an exception.
@pytest.mark.parametrize("name, breakpoints", [
    ("page-faults", 0), ("strings", 0), ("signals", 2 * 50)])
@on(TRACING)
def test_two_processes_at_once(guest, name, breakpoints):
    loop = workloads.loop(guest, name, 50, processes=2)
    guest.run(f"{RECORD} -e intel_pt//u {loop.path}")
    assert len(path(guest)) + breakpoints == loop.listing.count(EVERYTHING)


@on(TRACING)
def test_kernel(guest):
    program, file = random_program(guest, 5, length=3000)
    guest.run(f"echo 0 >{KPTR_RESTRICT}")
    guest.run(f"{RECORD} --kcore -o kernel.data -e intel_pt// {file}")
    found = rows(guest.run("perf script -i kernel.data --itrace=be "
                           "-F ip,sym,addr"))
    guest.run(f"rm -r kernel.data; echo 2 >{KPTR_RESTRICT}")

    ours = set(program.path)
    pairs = [(int(ip, 16), int(to, 16)) for ip, _, _, to, _ in found]
    assert [pair for pair in pairs if ours.issuperset(pair)] == (
        program.branches())
    assert [(name, to) for _, name, _, _, to in found].count(
        ("x64_sys_call", "__x64_sys_sched_setaffinity")) == (
            program.system_calls)


@on(TRACING)
def test_address_filters(guest):
    program, file = random_program(guest, 6)
    chosen = (1, 4, 7, 10)
    filters = ",".join(f"filter f{number} @ {file}" for number in chosen)
    guest.run(f"{RECORD} -e intel_pt//u --filter '{filters}' {file}")
    expected = [address for address in program.path if any(
        first <= address <= last
        for first, last in map(program.functions.__getitem__, chosen))]
    assert expected and path(guest) == expected


@pytest.mark.parametrize("terms", ["ptw", "ptw,fup_on_ptw,cyc",
                                   "ptw,fup_on_ptw,branch=0", "ptw=0"])
@on(TRACING)
def test_ptwrite(guest, terms):
    program = workloads.c_program(guest, "x86/ptwrite")
    guest.run(f"{RECORD} -e intel_pt/{terms}/u {program}")
    found = rows(guest.run("perf script --itrace=we -F synth,ip,sym"))
    wanted = [value for number in range(3000) for value in
              [0xabc, number << 32 | 0xabc][:2 if number % 3 else 1]]
    assert [int(row[row.index("payload:") + 1], 16) for row in found] == (
        [] if terms == "ptw=0" else wanted)
    # Without a FUP, perf gives the address of the last branch that it knows.
    assert "fup" not in terms or {row[-1] for row in found} == {"note"}


@on(TRACING)
def test_many_wraps(guest):
    program, file = random_program(guest, 7, length=150000, cpus=1)
    guest.run(f"taskset 1 {RECORD} -e intel_pt/cyc,noretcomp/u -m,4 {file}")
    assert trace_size(guest) > 10 * 4 * PAGE
    assert branches(guest) == program.branches()


@on(TRACING)
def test_snapshot(guest):
    program, file = random_program(guest, 7, length=150000, cpus=1)
    guest.run(f"taskset 1 {RECORD} --snapshot=e -m,4 "
              f"-e intel_pt/psb_period=0/u {file}")
    last = branches(guest)
    assert 1000 < len(last) < len(program.branches())
    assert last == program.branches()[-len(last):]


def test_migration(tmp_path):
    def stop_in_mid_trace():
        guest.qmp("stop")
        if any(unit["state"] == "tracing" and unit["written"] > PAGE
               for cpu in guest.qmp("query-vpmu-counters")
               for unit in cpu["traces"]):
            return True
        guest.qmp("cont")
        return False

    machine = TRACING.but("migrating", packages=())
    with closing(OperatedGuest(machine, tmp_path)) as guest:
        # Long strings make it last for seconds, unless they are of bytes.
        program, file = random_program(guest, 8, length=60000, room=1 << 24,
                                       unit=2)
        # A mounted share blocks migration.
        guest.run("umount --all --lazy --types 9p,virtiofs")
        guest.finish_with(f"{RECORD} -e intel_pt//u {file} && "
                          f"{branches_command()} && echo log && dmesg -t")
        wait_until(stop_in_mid_trace, "the trace")
        guest.migrate()
        guest.qmp("cont")
        output, log = guest.last_output().split("log\n")
    assert parse_branches(output) == program.branches()
    assert not complaints(log)


@on(TRACING)
def test_gdb_steps_backwards(guest):
    program, file = random_program(guest, 9, length=500, cpus=1)
    steps = 60
    # The breakpoint is on the first of the three instructions that exit.
    *ran, stop, _, _ = program.path
    commands = ["starti", "record btrace pt", f"break *{stop}",
                "continue", "info record",
                *steps * ["reverse-stepi", "p/x $pc"]]
    output = guest.run("gdb -batch " + " ".join(
        f"-ex '{command}'" for command in commands) + f" {file}")
    assert f"Recorded {len(ran)} instructions" in output
    assert [int(pc, 16) for pc in re.findall(r"= (0x\w+)", output)] == (
        ran[::-1][:steps])


@on(UNHURRIED)
def test_perfs_own_script(guest):
    guest.run("ln -sf gcc /usr/bin/cc")
    output = guest.run(f"{perf_selftests.SCRIPTS}/test_intel_pt.sh")
    verdicts = re.findall(r"^--- Test (.*?) +---\n(?:.*\n)*?(.*)\n(?=---)",
                          output, re.MULTILINE)
    assert len(verdicts) == 14
    assert {title: verdict for title, verdict in verdicts
            if verdict != "OK"} == {
        "tracing self-modifying code that uses jitdump":
            "SKIP: Include file jitdump.h not found",
        "power events": "SKIP: power_event_trace is not supported",
        "with TNT packets disabled": "SKIP: tnt_disable is not supported",
        "with event_trace": "SKIP: event_trace is not supported"}
