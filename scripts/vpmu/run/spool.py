# SPDX-License-Identifier: GPL-2.0-or-later
"""A deterministic guest's channels: files, which never make it wait."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO

from ..util.process import in_thread
from . import relay
from .qemu_command import ORDERS

_Qemu = subprocess.Popen[bytes]
_CHUNK = 1 << 20
_POLL_SECONDS = 0.02


def pipe_from(source: socket.socket) -> BinaryIO:
    """All that `source` gives, for QEMU to read beside a Spool."""
    def copy() -> None:
        with (source, open(writer, "wb", buffering=0) as pipe,
              suppress(BrokenPipeError)):
            while data := relay.receive(source):
                pipe.write(data)

    reader, writer = os.pipe()
    in_thread(copy)
    return open(reader, "rb")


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
        with self._file, sink, suppress(OSError):
            while True:
                has_ended = writer.poll() is not None
                while data := os.read(self.fileno(), _CHUNK):
                    sink.sendall(data)
                if has_ended:
                    # pipe_from() may hold the socket open too.
                    sink.shutdown(socket.SHUT_RDWR)
                    return
                time.sleep(_POLL_SECONDS)


Channel = socket.socket | Spool | IO[bytes]


@contextmanager
def spooled(channels: Mapping[str, socket.socket]
            ) -> Iterator[tuple[dict[str, Channel], Callable[[_Qemu], _Qemu]]]:
    """A deterministic guest's channels, and a call for once it has started."""
    def forward(qemu: _Qemu) -> _Qemu:
        for name, spool in spools.items():
            spool.forward(qemu, channels[name].dup())
        return qemu

    spools = {name: Spool() for name in channels}
    with pipe_from(channels["control"].dup()) as orders:
        yield {**spools, ORDERS: orders}, forward


def text_of(file: Channel) -> str:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="replace")
