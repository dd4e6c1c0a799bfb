# SPDX-License-Identifier: GPL-2.0-or-later
"""A fault in the device's code fails a test of this suite."""

import re
import subprocess
from pathlib import Path

import machines
import pytest
from machines import CheckedVm, on
from vpmu.dev.testing import sanitizers


@on(machines.INTEL, machines.TRBE)
@pytest.mark.parametrize("deed, function, report", [
    ("freed", "vpmu_aux_flush", r"heap-use-after-free .* in vpmu_aux_flush"),
    ("null", "vpmu_aux_flush", r"aux-ring\.c:.* within null pointer"),
    ("leak", "vpmu_alloc_private", r"Direct leak of"),
], ids=["ASan", "UBSan", "leak"])
def test_report_fails_a_test(machine, deed, function, report, tmp_path,
                             capsys):
    plugin = tmp_path / "misdeed.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", plugin,
                    Path(__file__).with_name("misdeed.c")], check=True)
    address = re.search(rf"(\w+) T {function}\n", subprocess.check_output(
        ["nm", "-p", sanitizers.emulator_path(machine.arch)], text=True))[1]

    with pytest.raises(AssertionError):
        with CheckedVm(machine, "-plugin", f"{plugin},{deed}={address}",
                       boot=False):
            pass
    assert re.search(report, capsys.readouterr().out)
