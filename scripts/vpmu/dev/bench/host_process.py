# SPDX-License-Identifier: GPL-2.0-or-later
"""A command on the host itself, handled like a guest."""

import subprocess

from ...config import GuestConfig


class HostProcess:
    def __init__(self, config: GuestConfig, stderr: int) -> None:
        self._process = subprocess.Popen(
            config.command, cwd=config.cwd, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=stderr)
        assert self._process.stdin and self._process.stdout
        self.pid = self._process.pid
        self.stdin = self._process.stdin
        self.stdout = self._process.stdout

    def wait(self) -> int:
        return self._process.wait()

    def close(self) -> None:
        with self._process:
            self._process.kill()
