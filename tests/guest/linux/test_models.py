# SPDX-License-Identifier: GPL-2.0-or-later
"""On each CPU model: the driver, perf's defaults, and the events' names."""

import re

import meanings
import perf_tool
import workloads
from kernel_log import complaints
from machines import (ACPI, ICELAKE, ICOUNT, MODELS, RESIZED, ROME, SAPPHIRE,
                      SMP, V1, WATCHDOG, on)

_ERROR = re.compile(r"error|fail|warning|cannot|couldn't|invalid|not counted",
                    re.IGNORECASE)
_DEFAULT_EVENTS = {*meanings.GENERIC, "branch-misses"}
_CACHE_EVENTS = {"L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads",
                 "LLC-load-misses"}
# Linux has no encoding for these, and never asks the PMU.
_UNMAPPED = {
    ROME: {"LLC-loads", "LLC-load-misses"},
}


@on(*MODELS, *SMP, *ICOUNT, *RESIZED, *WATCHDOG)
def test_driver_binds(guest, machine):
    log = guest.boot_log
    assert not complaints(log)
    if machine.vendor == "arm":
        name = "armv8_pmuv3_0" if machine == ACPI else "armv8_pmuv3"
        # The cycle counter is one more.
        assert (f"enabled with {name} PMU driver, {machine.counters + 1} "
                in log)
    else:
        driver = {"intel": "Intel", "amd": "AMD"}[machine.vendor]
        assert re.search(f"Performance Events:.* {driver} PMU driver", log)
        assert re.search(rf"generic registers: +{machine.counters}\n", log)


@on(*MODELS, ACPI)
def test_plain_perf_stat(guest, machine):
    loop = workloads.loop(guest, "mix", 3_000_000)
    output = guest.run(f"perf stat {loop.path}")
    assert not _ERROR.search(output)
    assert "<not supported>" not in output
    for name, event in meanings.GENERIC.items():
        count, remarks = re.search(rf"(\d+) +{name} (.*)", output).groups()
        # The kernel adds to it. A share of the time makes it an estimate.
        floor = 1 if remarks.rstrip().endswith("%)") else loop.listing.count(
            event)
        assert int(count) >= floor

    top_down = {name: float(percent) for percent, name in re.findall(
        r"([-\d.]+) (?:%|percent) .*?(retiring|frontend_bound|backend_bound|"
        r"bad_speculation)", output)}
    if machine in (ICELAKE, SAPPHIRE):
        assert top_down == {"retiring": 100, "frontend_bound": 0,
                            "backend_bound": 0, "bad_speculation": 0}
    elif machine == V1:
        # Arm's formulas move four cycles for each misprediction from the
        # front end to bad speculation, though the machine never stalls.
        assert top_down["retiring"] == 100 and top_down["backend_bound"] == 0
        assert top_down["frontend_bound"] <= 0 <= top_down["bad_speculation"]


@on(*MODELS, ACPI)
def test_detailed_perf_stat(guest, machine):
    program, _ = workloads.build_pattern(machine.arch, guest.folder,
                                         "many_heap_sorts")
    output = guest.run(f"perf stat -d {guest.install(program)}")
    assert not _ERROR.search(output)
    unmapped = _UNMAPPED.get(machine, set())
    assert set(re.findall(r"<not supported> +(\S+)", output)) == unmapped
    for name in (_DEFAULT_EVENTS | _CACHE_EVENTS) - unmapped:
        assert re.search(rf" [1-9]\d* +{name} ", output), name


@on(*MODELS, ACPI)
def test_plain_perf_record_of_a_75_25_program(guest):
    program = workloads.c_program(guest, "split")
    output = guest.run(f"perf record {program} 10000000")
    assert not _ERROR.search(output)
    # Without a PMU, perf would sample a timer instead.
    assert "cycles" in guest.run("perf evlist")
    shares = perf_tool.shares(guest)
    both = shares["three_quarters"] + shares["one_quarter"]
    assert both > 50
    assert 73 < 100 * shares["three_quarters"] / both < 77


@on(*MODELS, ACPI, *RESIZED)
def test_named_events(guest, machine):
    loop = workloads.loop(guest, "mix", 10_007)
    events = {**meanings.GENERIC,
              **meanings.OF_MODEL[machine.vendor, machine.model]}
    names = list(events)
    # Some of Intel's events fit only the first four counters.
    batch = min(machine.counters, 4 if machine.vendor == "intel" else 99)
    counted = []
    for first in range(0, len(names), batch):
        counted += perf_tool.values(
            guest, perf_tool.user_mode(names[first:first + batch]), loop.path)
    assert dict(zip(names, counted)) == {
        name: loop.listing.count(event) for name, event in events.items()}
