# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/bench"""

import argparse
import os
import tempfile
from pathlib import Path

from ..apt import host_packages
from ..arch import ARCHES, X86_64, Arch, default_arch
from ..build import project
from ..build.qemu_build import QemuBuild
from ..config import GuestConfig
from ..dev.bench import (chart, kvm, profiler, real_programs, reencoders,
                         tables, workloads)
from ..dev.bench.cases import CASES
from ..dev.bench.compare import MIN_ROUNDS, Comparison, compare
from ..dev.bench.timing import chart as timing_chart
from ..dev.bench.timing import machines
from ..dev.bench.timing import tables as timing
from ..dev.bench.workloads import WORKLOADS, Workload
from ..util import paths
from ..util.report import say

_ACCELERATORS = ("tcg", "kvm")
_KERNEL_ARGS = (
    # Equal addresses give equal conflicts in QEMU's caches.
    "nokaslr", "norandmaps",
    # perf would take seconds to read the kernel's symbols, before any round.
    "sysctl.kernel.kptr_restrict=2")
# On a host that is a VM, the first touch of a page can outweigh its use.
_QEMU_ARGS = ("-mem-prealloc",)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Under TCG, print the host CPU time that each case "
        "takes, as a ratio to a guest with no device. Under KVM, set "
        "source=host beside KVM's own PMU. Last, show how fast a host's "
        "trace is re-encoded. --accel, --arch, --workload and "
        "--case may be repeated; the default is all.")
    parser.add_argument("--accel", choices=_ACCELERATORS, action="append")
    parser.add_argument("--arch", choices=ARCHES, action="append")
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--reencoders", action="store_true",
                        help="print only the re-encoders' table")
    parser.add_argument("--chart", action="store_true",
                        help="only redraw the manual's charts from its tables")
    parser.add_argument("--rounds", metavar="N", type=int, default=30,
                        help="pairs of rounds a boot (default: %(default)s)")
    parser.add_argument("--boots", metavar="N", type=int, default=3,
                        help="pairs of guests a case (default: %(default)s)")
    parser.add_argument("--qemu", metavar="PROGRAM", type=Path,
                        help="use this emulator and build none")

    parser.add_argument("--programs", choices=real_programs.PROGRAMS,
                        nargs="*", metavar="NAME", help="only set real "
                        "programs beside their native time and Cachegrind's: "
                        f"{', '.join(real_programs.PROGRAMS)} (default: all)")
    parser.add_argument("--profile", choices=profiler.PARTS, nargs="*",
                        metavar="PART", help="only set scripts/profile beside "
                        f"Callgrind: {', '.join(profiler.PARTS)} (default: "
                        "all)")

    add = parser.add_argument_group("the timing model").add_argument
    add("--timing", choices=timing.PARTS, nargs="*", metavar="PART",
        help="print only how accurate the model is, on "
        f"{', '.join(timing.PARTS)} (default: all)")
    add("--half", choices=timing.HALVES, action="append",
        help="of the pairs and programs (default: both)")
    add("--machine", metavar="NAME", action="append",
        help=f"{machines.NEAREST} (the default) for the core that is most "
        f"like the host's, {machines.CALIBRATED}, or a CPU model; may be "
        "repeated")
    options = parser.parse_args(arguments)
    if options.timing is None and (options.half or options.machine):
        parser.error("--half and --machine need --timing")
    if options.rounds < MIN_ROUNDS:
        parser.error(f"quartiles need at least {MIN_ROUNDS} rounds")
    if options.boots < 1:
        parser.error("a case needs at least one boot")
    if options.qemu and len(options.arch or ARCHES) != 1:
        parser.error("--qemu needs the one --arch that it emulates")
    # These options belong to the tables for TCG.
    only_tcg = (options.qemu or options.case or options.workload or
                X86_64.name not in (options.arch or ARCHES))
    if only_tcg and "kvm" in (options.accel or ()):
        parser.error("--accel kvm is for x86_64, and takes only --rounds")
    if options.reencoders and (only_tcg or options.accel):
        parser.error("--reencoders takes no other option")
    if options.reencoders:
        options.accel = []
    elif only_tcg:
        options.accel = ["tcg"]
    elif not options.accel:
        options.accel, options.reencoders = _ACCELERATORS, True
    options.cases = [CASES[name] for name in options.case or CASES
                     # Another emulator is not built as ours is.
                     if not (options.qemu and CASES[name].is_upstream)]
    return options


def _measure(arch: Arch, workload: Workload,
             options: argparse.Namespace) -> list[Comparison]:
    cases = [case for case in options.cases if case.suits(arch, workload)]
    if not cases:
        return []
    if workload.vcpus > len(os.sched_getaffinity(0)):
        say(f"leaving out {workload.name}: it needs {workload.vcpus} cores")
        return []
    with tempfile.TemporaryDirectory(prefix="vpmu-bench-") as folder:
        if workload.program:
            workloads.build(workload.program, arch, Path(folder))
        machine = GuestConfig(
            (), arch=arch, cwd=Path(folder), host_files="none",
            qemu=options.qemu or project.emulator(arch), vcpus=workload.vcpus,
            kernel_args=_KERNEL_ARGS,
            qemu_args=(*_QEMU_ARGS, *workload.qemu_args))
        results = compare(cases, workload, machine, options.boots,
                          options.rounds)
    tables.print_workload(arch, workload, results)
    return results


def _print_tcg_tables(options: argparse.Namespace) -> None:
    arches = [ARCHES[name] for name in options.arch or ARCHES]
    host_packages.require("guest", *(arch.name for arch in arches))
    if any(case.on_host for case in options.cases):
        host_packages.require("bench")
    if any(case.is_upstream for case in options.cases):
        for arch in arches:
            project.emulator(arch)
        QemuBuild(paths.build_dir()).build_upstream(arches)

    for arch in arches:
        results = {WORKLOADS[name]: _measure(arch, WORKLOADS[name], options)
                   for name in options.workload or WORKLOADS}
        if sum(map(bool, results.values())) > 1:
            tables.print_summary(arch, results)


def _print_programs(options: argparse.Namespace) -> None:
    arch = default_arch()
    host_packages.require("guest", arch.name, "bench", "programs")
    real_programs.print_table(
        options.programs or list(real_programs.PROGRAMS),
        GuestConfig((), arch=arch, qemu=options.qemu or project.emulator(arch),
                    qemu_args=_QEMU_ARGS), options.boots)


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    if options.chart:
        host_packages.require("manual")
        chart.CHART.write_text(chart.draw())
        timing_chart.CHART.write_text(timing_chart.draw())
        return 0
    if options.programs is not None:
        _print_programs(options)
        return 0
    if options.profile is not None:
        profiler.print_tables(options.profile or list(profiler.PARTS))
        return 0
    if options.timing is not None:
        timing.print_tables(options.timing or timing.PARTS,
                            options.half or timing.HALVES,
                            options.machine or [machines.NEAREST])
        return 0
    if "tcg" in options.accel:
        _print_tcg_tables(options)
    if "kvm" in options.accel:
        host_packages.require("guest", X86_64.name)
        project.emulator(X86_64)
        kvm.print_tables(options.rounds)
    if options.reencoders:
        reencoders.print_table()
    return 0
