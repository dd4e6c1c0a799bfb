# SPDX-License-Identifier: GPL-2.0-or-later
"""Writing the "newc" cpio archives that Linux takes as an initramfs."""

import os
import stat
from collections.abc import Sequence


class Archive:
    def __init__(self) -> None:
        self._data = bytearray()
        self._inodes: dict[str, int] = {}

    def add_folder(self, name: str) -> None:
        self.add(name, stat.S_IFDIR | 0o755)

    def add_file(self, name: str, content: bytes) -> None:
        self.add(name, stat.S_IFREG | 0o755, content)

    def add_char_device(self, name: str, major: int, minor: int) -> None:
        self.add(name, stat.S_IFCHR | 0o600, device=(major, minor))

    def finish(self) -> bytes:
        self.add("TRAILER!!!", 0)
        return bytes(self._data)

    def add(self, name: str, mode: int, content: bytes = b"",
            device: tuple[int, int] = (0, 0),
            twins: Sequence[str] = ()) -> None:
        """`twins` are all the names of a file that has hard links."""
        inode = uid = gid = mtime = checksum = 0
        links = len(twins) or 1
        if twins:
            inode = self._inodes.setdefault(twins[0], len(self._inodes) + 1)
        path = os.fsencode(name) + b"\0"
        fields = (inode, mode, uid, gid, links, mtime, len(content), 0, 0,
                  *device, len(path), checksum)
        header = b"070701" + b"".join(b"%08x" % field for field in fields)
        for part in (header + path, content):
            self._data += part
            self._data += bytes(-len(self._data) % 4)
