# SPDX-License-Identifier: GPL-2.0-or-later
"""The time of a compute workload, from rounds that alternate."""

import statistics
import time
from collections.abc import Callable, Iterator

from ....nested.hosts import EmulatedHost
from ....nested.linux import Linux
from ....util.report import Error
from .. import evidence
from ..contender import WARM_UP_ROUNDS, cpu_clock
from ..workloads import PROGRAM
from .rivals import RECORD, Rivals

_ROW = "{:<44}  {:<16}  {:<16}  {}"
_CASES: list[tuple[str, str, Callable[[evidence.Run], str]]] = [
    ("perf stat -e instructions,cycles,branches",
     f"perf stat -e instructions,cycles,branches ./{PROGRAM}",
     evidence.counted),
    ("perf record -c 1000003",
     f"{RECORD} -e cycles -c 1000003 ./{PROGRAM} && "
     "perf report --stdio --fields sample,comm", evidence.sampled),
]


class _Player:
    def __init__(self, guest: Linux, command: str) -> None:
        self._guest = guest
        self.checksum = self._rounds = self._steps = 0
        guest.shell.begin(command)
        for _ in range(WARM_UP_ROUNDS):
            self._play()

    def time_round(self) -> list[float]:
        """Seconds by the host's clock and, if it is emulated, real ones."""
        host = self._guest.host
        clocks = ([cpu_clock(host.guest.pid)]
                  if isinstance(host, EmulatedHost) and host.guest.pid else [])
        start = self._guest.cpu_seconds()
        real = [-time.clock_gettime(clock) for clock in clocks]
        self._play()
        real = [time.clock_gettime(clock) + begun
                for clock, begun in zip(clocks, real)]
        return [self._guest.cpu_seconds() - start, *real]

    def finish(self) -> evidence.Run:
        self._guest.shell.tell("quit")
        return evidence.Run(self._guest.shell.finish(), self._rounds,
                            self._steps)

    def _play(self) -> None:
        self._guest.shell.tell()
        self.checksum, steps = map(int, self._guest.shell.read_line().split())
        self._rounds += 1
        self._steps += steps


def _summary(ratios: tuple[float, ...]) -> str:
    low, median, high = statistics.quantiles(ratios, method="inclusive")
    return f"{median:.2f} ({low:.2f}-{high:.2f})"


def table(rivals: Rivals, rounds: int) -> Iterator[str]:
    yield "CPU time with source=host, as a ratio to KVM's own (quartiles)"
    yield _ROW.format("case", "host's clock", "emulating it", "evidence")
    for title, command, check in _CASES:
        kvm, ours = _Player(rivals.kvm, command), _Player(rivals.ours, command)
        ratios = []
        for number in range(rounds):
            seconds = {player: player.time_round() for player in
                       ((kvm, ours) if number % 2 else (ours, kvm))}
            ratios.append([a / b for a, b in zip(seconds[ours], seconds[kvm])])
        if ours.checksum != kvm.checksum:
            raise Error("the guests got different results from the workload")
        check(kvm.finish())
        own_clock, real, *_ = *map(_summary, zip(*ratios)), "-"
        yield _ROW.format(title, own_clock, real, check(ours.finish()))
