# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/check-host on this machine. tests/nested has hosts with a PMU."""

import subprocess

import pytest

from vpmu.check.machine import has_pmu
from vpmu.util import paths


def check_host(*arguments, cwd):
    return subprocess.run([paths.SCRIPTS / "check-host", *arguments], cwd=cwd,
                          capture_output=True, text=True, timeout=900)


def test_this_machine(tmp_path):
    result = check_host(cwd=tmp_path)
    assert (result.returncode, "no PMU" in result.stdout) == (
        (0, False) if has_pmu() else (77, True)), result.stdout


@pytest.mark.parametrize("arguments, complaint", [
    (["--timeout", "0"], "positive number"),
    (["--qemu", "nothing"], "nothing is not a file"),
    (["extra"], "unrecognized")])
def test_bad_input(tmp_path, arguments, complaint):
    result = check_host(*arguments, cwd=tmp_path)
    assert result.returncode == 125 and complaint in result.stderr
