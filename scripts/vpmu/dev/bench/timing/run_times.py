# SPDX-License-Identifier: GPL-2.0-or-later
"""Do modelled cycles follow the real time of real programs?"""

import os
import shlex
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ....util import process
from ....util.report import Error
from .machines import Machine
from .workloads import HALVES

_RUNS = 11
_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PYTHONHASHSEED": "0"}

# KCachegrind's cycle estimate: what each of Cachegrind's events costs.
_ESTIMATE = {"Ir": 1, "Bcm": 10, "Bim": 10, "I1mr": 10, "D1mr": 10,
             "D1mw": 10, "ILmr": 100, "DLmr": 100, "DLmw": 100}


def _usage(command: str, folder: Path) -> tuple[float, float]:
    child = subprocess.Popen(
        shlex.split(command), cwd=folder, env=_ENVIRONMENT,
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise Error(f"'{command}' failed")
    return usage.ru_utime, usage.ru_utime + usage.ru_stime


def _real_times(commands: Mapping[str, str], folder: Path) -> list[float]:
    """In user mode. The kernel only samples that share, so all runs tell it.

    The programs take turns, in case the host has a slow spell.
    """
    rounds = [[_usage(command, folder) for command in commands.values()]
              for _ in range(_RUNS)]
    return [min(total) * sum(user) / sum(total)
            for user, total in (zip(*runs) for runs in zip(*rounds))]


def _estimate(command: str, folder: Path) -> float:
    process.capture(
        ["valgrind", "--tool=cachegrind", "--cache-sim=yes",
         "--branch-sim=yes", "--cachegrind-out-file=estimate",
         *shlex.split(command)], f"'{command}' failed under Valgrind",
        cwd=folder, env=_ENVIRONMENT)
    fields = {line.split()[0]: line.split()[1:] for line in
              (folder / "estimate").read_text(errors="replace").splitlines()
              if line.startswith(("events:", "summary:"))}
    return sum(_ESTIMATE.get(event, 0) * int(count) for event, count in
               zip(fields["events:"], fields["summary:"]))


def _counts(machine: Machine, commands: Mapping[str, str],
            folder: Path) -> tuple[list[float], list[float]]:
    """Cycles, and instructions."""
    settings = shlex.join(f"{name}={_ENVIRONMENT[name]}"
                          for name in _ENVIRONMENT)
    output = machine.run("\n".join(
        f"perf stat -x, -o /tmp/counts -e cycles:u,instructions:u env "
        f"{settings} {command} >/dev/null </dev/null; grep :u /tmp/counts"
        for command in commands.values()), folder)
    values = [float(line.split(",")[0]) for line in output.splitlines()]
    return values[::2], values[1::2]


def best_scale(real: Sequence[float], costs: Sequence[float]) -> float:
    """The seconds for each unit of cost that give the least mean error."""
    return min((time / cost for time, cost in zip(real, costs)),
               key=lambda scale: mean_error(real, costs, scale))


def mean_error(real: Sequence[float], costs: Sequence[float],
               scale: float) -> float:
    return statistics.mean(abs(cost * scale / time - 1)
                           for time, cost in zip(real, costs))


def _print_row(title: str, cells: Sequence[str]) -> None:
    print(f"{title:<22}", *(f"{cell:>12}" for cell in cells), flush=True)


def print_table(halves: Sequence[str], machines: Sequence[Machine],
                folder: Path) -> None:
    commands = {name: HALVES[half][name] for half in halves
                for name in HALVES[half]}
    real = _real_times(commands, folder)
    counted = [_counts(machine, commands, folder) for machine in machines]
    columns = [counted[0][1],
               [_estimate(command, folder) for command in commands.values()],
               *(cycles for cycles, _ in counted)]
    scales = [best_scale(real, column) for column in columns]

    print("Programs: milliseconds in user mode, each column after one scale")
    _print_row("program", ["real", "instructions", "Valgrind",
                           *(machine.name for machine in machines)])
    for name, time, *costs in zip(commands, real, *columns):
        _print_row(name, [f"{1e3 * value:.0f}" for value in (
            time, *(cost * scale for cost, scale in zip(costs, scales)))])
    _print_row("scale, in G a second",
               ["", *(f"{1e-9 / scale:.2f}" for scale in scales)])
    for half in halves:
        chosen = [i for i, name in enumerate(commands) if name in HALVES[half]]
        errors = [mean_error([real[i] for i in chosen],
                             [column[i] for i in chosen], scale)
                  for column, scale in zip(columns, scales)]
        _print_row(f"mean error, {half}",
                   ["", *(f"{error:.1%}" for error in errors)])
    print()
