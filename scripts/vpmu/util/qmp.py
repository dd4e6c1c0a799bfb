# SPDX-License-Identifier: GPL-2.0-or-later
"""A small QMP client."""

import json
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .report import Error


class QmpError(Error):
    pass


class QmpClosed(QmpError, EOFError):
    pass


class Qmp:
    def __init__(self, connection: socket.socket) -> None:
        self.events: list[dict[str, Any]] = []
        self._stream = connection.makefile("rwb")
        if not self._stream.readline():
            raise QmpError("QEMU closed the connection at once")
        self.execute("qmp_capabilities")

    def __enter__(self) -> "Qmp":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(ConnectionError):
            self._stream.close()

    def __call__(self, command: str, **arguments: Any) -> Any:
        """As execute(), with an underscore for each hyphen in a name."""
        return self.execute(command, {name.replace("_", "-"): value
                                      for name, value in arguments.items()})

    def execute(self, command: str,
                arguments: Mapping[str, Any] | None = None) -> Any:
        request = {"execute": command, "arguments": arguments or {}}
        self._stream.write(json.dumps(request).encode() + b"\n")
        self._stream.flush()
        for line in self._stream:
            reply = json.loads(line)
            if "event" in reply:
                self.events.append(reply)
            elif "error" in reply:
                raise QmpError(reply["error"]["desc"])
            else:
                return reply["return"]
        raise QmpClosed(f"QEMU closed the connection during {command}")

    def events_named(self, name: str) -> list[dict[str, Any]]:
        """The data of each such event that QEMU has sent so far."""
        self.execute("query-status")
        return [event.get("data", {}) for event in self.events
                if event["event"] == name]
