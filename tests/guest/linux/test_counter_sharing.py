# SPDX-License-Identifier: GPL-2.0-or-later
"""Groups, multiplexing, and the counter that the NMI watchdog takes."""

import re

import meanings
import perf_tool
import workloads
from machines import MODELS, RESIZED, SMP, WATCHDOG, on


def _copies(event, number):
    return ",".join([event] * number)


def _counters_in_use(guest, name, copies):
    """Count one event many times over, and tell how many counted at once.

    The kernel rotates the events while the loop stands still, so each of the
    loop's events is seen by exactly as many copies as there are counters.
    """
    # It must outlast a whole rotation, also on a fast host.
    loop = workloads.loop(guest, "mix", 5_000_011)
    total = loop.listing.count(meanings.GENERIC[name])
    counts = perf_tool.stat(guest, _copies(f"{name}:u", copies), loop.path)
    assert len(counts) == copies
    for count in counts:
        assert 0 < count.value < total
        assert 0 < count.percent_running < 100
    in_use, remainder = divmod(sum(count.value for count in counts), total)
    assert remainder == 0
    return in_use


@on(*MODELS, *RESIZED, *SMP)
def test_multiplexing_loses_nothing(guest, machine):
    assert machine.counters == _counters_in_use(guest, "branches",
                                                machine.counters + 3)


@on(*MODELS, *RESIZED)
def test_group_fits_the_counters_or_is_refused(guest, machine):
    loop = workloads.loop(guest, "mix", 10_007)

    def count_group(size):
        return perf_tool.values(guest, f"{{{_copies('branches', size)}}}:u",
                                loop.path)

    assert count_group(machine.counters) == machine.counters * [
        loop.listing.count(meanings.BRANCHES)]
    assert count_group(machine.counters + 1)[-1] is None


@on(*WATCHDOG)
def test_watchdog_takes_a_counter(guest, machine):
    assert "NMI watchdog: Enabled" in guest.boot_log
    # Intel has a fixed counter for cycles as well.
    able = machine.counters + (machine.vendor == "intel")
    assert _counters_in_use(guest, "cycles", able + 2) == able - 1


def _interrupts(guest):
    table = guest.run("cat /proc/interrupts")
    return [int(re.search(rf"{kind}: +(\d+)", table)[1])
            for kind in ("NMI", "PMI")]


@on(*WATCHDOG)
def test_watchdog_interrupts_arrive(guest):
    # With watchdog_thresh=1, the period is a second's worth of TSC cycles.
    megahertz = re.search(r"tsc: Detected ([\d.]+) MHz", guest.boot_log)[1]
    period = float(megahertz) * 1e6
    loop = workloads.loop(guest, "spin", int(3.1 * period / 200))
    assert loop.listing.count(meanings.EVERYTHING) // period == 3

    before = _interrupts(guest)
    guest.run(loop.path)
    nmis, pmis = (new - old for new, old in zip(_interrupts(guest), before))
    assert nmis == pmis
    assert nmis in (3, 4)
