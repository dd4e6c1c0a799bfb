# SPDX-License-Identifier: GPL-2.0-or-later
"""A shell at the other end of a socket, which runs one command at a time."""

import socket

from ..util.report import Error, last_lines

# Ends a wait for something that hangs; never reached by what works.
PATIENCE = 300
# Under two emulators, Linux itself takes about that long to boot.
_BOOT_PATIENCE = 4 * PATIENCE

_END = "end-of-command"


class Shell:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        connection.settimeout(PATIENCE)
        self._replies = connection.makefile("rb")
        self._command = ""
        self._is_busy = False

    def close(self) -> None:
        self._replies.close()
        self._connection.close()

    @property
    def is_open(self) -> bool:
        return not self._replies.closed

    @property
    def is_idle(self) -> bool:
        return self.is_open and not self._is_busy

    def run(self, command: str) -> str:
        """Return both outputs, as one, of a command that must succeed."""
        self.begin(command)
        return self.finish()

    def attempt(self, command: str) -> tuple[int, str]:
        """Return a command's status and its outputs."""
        self.begin(command)
        return self._collect()

    def begin(self, command: str) -> None:
        """Start a command, which gets as its input what tell() sends."""
        self._command = command
        self._is_busy = True
        self.tell(f"{{ {command}; }} 2>&1; printf '\\n{_END} %d\\n' $?")

    def tell(self, line: str = "") -> None:
        self._connection.sendall(f"{line}\n".encode())

    def read_line(self) -> str:
        try:
            line = self._replies.readline()
        except OSError as error:
            self.close()
            raise Error(f"no answer to '{self._command}': {error}") from error
        if not line:
            self.close()
            raise Error(f"the shell ended during '{self._command}'")
        return line.decode(errors="replace")

    def await_start(self) -> None:
        """Skip to the line with which a new shell announces itself."""
        self._connection.settimeout(_BOOT_PATIENCE)
        while self.read_line() != "ready\n":
            pass
        self._connection.settimeout(PATIENCE)
        self._is_busy = False

    def finish(self) -> str:
        status, output = self._collect()
        if status:
            raise Error(f"'{self._command}' failed with status {status}:\n"
                        f"{last_lines(output)}")
        return output

    def _collect(self) -> tuple[int, str]:
        output = ""
        while not (line := self.read_line()).startswith(_END):
            output += line
        self._is_busy = False
        return int(line.split()[1]), output[:-1]
