# SPDX-License-Identifier: GPL-2.0-or-later
"""A small, static qemu-system-aarch64 that runs on arm64."""

from pathlib import Path

from ..apt import debian, host_packages
from ..arch import AARCH64
from ..build.configurations import options_for
from ..build.object_tree import ObjectTree
from ..build.qemu_build import QemuBuild
from ..util import files, paths

# With the C library that they were built for, since the host's may be older
_LIBRARIES = ["libgio-2.0-dev", "libpcre2-dev", "libsysprof-capture-4-dev",
              "libfdt-dev", "libpfm4-dev", "zlib1g-dev", "libc6-dev",
              "linux-libc-dev"]
_DEVICES_NAME = "vpmu-nested"
_DEVICES = ("ARM_VIRT", "VIRTIO_BLK", "VIRTIO_PCI", "VIRTIO_SERIAL", "VPMU")


def emulator() -> Path:
    return QemuBuild(paths.build_dir()).home / "obj-arm64" / AARCH64.emulator


def build() -> None:
    """Compile the source tree that the ordinary build has prepared."""
    host_packages.require("build", AARCH64.name)
    qemu = QemuBuild(paths.build_dir())
    with files.locked(qemu.home / "arm64.lock", "cross-compiling QEMU"):
        root = files.made_once(
            qemu.home / f"arm64-libraries-{files.digest(_LIBRARIES)}",
            "fetching libraries for arm64", _unpack_libraries)
        libraries = root / "usr/lib" / AARCH64.triplet
        qemu.define_devices(AARCH64, _DEVICES_NAME, _DEVICES)

        tree = ObjectTree(qemu.source, emulator().parent, {
            "PKG_CONFIG": "pkgconf",
            "PKG_CONFIG_LIBDIR": str(libraries / "pkgconfig"),
            "PKG_CONFIG_SYSROOT_DIR": str(root)})
        tree.configure([
            *options_for(f"{AARCH64.triplet}-gcc", [AARCH64], ["tcg", "kvm"]),
            f"--cross-prefix={AARCH64.triplet}-", "--static",
            "--disable-pie", "--without-default-devices",
            f"--with-devices-aarch64={_DEVICES_NAME}",
            # It runs only small guests, so the compiler's time matters more.
            "-Doptimization=0", "--disable-werror",
            # Or Meson's trial links would ask for shared libraries. libm.a is
            # a script that has absolute paths.
            f"--extra-ldflags=-static --sysroot={root}",
            # Meson seeks static libraries where -B says, but not -L.
            f"--extra-cflags=-isystem {root}/usr/include -B{libraries} "
            f"-isystem {root}/usr/include/{AARCH64.triplet}"])
        tree.compile([AARCH64.emulator])


def _unpack_libraries(root: Path) -> None:
    debian.unpack(debian.packages(_LIBRARIES, AARCH64), root)
