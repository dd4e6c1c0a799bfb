# SPDX-License-Identifier: GPL-2.0-or-later
"""Meson and pycotap in the versions QEMU needs, which Debian 12 lacks."""

from pathlib import Path

from ..apt import debian
from ..util import files, paths

_PACKAGES = [f"meson/{debian.BACKPORTS}",
             f"python3-pycotap/{debian.BACKPORTS}"]
_MODULES = "usr/lib/python3/dist-packages"


def _unpack(home: Path) -> None:
    debian.unpack(debian.Archive().packages(_PACKAGES), home)
    # Beside its modules, Meson runs with no PYTHONPATH.
    (home / "usr/bin/meson").rename(home / _MODULES / "meson.py")


def modules_dir() -> Path:
    """A folder to put on Python's module path."""
    return files.made_once(paths.cache_dir() / "build-tools",
                           "fetching Meson", _unpack) / _MODULES


def meson() -> list[str]:
    return [paths.PYTHON, str(modules_dir() / "meson.py")]
