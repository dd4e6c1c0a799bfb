# SPDX-License-Identifier: GPL-2.0-or-later
"""A fault of QEMU's that patches/fixes/0001-mmio-race.patch mends."""

import subprocess

from support import bare
from vpmu.arch import X86_64


def test_access_reaches_its_device_while_the_map_changes():
    assert subprocess.run(bare.qemu_command(
        X86_64, "-smp", "2", "-bios", bare.firmware("moving-map.S")),
        timeout=600).returncode == 1
