# SPDX-License-Identifier: GPL-2.0-or-later
"""What long runs of random instructions find, and short ones miss."""

import pytest
from support import bare
from vpmu.arch import AARCH64, X86_64


@pytest.mark.parametrize("arch", [X86_64, AARCH64], ids=lambda a: a.name)
def test_qemu_survives(arch):
    bare.run(arch, bare.build(arch, "rare-cases.c"), "-cpu", "max",
             *bare.TCG_MODES["icount"])
