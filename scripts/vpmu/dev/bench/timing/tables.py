# SPDX-License-Identifier: GPL-2.0-or-later
"""Printing the parts of the benchmark that were asked for."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from ....apt import host_packages
from ....arch import AARCH64, X86_64
from ....util.report import Error
from . import loops, machines, pairs, profiles, run_times, workloads

PARTS = ("pairs", "programs", "profiles", "loops")
HALVES = tuple(pairs.HALVES)


def print_tables(parts: Sequence[str], halves: Sequence[str],
                 machine_names: Sequence[str]) -> None:
    needs_host = set(parts) - {"loops"}
    if needs_host and not X86_64.is_native:
        raise Error("only --timing loops works on a host that is not x86")
    host_packages.require("guest", "accuracy", X86_64.name, AARCH64.name)
    chosen = list(map(machines.named, machine_names)) if needs_host else []
    with tempfile.TemporaryDirectory(prefix="vpmu-bench-") as name:
        folder = Path(name)
        if {"programs", "profiles"} & set(parts):
            workloads.write_inputs(folder)
        for half in halves if "pairs" in parts else ():
            pairs.print_table(half, chosen, folder)
        if "programs" in parts:
            run_times.print_table(halves, chosen, folder)
        if "profiles" in parts:
            profiles.print_table(chosen, folder)
        if "loops" in parts:
            loops.print_table(folder)
