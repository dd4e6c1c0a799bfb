# SPDX-License-Identifier: GPL-2.0-or-later
"""A profile beside its baseline, and the limits on what may grow."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..util.report import Error
from .link import EVENTS
from .results import Profile, printable


class Limit(NamedTuple):
    event: str
    # As it was typed
    percent: str

    @staticmethod
    def parse(text: str) -> "Limit":
        found = re.fullmatch(r"([^=]+)=([0-9]{1,9}(\.[0-9]{1,9})?)%", text)
        if not found:
            raise Error(f"--limit {text}: give EVENT=N%, such as "
                        "instructions=0.5%")
        if found[1] not in EVENTS:
            raise Error(f"--limit {text}: the events are {', '.join(EVENTS)}")
        return Limit(found[1], found[2])


class Change(NamedTuple):
    name: str
    object: str
    before: int
    after: int
    calls_before: int = 0
    calls_after: int = 0

    @property
    def growth(self) -> int:
        return self.after - self.before


def _sums(profile: Profile, event: str | None) -> Counter[tuple[str, str]]:
    """Of calls, with no event. Addresses shift, so only names can match."""
    index = profile.events.index(event) if event else 0
    sums: Counter[tuple[str, str]] = Counter()
    for function in profile.functions:
        sums[function.name, function.object] += (function.own[index] if event
                                                 else function.calls)
    return sums


@dataclass(frozen=True)
class Comparison:
    baseline: Profile
    profile: Profile
    limits: Sequence[Limit]

    def totals(self) -> list[Change]:
        before = self.baseline.totals
        return [Change(event, "", before[event], total)
                for event, total in self.profile.totals.items()
                if event in before]

    def exceeded(self) -> list[Limit]:
        before, after = self.baseline.totals, self.profile.totals
        return [limit for limit in self.limits
                if 100 * (after[limit.event] - before[limit.event]) >
                Fraction(limit.percent) * before[limit.event]]

    @property
    def event(self) -> str:
        """That by which functions are ranked."""
        return [*(limit.event for limit in (*self.exceeded(), *self.limits)),
                EVENTS[0]][0]

    def functions(self) -> list[Change]:
        """Those whose own cost has changed, by their growth."""
        sums = [_sums(profile, event) for event in (self.event, None)
                for profile in (self.baseline, self.profile)]
        changes = [Change(*key, *(each[key] for each in sums))
                   for key in sums[0].keys() | sums[1].keys()]
        return sorted((change for change in changes if change.growth),
                      key=lambda change: (-change.growth, change[:2]))

    def differences(self) -> list[str]:
        """What makes the two hard to compare."""
        old, new = self.baseline.setting, self.profile.setting
        return [printable(f"the baseline has another {name}: "
                          f"{json.dumps(old.get(name))}, and not "
                          f"{json.dumps(value)}")
                for name, value in new.items() if old.get(name) != value]
