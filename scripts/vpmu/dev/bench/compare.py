# SPDX-License-Identifier: GPL-2.0-or-later
"""Timing a case against the baseline, on a host whose speed drifts."""

import os
import statistics
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from ...config import GuestConfig
from ...util.report import Error, say
from .cases import BASELINE, Case
from .contender import Booter, Player
from .workloads import Workload

# So that there are quartiles.
MIN_ROUNDS = 4

# Seconds of the baseline and of the case, taken next to each other.
Pair = tuple[float, float]


@dataclass
class Comparison:
    case: Case
    boots: list[list[Pair]] = field(default_factory=list)
    remark: str = ""

    @property
    def ratios(self) -> list[list[float]]:
        return [[baseline / case if self.case.is_upstream else case / baseline
                 for baseline, case in pairs] for pairs in self.boots]

    @property
    def median(self) -> float:
        return statistics.median(chain(*self.ratios))


def compare(cases: Sequence[Case], workload: Workload, machine: GuestConfig,
            boots: int, rounds: int) -> list[Comparison]:
    """A QEMU process is a little fast or slow for life, so use several."""
    results = [Comparison(case) for case in cases]
    for boot in range(boots):
        say(f"{machine.arch.name}, {workload.name}: boot {boot + 1} of "
            f"{boots}")
        if not workload.program:
            for result in results:
                _race_boots(result, machine)
            continue
        for (cpu, debian), alike in groupby(
                results, lambda each: (each.case.cpu, each.case.debian)):
            _play(alike, replace(machine, cpu=cpu, debian=debian), rounds,
                  is_first_boot=not boot)
    return results


def _play(results: Iterable[Comparison], machine: GuestConfig, rounds: int,
          is_first_boot: bool) -> None:
    with closing(Player(BASELINE, machine)) as baseline:
        baseline.warm_up(_cores(machine))
        for result in results:
            if not result.case.is_slow:
                _add_rounds(result, baseline, machine, rounds)
            elif is_first_boot:
                _add_rounds(result, baseline, machine, MIN_ROUNDS)


def _cores(machine: GuestConfig) -> set[int]:
    """Host cores drift apart, so all guests use the same ones."""
    return set(sorted(os.sched_getaffinity(0))[-machine.vcpus:])


def _add_rounds(result: Comparison, baseline: Player, machine: GuestConfig,
                rounds: int) -> None:
    with closing(Player(result.case, machine)) as rival:
        rival.warm_up(_cores(machine))
        result.boots.append([_time_pair(baseline, rival, bool(number % 2))
                             for number in range(rounds)])
        if rival.checksum != baseline.checksum:
            raise Error(f"case '{result.case.name}' got a different result "
                        "from the workload")
        result.remark = rival.finish()


def _time_pair(baseline: Player, rival: Player, rival_first: bool) -> Pair:
    """Going first by turns cancels a steady drift."""
    order = (rival, baseline) if rival_first else (baseline, rival)
    seconds = {contender: contender.time_round() for contender in order}
    return seconds[baseline], seconds[rival]


def _race_boots(result: Comparison, machine: GuestConfig) -> None:
    """A boot cannot wait for its turn, so the two share a core."""
    with (closing(Booter(BASELINE, machine)) as baseline,
          closing(Booter(result.case, machine)) as rival,
          ThreadPoolExecutor(1) as pool):
        usual = pool.submit(baseline.time_boot, _cores(machine))
        seconds = rival.time_boot(_cores(machine))
        result.remark = rival.finish()
        result.boots.append([(usual.result(), seconds)])
