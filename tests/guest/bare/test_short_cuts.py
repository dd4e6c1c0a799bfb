# SPDX-License-Identifier: GPL-2.0-or-later
"""The short cuts of patches/speed leave the guest's results alone."""

import pytest
from support import bare
from support.bare import TCG_MODES
from vpmu.arch import X86_64


# Neither short cut is taken in the last mode, which thus checks the test.
@pytest.mark.parametrize("mode", [*(TCG_MODES[name] for name in
                                    ("plain", "parallel", "tiny-cache")),
                                  TCG_MODES["icount"] +
                                  TCG_MODES["one-insn-per-tb"]],
                         ids=["plain", "parallel", "tiny-cache", "neither"])
def test_x86(mode):
    bare.run(X86_64, bare.build(X86_64, "short-cuts.c"), "-cpu", "max", *mode)
