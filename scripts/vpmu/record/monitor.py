# SPDX-License-Identifier: GPL-2.0-or-later
"""The two ways to a running QEMU: its QMP socket, and libvirt."""

import json
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..util.qmp import Qmp, QmpError
from ..util.report import Error

_GREETING_SECONDS = 10


class QemuGone(Error):
    pass


class Monitor(ABC):
    @abstractmethod
    def execute(self, command: str, arguments: Mapping[str, Any] | None = None,
                descriptor: int | None = None) -> Any:
        """Raise QmpError if QEMU refuses, or QemuGone if it has ended."""

    def close(self) -> None:
        pass


class SocketMonitor(Monitor):
    def __init__(self, path: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_GREETING_SECONDS)
        try:
            self._socket.connect(str(path))
            self._qmp = Qmp(self._socket)
        except TimeoutError:
            raise Error(f"{path} does not answer; QEMU serves one client at a "
                        "time on a socket") from None
        except ValueError:
            raise Error(f"{path} is no QMP socket") from None
        except OSError as error:
            raise QemuGone(f"cannot connect to {path}: "
                           f"{error.strerror or error}") from None
        self._socket.settimeout(None)

    def execute(self, command: str, arguments: Mapping[str, Any] | None = None,
                descriptor: int | None = None) -> Any:
        try:
            if descriptor is not None:
                socket.send_fds(self._socket, [b" "], [descriptor])
            return self._qmp.execute(command, arguments)
        except (ConnectionError, EOFError):
            raise QemuGone("QEMU has ended") from None
        finally:
            self._qmp.events.clear()

    def close(self) -> None:
        self._qmp.close()
        self._socket.close()


class LibvirtMonitor(Monitor):
    def __init__(self, domain: str, uri: str | None) -> None:
        self._virsh = ["virsh", *([f"--connect={uri}"] if uri else []),
                       "qemu-monitor-command", f"--domain={domain}"]

    def execute(self, command: str, arguments: Mapping[str, Any] | None = None,
                descriptor: int | None = None) -> Any:
        passed = [] if descriptor is None else [descriptor]
        # A session of its own keeps Ctrl-C from it.
        result = subprocess.run(
            [*self._virsh, *(f"--pass-fds={each}" for each in passed),
             json.dumps({"execute": command, "arguments": arguments or {}})],
            stdin=subprocess.DEVNULL, capture_output=True, text=True,
            pass_fds=passed, start_new_session=True)
        if result.returncode:
            raise QemuGone(f"virsh: {result.stderr.strip()}")
        reply = json.loads(result.stdout)
        if "error" in reply:
            raise QmpError(reply["error"]["desc"])
        return reply["return"]
