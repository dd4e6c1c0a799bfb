# SPDX-License-Identifier: GPL-2.0-or-later
"""Does the model name the faster of two routines, and the gain?"""

import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from ....arch import X86_64
from . import routines
from .machines import Machine

# The model has been tuned on the first half only.
HALVES = {
    "tuning": ("multiply-chain", "real-division", "vectors", "histogram",
               "atomic", "list-order", "fits-l2", "table-walks", "sorted",
               "code-size", "copy-length", "short-copy"),
    "held-out": ("remainder", "real-chain", "square-root", "bit-count",
                 "overlap", "fits-l1", "columns", "prefetch", "branchless",
                 "indirect", "bulk-clear"),
}
_MEANS: dict[str, Callable[[list[float]], float]] = {
    "mean factor off": statistics.mean,
    "its geometric mean": statistics.geometric_mean}
_PROGRAM = "x86-pairs"
_FLAGS = ("-O2", "-fno-tree-vectorize", "-fno-math-errno", "-falign-loops=64")


def _print_row(title: str, cells: Sequence[str]) -> None:
    print(f"{title:<24}", *(f"{cell:>12}" for cell in cells), flush=True)


def print_table(half: str, machines: Sequence[Machine], folder: Path) -> None:
    pairs = HALVES[half]
    names = [f"{pair}.{side}" for pair in pairs for side in ("slow", "fast")]
    routines.build(_PROGRAM, X86_64, _FLAGS, folder)
    real = routines.nanoseconds(folder / _PROGRAM, names)
    counted = [routines.counts(machine, folder / _PROGRAM, names)
               for machine in machines]
    costs = [real, {name: counted[0][name][1] for name in names},
             *({name: counts[name][0] for name in names}
               for counts in counted)]
    gains = [[cost[f"{pair}.slow"] / cost[f"{pair}.fast"] for pair in pairs]
             for cost in costs]

    print(f"Pairs, {half}: the time of one over that of the other")
    _print_row("pair", ["real", "instructions",
                        *(machine.name for machine in machines)])
    for pair, *row in zip(pairs, *gains):
        _print_row(pair, [f"{gain:.2f}" for gain in row])
    judged = [list(zip(gains[0], column)) for column in gains[1:]]
    _print_row("names the faster", ["", *(
        f"{sum((a > 1) == (b > 1) for a, b in both)} of {len(pairs)}"
        for both in judged)])
    for title, mean in _MEANS.items():
        _print_row(title, ["", *(
            f"{mean([max(a / b, b / a) for a, b in both]):.2f}"
            for both in judged)])
    print()
