# SPDX-License-Identifier: GPL-2.0-or-later
"""timing=model, through Linux's drivers and perf's own formulas."""

import re
import statistics

import pytest

import meanings
import perf_tool
import workloads
from machines import GENOA, SAPPHIRE, SKYLAKE, V1, on

_TIMED = ("timing=model", "l1-latency=4", "llc-latency=60")
INTEL = SAPPHIRE.but("timed", vcpus=2, device=_TIMED)
# Its formulas take turns on its counters. Under -icount, a host that pauses
# the guest does not lengthen one turn.
OLD_INTEL = SKYLAKE.but("timed", device=_TIMED, packages=(),
                        qemu_args=("-icount", "shift=3"))
AMD = GENOA.but("timed", device=_TIMED)
ARM = V1.but("timed", device=_TIMED)
ALL = INTEL, AMD, ARM, OLD_INTEL

_CATEGORIES = {"retiring", "bad_speculation", "frontend_bound",
               "backend_bound"}
_BOUND_BY = {"chase": "backend_bound", "divide": "backend_bound",
             "branch": "bad_speculation", "code": "frontend_bound",
             "spin": "retiring"}
_STEPS = 200000
# So many runs of a routine outweigh the program's start.
_REPEATS = 8
# AMD has counters for one of these at a time.
_AMD_SECOND_LEVEL = ("retiring_group", "bad_speculation_group",
                     "frontend_bound_group", "backend_bound_group")


def on_each(*machines):
    return on(*machines, always=(INTEL, AMD, ARM))


def metrics(guest, names, routine):
    """Each as a percentage."""
    program = workloads.c_program(guest, "bottlenecks")
    # With each event only once, AMD's six counters are enough.
    merged = "--metric-no-group" if guest.machine == AMD else ""
    output = guest.run(f"perf stat --all-user {merged} -M {names} {program} "
                       f"{routine}")
    return {name.removeprefix("tma_"): float(share) for share, name in
            re.findall(r"([-\d.]+) (?:%|percent of \w+) +(\w+)", output)}


@on_each(*ALL)
@pytest.mark.parametrize("routine", _BOUND_BY)
def test_top_down_finds_the_bottleneck(guest, machine, routine):
    shares = metrics(guest, "PipelineL1" if machine == AMD else "TopdownL1",
                     routine)
    assert not shares.pop("smt_contention", 0)
    assert set(shares) == _CATEGORIES
    assert min(shares.values()) >= 0
    assert sum(shares.values()) == pytest.approx(100, abs=0.3)
    assert max(shares, key=shares.get) == _BOUND_BY[routine]


@on_each(*ALL)
@pytest.mark.parametrize("routine", ["chase", "divide"])
def test_the_back_end_is_split(guest, machine, routine):
    if machine == ARM:
        # Arm's formulas have no second level, but there is an event for it.
        program = workloads.c_program(guest, "bottlenecks")
        cycles, stalled, memory = perf_tool.values(
            guest, "cycles:u,stall_backend:u,stall_backend_mem:u",
            program + f" {routine}" * _REPEATS)
        memory, core = 100 * memory / cycles, 100 * (stalled - memory) / cycles
    else:
        names = (["backend_bound_memory", "backend_bound_cpu"]
                 if machine == AMD else ["memory_bound", "core_bound"])
        prefix = "" if machine == AMD else "tma_"
        # Skylake needs time for many turns.
        shares = metrics(guest, ",".join(prefix + name for name in names),
                         f"{routine} " * (100 if machine == OLD_INTEL else 1))
        memory, core = (shares[name] for name in names)
    assert (memory if routine == "chase" else core) > 70
    assert min(memory, core) >= 0 or machine == OLD_INTEL


@on_each(INTEL, AMD)
def test_the_second_level_adds_up(guest, machine):
    shares = {}
    for group in _AMD_SECOND_LEVEL if machine == AMD else ["TopdownL2"]:
        shares |= metrics(guest, group, "divide branch code spin")
    second = [shares[name] for name in set(shares) - _CATEGORIES]
    assert len(second) == 8 and min(second) >= 0
    # AMD's come from four runs, between which the guest's timer differs.
    assert machine != INTEL or sum(second) == pytest.approx(100, abs=0.5)


