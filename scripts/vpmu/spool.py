# SPDX-License-Identifier: GPL-2.0-or-later
"""Output channels that never make the guest wait for the host."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import suppress

from .process import in_thread

_CHUNK = 1 << 20
_POLL_SECONDS = 0.05


class Spool:
    """A file that QEMU writes in place of a socket, which could be full."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()

    def fileno(self) -> int:
        return self._file.fileno()

    def forward(self, writer: subprocess.Popen[bytes],
                sink: socket.socket) -> None:
        """Send all that `writer` ever writes, and then close `sink`."""
        in_thread(self._follow, writer, sink)

    def _follow(self, writer: subprocess.Popen[bytes],
                sink: socket.socket) -> None:
        with self._file, sink, suppress(ConnectionError):
            while True:
                has_ended = writer.poll() is not None
                while data := os.read(self.fileno(), _CHUNK):
                    sink.sendall(data)
                if has_ended:
                    return
                time.sleep(_POLL_SECONDS)
