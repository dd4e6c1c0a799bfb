# SPDX-License-Identifier: GPL-2.0-or-later
"""Small emulators with --enable-debug-tcg, in which TCG checks our ops."""

from pathlib import Path

from ...arch import ARCHES
from ...build.configurations import options_for
from ...build.object_tree import ObjectTree
from ...build.qemu_build import QemuBuild
from ...util import files, paths

# It makes the bare-metal tests take these emulators.
VARIABLE = "VPMU_DEBUG_TCG"

_DEVICES_NAME = "vpmu-debug-tcg"
_DEVICES = {"x86_64": ("Q35", "ISA_DEBUG", "VPMU"),
            "aarch64": ("ARM_VIRT", "VPMU")}


def folder() -> Path:
    return QemuBuild(paths.build_dir()).home / "obj-debug-tcg"


def build() -> None:
    """Compile the source tree that the ordinary build has prepared."""
    qemu = QemuBuild(paths.build_dir())
    with files.locked(qemu.home / "debug-tcg.lock", "building QEMU"):
        for name, devices in _DEVICES.items():
            qemu.define_devices(ARCHES[name], _DEVICES_NAME, devices)
        tree = ObjectTree(qemu.source, folder())
        tree.configure([
            *options_for("gcc", list(ARCHES.values()), ["tcg"]),
            "--enable-debug-tcg", "--without-default-devices",
            *(f"--with-devices-{name}={_DEVICES_NAME}" for name in _DEVICES),
            # Its guests are small, so the compiler's time matters more.
            "-Doptimization=0", "--disable-werror"])
        tree.compile([arch.emulator for arch in ARCHES.values()])
        qemu.add_firmware(folder())
