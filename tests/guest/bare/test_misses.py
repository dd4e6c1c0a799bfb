# SPDX-License-Identifier: GPL-2.0-or-later
"""The models see each kind of access, and obey maintenance instructions."""

import pytest
from support import bare
from support.bare import TCG_MODES
from vpmu.arch import AARCH64, X86_64


# With several threads, QEMU carries out an atomic in C.
@pytest.mark.parametrize("mode", ["plain", "parallel", "icount",
                                  "one-insn-per-tb"])
@pytest.mark.parametrize("arch, cpu", [
    (X86_64, "Icelake-Server-v4"), (X86_64, "EPYC-Rome"), (AARCH64, "max")],
    ids=["intel", "amd", "arm"])
def test_misses(arch, cpu, mode):
    # A timer's handler would disturb the predictor.
    program = bare.build(arch, "misses.c", "walks.S", "walk-support.c",
                         "loop-bodies.S", "loop-support.c", timer_hz=1)
    bare.run(arch, program, "-cpu", cpu, *TCG_MODES[mode])
