# SPDX-License-Identifier: GPL-2.0-or-later
"""The files that --exclude hides from a deterministic guest."""

import glob
import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

_ANY_DEPTH = "**"


def anchored(patterns: Iterable[str], cwd: Path) -> list[str]:
    """As in .gitignore, one with no inner slash holds at any depth."""
    root = glob.escape(str(cwd.resolve()))
    return [os.path.normpath(os.path.join(
        root, "" if "/" in pattern.rstrip("/") else _ANY_DEPTH, pattern))
        for pattern in patterns]


def _matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    if not pattern or not path:
        return not pattern and not path
    if pattern[0] == _ANY_DEPTH:
        return _matches(pattern[1:], path) or _matches(pattern, path[1:])
    return fnmatchcase(path[0], pattern[0]) and _matches(pattern[1:], path[1:])


class Exclusions:
    def __init__(self, patterns: Iterable[str]) -> None:
        """The patterns are anchored already."""
        self._patterns = [PurePath(pattern).parts for pattern in patterns]

    def may_hide(self, name: str) -> bool:
        """A quick test, for a caller that has yet to find the whole path."""
        return any(fnmatchcase(name, parts[-1]) for parts in self._patterns)

    def hide(self, path: PurePath) -> bool:
        return any(_matches(parts, path.parts) for parts in self._patterns)
