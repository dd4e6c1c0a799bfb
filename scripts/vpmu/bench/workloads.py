# SPDX-License-Identifier: GPL-2.0-or-later
"""The programs that are timed. Each is programs/NAME.c with rounds.c."""

from pathlib import Path

from .. import process
from ..arch import Arch

WORKLOADS = {
    "text": "index, rank and compress a text",
}
PROGRAM = "workload"

_SOURCES = Path(__file__).parent / "programs"


def build(name: str, arch: Arch, folder: Path) -> None:
    process.capture(
        [f"{arch.triplet}-gcc", "-O2", "-static", "-o", folder / PROGRAM,
         _SOURCES / f"{name}.c", _SOURCES / "rounds.c"],
        f"cannot compile the workload '{name}'")
