# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the guest's perf, and reading what it prints."""

from dataclasses import dataclass

RECORD = "perf record --no-buildid --no-buildid-cache --no-bpf-event"


@dataclass(frozen=True)
class Count:
    event: str
    value: int | None       # None if it was not counted
    percent_running: float


def user_mode(events):
    return ",".join(f"{event}:u" for event in events)


def stat(guest, events, command):
    """The counts, in the order of `events`, as counted and not scaled up."""
    output = guest.run(f"perf stat -x';' --no-scale -e '{events}' {command}")
    rows = [line.split(";") for line in output.splitlines() if ";" in line]
    return [Count(event, int(value) if value.isdigit() else None,
                  float(percent))
            for value, _, event, _, percent, *_ in rows if event]


def values(guest, events, command):
    return [count.value for count in stat(guest, events, command)]


def record(guest, options, command):
    """Write perf.data, with a buffer that is large enough to lose nothing."""
    guest.run(f"{RECORD} -m 256 {options} {command}")


def script(guest, fields):
    return [line.split() for line in
            guest.run(f"perf script -F {fields}").splitlines()]


def shares(guest):
    """The percentage of perf.data's events that fell in each symbol."""
    report = guest.run("perf report --stdio -q --sort symbol")
    return {words[2]: float(words[0].rstrip("%"))
            for words in map(str.split, report.splitlines())
            if words and words[0].endswith("%")}
