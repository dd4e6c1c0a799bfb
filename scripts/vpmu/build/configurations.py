# SPDX-License-Identifier: GPL-2.0-or-later
"""What goes into an emulator: the arguments of QEMU's configure."""

import os
from collections.abc import Sequence

from ..arch import ARCHES, Arch
from ..util import paths

# Features are named one by one, so that the result does not depend on which
# libraries a host happens to have.
_SMALL_FEATURES = ["tcg", "attr", "virtfs", "slirp", "malloc-trim",
                   "stack-protector"]
_FULL_FEATURES = [
    *_SMALL_FEATURES, "kvm", "plugins", "seccomp", "numa", "cap-ng", "tools",
    # Disks
    "bochs", "cloop", "dmg", "parallels", "qcow1", "qed", "vdi", "vhdx",
    "vmdk", "vpc", "vvfat", "curl", "linux-aio", "linux-io-uring",
    # Compression, of disks, dumps and migration
    "bzip2", "lzo", "snappy", "zstd",
    # Displays
    "pixman", "png", "spice", "spice-protocol", "vnc", "vnc-jpeg",
    # Devices
    "gnutls", "tpm", "libusb", "usb-redir", "l2tpv3", "vhost-kernel",
    "vhost-net", "vhost-user", "vhost-vdpa",
]
_X86_HOST_FEATURES = ["avx2", "avx512bw"]

SMALL_DEVICES_NAME = "vpmu-small"
_DEVICES_OF_RUN = ("VPMU", "VIRTIO_PCI", "VIRTIO_BLK", "VIRTIO_SERIAL",
                   "VIRTIO_NET", "VIRTIO_9P")
# With all that each board has by default, so that a guest sees no difference
SMALL_DEVICES = {
    "x86_64": ("Q35", "HPET", "VMPORT", "VMMOUSE", *_DEVICES_OF_RUN),
    "aarch64": ("ARM_VIRT", *_DEVICES_OF_RUN),
}


def full() -> list[str]:
    return options_for("gcc", list(ARCHES.values()), _FULL_FEATURES + (
        _X86_HOST_FEATURES if os.uname().machine == "x86_64" else []))


def small() -> list[str]:
    """Only what scripts/run needs, to have a first count soon."""
    return [*options_for("gcc", list(ARCHES.values()), _SMALL_FEATURES),
            # Even with no TPM, x86's firmware sees a file for its log.
            "--enable-tpm",
            # The full build gives the warnings, which take time to find.
            "--extra-cflags=-w -pipe",
            "--enable-trace-backends=nop", "--without-default-devices",
            *(f"--with-devices-{name}={SMALL_DEVICES_NAME}"
              for name in SMALL_DEVICES)]


def options_for(compiler: str, arches: Sequence[Arch],
                features: Sequence[str]) -> list[str]:
    return [
        f"--python={paths.PYTHON}", f"--cc=ccache {compiler}",
        "--prefix=/usr/local", "--with-pkgversion=vpmu",
        "--target-list=" + ",".join(f"{arch.name}-softmmu" for arch in arches),
        "--disable-download", "--disable-install-blobs", "--disable-docs",
        "--disable-debug-info", "--disable-qom-cast-debug",
        "--without-default-features", "--enable-fdt=system",
        *(f"--enable-{feature}" for feature in features),
    ]
