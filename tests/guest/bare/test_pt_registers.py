# SPDX-License-Identifier: GPL-2.0-or-later
"""Intel PT's registers and buffers."""

import pytest
from support import bare
from vpmu.arch import X86_64


@pytest.mark.parametrize("cpu, has_mtc", [
    ("Skylake-Server", True), ("SapphireRapids", True), ("Nehalem", True),
    ("Skylake-Client", False)])
def test_registers_and_buffers(cpu, has_mtc):
    lines = bare.run(X86_64, bare.build(X86_64, "pt-registers.c"), "-cpu", cpu)
    assert lines == ["mtc"] * has_mtc