def address_of(guest, program, symbol):
    return int(guest.run(f"nm {program} | grep -w {symbol}").split()[0], 16)


@on_each(*ALL)
def test_samples_land_where_the_time_goes(guest):
    program = workloads.c_program(guest, "bottlenecks")
    [chasing, spinning] = (
        perf_tool.values(guest, "cycles:u", f"{program} {routine}")[0]
        for routine in ("chase", "spin"))
    assert chasing > 60 * _STEPS > 5 * spinning

    # A chase's cost depends on its pages, so count the run that is sampled.
    perf_tool.record(
        guest, "-e cycles:u -c 20011",
        f"perf stat -x, -o /tmp/sum -e cycles:u {program} chase spin")
    cycles = int(guest.run("grep cycles /tmp/sum").split(",")[0])
    samples = [sample for command, *sample in
               perf_tool.script(guest, "comm,ip,sym")
               if command.startswith("bottlenecks")]
    assert len(samples) == pytest.approx(cycles / 20011, rel=0.05)
    assert sum(name == "spin" for _, name in samples) == pytest.approx(
        spinning / 20011, rel=0.2)
    near_miss = {address_of(guest, program, symbol)
                 for symbol in ("missing_load", "after_load")}
    others = [int(ip, 16) for ip, name in samples
              if name not in ("spin", "link_nodes")]
    assert sum(ip in near_miss for ip in others) > 0.9 * len(others)


@on_each(INTEL, AMD, ARM)
def test_samples_of_misses_follow_their_instruction(guest):
    program = workloads.c_program(guest, "bottlenecks")
    perf_tool.record(guest, "-e L1-dcache-load-misses:u -c 1009",
                     f"{program} chase")
    after = address_of(guest, program, "after_load")
    hits = [int(ip, 16) for [ip] in perf_tool.script(guest, "ip")].count(after)
    assert hits == pytest.approx(_STEPS / 1009, abs=2)


@on_each(INTEL, AMD, ARM)
def test_exact_events_stay_exact(guest):
    loop = workloads.loop(guest, "mix", 100_003)
    cycles, instructions, branches = perf_tool.values(
        guest, "cycles:u,instructions:u,branches:u", loop.path)
    assert [instructions, branches] == [
        loop.listing.count(meanings.GENERIC[name])
        for name in ("instructions", "branches")]
    assert cycles != instructions


def division_cycles(guest, program):
    [cycles] = perf_tool.values(guest, "cycles:u", f"{program} divide")
    return cycles / _STEPS


@on_each(INTEL)
def test_lbr_has_modelled_cycles(guest):
    program = workloads.c_program(guest, "bottlenecks")
    perf_tool.record(guest, "-b -e instructions:u -c 50021",
                     f"{program} divide")
    laps = [int(entry.split("/")[5]) for entries in
            perf_tool.script(guest, "brstack") for entry in entries]
    assert statistics.median(laps) == pytest.approx(
        division_cycles(guest, program), abs=1)


@on_each(INTEL)
def test_pt_has_modelled_cycles(guest):
    program = workloads.c_program(guest, "bottlenecks")
    guest.run(f"{perf_tool.RECORD} -e intel_pt/cyc,mtc=0/u {program} divide")
    cycles = guest.run("perf script -D | awk '/ CYC 0x/ "
                       "{ sum += strtonum($NF) } END { print sum }'")
    assert int(cycles) > 0.95 * _STEPS * division_cycles(guest, program)


@on_each(ARM)
def test_spe_has_modelled_latencies(guest):
    program = workloads.c_program(guest, "bottlenecks")
    guest.run(f"{perf_tool.RECORD} -e arm_spe_0/load_filter=1/u -c 1021 "
              f"{program} chase")
    dump = guest.run("perf script -D | grep -E 'LAT [0-9]+ (ISSUE|TOT)'")
    issue, total = (map(int, re.findall(rf"(\d+) {name}", dump))
                    for name in ("ISSUE", "TOT"))
    # The third level has the nodes, and the second TLB most of their pages.
    assert statistics.median(b - a for a, b in zip(issue, total)) == (
        pytest.approx(60 + 7, abs=1))
