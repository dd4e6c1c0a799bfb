# SPDX-License-Identifier: GPL-2.0-or-later
"""profile.json, which docs/profiling.rst describes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..util.report import Error
from .results import CallPath, Function, Profile, printable

NAME = "profile.json"
_VERSION = 1


def _path_rows(root: CallPath) -> Iterator[list[object]]:
    pending = [(0, "all", "", root)]
    while pending:
        depth, name, place, path = pending.pop()
        yield [depth, name, place, *path.costs]
        pending += [(depth + 1, *key, callee) for key, callee in
                    sorted(path.callees.items(), reverse=True)]


def _entry(profile: Profile, function: Function) -> dict[str, object]:
    source = function.location._asdict() if function.location.file else {}
    return {"name": function.name, "object": function.object,
            "calls": function.calls, "self": profile.by_event(function.own),
            "inclusive": profile.by_event(function.inclusive),
            "kernel": function.in_kernel, "path": function.path,
            "address": hex(function.address), **source}


def text_of(profile: Profile) -> str:
    """With a line for each function and path, so that two files diff well."""
    def rows(name: str, items: Iterator[object]) -> str:
        return f'"{name}": [\n' + ",\n".join(map(json.dumps, items)) + "\n]"

    head = {"version": _VERSION, "totals": profile.totals,
            "quality": {event: "modelled" if index else "exact"
                        for index, event in enumerate(profile.events)},
            "status": profile.status, "setting": profile.setting}
    return "{\n" + ",\n".join([
        *(f'"{name}": {json.dumps(value)}' for name, value in head.items()),
        rows("functions", (_entry(profile, function)
                           for function in profile.functions)),
        rows("paths", _path_rows(profile.root))]) + "\n}\n"


def _count(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(f"{value!r} is no count")
    return value


def _tree(rows: list[list[Any]]) -> CallPath:
    ancestors: list[CallPath] = []
    for depth, name, place, *costs in rows:
        ancestors[depth:] = [CallPath([_count(cost) for cost in costs])]
        if depth:
            ancestors[depth - 1].callees[name, place] = ancestors[depth]
    return ancestors[0]


def _parse(content: Any) -> Profile:
    if content["version"] != _VERSION:
        raise ValueError(f"its version is {content['version']!r}, and this "
                         f"vpmu reads {_VERSION}")
    events = list(content["totals"])
    profile = Profile(events, [
        Function(printable(entry["name"]), printable(entry["object"]), 0,
                 False, _count(entry["calls"]),
                 [_count(entry["self"][event]) for event in events],
                 [_count(entry["inclusive"][event]) for event in events])
        for entry in content["functions"]], _tree(content["paths"]),
        dict(content["setting"]), _count(content["status"]))
    if profile.totals != content["totals"]:
        raise ValueError("its functions do not add up to its totals")
    return profile


def read(folder: Path) -> Profile:
    """It has what a comparison needs, but no callers or lines."""
    path = folder / NAME
    try:
        return _parse(json.loads(path.read_bytes()))
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise Error(f"{path} is no profile: it lacks {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError,
            RecursionError) as error:
        raise Error(f"{path} is no profile: {error}") from error
