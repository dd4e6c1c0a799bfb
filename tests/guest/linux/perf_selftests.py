# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs perf's own tests. A skip is a failure, unless the caller allows it."""

import re

import pytest

import workloads

SCRIPTS = "/usr/lib/perf-core/tests/shell"


def check_verdicts(verdicts, skips=()):
    """`verdicts` are pairs of a case's title and what became of it.

    `skips` are pairs of the start of a title and why that case must skip.
    """
    assert verdicts
    reasons = []
    for title, verdict in verdicts:
        why = [reason for start, reason in skips if title.startswith(start)]
        assert verdict.startswith("Skip" if why else ("Ok", "Success")), title
        reasons += why
    if len(reasons) == len(verdicts):
        pytest.skip(f"perf skips it: {'; '.join(reasons)}")


def run_script(guest, name, cases, skips=(), environment=""):
    """Run a script that prints "TITLE [VERDICT]" for each of its `cases`."""
    result = guest.attempt(f"{environment} {SCRIPTS}/{name}")
    output = result.stdout
    verdicts = re.findall(r"^(.*) \[(.*)\]$", output, re.MULTILINE)
    assert result.returncode == 0 and len(verdicts) == cases, (
        verdicts or output)
    check_verdicts(verdicts, skips)
    return output


def stand_in(guest):
    """The environment in which a script finds perf-stand-in.c as its perf."""
    program = workloads.c_program(guest, "perf-stand-in")
    guest.run(f"mkdir -p stand-in && cp {program} stand-in/perf")
    return "REAL_PERF=$(command -v perf) PATH=/tmp/stand-in:$PATH"


@pytest.fixture
def no_kernel_symbols(guest):
    """Reading them is most of what a short run of perf does."""
    guest.run("sysctl kernel.kptr_restrict=2")
    yield
    if guest.is_alive:
        guest.run("sysctl kernel.kptr_restrict=0")
