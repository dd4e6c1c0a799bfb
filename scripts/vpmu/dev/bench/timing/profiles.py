# SPDX-License-Identifier: GPL-2.0-or-later
"""Does perf record in a guest find what a timer finds on the host?"""

import re
from collections.abc import Sequence
from pathlib import Path

from ....util import process
from .machines import Machine
from .routines import SOURCES

_INPUTS = {"sqlite": "orders.sql", "lua": "trees.lua", "bzip2": "middle-text",
           "zlib": "text", "xz": "short-text"}
_LIBRARIES = ("-lsqlite3", "-llua5.4", "-lbz2", "-lz", "-llzma", "-lm")
_HOST_RUNS = 10
_TOP = 5
_RECORD = "perf record -q -N -o perf.data"
_REPORT = ("perf report -i perf.data --stdio --sort symbol "
           "--fields overhead,symbol")


def _shares(report: str) -> dict[str, float]:
    """The largest first."""
    rows = re.findall(r"^ +([\d.]+)% +\[\.\] (\S+)", report, re.MULTILINE)
    return {name: float(share) for share, name in
            sorted(rows, key=lambda row: -float(row[0]))}


def _on_host(name: str, folder: Path) -> dict[str, float]:
    runs = f"./libraries {name} <{_INPUTS[name]} >/dev/null;" * _HOST_RUNS
    return _shares(process.capture(
        ["sh", "-ec", f"{_RECORD} -e cpu-clock:u sh -ec '{runs}'; {_REPORT}"],
        "cannot profile on the host", cwd=folder))


def _in_guest(machine: Machine, name: str, folder: Path) -> dict[str, float]:
    return _shares(machine.run(
        f"cp libraries {_INPUTS[name]} /tmp; cd /tmp; {_RECORD} "
        f"-e cycles:u ./libraries {name} <{_INPUTS[name]} >/dev/null; "
        f"{_REPORT}", folder))


def print_table(machines: Sequence[Machine], folder: Path) -> None:
    process.capture(["gcc", "-O2", "-static", "-o", folder / "libraries",
                     SOURCES / "x86-libraries.c", *_LIBRARIES],
                    "cannot compile x86-libraries.c")
    for name in _INPUTS:
        real = _on_host(name, folder)
        guests = [_in_guest(machine, name, folder) for machine in machines]
        top = list(real)[:_TOP]
        print(f"Profile of {name}: percent of user mode",
              f"{'function':<32}{'real':>12}" +
              "".join(f"{machine.name:>12}" for machine in machines), sep="\n")
        for function in top:
            print(f"{function[:32]:<32}" + "".join(
                f"{shares.get(function, 0):>12.1f}"
                for shares in (real, *guests)))
        print(f"{'has the same top':<44}" + "".join(
            f"{'yes' if next(iter(shares)) == top[0] else 'no':>12}"
            for shares in guests), end="\n\n", flush=True)
