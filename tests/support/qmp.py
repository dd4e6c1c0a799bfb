# SPDX-License-Identifier: GPL-2.0-or-later
"""A small QMP client."""

import json
import socket
import time

PATIENCE = 120


class QmpError(Exception):
    pass


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def connect_unix(path):
    """Connect to a socket that a process is about to listen on."""
    connection = socket.socket(socket.AF_UNIX)
    wait_until(lambda: connection.connect_ex(str(path)) == 0, path)
    connection.settimeout(PATIENCE)
    return connection


class Qmp:
    def __init__(self, path):
        self.events = []
        with connect_unix(path) as connection:
            self._stream = connection.makefile("rwb")
        self.greeting = json.loads(self._stream.readline())
        self.execute("qmp_capabilities")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()

    def execute(self, command, arguments=None):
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
        raise QmpError(f"QEMU closed the connection during {command}")
