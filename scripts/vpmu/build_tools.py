# SPDX-License-Identifier: GPL-2.0-or-later
"""Meson and pycotap in the versions QEMU needs, which Debian 12 lacks."""

from pathlib import Path

from . import debian, files, paths

_PACKAGES = [f"meson/{debian.BACKPORTS}",
             f"python3-pycotap/{debian.BACKPORTS}"]


def modules_dir() -> Path:
    """A folder to put on Python's module path."""
    home = paths.cache_dir() / "build-tools"
    modules = home / "usr/lib/python3/dist-packages"
    if home.exists():
        return modules
    with files.locked(home.with_suffix(".lock"), "fetching Meson"):
        if not home.exists():
            packages = debian.Archive().packages(_PACKAGES)
            with files.new_dir(home) as partial:
                debian.unpack(packages, partial)
                # Beside its modules, Meson runs with no PYTHONPATH.
                (partial / "usr/bin/meson").rename(
                    partial / modules.relative_to(home) / "meson.py")
    return modules


def meson() -> list[str]:
    return [paths.PYTHON, str(modules_dir() / "meson.py")]
