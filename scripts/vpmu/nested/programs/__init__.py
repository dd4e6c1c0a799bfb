# SPDX-License-Identifier: GPL-2.0-or-later
"""The small programs in this folder."""

from pathlib import Path

from ...arch import Arch
from ...util import process


def build(name: str, arch: Arch, folder: Path) -> Path:
    program = folder / name
    if not program.exists():
        process.capture([f"{arch.triplet}-gcc", "-O2", "-static", "-o",
                         program, Path(__file__).with_name(f"{name}.c")],
                        f"cannot compile {name}.c")
    return program
