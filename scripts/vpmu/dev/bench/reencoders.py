# SPDX-License-Identifier: GPL-2.0-or-later
"""How fast a host's trace is re-encoded, beside how fast it is parsed."""

import json
import statistics
from collections.abc import Iterable

from ...apt import host_packages
from ...build import project
from ...util import paths, process

_ROW = "{:<10}  {:>7}  {:>16}  {:>16}  {:>5}"


def _rate(size: int, seconds: Iterable[float]) -> str:
    low, median, high = statistics.quantiles(
        (size / each / 1e6 for each in seconds), method="inclusive")
    return f"{median:.0f} ({low:.0f}-{high:.0f})"


def _row(report: str) -> str:
    result = json.loads(report)
    parsing, reencoding = zip(*result["seconds"])
    ratio = statistics.median(whole / part
                              for part, whole in result["seconds"])
    return _ROW.format(result["name"], f"{result['bytes'] / 1e6:.1f} MB",
                       _rate(result["bytes"], parsing),
                       _rate(result["bytes"], reencoding), f"{ratio:.2f}")


def print_table() -> None:
    host_packages.require("build")
    project.build(["benchmarks"])
    programs = sorted(path for path in
                      (paths.build_dir() / "tests/bench").glob("bench-*")
                      if path.is_file())
    print("re-encoding a simulated host's trace, in MB/s of input on one core",
          _ROW.format("trace", "input", "parse only", "re-encode", "time"),
          *(_row(line) for program in programs for line in
            process.capture([program], f"{program.name} failed").splitlines()),
          "", sep="\n", flush=True)
