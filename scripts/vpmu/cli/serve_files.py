# SPDX-License-Identifier: GPL-2.0-or-later
"""The file server's process, which file_service.py starts.

It ends when QEMU does. Each argument is a JSON list: a descriptor, and then

    folder PATH                     an ordinary shared folder
    links TARGET PATH...            see path_links.py
    repeatable PATH EXCLUDED...     see repeatable.py
    read-only PATH EXCLUDED...      the same
    linked-files PATH               the same

The messages are

    on stdout   lost MESSAGE | waiting CONNECTION:REQUEST THREAD
    on stdin    interrupt CONNECTION:REQUEST

Linux's virtiofs does not pass on a signal to a thread that waits for a lock.
So the guest's scripts are asked about each such thread, again and again.
"""

import functools
import json
import os
import resource
import select
import socket
import time
from collections.abc import Mapping
from contextlib import suppress

from ..run.fileserver.connection import Connection
from ..run.fileserver.folder import Folder
from ..run.fileserver.nodes import Nodes
from ..run.fileserver.path_links import PathLinks
from ..run.fileserver.repeatable import LinkedFiles, RepeatableFolder
from ..run.folders.exclusions import Exclusions

_STDIN = 0
# A lock that the host gives up tells nobody, so it is tried this often.
_RETRY_SECONDS = 0.1


def _tell(message: str) -> None:
    print(message, flush=True)


@functools.lru_cache(maxsize=16)
def _report_loss(message: str) -> None:
    """The cache keeps the pages of one file from each getting a message."""
    _tell(f"lost {message}")


def _connect(descriptor: int, kind: str, path: str, *more: str) -> Connection:
    end = socket.socket(fileno=descriptor)
    if kind == "links":
        return Connection(end, PathLinks(path, more))
    if kind == "folder":
        folder = Folder(Nodes(path), _report_loss)
        return Connection(end, folder, folder.open_files,
                          before_retries=folder.open_files.waits.clear)
    fixed = (LinkedFiles(path, _report_loss) if kind == "linked-files" else
             RepeatableFolder(path, _report_loss, kind == "repeatable",
                              Exclusions(more)))
    return Connection(end, fixed.open_files, fixed, admit=fixed.admit)


def _obey(line: bytes, connections: Mapping[int, Connection]) -> None:
    if not line:
        raise ConnectionError
    with suppress(ValueError, KeyError):
        descriptor, unique = map(int, line.removeprefix(b"interrupt ")
                                 .split(b":"))
        connections[descriptor].interrupt(unique)


def _attend_waiters(connections: Mapping[int, Connection]) -> None:
    for descriptor, connection in connections.items():
        connection.retry_blocked()
        for request in connection.blocked.values():
            _tell(f"waiting {descriptor}:{request.unique} {request.thread}")


def _serve(connections: Mapping[int, Connection]) -> None:
    orders = open(_STDIN, "rb", buffering=0)
    poller = select.poll()
    for descriptor in (_STDIN, *connections):
        poller.register(descriptor, select.POLLIN)
    retried = time.monotonic()
    while True:
        has_waiters = any(each.blocked for each in connections.values())
        for descriptor, _ in poller.poll(_RETRY_SECONDS * 1000 if has_waiters
                                         else None):
            if descriptor == _STDIN:
                _obey(orders.readline(), connections)
            else:
                connections[descriptor].serve_one()
        if has_waiters and time.monotonic() - retried >= _RETRY_SECONDS:
            _attend_waiters(connections)
            retried = time.monotonic()


def main(arguments: list[str]) -> int:
    # The guest has applied its own mask.
    os.umask(0)
    # Each file that the guest has open takes two descriptors.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    connections = [_connect(*json.loads(text)) for text in arguments]
    with suppress(ConnectionError):
        _serve({each.fileno(): each for each in connections})
    return 0
