# SPDX-License-Identifier: GPL-2.0-or-later
"""The host folders that a guest sees."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...config import GuestConfig
from ...image import userland
from ...image.kernel import Kernel
from ...util.report import Error
from . import sysroot

_GUEST_OWNED_TREES = ("/proc", "/sys", "/dev", userland.IMAGE)
_GUEST_OWNED_FOLDERS = ("/", "/run", "/etc", "/usr", "/usr/bin", "/usr/sbin",
                        "/usr/lib", "/usr/lib64")
_DISPLACED_CWD = "/run/cwd"
# These are mounted over the layers of the root.
_TREES_IN_RAM = ("/run", "/dev/shm")


@dataclass(frozen=True)
class Share:
    tag: str
    host_path: Path
    guest_path: str
    writable: bool


def _would_cover_guest(path: Path) -> bool:
    return (str(path) in _GUEST_OWNED_FOLDERS or
            any(path.is_relative_to(tree) for tree in _GUEST_OWNED_TREES)
            and not path.is_relative_to("/dev/shm"))


def _is_copied(config: GuestConfig) -> bool:
    return config.deterministic and not config.works_in_place


def guest_cwd(config: GuestConfig) -> str:
    path = config.cwd.resolve()
    # Even the length of its path would show in the counts.
    is_displaced = _is_copied(config) or _would_cover_guest(path)
    return _DISPLACED_CWD if is_displaced else str(path)


def _own_paths(config: GuestConfig) -> set[Path]:
    """Where a deterministic guest finds the current folder as well."""
    paths = {config.cwd.resolve()}
    # Build tools record the path by which the shell came to the folder.
    with suppress(KeyError, OSError):
        if os.path.samefile(os.environ["PWD"], config.cwd):
            paths.add(Path(os.path.abspath(os.environ["PWD"])))
    return {path for path in paths
            if _is_copied(config) and not _would_cover_guest(path) and
            not path.is_relative_to(_DISPLACED_CWD)}


def links_made_by_guest(config: GuestConfig) -> list[Path]:
    """Those paths of the current folder that no layer of the root can hold."""
    return sorted(path for path in _own_paths(config)
                  if any(map(path.is_relative_to, _TREES_IN_RAM)))


def exports_of(config: GuestConfig,
               shares: Sequence[Share]) -> dict[str, list[str]]:
    """What the file server serves, by tag."""
    if config.deterministic:
        links = _own_paths(config).difference(links_made_by_guest(config))
        return {"links": ["links", _DISPLACED_CWD, *map(str, links)]}
    return {share.tag: ["folder", str(share.host_path)]
            for share in shares if share.writable}


def shares_of(config: GuestConfig, kernel: Kernel) -> list[Share]:
    """In the order of mounting: a folder comes before those inside it."""
    if _is_copied(config):
        return []
    shares = [Share("cwd", config.cwd.resolve(), guest_cwd(config), True)]
    for index, folder in enumerate(path.resolve() for path in config.shares):
        if _would_cover_guest(folder):
            raise Error(f"cannot share {folder}: the guest needs its own")
        shares.append(Share(f"share{index}", folder, str(folder), True))
    if config.sysroot:
        shares.append(Share("sysroot", config.sysroot.resolve(),
                            sysroot.MOUNT_POINT, False))
    if kernel.modules and not config.deterministic:
        shares.append(Share("modules", kernel.modules,
                            f"{userland.MODULES}/{kernel.modules.name}",
                            False))
    return sorted(shares, key=lambda share: len(share.guest_path))
