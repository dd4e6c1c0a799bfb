# SPDX-License-Identifier: GPL-2.0-or-later
"""Firmware for the emulators, which Debian's QEMU source leaves out."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..apt import debian, lock, parts, provenance
from ..util import files

_IMAGES = ("seabios/*.bin", "qemu/*.bin", "qemu/*.rom", "ovmf/OVMF.fd",
           "OVMF/OVMF_CODE_4M.fd", "OVMF/OVMF_VARS_4M.fd",
           "qemu-efi-aarch64/QEMU_EFI.fd")


def collect(folder: Path) -> None:
    lock.made_from(parts.FIRMWARE, folder, "fetching the firmware", _take)


def _take(packages: Sequence[Path], folder: Path) -> None:
    with files.scratch_dir(folder / "unpacked") as unpacked:
        debian.unpack(packages, unpacked)
        provenance.note_unpacked(packages, unpacked, folder)
        share = unpacked / "usr/share"
        for pattern in _IMAGES:
            for image in share.glob(pattern):
                if image.is_file():
                    shutil.copyfile(image, folder / image.name)
        shutil.copytree(share / "qemu/keymaps", folder / "keymaps")
