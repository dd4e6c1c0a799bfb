# SPDX-License-Identifier: GPL-2.0-or-later
"""Do the Neoverse cores agree with llvm-mca, on loops that stay in the L1?"""

import re
import statistics
from pathlib import Path

from ....arch import AARCH64
from ....util import process
from ....util.report import Error
from . import routines
from .machines import Machine

_CORES = ("neoverse-n1", "neoverse-v1")
_FLAGS = ("-O2", "-fno-math-errno")
_ITERATIONS = 1000


def _loops() -> dict[str, str]:
    """The body of each, from its label to its branch."""
    code = process.capture(
        [f"{AARCH64.triplet}-gcc", *_FLAGS, "-S", "-o", "-",
         routines.SOURCES / "loops.c"], "cannot compile loops.c")
    loops = {}
    for name, function in re.findall(r"^loop_(\w+):\n(.*?)\.cfi_endproc", code,
                                     re.MULTILINE | re.DOTALL):
        found = re.search(r"^(\.L\d+):\n.*\1\n", function,
                          re.MULTILINE | re.DOTALL)
        if not found:
            raise Error(f"the compiler has made no loop of {name}")
        loops[name] = found[0]
    return loops


def _analyse(loop: str, core: str, folder: Path) -> tuple[float, int]:
    """The cycles and the instructions of one iteration."""
    (folder / "loop.s").write_text(loop)
    report = process.capture(
        ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}",
         f"-iterations={_ITERATIONS}", folder / "loop.s"], "llvm-mca failed")
    totals = dict(re.findall(r"^(Instructions|Total Cycles): +(\d+)", report,
                             re.MULTILINE))
    return (int(totals["Total Cycles"]) / _ITERATIONS,
            int(totals["Instructions"]) // _ITERATIONS)


def print_table(folder: Path) -> None:
    loops = _loops()
    routines.build("loops", AARCH64, _FLAGS, folder)
    columns = []
    for core in _CORES:
        counts = routines.counts(Machine(core, core, arch=AARCH64),
                                 folder / "loops", list(loops))
        column = []
        for name, loop in loops.items():
            expected, length = _analyse(loop, core, folder)
            cycles, instructions = counts[name]
            column.append((expected, cycles / instructions * length))
        columns.append(column)

    print("Loops: cycles for one iteration, by llvm-mca and by the model")
    print(f"{'loop':<24}" + "".join(f"{core:>16}" for core in _CORES))
    for name, *cells in zip(loops, *columns):
        print(f"{name:<24}" + "".join(f"{expected:>9.2f}{modelled:>7.2f}"
                                      for expected, modelled in cells))
    errors = [statistics.mean(abs(modelled / expected - 1)
                              for expected, modelled in column)
              for column in columns]
    print(f"{'mean error':<24}" +
          "".join(f"{error:>16.1%}" for error in errors), end="\n\n",
          flush=True)
