# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/bench"""

import argparse
import os
import statistics
import tempfile
from itertools import chain
from pathlib import Path

from .. import host, project
from ..arch import ARCHES, X86_64, Arch
from ..bench import kvm, workloads
from ..bench.cases import CASES
from ..bench.compare import Comparison, compare
from ..bench.workloads import WORKLOADS
from ..config import GuestConfig

_ROW = "{:<32}  {:>5}  {:<9}  {:<9}  {:>8}  {}"
_MIN_ROUNDS = 4
_ACCELERATORS = ("tcg", "kvm")


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Under TCG, print the host CPU time that each case "
        "takes, as a ratio to a guest with no device. Under KVM, set "
        "source=host beside KVM's own PMU. --accel, --arch, --workload and "
        "--case may be repeated; the default is all.")
    parser.add_argument("--accel", choices=_ACCELERATORS, action="append")
    parser.add_argument("--arch", choices=ARCHES, action="append")
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--rounds", metavar="N", type=int, default=30,
                        help="pairs of rounds a boot (default: %(default)s)")
    parser.add_argument("--boots", metavar="N", type=int, default=3,
                        help="pairs of guests a case (default: %(default)s)")
    parser.add_argument("--qemu", metavar="PROGRAM", type=Path,
                        help="use this emulator and build none")
    options = parser.parse_args(arguments)
    if options.rounds < _MIN_ROUNDS:
        parser.error(f"quartiles need at least {_MIN_ROUNDS} rounds")
    if options.boots < 1:
        parser.error("a case needs at least one boot")
    if options.qemu and len(options.arch or ARCHES) != 1:
        parser.error("--qemu needs the one --arch that it emulates")
    # These options belong to the tables for TCG.
    only_tcg = (options.qemu or options.case or options.workload or
                X86_64.name not in (options.arch or ARCHES))
    if only_tcg and options.accel == ["kvm"]:
        parser.error("--accel kvm is for x86_64, and takes only --rounds")
    options.accel = ["tcg"] if only_tcg else options.accel or _ACCELERATORS
    return options


def _row(result: Comparison) -> str:
    ratios = [[case / baseline for baseline, case in pairs]
              for pairs in result.boots]
    low, median, high = statistics.quantiles(chain(*ratios),
                                             method="inclusive")
    of_boots = [statistics.median(boot) for boot in ratios]
    seconds = statistics.median(pair[0] for pair in chain(*result.boots))
    return _ROW.format(
        result.case.title, f"{median:.2f}", f"{low:.2f}-{high:.2f}",
        f"{min(of_boots):.2f}-{max(of_boots):.2f}", f"{seconds * 1e3:.0f} ms",
        result.remark).rstrip()


def _print_table(arch: Arch, workload: str, results: list[Comparison]) -> None:
    print(f"{arch.name}, {workload}: {WORKLOADS[workload]}",
          _ROW.format("case", "ratio", "quartiles", "boots", "baseline",
                      "evidence"),
          *map(_row, results),
          f"host load average: {os.getloadavg()[1]:.1f}\n", sep="\n",
          flush=True)


def _print_tcg_tables(options: argparse.Namespace) -> None:
    arches = [ARCHES[name] for name in options.arch or ARCHES]
    cases = [CASES[name] for name in options.case or CASES]
    host.require("guest", *(arch.name for arch in arches))
    if any(case.on_host for case in cases):
        host.require("bench")
    emulators = {arch: options.qemu or project.emulator(arch)
                 for arch in arches}

    for arch in arches:
        possible = [case for case in cases if case.suits(arch)]
        if not possible:
            continue
        for name in options.workload or WORKLOADS:
            with tempfile.TemporaryDirectory(prefix="vpmu-bench-") as folder:
                workloads.build(name, arch, Path(folder))
                machine = GuestConfig(
                    (), arch=arch, cwd=Path(folder), host_files="none",
                    qemu=emulators[arch],
                    # Equal addresses give equal conflicts in QEMU's caches.
                    kernel_args=("nokaslr", "norandmaps"))
                _print_table(arch, name, compare(
                    possible, machine, options.boots, options.rounds))


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    if "tcg" in options.accel:
        _print_tcg_tables(options)
    if "kvm" in options.accel:
        host.require("guest", X86_64.name)
        project.emulator(X86_64)
        kvm.print_tables(options.rounds)
    return 0
