# SPDX-License-Identifier: GPL-2.0-or-later
"""Firmware for the emulators, which Debian's QEMU source leaves out."""

import shutil
from pathlib import Path

from ..apt import debian, provenance
from ..util import files

# Package: the files to take from it.
_IMAGES = {
    f"seabios/{debian.BACKPORTS}": ["usr/share/seabios/*.bin"],
    f"qemu-system-data/{debian.BACKPORTS}": ["usr/share/qemu/*.bin",
                                             "usr/share/qemu/*.rom"],
    "ipxe-qemu": ["usr/lib/ipxe/qemu/*.rom"],
    "qemu-efi-aarch64": ["usr/share/qemu-efi-aarch64/QEMU_EFI.fd"],
}


def collect(folder: Path) -> None:
    if (folder / provenance.FOLDER).exists():
        return
    packages = debian.Archive().packages(list(_IMAGES))
    with (files.scratch_dir(folder.with_suffix(".unpacked")) as unpacked,
          files.new_dir(folder) as partial):
        debian.unpack(packages, unpacked)
        provenance.note_unpacked(packages, unpacked, partial)
        for patterns in _IMAGES.values():
            for pattern in patterns:
                for image in unpacked.glob(pattern):
                    if image.is_file():
                        shutil.copyfile(image, partial / image.name)
