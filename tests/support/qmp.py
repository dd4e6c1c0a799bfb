# SPDX-License-Identifier: GPL-2.0-or-later
"""Reaching a QEMU that is still starting, and waiting for it."""

import socket
import subprocess
import time
from contextlib import contextmanager

from vpmu.build import project
from vpmu.util import qmp
from vpmu.util.qmp import QmpError  # noqa: F401

PATIENCE = 120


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


class Qmp(qmp.Qmp):
    def __init__(self, path):
        with connect_unix(path) as connection:
            super().__init__(connection)


@contextmanager
def ordinary_qemu(arch, path, *arguments):
    """Gives the monitor, on the socket `path`, of a VM without the device."""
    with subprocess.Popen([project.emulator(arch), "-display", "none",
                           "-machine", arch.machine, "-qmp",
                           f"unix:{path},server=on,wait=off", *arguments],
                          stdin=subprocess.DEVNULL) as process:
        try:
            with Qmp(path) as monitor:
                yield monitor
        finally:
            process.terminate()
