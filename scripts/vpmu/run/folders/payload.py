# SPDX-License-Identifier: GPL-2.0-or-later
"""All that a deterministic guest reads, and the files that it gives back.

The host finishes I/O when it likes, and the interrupt would land on another
instruction in each run. So the inputs are in RAM before the guest starts.
"""

import os
import stat
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from ...config import GuestConfig
from ...util.report import Error
from .. import cpio, whole_input
from . import exclusions, folder_copy
from .exclusions import Exclusions
from .folder_copy import FolderCopy

# Linux holds the initramfs twice while it unpacks it.
_SHARE_OF_MEMORY = 0.42
# On x86 it must fit below the PCI hole.
_MAX_SIZE = 1536 << 20
# Sparse files can make the folder larger than the memory that held it.
_MOST_GROWTH = 4
_PAGE = 4096
_END_OF_FILES = b"end of files\n"

NOT_SENT_BACK = ("the guest did not send its files back, so the current "
                 "folder is as it was")


class Payload:
    def __init__(self, config: GuestConfig, disks: Mapping[str, Path],
                 stdin: int | None) -> None:
        self._config = config
        self._disks = disks
        self._room = min(config.memory_bytes * _SHARE_OF_MEMORY, _MAX_SIZE)
        for disk in disks.values():
            self._reserve(disk.stat().st_size, "the guest's own programs")
        self._folders = {"cwd": self._take_folder(config.cwd)}
        if config.sysroot:
            self._folders["sysroot"] = self._take_folder(config.sysroot)
        self._input = whole_input.read(
            stdin, config.timeout, lambda size: self._reserve(size, "stdin"))

    def add_to(self, archive: cpio.Archive) -> None:
        archive.add_folder("payload")
        for name, disk in self._disks.items():
            archive.add_file(f"payload/{name}", disk.read_bytes())
        archive.add_file("payload/input", self._input)
        for name, folder in self._folders.items():
            archive.add_folder(f"payload/{name}")
            for path, entry in folder.entries.items():
                archive.add(f"payload/{name}/{path}", entry.mode,
                            entry.content, twins=[
                                f"payload/{name}/{twin}"
                                for twin in folder.hard_links.get(path, ())])

    def bring_back(self, source: BinaryIO) -> None:
        """Take the current folder as run-job.sh sends it."""
        # In memory, as the folder was on its way in: the disk may be full.
        most = _MOST_GROWTH * self._config.memory_bytes
        with open(os.memfd_create("files"), "w+b") as received:
            while received.tell() <= most and (data := source.read(1 << 20)):
                received.write(data)
            received.seek(max(received.tell() - len(_END_OF_FILES), 0))
            # Or the files that did not arrive would pass for deleted.
            if received.read() != _END_OF_FILES:
                raise Error(NOT_SENT_BACK)
            received.seek(0)
            with tarfile.open(fileobj=received, mode="r:") as archive:
                self._folders["cwd"].update_from(archive)

    def _reserve(self, size: int, what: str) -> None:
        self._room -= size
        if self._room < 0:
            raise Error(
                f"--deterministic has no room for {what}: all inputs must "
                f"fit in {_SHARE_OF_MEMORY:.0%} of the guest's memory "
                f"({self._config.memory}), and in {_MAX_SIZE >> 20}M. Raise "
                "--memory, leave some out with --exclude, or read them in "
                "place with --host-files all.")

    def _take_folder(self, root: Path) -> FolderCopy:
        hidden = Exclusions(exclusions.anchored(self._config.excludes,
                                                self._config.cwd))
        for name in folder_copy.walk(root.resolve(), hidden):
            status = (root / name).lstat()
            size = status.st_size if stat.S_ISREG(status.st_mode) else 0
            self._reserve(size + _PAGE, f"the files in {root}")
        return FolderCopy(root, hidden)
