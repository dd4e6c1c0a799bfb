# SPDX-License-Identifier: GPL-2.0-or-later
"""Building and running a program that routines.c times."""

from collections.abc import Sequence
from pathlib import Path

from ....arch import Arch
from ....util import process
from .machines import Machine

SOURCES = Path(__file__).parent / "programs"


def build(name: str, arch: Arch, flags: Sequence[str], folder: Path) -> None:
    process.capture(
        [f"{arch.triplet}-gcc", *flags, "-static", "-o", folder / name,
         SOURCES / f"{name}.c", SOURCES / "routines.c", "-lm"],
        f"cannot compile {name}.c")


def _numbers(output: str) -> dict[str, list[int]]:
    return {name: list(map(int, numbers))
            for name, *numbers in map(str.split, output.splitlines())}


def nanoseconds(program: Path, names: Sequence[str]) -> dict[str, int]:
    """On the host."""
    output = process.capture([program, "time", *names], f"{program} failed")
    return {name: time for name, (time,) in _numbers(output).items()}


def counts(machine: Machine, program: Path,
           names: Sequence[str]) -> dict[str, list[int]]:
    """Cycles and instructions, in a guest."""
    return _numbers(machine.run(f"./{program.name} count {' '.join(names)}",
                                program.parent))
