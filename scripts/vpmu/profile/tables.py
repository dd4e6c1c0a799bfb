# SPDX-License-Identifier: GPL-2.0-or-later
"""The tables of a profile, for a terminal and in Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .comparison import Change, Comparison
from .link import EVENTS
from .results import Profile

SUMMARY_NAME = "summary.md"

_TOP = 12
_CHANGED = 8
_LONGEST_NAME = 60


class _Table(NamedTuple):
    """Its last `names` columns have the guest's text, and the rest numbers."""

    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int


def _label(event: str) -> str:
    return event if event == EVENTS[0] else f"{event} (modelled)"


def _share(part: int, whole: int, sign: str = "") -> str:
    return f"{part / whole:{sign}.2%}" if whole else "new" if part else "-"


def _shortened(name: str) -> str:
    return (name if len(name) <= _LONGEST_NAME
            else name[:_LONGEST_NAME - 3] + "...")


def _top_functions(profile: Profile) -> _Table:
    event = profile.events.index(profile.main_event)
    total = profile.totals[profile.main_event]
    top = sorted(profile.functions, key=lambda each: -each.own[event])[:_TOP]
    return _Table(
        f"Top functions by {_label(profile.main_event)}",
        ["Self", "Inclusive", *(name.capitalize() for name in
                                reversed(profile.events[:event + 1])),
         "Calls", "Function", "Object"],
        [[_share(each.own[event], total), _share(each.inclusive[event], total),
          *(f"{count:,}" for count in (*reversed(each.own[:event + 1]),
                                       each.calls)), each.name, each.object]
         for each in top], names=2)


def _totals(profile: Profile) -> _Table:
    return _Table("Totals", ["Count", "Event"],
                  [[f"{total:,}", _label(event)]
                   for event, total in profile.totals.items()], names=1)


def _changed_functions(title: str, changes: Sequence[Change],
                       total: int) -> _Table:
    if len(changes) > _CHANGED:
        title += f": the first {_CHANGED} of {len(changes):,}"
    return _Table(
        title, ["Change", "Of total", "Of itself", "Calls", "Function",
                "Object"],
        [[f"{each.growth:+,}", _share(each.growth, total, "+"),
          _share(each.growth, each.before, "+"),
          f"{each.calls_after - each.calls_before:+,}", each.name, each.object]
         for each in changes[:_CHANGED]], names=2)


def _changes(comparison: Comparison) -> Iterator[_Table]:
    changes = comparison.functions()
    total = comparison.baseline.totals[comparison.event]
    for verb, some in (
            ("Grew", [each for each in changes if each.growth > 0]),
            ("Shrank", [each for each in changes[::-1] if each.growth < 0])):
        if some:
            yield _changed_functions(f"{verb} in {_label(comparison.event)}",
                                     some, total)
    yield _Table("Totals", ["Baseline", "Now", "Change", "Event"],
                 [[f"{each.before:,}", f"{each.after:,}",
                   _share(each.growth, each.before, "+"), _label(each.name)]
                  for each in comparison.totals()], names=1)


def verdicts(comparison: Comparison) -> list[str]:
    if status := comparison.profile.status:
        return [f"the command failed with status {status}"]
    totals = {each.name: each for each in comparison.totals()}
    exceeded = comparison.exceeded()
    return [f"{limit.event}: "
            f"{_share(total.growth, total.before, '+')} ({total.growth:+,}), "
            f"{'over' if limit in exceeded else 'within'} the limit of "
            f"{limit.percent}%"
            for limit in comparison.limits for total in [totals[limit.event]]]


def _plain(table: _Table) -> str:
    rows = [[_shortened(cell) for cell in row]
            for row in (table.heads, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    numbers = len(widths) - table.names
    return "\n".join([table.title, *(
        "  " + "  ".join(cell.rjust(width) if index < numbers
                         else cell.ljust(width) for index, (cell, width)
                         in enumerate(zip(row, widths))).rstrip()
        for row in rows)])


def for_terminal(profile: Profile, comparison: Comparison | None) -> str:
    tables = (_changes(comparison) if comparison
              else (_top_functions(profile), _totals(profile)))
    return "".join(f"\n{_plain(table)}\n" for table in tables)


def _code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def _markdown(table: _Table) -> str:
    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(text: str) -> str:
        # A backslash before a bar would undo that bar's own.
        return _code(re.sub(r"\\*\|", r"\\|", text))

    numbers = len(table.heads) - table.names
    return "\n".join([
        f"### {table.title}", "", row(table.heads),
        row(["--:"] * numbers + [":--"] * table.names),
        *(row([*cells[:numbers], *map(cell, cells[numbers:])])
          for cells in table.rows)])


def summary(comparison: Comparison) -> str:
    has_failed = comparison.profile.status or comparison.exceeded()
    outcome = (": failed" if has_failed else
               ": passed" if comparison.limits else "")
    notes = [*(f"- {each}" for each in verdicts(comparison)),
             *(f"- **Warning:** {_code(each)}"
               for each in comparison.differences())]
    return "\n\n".join(filter(None, [
        f"## Profile against the baseline{outcome}", "\n".join(notes),
        *map(_markdown, _changes(comparison))])) + "\n"
