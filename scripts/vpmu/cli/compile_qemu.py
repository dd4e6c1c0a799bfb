# SPDX-License-Identifier: GPL-2.0-or-later
"""The command of meson.build's QEMU targets: BUILD_DIR SOURCE ARCH SIZE"""

from pathlib import Path

from ..arch import ARCHES
from ..build.qemu_build import QemuBuild


def main(arguments: list[str]) -> int:
    build_dir, origin, arch, size = arguments
    QemuBuild(Path(build_dir).resolve()).build(origin, ARCHES[arch],
                                               size == "full")
    return 0
