# SPDX-License-Identifier: GPL-2.0-or-later
"""Arm's branch records, on paths whose every branch is known."""

import pytest
from support import bare
from support.bare import TCG_MODES
from vpmu.arch import AARCH64


@pytest.mark.parametrize("mode", ["plain", "icount", "one-insn-per-tb"])
def test_records(mode):
    bare.run(AARCH64, bare.build(AARCH64, "brbe.c", "brbe-paths.S"), "-cpu",
             "max", *TCG_MODES[mode], device="vpmu,revision=2")


def test_el2():
    bare.run(AARCH64, bare.build(AARCH64, "brbe-el2.c"), "-cpu", "max",
             "-machine", "virtualization=on", device="vpmu,brbe=on")
