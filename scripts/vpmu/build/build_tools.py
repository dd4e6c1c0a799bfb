# SPDX-License-Identifier: GPL-2.0-or-later
"""Meson and pycotap in the versions QEMU needs, which most hosts lack."""

from collections.abc import Sequence
from pathlib import Path

from ..apt import debian, lock, parts
from ..util import paths

_MODULES = "usr/lib/python3/dist-packages"


def _unpack(packages: Sequence[Path], home: Path) -> None:
    debian.unpack(packages, home)
    # Beside its modules, Meson runs with no PYTHONPATH.
    (home / "usr/bin/meson").rename(home / _MODULES / "meson.py")


def modules_dir() -> Path:
    """A folder to put on Python's module path."""
    home = paths.cache_dir() / f"build-tools-{lock.digest(parts.MESON)}"
    return lock.made_from(parts.MESON, home, "fetching Meson",
                          _unpack) / _MODULES


def meson() -> list[str]:
    return [paths.PYTHON, str(modules_dir() / "meson.py")]
