# SPDX-License-Identifier: GPL-2.0-or-later
"""How each of the project's C files is compiled, for the linters."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...arch import AARCH64, ARCHES, Arch
from ...util import paths, process

_GUEST_TESTS = paths.ROOT / "tests/guest"
_SANITIZED_TESTS = (paths.ROOT / "tests/fuzz", paths.ROOT / "tests/safety")
_GUEST_PROGRAMS = (paths.GUEST_SCRIPTS,
                   paths.SCRIPTS / "vpmu/calibration",
                   paths.SCRIPTS / "vpmu/dev/bench/programs",
                   paths.SCRIPTS / "vpmu/dev/bench/timing/programs",
                   paths.SCRIPTS / "vpmu/nested/programs",
                   paths.ROOT / "tests/nested/x86-kvm")
_GUEST_FLAGS = ["-std=gnu11", "-O2", "-Wall", "-Wextra"]
_NAME_MARKS = {"x86_64": "x86", "aarch64": "aarch64"}


@dataclass(frozen=True)
class Unit:
    source: Path
    variant: str        # tells apart the ways in which one file is compiled
    folder: Path
    flags: Sequence[str]
    triplet: str | None = None


def from_database(folder: Path, sources: Sequence[Path]) -> Iterator[Unit]:
    """Those of `sources` that the Meson build in `folder` compiles."""
    database = folder / "compile_commands.json"
    names = {source.name for source in sources}
    for entry in json.loads(database.read_text()) if database.exists() else []:
        if Path(entry["file"]).name not in names:
            continue
        source = (folder / entry["file"]).resolve()
        if source in sources:
            words = shlex.split(entry["command"])
            # The compiler comes first, and its outputs and input last.
            first = next(index for index, word in enumerate(words)
                         if word.startswith("-"))
            target = re.search(r"(\w+)-softmmu", entry["output"])
            yield Unit(source, target[1] if target else "host", folder,
                       words[first:words.index("-MD")])


def for_arm64_hosts(folder: Path, sources: Sequence[Path]) -> Iterator[Unit]:
    """Those that differ there, as the cross build in `folder` has them."""
    special = [source for source in sources
               if "kvm" in source.parent.name + source.name or
               "HOST_AARCH64" in source.read_text()]
    return (replace(unit, variant="arm64 host", triplet=AARCH64.triplet)
            for unit in from_database(folder, special))


def fuzz_flags() -> list[str]:
    glib = process.capture(["pkgconf", "--cflags", "glib-2.0"],
                           "cannot find glib")
    return ["-std=gnu11", "-O1", "-Wall", *shlex.split(glib),
            *(f"-I{paths.ROOT / folder}"
              for folder in ("tests/unit/include", ".", "include"))]


def of_fuzz_targets(sources: Sequence[Path]) -> Iterator[Unit]:
    flags = fuzz_flags()
    return (Unit(source, "host", paths.ROOT, flags) for source in sources
            if source.parent in _SANITIZED_TESTS)


def of_guests(sources: Sequence[Path]) -> Iterator[Unit]:
    for source in sources:
        if source.parent in _GUEST_PROGRAMS:
            yield from (Unit(source, arch.name, paths.ROOT, _GUEST_FLAGS,
                             arch.triplet) for arch in _arches_of(source))
        if not source.is_relative_to(_GUEST_TESTS):
            continue
        suite = _GUEST_TESTS / source.relative_to(_GUEST_TESTS).parts[0]
        for arch in _arches_of(source):
            folders = [_GUEST_TESTS, suite, *(
                path for path in sorted(suite.glob("*/"))
                if path.is_dir() and _arches_of(path) == [arch])]
            flags = [*_GUEST_FLAGS, *(f"-I{path}" for path in folders)]
            if suite.name == "bare":
                flags.append("-ffreestanding")
            yield Unit(source, arch.name, paths.ROOT, flags, arch.triplet)


def _arches_of(path: Path) -> list[Arch]:
    name = str(path.relative_to(paths.ROOT))
    named = [ARCHES[arch] for arch, mark in _NAME_MARKS.items()
             if mark in name]
    return named or list(ARCHES.values())
