# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding on the host a file that the guest has used."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath

from ..config import GuestConfig
from ..image import userland
from ..run.folders import shares, sysroot
from ..util import paths

_GUESTS_OWN_UNLESS_ALL = ("/usr", "/etc")


def is_plain_file(path: Path) -> bool:
    """The guest could leave a link or a pipe in the place of a result."""
    return path.is_file() and not path.is_symlink()


class GuestFiles:
    def __init__(self, config: GuestConfig, disks: Mapping[str, Path],
                 scratch: Path) -> None:
        self._config = config
        self._disks = disks
        self._scratch = scratch
        self._mounts = {shares.guest_cwd(config): config.cwd.resolve(),
                        **{str(folder.resolve()): folder.resolve()
                           for folder in config.shares}}
        if config.sysroot:
            self._mounts[sysroot.MOUNT_POINT] = config.sysroot.resolve()

    def candidates(self, name: str) -> Iterator[Path]:
        """The likeliest first. The guest may have made its own since."""
        path = PurePath(os.path.normpath(name))
        shown = self._config.visible_host_files
        for mount, folder in self._mounts.items():
            if path.is_relative_to(mount):
                yield from self._on_host(folder / path.relative_to(mount))
                return
        if path.is_relative_to(userland.IMAGE):
            yield from self._on_disk("image", path.relative_to(userland.IMAGE))
        elif path.is_absolute():
            if shown == "all":
                yield from self._on_host(Path(path))
            yield from self._on_disk("image", "debian" / path.relative_to("/"))
            yield from self._on_disk("packages", path.relative_to("/"))
            if shown == "data" and not any(map(path.is_relative_to,
                                               _GUESTS_OWN_UNLESS_ALL)):
                yield from self._on_host(Path(path))

    def _on_host(self, path: Path) -> Iterator[Path]:
        if os.path.isfile(path):
            yield path

    def _on_disk(self, disk: str, path: PurePath) -> Iterator[Path]:
        if disk not in self._disks:
            return
        result = subprocess.run(
            [paths.tool("unsquashfs"), "-no-wildcards", "-processors", "1",
             "-cat", self._disks[disk], path],
            stdin=subprocess.DEVNULL, capture_output=True)
        if not result.returncode:
            copy = self._scratch / str(len(os.listdir(self._scratch)))
            copy.write_bytes(result.stdout)
            yield copy
