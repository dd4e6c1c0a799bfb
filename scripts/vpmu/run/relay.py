# SPDX-License-Identifier: GPL-2.0-or-later
"""Copying a standard stream between a host descriptor and a guest's port."""

import os
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_CHUNK = 65536
_BACKGROUND_POLL = 0.2


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view):]
        except BlockingIOError:
            select.select([], [descriptor], [])


def receive(port: socket.socket) -> bytes:
    try:
        return port.recv(_CHUNK)
    except ConnectionError:
        return b""


def _is_in_background_of(descriptor: int) -> bool:
    try:
        return os.tcgetpgrp(descriptor) != os.getpgrp()
    except OSError:
        return False


def copy_input(source: int, port: socket.socket) -> None:
    """Send `source` and then its end, until the guest is gone."""
    with suppress(OSError):
        # The guest writes a byte once it listens.
        if not receive(port):
            return
        waiter = select.poll()
        waiter.register(source, select.POLLIN)
        waiter.register(port, select.POLLIN)
        while port.fileno() not in dict(waiter.poll()):
            if _is_in_background_of(source):
                # Reading the terminal now would stop the whole process.
                time.sleep(_BACKGROUND_POLL)
            elif data := os.read(source, _CHUNK):
                port.sendall(data)
            else:
                break
    with suppress(OSError):
        port.shutdown(socket.SHUT_WR)


def copy_output(port: socket.socket, sink: int, mark: bytes,
                mark_is_due: threading.Event,
                on_write_error: Callable[[OSError], None]) -> bool:
    """Copy up to `mark`, which the guest sends only after `mark_is_due`.

    Until then nothing is held back, so a dialogue with the guest never stalls.
    Return whether the mark came.
    """
    held = b""
    failed = False
    while held != mark:
        data = held + (received := receive(port))
        if received and mark_is_due.is_set():
            data, held = data[:-len(mark)], data[-len(mark):]
        try:
            if not failed:
                write_all(sink, data)
        except OSError as error:
            failed = True
            on_write_error(error)
        if not received:
            return False
    return True
