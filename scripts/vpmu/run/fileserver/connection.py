# SPDX-License-Identifier: GPL-2.0-or-later
"""One device's requests, as hw/vpmu/share/virtio-fs-relay.c sends them."""

import errno
import socket
import struct
from collections.abc import Callable

from . import fuse
from .fuse import Opcode, Request

_REQUEST_QUEUE = 1
_LONGEST_PACKET = fuse.MAX_DATA + 4096
# What a request that no kernel would send can cause
_NONSENSE = (LookupError, ValueError, OverflowError, struct.error)
_MAY_UNLOCK = (Opcode.SETLK, Opcode.SETLKW, Opcode.FLUSH, Opcode.RELEASE)


class Connection:
    def __init__(self, end: socket.socket, *servers: object,
                 before_retries: Callable[[], None] = lambda: None,
                 admit: Callable[[Request], None] = lambda _: None) -> None:
        """`servers` have a method on_NAME for each opcode that they know.

        The last that has one gets the request, unless `admit` raises.
        """
        self._admit = admit
        self._end = end
        self._before_retries = before_retries
        self._handlers: dict[int, Callable[[Request], bytes]] = {
            opcode: handler for server in servers for opcode in Opcode
            if (handler := getattr(server, f"on_{opcode.name.lower()}", None))}
        # The requests that wait for a lock, by their unique numbers
        self.blocked: dict[int, Request] = {}

    def fileno(self) -> int:
        return self._end.fileno()

    def serve_one(self) -> None:
        """Raise ConnectionError once QEMU has ended."""
        packet = self._end.recv(_LONGEST_PACKET)
        if not packet:
            raise ConnectionError
        request = Request(packet[1:])
        if packet[0] != _REQUEST_QUEUE:
            if request.opcode == Opcode.FORGET:
                self._outcome(request)
            return
        self._answer(request)
        if self.blocked and request.opcode in _MAY_UNLOCK:
            self.retry_blocked()

    def retry_blocked(self) -> None:
        self._before_retries()
        requests, self.blocked = self.blocked, {}
        for request in requests.values():
            request.rewind()
            self._answer(request)

    def interrupt(self, unique: int) -> None:
        if request := self.blocked.pop(unique, None):
            self._end.send(request.reply(error_number=errno.EINTR))
            self.retry_blocked()

    def _answer(self, request: Request) -> None:
        body, error_number = self._outcome(request)
        if error_number == errno.EAGAIN and request.opcode == Opcode.SETLKW:
            self.blocked[request.unique] = request
        else:
            self._end.send(request.reply(body, error_number))

    def _outcome(self, request: Request) -> tuple[bytes, int]:
        if request.opcode not in self._handlers:
            return b"", errno.ENOSYS
        try:
            self._admit(request)
            return self._handlers[request.opcode](request), 0
        except OSError as error:
            return b"", error.errno or errno.EIO
        except _NONSENSE:
            return b"", errno.EINVAL
