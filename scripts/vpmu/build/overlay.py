# SPDX-License-Identifier: GPL-2.0-or-later
"""Putting the project's files and patches into a QEMU source tree."""

import os
import re
import shutil
from pathlib import Path

from ..util import files, process

LINKED = ("hw/vpmu", "target/i386/vpmu", "target/arm/vpmu", "include/hw/vpmu",
          "qapi/vpmu.json", "tests/qtest/vpmu-test.c")


def patches(project: Path) -> list[Path]:
    """In the order of applying: fixes/ before hooks/, and each by number."""
    return sorted((project / "patches").rglob("*.patch"))


def inputs(project: Path) -> list[Path]:
    """Every file of the project that goes into QEMU."""
    found = patches(project)
    for name in LINKED:
        if (project / name).is_file():
            found.append(project / name)
        for folder, _, names in os.walk(project / name):
            found += [Path(folder, entry) for entry in names
                      if not entry.startswith(".")]
    return sorted(found)


def apply(project: Path, tree: Path) -> None:
    for name in LINKED:
        if (project / name).exists():
            files.link(tree / name, project / name)
        else:
            files.remove(tree / name)
    _apply_patches(patches(project), tree)


def remove(tree: Path) -> None:
    for name in LINKED:
        files.remove(tree / name)
    _apply_patches([], tree)


def replace_original(tree: Path, name: str, source: Path) -> None:
    """Bring in a change to QEMU's own file. apply() has to follow."""
    state = tree / ".vpmu"
    if name in (files.read_stamp(state / "touched") or "").split():
        (state / "applied").unlink(missing_ok=True)
        tree = state / "originals"
    files.remove(tree / name)
    if os.path.lexists(source):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, tree / name, follow_symlinks=False)


def _files_named_by(patch: Path) -> set[str]:
    return set(re.findall(r"^(?:--- a|\+\+\+ b)/(\S+)",
                          patch.read_text(errors="replace"), re.MULTILINE))


def _apply_patches(series: list[Path], tree: Path) -> None:
    """Patch copies of the originals, then bring over only what differs.

    Undoing and redoing the series in place would touch headers on which all
    of QEMU depends, and a patch that fails would leave the tree half done.
    """
    state = tree / ".vpmu"
    stamp = state / "applied"
    wanted = files.digest([patch.read_bytes() for patch in series])
    if files.read_stamp(stamp) == wanted:
        return

    originals = state / "originals"
    originals.mkdir(parents=True, exist_ok=True)
    known = set((files.read_stamp(state / "touched") or "").split())
    touched = known.union(*map(_files_named_by, series))
    for name in touched - known:
        if (tree / name).exists():
            files.write_if_changed(originals / name,
                                   (tree / name).read_bytes())
    files.write_if_changed(state / "touched",
                           "\n".join(sorted(touched)).encode())

    with files.scratch_dir(state / "staging") as staging:
        shutil.copytree(originals, staging, dirs_exist_ok=True)
        for patch in series:
            # With fuzz, a fix that QEMU has taken could go in a second time.
            process.capture(
                ["patch", "--strip=1", "--force", "--fuzz=0", "--input",
                 patch], f"{patch} does not apply", cwd=staging)
        stamp.unlink(missing_ok=True)
        for name in touched:
            if (staging / name).exists():
                files.write_if_changed(tree / name,
                                       (staging / name).read_bytes())
            else:
                files.remove(tree / name)
    stamp.write_text(wanted)
