# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the sources, the build and the downloads are."""

import os
from pathlib import Path

from .report import Error

ROOT = Path(__file__).resolve().parents[3]
SCRIPTS = ROOT / "scripts"
GUEST_SCRIPTS = SCRIPTS / "guest"

# An installed copy has no sources. It has this file, and finished emulators
# and guests.
VERSION_FILE = ROOT / "installed-version"
IS_INSTALLED = VERSION_FILE.exists()
COMMAND_PREFIX = "vpmu-" if IS_INSTALLED else "scripts/"
RUN_COMMAND = f"{COMMAND_PREFIX}run"

# Debian's Python modules belong to this one, whatever PATH says.
PYTHON = "/usr/bin/python3"


def build_dir() -> Path:
    return Path(os.environ.get("VPMU_BUILD_DIR") or ROOT / "build").resolve()


def cache_dir() -> Path:
    if chosen := os.environ.get("VPMU_CACHE_DIR"):
        return Path(chosen).resolve()
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if base == "~/.cache":
        raise Error("there is no home folder; set HOME or VPMU_CACHE_DIR")
    return Path(base).resolve() / "vpmu"


def tool(name: str) -> str:
    """A program that running a guest needs; a package brings its own."""
    bundled = ROOT / "bin" / name
    return str(bundled) if bundled.exists() else name
