# SPDX-License-Identifier: GPL-2.0-or-later
"""Four events, on a host that has two counters free."""

from collections.abc import Iterable, Iterator

from ....nested.linux import Linux
from .rivals import Rivals, on_workload

_ROW = "{:<20}  {:>12}  {:>22}  {:>22}"
_FREE = 2
_ROUNDS = 30
# None of them fits a fixed counter.
_EVENTS = {
    "amd": {"instructions": "rc0", "branches": "rc2", "conditional": "rd1",
            "returns": "rc8"},
    "intel": {"branches": "rc4", "taken": "r20c4", "calls": "r02c4",
              "returns": "r08c4"},
}


def _count(guest: Linux, codes: Iterable[str]) -> list[int]:
    events = ",".join(f"{code}:u" for code in codes)
    report = guest.shell.run(on_workload(f"perf stat -x ';' -e {events}",
                                         _ROUNDS))
    return [int(line.split(";")[0]) for line in report.splitlines()
            if ";" in line]


def _warnings(guest: Linux) -> str:
    reasons = {data["reason"]
               for data in guest.qmp.events_named("VPMU_DEGRADED")}
    return ", ".join(sorted(reasons)) or "none"


def table(rivals: Rivals) -> Iterator[str]:
    events = _EVENTS[rivals.host.vendor]
    guests = rivals.by_name.values()
    alone = _count(rivals.kvm, events.values())
    for guest in guests:
        guest.qmp("query-status")
        guest.qmp.events.clear()
    with rivals.host.counters_left(_FREE):
        crowded = [_count(guest, events.values()) for guest in guests]

    yield f"{len(events)} events on {_FREE} free counters (error)"
    yield _ROW.format("event", "all free", *rivals.by_name)
    for name, truth, *counts in zip(events, alone, *crowded):
        yield _ROW.format(name, truth, *(f"{count} ({count / truth - 1:+z.1%})"
                                         for count in counts))
    yield _ROW.format("VPMU_DEGRADED", "", *map(_warnings, guests))
