# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark runs, and notices a case that does no work. No time counts."""

import re
import subprocess

import pytest

from vpmu.dev.bench import chart, evidence
from vpmu.dev.bench.cases import CASES
from vpmu.dev.bench.timing import chart as timing_chart
from vpmu.dev.bench.timing import run_times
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


@pytest.mark.extended
def test_a_real_program():
    output = subprocess.check_output(
        [paths.ROOT / "scripts/bench", "--programs", "md5sum", "--boots", "1"],
        text=True)
    [row] = re.findall(r"^md5sum (.*)", output, re.MULTILINE)
    _, _, models, cachegrind, quotient = map(float, row.split())
    assert quotient == pytest.approx(models / cachegrind, rel=0.05)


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


@pytest.mark.parametrize("drawn", [chart, timing_chart])
def test_chart_shows_the_tables(drawn):
    assert drawn.CHART.read_text() == drawn.draw(), "run scripts/bench --chart"


def test_one_scale_gives_the_least_mean_error():
    real, costs = [1, 2, 4], [10, 20, 60]
    assert run_times.best_scale(real, costs) == 0.1
    assert run_times.mean_error(real, costs, 0.1) == pytest.approx(0.5 / 3)


@pytest.mark.extended
def test_neoverse_cores_agree_with_llvm_mca():
    """Both sides are models, so this depends on no host."""
    output = subprocess.check_output(
        [paths.ROOT / "scripts/bench", "--timing", "loops"], text=True)
    [errors] = re.findall(r"^mean error +([\d.]+)% +([\d.]+)%", output,
                          re.MULTILINE)
    assert max(map(float, errors)) <= 20
