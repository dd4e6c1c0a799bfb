# SPDX-License-Identifier: GPL-2.0-or-later
"""A finished profile, with names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple

# One number for each of a profile's events
Costs = Sequence[int]


def added(first: Costs, second: Costs, sign: int = 1) -> Costs:
    return [a + sign * b for a, b in zip(first, second)]


def printable(text: str) -> str:
    """A guest's name must not steer a terminal, or end a line of a file."""
    return text if text.isprintable() else "".join(
        each if each.isprintable() else ascii(each)[1:-1] for each in text)


class Location(NamedTuple):
    """Both are empty where there is no DWARF."""

    file: str = ""
    line: int = 0


@dataclass(eq=False)
class Function:
    name: str
    path: str
    address: int
    in_kernel: bool
    calls: int
    own: Costs
    inclusive: Costs
    location: Location = Location()
    # Its own costs again, if it has source lines
    lines: dict[Location, Costs] = field(default_factory=dict)
    # For each call's place and callee: the calls, and their inclusive costs
    callees: dict[tuple[Location, "Function"], Costs] = field(
        default_factory=dict)

    @property
    def object(self) -> str:
        return PurePath(self.path).name


@dataclass
class CallPath:
    """Its costs are the first one or two events, with those of its callees."""

    costs: Costs
    # By name and object. The first level has programs, with no object.
    callees: dict[tuple[str, str], "CallPath"] = field(default_factory=dict)


@dataclass
class Profile:
    events: Sequence[str]
    # By their own instructions, the most first
    functions: list[Function]
    root: CallPath
    # All that must be equal for two profiles to compare
    setting: Mapping[str, Any] = field(default_factory=dict)
    status: int = 0

    @property
    def totals(self) -> dict[str, int]:
        return self.by_event(sum(function.own[index]
                                 for function in self.functions)
                             for index in range(len(self.events)))

    @property
    def main_event(self) -> str:
        """That by which it is shown: cycles, if it has them."""
        return self.events[len(self.root.costs) - 1]

    def by_event(self, costs: Iterable[int]) -> dict[str, int]:
        return dict(zip(self.events, costs))
