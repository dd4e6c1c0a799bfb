# SPDX-License-Identifier: GPL-2.0-or-later
"""The lock file, and folders that are made from the files that it names."""

import argparse
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from ..util import files, paths
from ..util.report import Error, say
from . import downloads, mirrors
from .downloads import File
from .parts import Part

PATH = paths.SCRIPTS / "debian.lock"

# A variable, since it has to reach the commands that Ninja starts.
_VARIABLE = "VPMU_LOCKED"
_STAMP = ".made-from"
_OTHER = " or another"


class _Strict(argparse.Action):
    def __call__(self, *_: object, **__: object) -> None:
        os.environ[_VARIABLE] = "1"


def add_option(add_argument: Callable[..., object]) -> None:
    add_argument("--locked", action=_Strict, nargs=0,
                 help="refuse to build with other versions than debian.lock "
                 "names, if those cannot be had")


def is_strict() -> bool:
    return bool(os.environ.get(_VARIABLE))


def files_of(part: Part) -> list[File]:
    try:
        return [File(**entry)
                for entry in json.loads(PATH.read_bytes())[part.name]]
    except (ValueError, KeyError, TypeError) as error:
        raise Error(f"{PATH} has no sound entry for {part.name} ({error}); "
                    "restore it, or run scripts/update-lock") from error


def write(entries: dict[str, list[File]]) -> None:
    text = json.dumps({name: [asdict(file) for file in group]
                       for name, group in entries.items()}, indent=1)
    files.write_if_changed(PATH, f"{text}\n".encode())


def digest(part: Part) -> str:
    return files.digest(sorted(file.sha256 for file in files_of(part)))


def is_current(folder: Path, part: Part) -> bool:
    """Another version stays good until the lock changes, or is insisted on."""
    return files.read_stamp(folder / _STAMP) in (
        digest(part), digest(part) + ("" if is_strict() else _OTHER))


def made_from(part: Part, folder: Path, activity: str,
              fill: Callable[[Sequence[Path], Path], None]) -> Path:
    """Return `folder`, after `fill` has made it from the part's files."""
    if not is_current(folder, part):
        with files.locked(folder.with_name(f"{folder.name}.lock"), activity):
            if not is_current(folder, part):
                say(activity)
                taken = _fetch(part)
                with files.new_dir(folder) as partial:
                    fill([file.in_cache for file in taken], partial)
                    (partial / _STAMP).write_text(digest(part) + (
                        "" if taken == files_of(part) else _OTHER))
    return folder


def _fetch(part: Part) -> list[File]:
    locked = files_of(part)
    if all(file.is_cached for file in locked):
        return locked
    absent = downloads.fetch(locked, mirrors.every())
    if not absent:
        return locked

    lack = (f"{PATH.name} names {_describe(absent)}, which neither the cache "
            "nor a mirror has")
    remedy = f"set {mirrors.SNAPSHOT_VARIABLE} to a mirror that keeps it"
    if is_strict():
        raise Error(f"{lack}, and --locked allows no other; {remedy}")
    try:
        newest = part.newest()
    except Error as error:
        raise Error(f"{lack}; {remedy}. There is no newer one either: "
                    f"{error}") from error
    if not newest or downloads.fetch(newest, mirrors.every()):
        raise Error(f"{lack}; {remedy}. The mirror lacks the newest too")
    say(f"warning: {lack}. Taking the newest instead: "
        f"{_describe([file for file in newest if file not in locked])}. "
        f"To have the locked one, {remedy}, and add --locked")
    return newest


def _describe(group: Sequence[File]) -> str:
    return ", ".join(f"{file.package} {file.version}" for file in group)
