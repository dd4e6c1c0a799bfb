# SPDX-License-Identifier: GPL-2.0-or-later
"""A fault of QEMU's that patches/fixes/0018-rewritten-code.patch mends."""

import subprocess

import pytest

from support import bare
from vpmu.arch import X86_64


@pytest.mark.parametrize("store", ["mov", "xchg"])
@pytest.mark.parametrize("stride", [16, 4096], ids=["shared", "alone"])
def test_another_cpu_runs_the_new_instruction(store, stride):
    image = bare.firmware("rewritten-code.S", f"-DSTORE={store}",
                          f"-DSTRIDE={stride}")
    command = bare.qemu_command(X86_64, "-smp", "2", "-bios", image)
    assert subprocess.run(command, timeout=600).returncode == 1
