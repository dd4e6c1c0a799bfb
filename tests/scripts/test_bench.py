# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark runs, and notices a case that does no work. No time counts."""

import re
import subprocess

import pytest

from vpmu.dev.bench import chart, evidence
from vpmu.dev.bench.cases import CASES
from vpmu.util import paths
from vpmu.util.report import Error


def test_tables_of_a_short_run():
    output = subprocess.check_output(
        [paths.ROOT / "scripts/bench", "--arch", "aarch64", "--case", "count",
         "--workload", "pipes", "--workload", "boot", "--boots", "1",
         "--rounds", "4"], text=True)
    pipes, boot, summary = re.findall(r"^perf stat \S+ \S+ +(.*)", output,
                                      re.MULTILINE)
    assert pipes.endswith("M instructions") and boot.endswith("M instructions")
    first, second, mean = map(float, summary.split())
    assert [first, second] == [float(row.split()[0]) for row in (pipes, boot)]
    assert mean == pytest.approx((first * second) ** 0.5, abs=0.02)


@pytest.mark.parametrize("case", [
    name for name, case in CASES.items()
    if case.check is not evidence.none_needed])
def test_case_without_evidence_fails(case):
    with pytest.raises(Error, match="expected"):
        CASES[case].check(evidence.Run("", rounds=4, steps=1000))


def test_trace_with_a_hole_is_no_evidence():
    units = [{"written": 10**6, "lost": 10**4}]
    with pytest.raises(Error, match="whole trace"):
        evidence.traced(evidence.Run("", 4, 1000, units))


def test_chart_shows_the_tables():
    assert chart.CHART.read_text() == chart.draw(), "run scripts/bench --chart"
