# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the sources, the build and the downloads are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
GUEST_SCRIPTS = SCRIPTS / "guest"

# Debian's Python modules belong to this one, whatever PATH says.
PYTHON = "/usr/bin/python3"


def build_dir() -> Path:
    return Path(os.environ.get("VPMU_BUILD_DIR") or ROOT / "build").resolve()


def cache_dir() -> Path:
    if chosen := os.environ.get("VPMU_CACHE_DIR"):
        return Path(chosen).resolve()
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).resolve() / "vpmu"
