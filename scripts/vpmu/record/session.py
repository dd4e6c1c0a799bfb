# SPDX-License-Identifier: GPL-2.0-or-later
"""A session of the device's, which ends with this process, however that does.

Nothing can act on its own SIGKILL. So a second process waits for ours to end,
and then removes whatever we have left.
"""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ..util.qmp import QmpError
from ..util.report import Error
from .monitor import Monitor, QemuGone

_FINISHED = b"."


def _remove(monitor: Monitor, prefix: str) -> None:
    """All sessions whose names begin so, and their descriptors."""
    for session in monitor.execute("query-vpmu-sessions"):
        if session["id"].startswith(prefix):
            with suppress(QmpError):
                monitor.execute("vpmu-session-stop", {"id": session["id"]})
            monitor.execute("vpmu-session-delete", {"id": session["id"]})
    for files in monitor.execute("query-fdsets"):
        if any(each.get("opaque", "").startswith(prefix)
               for each in files["fds"]):
            monitor.execute("remove-fd", {"fdset-id": files["fdset-id"]})


def _guard(pipe: int, connect: Callable[[], Monitor], name: str) -> None:
    os.setsid()
    # Whoever reads our output must not have to wait for this process.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    if os.read(pipe, 1) != _FINISHED:
        _remove(connect(), name)


@contextmanager
def guarded_name(connect: Callable[[], Monitor]) -> Iterator[str]:
    """Enter this before connecting, or the guard would share the socket."""
    name = f"record-{os.getpid()}-{secrets.token_hex(4)}"
    reader, writer = os.pipe()
    if not (guard := os.fork()):
        try:
            os.close(writer)
            _guard(reader, connect, name)
        finally:
            os._exit(0)
    os.close(reader)
    try:
        yield name
    finally:
        os.write(writer, _FINISHED)
        os.close(writer)
        os.waitpid(guard, 0)


class Session:
    def __init__(self, monitor: Monitor, name: str) -> None:
        self._monitor = monitor
        self.name = name

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(QemuGone):
            _remove(self._monitor, self.name)

    def create(self, file: int, options: Mapping[str, Any]) -> None:
        """By its descriptor, a confined QEMU can write to any file of ours."""
        files = self._monitor.execute("add-fd", {"opaque": self.name}, file)
        self._monitor.execute("vpmu-session-create", {
            "id": self.name, "file": f"/dev/fdset/{files['fdset-id']}",
            **options})

    def start(self) -> None:
        self._monitor.execute("vpmu-session-start", {"id": self.name})

    def set_tasks(self, layout: Mapping[str, Any]) -> None:
        # A crash may just have stopped it.
        with suppress(QmpError):
            self._monitor.execute("x-vpmu-session-set-tasks",
                                  {"id": self.name, **layout})

    def state(self) -> Mapping[str, Any]:
        for session in self._monitor.execute("query-vpmu-sessions"):
            if session["id"] == self.name:
                return dict(session)
        raise Error("someone else has deleted the session")

    def stop(self) -> Mapping[str, Any]:
        """Return its last state, which also tells of a failure to write."""
        with suppress(QmpError):
            self._monitor.execute("vpmu-session-stop", {"id": self.name})
        return self.state()
