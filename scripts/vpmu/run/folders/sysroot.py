# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the loader and the libraries in a sysroot."""

import os
from pathlib import Path

from ...arch import Arch
from ...util import elf
from ...util.report import Error

MOUNT_POINT = "/sysroot"

_MAX_LINKS = 40


def library_path(root: Path, arch: Arch) -> str:
    """LD_LIBRARY_PATH for the guest."""
    folders = [_resolve(root, f"{prefix}/{name}")
               for prefix in ("/usr/local", "", "/usr")
               for name in (f"lib/{arch.triplet}", "lib64", "lib")]
    found = dict.fromkeys(MOUNT_POINT + folder for folder in folders
                          if (root / folder.lstrip("/")).is_dir())
    if not found:
        raise Error(f"the sysroot {root} has no lib or usr/lib folder")
    return ":".join(found)


def loaders(root: Path, arch: Arch) -> dict[str, str]:
    """For each interpreter that the sysroot has, its path in the guest."""
    found = {}
    for name in (arch.loader, f"/lib/ld-musl-{arch.name}.so.1"):
        target = _resolve(root, name)
        if elf.machine(root / target.lstrip("/")) == arch.elf_machine:
            found[name] = MOUNT_POINT + target
    return found


def _resolve(root: Path, path: str) -> str:
    """Follow links as a process confined to `root` would."""
    resolved = "/"
    pending = path.split("/")
    links = 0
    while pending:
        step = os.path.normpath(os.path.join(resolved, pending.pop(0)))
        on_host = root / step.lstrip("/")
        if step == "/" or not on_host.is_symlink():
            resolved = step
            continue
        if (links := links + 1) > _MAX_LINKS:
            raise Error(f"{on_host} is a loop of symbolic links")
        target = os.readlink(on_host)
        if target.startswith("/"):
            resolved = "/"
        pending[:0] = target.split("/")
    return resolved
