# SPDX-License-Identifier: GPL-2.0-or-later
"""What a guest has kept for its profiles, in a folder beside them.

scripts/guest/keep-symbols.sh writes it:

    .vpmu-symbols/build-ids/        perf's cache of programs and libraries
    .vpmu-symbols/kallsyms-BOOT     the kernel's symbols
    .vpmu-symbols/PROFILE/          by a hash of the profile's two ends
        kallsyms                    a link to one of those
        perf-PID.map                a JIT's symbols
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..util import files

_STORE = ".vpmu-symbols"
_MAGIC = b"PERFILE2"
_END_BYTES = 4096


def profile_at(name: str) -> Path | None:
    """perf record --kcore and --threads make a folder."""
    path = Path(name, "data") if os.path.isdir(name) else Path(name)
    with suppress(OSError, ValueError):
        if path.is_file():
            with open(path, "rb") as file:
                return path.resolve() if file.read(8) == _MAGIC else None
    return None


def folder_of(profile: Path) -> Path:
    with open(profile, "rb") as file:
        ends = file.read(_END_BYTES)
        file.seek(max(profile.stat().st_size - _END_BYTES, 0))
        ends += file.read()
    return profile.parent / _STORE / hashlib.md5(
        ends, usedforsecurity=False).hexdigest()


def share(original: Path, derived: Path) -> None:
    """Give a profile that perf inject has made the symbols of its source."""
    source, target = folder_of(original), folder_of(derived)
    with suppress(OSError):
        if source.exists() and not target.exists():
            files.link(target, os.path.relpath(source, target.parent))


def gather(profiles: Sequence[Path], view: Path) -> None:
    """Fill `view` as scripts/guest/guest-view.c expects it.

    perf takes one set of symbols for all its inputs. So what differs between
    them is left out, or one would get the names of another.
    """
    folders = list(dict.fromkeys(folder_of(each).resolve()
                                 for each in profiles))
    for folder in folders:
        for entry in folder.parent.glob("build-ids/.build-id/*/*"):
            files.link(view.joinpath("build-ids", *entry.parts[-3:]), entry)
    if len(folders) == 1:
        for entry in folders[0].glob("perf-*.map"):
            files.link(view / entry.name, entry)
    kernels = sorted({path.resolve() for folder in folders
                      for path in folder.glob("kallsyms") if path.is_file()})
    if len({path.name for path in kernels}) == 1:
        files.link(view / "kallsyms", kernels[0])
    elif kernels:
        _write_common_kernel(kernels, view / "kallsyms")


def _write_common_kernel(kernels: Sequence[Path], output: Path) -> None:
    """perf makes up for where a kernel lay, but not for its modules."""
    lines = [[line for line in path.read_bytes().splitlines(keepends=True)
              if not line.endswith(b"]\n")] for path in kernels]
    if len({tuple(line.partition(b" ")[2] for line in each)
            for each in lines}) == 1:
        output.write_bytes(b"".join(lines[0]))
