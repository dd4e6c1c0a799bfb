# SPDX-License-Identifier: GPL-2.0-or-later
"""Keeping a QEMU source tree equal to its origin.

The origin is DEBIAN, or the path of a tarball or a folder, which is only read.
"""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ..apt import lock, parts
from ..util import files, paths, process
from ..util.report import Error, say
from . import overlay

SERIES = "10.0"
DEBIAN = "debian"

_ORIGIN = ".origin"
_STATE = ".origin-state"
_NOT_SOURCE = ("build", "roms")
# A git clone has only a .wrap file for each.
_SUBPROJECTS = ("keycodemapdb", "berkeley-softfloat-3", "berkeley-testfloat-3")
_UEFI_RULES = "pc-bios/meson.build"

# The size and time of each file
_State = dict[str, list[int]]


def check(origin: str) -> None:
    path = Path(origin)
    if origin != DEBIAN and not (path / "VERSION" if path.is_dir()
                                 else path).is_file():
        raise Error(f"{origin} is neither a QEMU source tree nor a tarball")


def origin_of(tree: Path) -> str | None:
    return files.read_stamp(tree / _ORIGIN)


def identity(tree: Path) -> str:
    """Changes with each update that changes the tree."""
    return files.digest(origin_of(tree), files.read_stamp(tree / _STATE))


def is_current(origin: str, tree: Path) -> bool:
    if origin_of(tree) != origin:
        return False
    if origin == DEBIAN:
        return lock.is_current(tree, parts.QEMU)
    # A tarball may be deleted once it has been unpacked.
    return not os.path.exists(origin) or _saved_state(tree) == _state(origin)


def update(origin: str, tree: Path,
           discard_objects: Callable[[], None]) -> None:
    if is_current(origin, tree):
        return

    def fill(sources: Sequence[Path], partial: Path) -> None:
        [source] = sources
        state = _state(str(source))
        unpack(source, partial)
        (partial / _ORIGIN).write_text(origin)
        (partial / _STATE).write_text(json.dumps(state))
        # The time stamps of new sources say nothing about existing objects.
        discard_objects()

    check(origin)
    if origin == DEBIAN:
        lock.made_from(parts.QEMU, tree, "fetching QEMU's source", fill)
    elif origin_of(tree) == origin and os.path.isdir(origin):
        _follow_edits(origin, tree)
    else:
        with files.new_dir(tree) as partial:
            fill([Path(origin)], partial)


def unpack(source: Path, tree: Path) -> None:
    say(f"unpacking {source.name}")
    if source.is_dir():
        for name in _state(str(source)):
            overlay.replace_original(tree, name, source / name)
    else:
        _extract(source, tree)
    _check_version(source, tree)
    _skip_absent_firmware(tree)
    for name in _SUBPROJECTS:
        folder = tree / "subprojects" / name
        if folder.with_suffix(".wrap").exists() and not folder.exists():
            shutil.copytree(_debians_subprojects() / name, folder)


def _extract(tarball: Path, tree: Path, *members: str) -> None:
    process.capture(["tar", "--extract", "--no-same-owner", "--wildcards",
                     "--strip-components=1", "--file", tarball, *members],
                    f"cannot unpack {tarball}", cwd=tree)


def _debians_subprojects() -> Path:
    return lock.made_from(
        parts.QEMU,
        paths.cache_dir() / f"qemu-subprojects-{lock.digest(parts.QEMU)}",
        "fetching the subprojects that the clone lacks",
        lambda taken, into: _extract(
            taken[0], into, *(f"*/subprojects/{name}" for name in _SUBPROJECTS)
        )) / "subprojects"


def _follow_edits(origin: str, tree: Path) -> None:
    """Copy only what has changed, so that only that is compiled again."""
    old, new = _saved_state(tree), _state(origin)
    _check_version(Path(origin), Path(origin))
    changed = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    say(f"taking changes to {len(changed)} files from {origin}")
    # A folder may have taken the place of a file.
    for name in sorted(changed, key=new.__contains__):
        overlay.replace_original(tree, name, Path(origin, name))
    _skip_absent_firmware(tree)
    files.write_if_changed(tree / _STATE, json.dumps(new).encode())


def _saved_state(tree: Path) -> _State:
    state: _State = json.loads(files.read_stamp(tree / _STATE) or "{}")
    return state


def _state(origin: str) -> _State:
    found = [] if os.path.isdir(origin) else [origin]
    for folder, inner, names in os.walk(origin):
        inner[:] = [name for name in inner if name != ".git" and
                    not (folder == origin and name in _NOT_SOURCE)]
        found += [f"{folder}/{name}" for name in (*names, *inner)
                  if name != ".git" and
                  (name not in inner or os.path.islink(f"{folder}/{name}"))]
    return {path.removeprefix(f"{origin}/"):
            [status.st_size, status.st_mtime_ns]
            for path, status in zip(found, map(os.lstat, found))}


def _check_version(source: Path, tree: Path) -> None:
    version = (files.read_stamp(tree / "VERSION") or "").strip()
    if not version.startswith(f"{SERIES}."):
        found = f"QEMU {version}" if version else "no QEMU source tree"
        raise Error(f"{source} holds {found}; vpmu needs QEMU {SERIES}.x")


def _skip_absent_firmware(tree: Path) -> None:
    """Debian's tarball lacks the UEFI images that QEMU's build unpacks."""
    if not any((tree / "pc-bios").glob("edk2-*.bz2")):
        rules = tree / _UEFI_RULES
        files.write_if_changed(rules, rules.read_bytes().replace(
            b"if unpack_edk2_blobs", b"if false"))
