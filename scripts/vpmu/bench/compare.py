# SPDX-License-Identifier: GPL-2.0-or-later
"""Timing a case against the baseline, on a host whose speed drifts."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from ..config import GuestConfig
from ..report import Error, say
from .cases import BASELINE, Case
from .contender import Contender


# Seconds of the baseline and of the case, in rounds next to each other.
Pair = tuple[float, float]


@dataclass
class Comparison:
    case: Case
    boots: list[list[Pair]] = field(default_factory=list)
    remark: str = ""


def compare(cases: Sequence[Case], machine: GuestConfig, boots: int,
            rounds: int) -> list[Comparison]:
    """A QEMU process is a little fast or slow for life, so use several."""
    results = [Comparison(case) for case in cases]
    for boot in range(boots):
        say(f"{machine.arch.name}: boot {boot + 1} of {boots}")
        with closing(Contender(BASELINE, machine)) as baseline:
            baseline.warm_up(_core())
            for result in results:
                _add_boot(result, baseline, machine, rounds)
    return results


def _core() -> int:
    """Host cores drift apart, so all guests use the same one."""
    return max(os.sched_getaffinity(0))


def _add_boot(result: Comparison, baseline: Contender, machine: GuestConfig,
              rounds: int) -> None:
    with closing(Contender(result.case, machine)) as rival:
        rival.warm_up(_core())
        result.boots.append([_time_pair(baseline, rival, bool(number % 2))
                             for number in range(rounds)])
        if rival.checksum != baseline.checksum:
            raise Error(f"case '{result.case.name}' got a different result "
                        "from the workload")
        result.remark = rival.finish()


def _time_pair(baseline: Contender, rival: Contender,
               rival_first: bool) -> Pair:
    """Going first by turns cancels a steady drift."""
    order = (rival, baseline) if rival_first else (baseline, rival)
    seconds = {contender: contender.time_round() for contender in order}
    return seconds[baseline], seconds[rival]
