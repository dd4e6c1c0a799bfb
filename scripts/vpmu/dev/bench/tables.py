# SPDX-License-Identifier: GPL-2.0-or-later
"""Printing the comparisons under TCG."""

import os
import statistics
from collections.abc import Mapping, Sequence
from itertools import chain

from ...arch import Arch
from .cases import CASES
from .compare import MIN_ROUNDS, Comparison
from .workloads import Workload

_ROW = "{:<32}  {:>5}  {:<11}  {:<11}  {:>8}  {}"


def _span(low: float, high: float) -> str:
    return f"{low:.2f}-{high:.2f}"


def _row(result: Comparison) -> str:
    ratios = list(chain(*result.ratios))
    of_boots = [statistics.median(boot) for boot in result.ratios]
    seconds = statistics.median(pair[0] for pair in chain(*result.boots))
    return _ROW.format(
        result.case.title, f"{result.median:.2f}",
        _span(*statistics.quantiles(ratios, method="inclusive")[::2])
        if len(ratios) >= MIN_ROUNDS else "",
        _span(min(of_boots), max(of_boots)), f"{seconds * 1e3:.0f} ms",
        result.remark).rstrip()


def print_workload(arch: Arch, workload: Workload,
                   results: Sequence[Comparison]) -> None:
    print(f"{arch.name}, {workload.name}: {workload.title}",
          _ROW.format("case", "ratio", "quartiles", "boots", "baseline",
                      "evidence"),
          *map(_row, results),
          f"host load average: {os.getloadavg()[1]:.1f}\n", sep="\n",
          flush=True)


def print_summary(arch: Arch,
                  results: Mapping[Workload, Sequence[Comparison]]) -> None:
    def line(title: str, *cells: str) -> None:
        print(f"{title:<32}", *(f"{cell:>7}" for cell in cells))

    print(f"{arch.name}: all ratios, and the geometric mean for one vCPU")
    line("case", *(workload.name for workload in results), "mean")
    for case in CASES.values():
        medians = {workload: result.median for workload in results
                   for result in results[workload] if result.case is case}
        single = [median for workload, median in medians.items()
                  if workload.vcpus == 1]
        if medians:
            line(case.title,
                 *(f"{medians[workload]:.2f}" if workload in medians else "-"
                   for workload in results),
                 f"{statistics.geometric_mean(single):.2f}" if single else "-")
    print(flush=True)
