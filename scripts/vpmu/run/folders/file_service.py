# SPDX-License-Identifier: GPL-2.0-or-later
"""The file server of one guest, as a process that lives as long as QEMU.

It is no thread, since closing a file would drop the calling program's own
locks on it. cli/serve_files.py has the messages that pass between the two.
"""

import functools
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...util import paths

DEVICE = "x-virtio-fs-relay-pci"

_AS_ROOT = [paths.tool("unshare"), "--map-root-user"]
_QUIT_SECONDS = 5


def is_in(emulator: Path) -> bool:
    """Whether an emulator that the user has named has our device."""
    listing = subprocess.run([emulator, "-device", "help"],
                             stdin=subprocess.DEVNULL, capture_output=True)
    return DEVICE.encode() in listing.stdout


@functools.cache
def user_mapping() -> list[str]:
    """Make the user root, over the user's own files, where the host allows.

    perf refuses to read a perf.data that belongs to someone else.
    """
    if os.geteuid() == 0 or subprocess.run([*_AS_ROOT, "true"],
                                           capture_output=True).returncode:
        return []
    return _AS_ROOT


class FileService:
    def __init__(self, exports: Mapping[str, Sequence[str]],
                 stderr: int) -> None:
        """`exports` says what to serve under each virtiofs tag."""
        self.qemu_ends: dict[str, socket.socket] = {}
        ends = {}
        for tag in exports:
            ends[tag], self.qemu_ends[tag] = socket.socketpair(
                type=socket.SOCK_SEQPACKET)
        self._process = subprocess.Popen(
            [*user_mapping(), sys.executable, "-I", "-S",
             paths.SCRIPTS / "launch.py", "serve_files",
             *(json.dumps([ends[tag].fileno(), *export])
               for tag, export in exports.items())],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
            start_new_session=True, pass_fds=[*map(socket.socket.fileno,
                                                   ends.values())])
        for end in ends.values():
            end.close()

    def messages(self) -> Iterator[str]:
        """These end when the server does."""
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                yield line.decode(errors="replace").rstrip()

    def tell(self, message: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.write(message)
            self._process.stdin.flush()

    def close(self) -> None:
        """Return once it holds none of the user's files and locks."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(_QUIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
