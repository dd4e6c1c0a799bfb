# SPDX-License-Identifier: GPL-2.0-or-later
"""CoreSight under Linux's drivers and perf."""

import re
import tempfile
from collections import Counter
from pathlib import Path

import workloads
from machines import A57, ARM_MAX, N1, on
from perf_selftests import SCRIPTS
from perf_tool import RECORD
from support.coresight_guest import status
from support.qmp import Qmp, wait_until

# Of each thread, from one CPU to the other.
MOVES = 4
# The driver reports this of each buffer that has filled.
FILLED = re.compile(r"Warning:\nAUX data detected collision .*")

_FOLDER = tempfile.TemporaryDirectory(prefix="vpmu-coresight-")
MONITOR = Path(_FOLDER.name, "qmp")
# Its kernel runs at EL2, where a thread's id is traced as a VMID.
TRBE = N1.but("trbe", vcpus=2, device=("spe=off",), qemu_args=(
    "-machine", "virtualization=on",
    "-qmp", f"unix:{MONITOR},server=on,wait=off"))
ETR = A57.but("etr", vcpus=2, device=("spe=off", "coresight=etr"))


def record(guest, options, rounds):
    """Return the program, and the name of each of its threads by its id."""
    program = workloads.c_program(guest, "coresight-calls")
    output = guest.run(f"{RECORD} {options} {program} {rounds}")
    return program, {tid: name for name, tid in
                     re.findall(r"^(left|right) (\d+)$", output, re.M)}


def decode(guest, kinds, fields):
    """Any other warning or error would be a line with no thread id."""
    # Apart, or a warning could land in the middle of a line.
    output = guest.run(f"perf script --itrace={kinds}e -F tid,{fields} "
                       ">decoded && cat decoded")
    rows = [line.split() for line in FILLED.sub("", output).splitlines()
            if line.strip()]
    assert all(row[0].isdigit() for row in rows)
    return rows


def entries(guest, program, threads):
    """How often each thread has run the first instruction of each function."""
    symbols = guest.run(f"nm {program} | grep -E ' (left|right)_'")
    functions = {address.lstrip("0"): name for address, _, name in
                 map(str.split, symbols.splitlines())}
    return Counter((threads.get(tid), functions[ip])
                   for tid, ip in decode(guest, "i1i", "ip")
                   if ip in functions)


def all_entries(rounds):
    return {("left", "left_round"): rounds, ("left", "left_leaf"): 2 * rounds,
            ("right", "right_round"): rounds,
            ("right", "right_leaf"): 3 * rounds}


@on(TRBE, ETR, always=[ETR])
def test_each_thread_has_its_own_calls(guest):
    # Only with -a does the ETR's driver keep clear of its races between CPUs.
    scope = "-a" if guest.machine is ETR else ""
    program, threads = record(guest, f"{scope} -e cs_etm//u", 100)
    assert entries(guest, program, threads) == all_entries(100)

    calls = {(threads.get(row[0]), row[3], row[6])
             for row in decode(guest, "b", "flags,ip,sym,addr")
             if row[1] == "call" and row[-1].startswith(("left_", "right_"))}
    assert calls == {
        ("left", "work", "left_round"), ("left", "left_round", "left_leaf"),
        ("right", "work", "right_round"),
        ("right", "right_round", "right_leaf")}


@on(TRBE)
def test_a_full_buffer_loses_no_instruction(guest):
    """The interrupt comes at half of it, and each CPU fills two thirds."""
    program, threads = record(guest, "-m 8,8 -e cs_etm//u", 800)
    assert entries(guest, program, threads) == all_entries(800)
    assert FILLED.search(guest.run("perf script --no-itrace"))


@on(ARM_MAX)
def test_address_filter(guest):
    program = workloads.c_program(guest, "coresight-calls")
    _, threads = record(
        guest, f"-e cs_etm//u --filter 'filter left_leaf / 2 @ {program}'",
        100)
    assert entries(guest, program, threads) == {("left", "left_leaf"): 200}


@on(TRBE)
def test_kernel(guest):
    name = "__arm64_sys_sched_setaffinity"
    address = guest.run(f"grep -m 1 -w {name} /proc/kallsyms").split()[0]
    _, threads = record(
        guest, f"-e cs_etm//k --filter 'filter 0x{address}/2'", 0)
    assert Counter(threads[tid] for tid, ip in decode(guest, "i1i", "ip")
                   if ip == address) == {"left": MOVES, "right": MOVES}


@on(TRBE)
def test_driver_hears_of_a_buffer_error(guest):
    qmp = Qmp(MONITOR)
    guest.run(f"({RECORD} -C 1 -e cs_etm//u & echo $! >pid; wait; touch ended)"
              " >/dev/null 2>&1 &")
    wait_until(lambda: status(qmp, 1)["state"] == "tracing", "the trace")
    qmp("x-vpmu-inject", cpu_index=1, fault="buffer-error")
    guest.run("kill -TERM $(cat pid); until [ -e ended ]; do sleep 0.1; done")
    assert "AUX data lost 1 times" in guest.run("perf script --no-itrace")


@on(TRBE)
def test_perfs_own_script(guest):
    """The others take minutes, in the decoder."""
    guest.run(f"{SCRIPTS}/coresight/memcpy_thread_16k_10.sh")
