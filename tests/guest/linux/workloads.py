# SPDX-License-Identifier: GPL-2.0-or-later
"""Building the programs that run in the guest."""

import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from listing import Listing
from support.programs import compile_c

_SOURCES = Path(__file__).parent
_FOLDERS = {"x86_64": _SOURCES / "x86", "aarch64": _SOURCES / "aarch64"}


@dataclass(frozen=True)
class Loop:
    path: str
    listing: Listing
    addresses: list     # of the listing's instructions


def _tool(arch, name, *arguments):
    return subprocess.run([f"{arch.triplet}-{name}", *arguments], check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def build_loop(arch, folder, name, rounds, processes=1):
    """A program with no C library, whose every instruction is known."""
    program = folder / f"{name}-{rounds}x{processes}-{arch.name}"
    source = [_FOLDERS[arch.name] / "frame.S", f'-DLOOP="{name}.S"',
              f"-I{_SOURCES}", f"-DROUNDS={rounds}",
              f"-DPROCESSES={processes}"]
    compile_c(arch, program, "-static", "-nostdlib", *source)
    listing = Listing(_tool(arch, "gcc", "-E", "-C", "-P", *source), rounds,
                      processes)
    addresses = [int(address, 16) for address in re.findall(
        r"^ *([0-9a-f]+):\t", _tool(arch, "objdump", "-dz", "--wide", program),
        re.MULTILINE)]
    assert len(addresses) == len(listing.instructions)
    return Loop(str(program), listing, addresses)


def build_c_program(arch, folder, name):
    return compile_c(arch, folder / f"{Path(name).name}-{arch.name}",
                     "-static", "-pthread", f"-I{_FOLDERS[arch.name]}",
                     _SOURCES / f"{name}.c")


def build_pattern(arch, folder, name):
    """One of access-patterns.c, and its assembly, for its line numbers."""
    program = folder / f"{name}-{arch.name}"
    assembly = compile_c(
        arch, program.with_suffix(".s"), "-S", "-fno-pie", "-ffreestanding",
        "-mgeneral-regs-only", f"-I{_FOLDERS[arch.name]}", f"-DPATTERN={name}",
        _SOURCES / "access-patterns.c")
    # Line markers around inline assembly would name other lines.
    assembly.write_text(re.sub(r"(?m)^# \d+ .*", "", assembly.read_text()))
    compile_c(arch, program, "-gdwarf-4", "-static", "-nostdlib",
              "-Wl,--entry=main", assembly)
    return program, assembly.read_text().splitlines()


def loop(guest, name, rounds, processes=1):
    built = build_loop(guest.machine.arch, guest.folder, name, rounds,
                       processes)
    return replace(built, path=guest.install(Path(built.path)))


def c_program(guest, name):
    return guest.install(build_c_program(guest.machine.arch, guest.folder,
                                         name))
