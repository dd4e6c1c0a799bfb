# SPDX-License-Identifier: GPL-2.0-or-later
"""The events that the guest's own perf has names for.

perf picks its tables by the CPU that it finds, so only a guest can list them.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ...config import GuestConfig
from ...guest import GuestError

COMMAND = ["perf", "list", "--json", "--deprecated", "hw", "cache", "pmu"]

_CORE_PMU = re.compile(r"cpu|default_core|armv[89]_\w+")
_GENERIC_TYPES = ("Hardware event", "Hardware cache event")
# Where each term lies in a raw code.
_SHIFTS = {"umask": 8, "edge": 18, "any": 21, "inv": 23, "cmask": 24}
# An event with another term needs a register of PEBS's, and is left out.
_TERMS = {*_SHIFTS, "event", "period", "offcore_rsp"}


@dataclass(frozen=True)
class Event:
    name: str
    # None for a generic event, whose code the kernel chooses.
    code: int | None = None
    offcore_response: int = 0
    is_deprecated: bool = False

    @property
    def encoding(self) -> str:
        return f"r{self.code:x}"


def lister(config: GuestConfig, folder: Path) -> GuestConfig:
    """A guest with the PMU of `config`, which runs COMMAND in `folder`."""
    return GuestConfig(
        COMMAND, arch=config.arch, cwd=folder, host_files="none",
        timeout=config.timeout, accel=config.accel, cpu=config.cpu,
        device=config.device, qemu=config.qemu, debian=config.suite.name)


def failure(status: int) -> GuestError:
    return GuestError(f"the guest's perf failed with status {status}")


def parse(listing: bytes) -> list[Event]:
    """The core PMU's events in the output of COMMAND."""
    events = []
    for entry in json.loads(listing, strict=False):
        pmu, _, terms = entry.get("Encoding", "").partition("/")
        if entry.get("EventType") in _GENERIC_TYPES:
            names = (entry["EventName"], entry.get("EventAlias"))
            events += [Event(name) for name in names
                       if name and "/" not in name]
        elif _CORE_PMU.fullmatch(pmu):
            values = _values(terms.rstrip("/"))
            if "event" in values and values.keys() <= _TERMS:
                events.append(Event(
                    entry["EventName"], _code(values, pmu.startswith("arm")),
                    values.get("offcore_rsp", 0),
                    entry.get("Deprecated") == "1"))
    return events


def _values(terms: str) -> dict[str, int]:
    pairs = (term.partition("=") for term in terms.split(","))
    # perf's older tables have "None" for a value of 0.
    return {name: int(value or "1", 0) for name, _, value in pairs
            if value != "None"}


def _code(values: dict[str, int], is_arm: bool) -> int:
    event = values["event"]
    # AMD has the event's upper bits at bit 32.
    code = event if is_arm else event & 0xff | event >> 8 << 32
    return code | sum(values.get(term, 0) << shift
                      for term, shift in _SHIFTS.items())
