# SPDX-License-Identifier: GPL-2.0-or-later
"""What the host does for each of a guest's context switches and samples.

Each figure is the difference between a long run and a short one, so that
starting perf cancels out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ....nested.linux import Linux
from ....util.report import Error
from .rivals import RECORD, Rivals, on_workload

_ROW = "{:<29}  {:>12}  {:>6}  {:>13}  {:>6}  {:>12}"
_TRACEPOINTS = {
    "system calls": "raw_syscalls:sys_enter",
    "exits": "kvm:kvm_exit",
    "exits to QEMU": "kvm:kvm_userspace_exit",
    "opens": "syscalls:sys_enter_perf_event_open",
}


@dataclass(frozen=True)
class _Unit:
    name: str
    short_run: str
    long_run: str
    # Prints how many of the unit the last run had.
    tally: str


def _switching(times: int) -> str:
    # Linux does not touch the PMU between two processes that share events.
    return ("perf stat -x ';' -o counts --no-inherit -e instructions,cycles,"
            f"context-switches ./ping-pong {times}")


def _sampling(period: int) -> str:
    return on_workload(f"{RECORD} -e instructions:u -c {period}", 8)


_UNITS = [
    # Only the switches away from the counted process are counted.
    _Unit("context switch", _switching(1000), _switching(5000),
          "awk -F ';' '/context-switches/ { print 2 * $1 }' counts"),
    _Unit("sample", _sampling(2_000_003), _sampling(200_003),
          "perf script -F ip | wc -l"),
]


def _measure(guest: Linux, command: str, tally: str) -> list[float]:
    """The tally, each tracepoint's count, and microseconds."""
    with guest.host.tracing(f"--pid={guest.pid}",
                            list(_TRACEPOINTS.values())) as counts:
        guest.shell.run(command)
    units = int(guest.shell.run(tally))
    # Again, since tracing takes time.
    start = guest.cpu_seconds()
    guest.shell.run(command)
    return [units, *counts, (guest.cpu_seconds() - start) * 1e6]


def table(rivals: Rivals) -> Iterator[str]:
    yield _ROW.format("the host's work for one", *_TRACEPOINTS, "microseconds")
    for unit in _UNITS:
        for name, guest in rivals.by_name.items():
            guest.shell.run(unit.short_run)
            units, *work = (long - short for short, long in zip(
                _measure(guest, unit.short_run, unit.tally),
                _measure(guest, unit.long_run, unit.tally)))
            if units < 100:
                raise Error(f"{name}: the long run has only {units} more of "
                            f"the unit '{unit.name}'")
            yield _ROW.format(f"{unit.name}, {name}",
                              *(f"{each / units:z.1f}" for each in work))
