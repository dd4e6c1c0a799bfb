# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs from Debian in a guest, beside their time on the host."""

import os
import resource
import shlex
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ...config import GuestConfig
from ...util.report import Error, last_lines, say
from . import evidence
from .cases import CACHEGRIND, CASES
from .contender import Contender
from .timing.workloads import HALVES, write_inputs

_ALL = {**HALVES["tuning"], **HALVES["held-out"]}
# The mean is of these.
_USUAL = ("gzip", "bzip2", "xz", "sort", "md5sum", "mawk", "sqlite3",
          "python3")
# The last is for floating point.
PROGRAMS = {name: _ALL[name] for name in (*_USUAL, "lame")}

_SETTINGS = ("env", "-i", "PATH=/usr/bin:/bin", "LC_ALL=C", "PYTHONHASHSEED=0")
# The clock is read at each pause. The time that perf takes to start varies by
# more than some programs take, so it cannot be measured apart and subtracted.
_PAUSED = ('pause() { echo pause; read -r _; }; '
           'pause; "$@" >/dev/null </dev/null && pause')
_NATIVE_RUNS = 3
_IN_GUEST = {"counting": CASES["count"], "models": CASES["caches"]}
# No program here has fewer branches.
_FLOOR = 1_000_000
_ROW = "{:<10}{:>10}{:>10}{:>10}{:>12}{:>21}"


class _Shell(Contender):
    """A guest that runs commands on demand."""

    def __init__(self, machine: GuestConfig) -> None:
        case = _IN_GUEST["models"]
        super().__init__(case, replace(case.applied_to(machine),
                                       command=["sh"]))
        # A shared file is fetched at each open, where the host's is cached.
        os.write(self._guest.stdin.fileno(),
                 b"cp -a . /tmp/inputs && cd /tmp/inputs || exit\n")

    def run(self, script: str, command: str) -> tuple[float, str]:
        """QEMU's CPU time for `command` alone, and what `script` says."""
        line = shlex.join(["sh", "-c", script, "sh", "sh", "-c", _PAUSED, "sh",
                           *_SETTINGS, *shlex.split(command)])
        keys = self._guest.stdin.fileno()
        os.write(keys, f"{line} 2>&1; echo =$?\n".encode())
        readings, output = [], ""
        while not (said := self._read_line().decode()).startswith("="):
            if said == "pause\n":
                readings.append(self._seconds())
                os.write(keys, b"\n")
            else:
                output += said
        if said != "=0\n" or len(readings) != 2:
            raise Error(f"'{command}' has failed:\n{last_lines(output)}")
        return readings[1] - readings[0], output


def _on_host(words: Sequence[str], folder: Path) -> tuple[float, str]:
    def seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = seconds()
    result = subprocess.run([*_SETTINGS, *words], cwd=folder, text=True,
                            stdin=subprocess.DEVNULL,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if result.returncode:
        raise Error(f"'{shlex.join(words)}' has failed:\n"
                    f"{last_lines(result.stderr)}")
    return seconds() - start, result.stderr


def _checked(result: tuple[float, str],
             check: Callable[[evidence.Run], str]) -> float:
    check(evidence.Run(result[1], 1, _FLOOR))
    return result[0]


def _times(shell: _Shell, command: str, folder: Path) -> dict[str, float]:
    words = shlex.split(command)
    # This reads the program in. Each case still has to translate it.
    shell.run('"$@"', command)
    times = {"native": statistics.median(_on_host(words, folder)[0]
                                         for _ in range(_NATIVE_RUNS))}
    for name, case in _IN_GUEST.items():
        # Or the first program would pay for translating the kernel's side.
        shell.run(case.script, "true")
        times[name] = _checked(shell.run(case.script, command), case.check)
    times["cachegrind"] = _checked(_on_host([*CACHEGRIND, *words], folder),
                                   evidence.simulated)
    return times


def _ratios(runs: Sequence[dict[str, float]]) -> list[float]:
    return [statistics.median(run[case] / run[base] for run in runs)
            for case, base in (("counting", "native"), ("models", "native"),
                               ("cachegrind", "native"),
                               ("models", "cachegrind"))]


def _print_row(title: str, native: str, ratios: Sequence[float]) -> None:
    print(_ROW.format(title, native, *(f"{each:.1f}" for each in ratios[:-1]),
                      f"{ratios[-1]:.2f}"))


def print_table(names: Sequence[str], machine: GuestConfig,
                boots: int) -> None:
    runs = defaultdict(list)
    cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory(prefix="vpmu-bench-") as folder:
        write_inputs(Path(folder))
        # Host cores drift apart, so all use the same one.
        os.sched_setaffinity(0, {max(cores)})
        for boot in range(boots):
            say(f"real programs: boot {boot + 1} of {boots}")
            with closing(_Shell(replace(machine, cwd=Path(folder)))) as shell:
                for name in names:
                    runs[name].append(
                        _times(shell, PROGRAMS[name], Path(folder)))
        os.sched_setaffinity(0, cores)

    print(f"{machine.arch.name}, real programs: CPU time over the host's own",
          _ROW.format("program", "native ms", "counting", "models",
                      "Cachegrind", "models / Cachegrind"), sep="\n")
    for name in names:
        native = statistics.median(run["native"] for run in runs[name])
        _print_row(name, f"{1e3 * native:.0f}", _ratios(runs[name]))
    if set(_USUAL) <= set(names):
        _print_row(f"mean of {len(_USUAL)}", "", [
            statistics.geometric_mean(column) for column in
            zip(*(_ratios(runs[name]) for name in _USUAL))])
    print(flush=True)
