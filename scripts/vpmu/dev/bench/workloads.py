# SPDX-License-Identifier: GPL-2.0-or-later
"""What is timed."""

from dataclasses import dataclass
from pathlib import Path

from ...arch import Arch
from ...util import process

PROGRAM = "workload"

_SOURCES = Path(__file__).parent / "programs"


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    # NAME in programs/NAME.c, or None for the guest's own boot.
    program: str | None
    vcpus: int = 1
    qemu_args: tuple[str, ...] = ()


WORKLOADS = {workload.name: workload for workload in (
    Workload("text", "index, rank and compress a text", "text"),
    Workload("tables", "probe a hash table of 64 MiB", "tables"),
    Workload("pipes", "serve requests through pipes", "pipes"),
    Workload("bodies", "move bodies under gravity", "bodies"),
    Workload("mmio", "drive a device through its registers", "mmio",
             qemu_args=("-device", "edu,addr=10")),
    Workload("boot", "boot Linux, under an operator's session", None),
    Workload("text-2", "text, on two vCPUs at once", "text", vcpus=2),
)}


def build(program: str, arch: Arch, folder: Path) -> None:
    process.capture(
        [f"{arch.triplet}-gcc", "-O2", "-static", "-o", folder / PROGRAM,
         _SOURCES / f"{program}.c", _SOURCES / "rounds.c"],
        f"cannot compile the workload '{program}'")
