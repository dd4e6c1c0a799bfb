# SPDX-License-Identifier: GPL-2.0-or-later
"""Remembering which checks have passed, by the content that they read."""

import functools
import hashlib
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...util import files, paths, process


def stamp_for(command: process.Command, inputs: Sequence[Path]) -> Path:
    """The file that exists if `command` has passed on these `inputs`."""
    # Clones in other folders share the results.
    words = [str(word).replace(str(paths.build_dir()), "BUILD")
             .replace(str(paths.ROOT), "ROOT") for word in command]
    return paths.cache_dir() / "lint" / files.digest(
        words, _version(str(command[0])), [*map(_content, inputs)])


@functools.cache
def included_by(compiler: tuple[str, ...], source: Path,
                folder: Path) -> list[Path] | None:
    """`source` and its headers, or None if it cannot be preprocessed."""
    rule = subprocess.run([*compiler, "-M", "-MT", "", source], cwd=folder,
                          capture_output=True, text=True)
    if rule.returncode:
        return None
    return [folder / name
            for name in shlex.split(rule.stdout.replace("\\\n", ""))[1:]]


@functools.cache
def _version(tool: str) -> str:
    return process.capture([tool, "--version"], f"cannot run {tool}")


@functools.cache
def _content(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
