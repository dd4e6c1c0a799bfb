# SPDX-License-Identifier: GPL-2.0-or-later
"""One QEMU process on a host."""

import shlex
import socket
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..check.trial import CHANNEL, Refusal
from ..util.qmp import Qmp, QmpError
from ..util.report import last_lines
from .hosts import Host
from .shell import PATIENCE


class Emulator:
    """Starts paused. Use it in a `with` block."""

    def __init__(self, host: Host, arguments: Sequence[str | Path],
                 wrapper: Sequence[str] = ()) -> None:
        """`wrapper` is a command that executes the rest of its arguments."""
        self.host = host
        self._resources = ExitStack()
        self._log = self._resources.enter_context(tempfile.NamedTemporaryFile(
            "r", dir=host.folder, errors="replace"))
        command = [
            *wrapper, "setpriv", "--pdeathsig", "KILL", host.emulator,
            "-nodefaults", "-no-user-config", "-display", "none", "-S",
            "-chardev", "socket,id=qmp,fd=3,nodelay=on",
            "-mon", "qmp,mode=control",
            "-chardev", f"socket,id={CHANNEL},fd=4,nodelay=on", *arguments]
        with ExitStack() as on_error:
            on_error.enter_context(self)
            monitor, self.channel = self._spawn(
                shlex.join(map(str, command)))
            try:
                self.qmp = self._resources.enter_context(Qmp(monitor))
            except (QmpError, ConnectionError) as error:
                host.shell.attempt(f"wait {self.pid}")
                raise Refusal(last_lines(self.log)) from error
            on_error.pop_all()

    def __enter__(self) -> "Emulator":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def log(self) -> str:
        """What QEMU has printed, but for its notes on CPU features."""
        self._log.seek(0)
        return "".join(line for line in self._log
                       if "doesn't support requested feature" not in line)

    def descriptors(self) -> list[str]:
        """What each of the process's file descriptors refers to."""
        return self.host.shell.run(f"readlink /proc/{self.pid}/fd/*").split()

    def perf_events(self) -> int:
        return self.descriptors().count("anon_inode:[perf_event]")

    def cpu_seconds(self) -> float:
        """The time that its threads have run, by the host's clock."""
        return float(self.host.shell.run(
            f"{self.host.program('cpu-time')} {self.pid}"))

    def _spawn(self, command: str) -> list[socket.socket]:
        """Run a command whose descriptors 3 and 4 are connected to us."""
        with socket.create_server(("127.0.0.1", 0)) as first, \
                socket.create_server(("127.0.0.1", 0)) as second:
            links = " ".join(
                f"{fd}<>/dev/tcp/{self.host.gateway}/{server.getsockname()[1]}"
                for fd, server in ((3, first), (4, second)))
            self.pid = int(self.host.shell.run(
                f"{command} </dev/null &>{shlex.quote(self._log.name)} "
                f"{links} 9<&- & echo $!"))
            self._resources.callback(self._end)
            return [self._accept(first), self._accept(second)]

    def _accept(self, server: socket.socket) -> socket.socket:
        server.settimeout(PATIENCE)
        connection = self._resources.enter_context(server.accept()[0])
        connection.settimeout(PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _end(self) -> None:
        if not self.host.shell.is_open:
            return
        # Only while it is still the shell's job is the number surely its own.
        self.host.shell.attempt(
            f"[[ $(jobs -rp) =~ (^|[^0-9]){self.pid}($|[^0-9]) ]] && "
            f"kill -KILL {self.pid}; wait {self.pid}")
