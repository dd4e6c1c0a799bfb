# SPDX-License-Identifier: GPL-2.0-or-later
"""Getting a pristine QEMU source tree."""

import shutil
from pathlib import Path

from ..apt import debian
from ..util import files, process
from ..util.report import Error, say

SERIES = "10.0"
DEBIAN = "debian"


def identity(origin: str) -> str:
    """Changes when the tree must be unpacked anew."""
    if origin == DEBIAN:
        return origin
    path = Path(origin)
    witness = path / "VERSION" if path.is_dir() else path
    if not witness.is_file():
        raise Error(f"{origin} is neither a QEMU source tree nor a tarball")
    status = witness.stat()
    return files.digest(origin, status.st_size, status.st_mtime_ns)


def unpack(origin: str, tree: Path) -> None:
    """Fill `tree` from Debian, a tarball or a folder, which stays as it is."""
    source = (debian.Archive().upstream_tarball("qemu") if origin == DEBIAN
              else Path(origin))
    say(f"unpacking {source.name}")
    if source.is_dir():
        shutil.copytree(
            source, tree, symlinks=True, dirs_exist_ok=True,
            ignore=lambda folder, _: (
                [".git", "build"] if Path(folder) == source else []))
    else:
        process.capture(["tar", "--extract", "--no-same-owner",
                         "--strip-components=1", "--file", source],
                        f"cannot unpack {source}", cwd=tree)

    version = (files.read_stamp(tree / "VERSION") or "").strip()
    if not version.startswith(f"{SERIES}."):
        found = f"QEMU {version}" if version else "no QEMU source tree"
        raise Error(f"{source} holds {found}; vpmu needs QEMU {SERIES}.x")
    _skip_absent_firmware(tree)


def _skip_absent_firmware(tree: Path) -> None:
    """Debian's tarball lacks the UEFI images that QEMU's build unpacks."""
    if not any((tree / "pc-bios").glob("edk2-*.bz2")):
        rules = tree / "pc-bios/meson.build"
        rules.write_text(
            rules.read_text().replace("if unpack_edk2_blobs", "if false"))
