# SPDX-License-Identifier: GPL-2.0-or-later
"""More of Debian's packages, unchanged, as a layer of the guest's root."""

from collections.abc import Sequence
from pathlib import Path

from ..apt import debian, host_packages
from ..arch import Arch
from ..util import files, paths
from . import bytecode, userland

_DISK = "disk.squashfs"


def layer(arch: Arch, names: Sequence[str]) -> Path:
    """An image of the packages, and of what they need that the guest lacks."""
    names = sorted(set(names))
    recipe = files.digest(Path(__file__).read_bytes(), userland.PACKAGES,
                          Path(bytecode.__file__).read_bytes(), names)
    return files.made_once(
        paths.cache_dir() / f"guest/packages-{arch.name}-{recipe}",
        f"fetching {', '.join(names)} for {arch.name}",
        lambda into: _make(arch, names, into)) / _DISK


def _make(arch: Arch, names: Sequence[str], home: Path) -> None:
    host_packages.require("guest")
    archive = debian.Archive()
    present, wanted = (
        set(archive.packages(request, arch, with_dependencies=True))
        for request in (userland.PACKAGES, [*userland.PACKAGES, *names]))
    with files.scratch_dir(home / "root") as root:
        debian.unpack(sorted(wanted - present), root)
        userland.merge_usr(root)
        bytecode.compile_in(root)
        userland.pack(root, home / _DISK)
