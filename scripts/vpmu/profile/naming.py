# SPDX-License-Identifier: GPL-2.0-or-later
"""From QEMU's report of numbers to a profile with names and source lines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ..util.report import Error
from . import elf_file
from .link import EVENTS, Report
from .objects import CodeObject, Identity
from .results import CallPath, Function, Location, Profile, added, printable
from .symbolizer import PROGRAMS, Symbolizer

_Locations = Mapping[tuple[CodeObject, int], Location]


def profile_of(report: Report, symbolizer: Symbolizer,
               events: Sequence[str]) -> Profile:
    """`events` is EVENTS, or the first of them alone."""
    objects = [symbolizer.objects[row[1]] for row in report["function"]]
    functions = _functions(report, symbolizer, len(events))
    locations = _locate(report, objects)

    for number, _, entry, *_ in report["function"]:
        functions[number].location = locations.get((objects[number], entry),
                                                   Location())
    for number, address, *costs in report["instruction"]:
        lines = functions[number].lines
        location = locations.get((objects[number], address), Location())
        lines[location] = (added(lines[location], costs) if location in lines
                           else costs[:len(events)])
    for source, address, target, calls, *costs in report["arc"]:
        caller, callee = functions[source], functions[target]
        if caller is callee and source != target:
            _join(caller, calls, costs)
        elif calls:
            # One instruction can end several blocks.
            location = locations.get((objects[source], address), Location())
            before = caller.callees.get((location, callee),
                                        [0] * (1 + len(events)))
            caller.callees[location, callee] = added(before, [calls, *costs])

    shown = [function for function in dict.fromkeys(functions)
             if function.path and (function.calls or any(function.inclusive)
                                   or any(function.own))]
    for function in shown:
        # A frame that there was no room for has no inclusive cost.
        function.inclusive = [max(pair) for pair in
                              zip(function.inclusive, function.own)]
    shown.sort(key=lambda each: (-each.own[0], each.name, each.path))
    return Profile(events, shown, _paths(report, functions, len(events)))


def _join(function: Function, calls: int, costs: Sequence[int]) -> None:
    """QEMU has taken a jump within a JIT's function for a call."""
    function.calls -= calls
    function.inclusive = added(function.inclusive, costs, -1)


def _functions(report: Report, symbolizer: Symbolizer,
               width: int) -> list[Function]:
    """By QEMU's numbers."""
    rows = report["function"]
    identities = [Identity(symbolizer.programs[entry], "", 0)
                  if code == PROGRAMS
                  else symbolizer.objects[code].identify(entry)
                  for _, code, entry, *_ in rows]
    names = elf_file.demangle([each.name for each in identities])
    known: dict[Identity, Function] = {}
    for identity, name, (_, code, _, calls, *costs) in zip(identities, names,
                                                           rows):
        function = known.setdefault(identity, Function(
            printable(name), printable(identity.path), identity.address,
            symbolizer.objects[code].is_kernel, 0, [0] * width, [0] * width))
        function.calls += calls
        function.own = added(function.own, costs)
        function.inclusive = added(function.inclusive, costs[len(EVENTS):])
    return [known[identity] for identity in identities]


def _locate(report: Report, objects: Sequence[CodeObject]) -> _Locations:
    wanted: dict[CodeObject, set[int]] = defaultdict(set)
    for number, address, *_ in (*report["instruction"], *report["arc"]):
        wanted[objects[number]].add(address)
    for number, _, entry, *_ in report["function"]:
        wanted[objects[number]].add(entry)

    def look_up(code: CodeObject) -> _Locations:
        addresses = sorted(wanted[code])
        with suppress(Error):
            if code.dwarf:
                return {(code, address): Location(printable(file), line)
                        for address, (file, line) in
                        zip(addresses, code.dwarf.locations(addresses))}
        return {}

    with ThreadPoolExecutor() as pool:
        return {key: location for found in pool.map(look_up, wanted)
                for key, location in found.items()}


def _paths(report: Report, functions: Sequence[Function],
           width: int) -> CallPath:
    zero = [0] * min(width, 2)
    paths = {0: CallPath(zero)}
    for number, parent, function, *costs in report["path"]:
        key = functions[function].name, functions[function].object
        path = paths[number] = paths[parent].callees.setdefault(
            key, CallPath(zero))
        path.costs = added(path.costs, costs)
        if not parent:
            paths[0].costs = added(paths[0].costs, costs)
    return paths[0]
