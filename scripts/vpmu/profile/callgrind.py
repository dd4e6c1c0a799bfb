# SPDX-License-Identifier: GPL-2.0-or-later
"""callgrind.out, for KCachegrind and callgrind_annotate."""

import shlex
from collections.abc import Iterator

from .link import EVENTS
from .results import Costs, Function, Location, Profile, printable

NAME = "callgrind.out"
# The format allows no hyphen. These are Callgrind's own, where it has one.
_SHORT_NAMES = dict(zip(EVENTS, ("Ir", "Cycles", "Bm", "LLm", "D1mr", "I1mr",
                                 "DTLBmr")))
_UNKNOWN_FILE = "???"


class _Names:
    """Each is spelt out once. With a number first, none can pass for one."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        if name in self._numbers:
            return f"({self._numbers[name]})"
        self._numbers[name] = len(self._numbers) + 1
        return f"({self._numbers[name]}) {name.strip() or _UNKNOWN_FILE}"


def _numbers(*numbers: int) -> str:
    return " ".join(map(str, numbers))


def _body(functions: list[Function]) -> Iterator[str]:
    objects, files, names = _Names(), _Names(), _Names()
    current_file = ""

    def cost_line(location: Location, costs: Costs) -> Iterator[str]:
        nonlocal current_file
        if location.file != current_file:
            current_file = location.file
            yield f"fi={files(current_file)}"
        yield _numbers(location.line, *costs)

    for function in functions:
        current_file = function.location.file
        yield from ("", f"ob={objects(function.path)}",
                    f"fl={files(current_file)}", f"fn={names(function.name)}")
        lines = function.lines or {function.location: function.own}
        for location, costs in sorted(lines.items()):
            yield from cost_line(location, costs)
        for location, callee in sorted(function.callees, key=lambda call: (
                call[0], call[1].path, call[1].address, call[1].name)):
            calls, *inclusive = function.callees[location, callee]
            *change, line = cost_line(location, inclusive)
            yield from (*change, f"cob={objects(callee.path)}",
                        f"cfi={files(callee.location.file)}",
                        f"cfn={names(callee.name)}",
                        f"calls={calls} {callee.location.line}", line)


def text_of(profile: Profile) -> str:
    totals = _numbers(*profile.totals.values())
    return "\n".join([
        "# callgrind format", "version: 1", "creator: vpmu",
        f"cmd: {printable(shlex.join(profile.setting['command']))}",
        "positions: line",
        *(f"event: {_SHORT_NAMES[event]} : {event}" +
          (" (modelled)" if index else "")
          for index, event in enumerate(profile.events)),
        "events: " + " ".join(map(_SHORT_NAMES.__getitem__, profile.events)),
        f"summary: {totals}", *_body(profile.functions), "",
        f"totals: {totals}", ""])
