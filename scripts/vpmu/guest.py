# SPDX-License-Identifier: GPL-2.0-or-later
"""A running guest, handled much like a subprocess.

    with Guest(GuestConfig(["sh"], vcpus=2)) as guest:
        guest.stdin.write(b"nproc\\n")
        guest.stdin.flush()
        print(guest.stdout.readline())

The other end of the control protocol is scripts/guest/run-job.sh.
"""

import os
import secrets
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import BinaryIO

from .config import GuestConfig
from .run import relay
from .run.console import Console
from .run.ending import EarlyEnd, Stage
from .run.folders.payload import NOT_SENT_BACK
from .run.launcher import Launcher
from .run.qemu_command import CONSOLE, PORTS
from .run.sigill import SigillWatch
from .util.process import in_thread
from .util.report import TIMEOUT_STATUS, Error, last_lines

_QEMU_OUTPUT = "qemu"
_TIMING_HINT = b"vpmu: top-down and stall events need --timing"
_QUIT_SECONDS = 5
_POLL_SECONDS = 0.1
_WITHOUT_VIRTIOFS = (
    "vpmu: warning: this kernel or QEMU cannot use vpmu's virtiofs, so {}")
_CONSEQUENCES = {
    b"shares": "the folders are shared over 9p: the host sees no lock, a "
               "failed write may go unreported, and an open file must keep "
               "its name",
    b"links": "the current folder is only at /run/cwd",
}


class GuestError(Error):
    """The guest ended without an exit status from the command."""


class GuestTimeout(GuestError):
    status = TIMEOUT_STATUS


class GuestInterrupted(GuestError):
    def __init__(self, number: int) -> None:
        super().__init__(f"interrupted by {signal.Signals(number).name}")
        self.number = number
        self.status = 128 + number


class Guest:
    """Boots at once. Use it in a `with` block, which leaves no QEMU behind.

    `stdin`, `stdout` and `stderr` are descriptors for the command. In place
    of one that is None there is a pipe, in the attribute of the same name.
    QEMU's messages and the kernel's warnings go to the command's stderr.
    A deterministic guest reads all of `stdin` first; its pipe leads nowhere.
    """

    stdin: BinaryIO
    stdout: BinaryIO
    stderr: BinaryIO

    def __init__(self, config: GuestConfig, stdin: int | None = None,
                 stdout: int | None = None, stderr: int | None = 2,
                 edit_qemu_line: Callable[[bytes], bytes] = bytes) -> None:
        self.config = config
        self._edit_qemu_line = edit_qemu_line
        self.console = Console()
        self._launcher = Launcher(config, stdin)
        self._log = (open(config.console_log, "wb", buffering=0)
                     if config.console_log else None)

        self._pipes: list[BinaryIO] = []
        self._streams = {
            "stdin": self._connect("stdin", stdin),
            "stdout": self._connect("stdout", stdout),
            "stderr": self._connect("stderr", stderr),
        }
        self._is_watched = os.isatty(self._streams["stderr"])
        self._ours: dict[str, socket.socket] = {}
        self._theirs: dict[str, socket.socket] = {}
        for name in (*PORTS, CONSOLE, _QEMU_OUTPUT):
            self._ours[name], self._theirs[name] = socket.socketpair()

        self._mark = secrets.token_hex(16)
        self._mark_is_due = threading.Event()
        self._qemu: subprocess.Popen[bytes] | None = None
        self._spawned = threading.Event()
        self._started = False
        self._sigill = SigillWatch(self._show)
        self._early_end = EarlyEnd(config.kill_after, self._tell,
                                   self._stop_qemu)
        self._status: int | None = None
        self._error: Exception | None = None
        self._supervisor = in_thread(self._supervise)
        self._spawned.wait()

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        """The process id of QEMU."""
        return self._qemu.pid if self._qemu else None

    @property
    def launcher(self) -> Launcher:
        return self._launcher

    def wait(self) -> int:
        """Return the command's exit status, or raise GuestError."""
        self._supervisor.join()
        if self._error:
            raise self._error
        assert self._status is not None
        return self._status

    def resize(self, rows: int, columns: int) -> None:
        self._tell(f"resize {rows} {columns}")

    def interrupt(self, number: int = signal.SIGINT) -> None:
        """Send the command a signal, and end the guest as --timeout does."""
        self._error = self._error or GuestInterrupted(number)
        self._early_end.request(number)

    def close(self) -> None:
        """End the guest at once, if it still runs."""
        self._stop_qemu()
        self._launcher.close()
        for pipe in self._pipes:
            with suppress(BrokenPipeError):
                pipe.close()

    def _connect(self, name: str, descriptor: int | None) -> int:
        """A descriptor of our own for one of the command's streams."""
        if descriptor is not None:
            return os.dup(descriptor)
        reader, writer = os.pipe()
        pipe: BinaryIO = (open(writer, "wb") if name == "stdin"
                          else open(reader, "rb"))
        setattr(self, name, pipe)
        self._pipes.append(pipe)
        return reader if name == "stdin" else writer

    def _supervise(self) -> None:
        try:
            with ExitStack() as resources:
                for descriptor in self._streams.values():
                    resources.callback(os.close, descriptor)
                for end in self._ours.values():
                    resources.enter_context(end)
                if self._log:
                    resources.enter_context(self._log)
                resources.callback(self._launcher.close)
                self._spawn()
                self._attend()
        except Exception as error:
            self._error = error
        finally:
            self._early_end.reach(Stage.OVER)

    def _spawn(self) -> None:
        try:
            self._qemu = self._launcher.start(
                {name: self._theirs[name] for name in (*PORTS, CONSOLE)},
                self._theirs[_QEMU_OUTPUT], self.console)
        finally:
            for end in self._theirs.values():
                end.close()
            self._spawned.set()

    def _attend(self) -> None:
        outputs = [in_thread(self._copy_output, name)
                   for name in ("stdout", "stderr")]
        others = [in_thread(self._watch_console),
                  in_thread(self._watch_qemu), in_thread(self._watch_files)]
        if not self.config.deterministic:
            others.append(in_thread(relay.copy_input, self._streams["stdin"],
                                    self._ours["stdin"]))
        timer = threading.Timer(self.config.timeout or 0, self._time_out)
        timer.daemon = True
        if self.config.timeout:
            timer.start()

        self._read_control()
        timer.cancel()
        if self._status is not None:
            self._early_end.reach(Stage.SENDING_OUTPUT)
            self._join(outputs)
        self._stop_qemu()
        self._launcher.close()
        self._join(outputs + others)
        self._sigill.finish(self._status)
        if self._early_end.grace_ran_out:
            self._show(b"vpmu: the command was killed, since it had not ended "
                       b"%g s after its signal" % self.config.kill_after)
        if self._status is None and not self._error:
            raise GuestError(self._explain_end())

    def _join(self, threads: list[threading.Thread]) -> None:
        """A reader that has stalled must not hold up an early end."""
        for thread in threads:
            thread.join(_POLL_SECONDS)
            while thread.is_alive() and not self._early_end.has_given_up:
                thread.join(_POLL_SECONDS)

    def _fail(self, error: Error) -> None:
        """The first cause gives the status, but none goes untold."""
        if self._error:
            self._show(f"vpmu: {error}".encode(errors="replace"))
        self._error = self._error or error

    def _read_control(self) -> None:
        with (suppress(ConnectionError),
              self._ours["control"].makefile("rb") as messages):
            for message in messages:
                match message.split():
                    case [b"started"]:
                        self._started = True
                        self._early_end.reach(Stage.RUNNING)
                    case [b"without-virtiofs", what] if what in _CONSEQUENCES:
                        self._show(_WITHOUT_VIRTIOFS.format(
                            _CONSEQUENCES[what]).encode())
                    case [b"interrupt", _] if self._launcher.files:
                        self._launcher.files.tell(message)
                    case [b"exited", status] if status.isdigit():
                        self._status = int(status)
                        self._mark_is_due.set()
                        self._tell(f"finish {self._mark}")
                        self._take_files(messages)
                        return
        if self._launcher.payload and self._started and self._error:
            self._fail(Error(NOT_SENT_BACK))
        # QEMU is on its way out; let it give its own exit status.
        with suppress(subprocess.TimeoutExpired):
            assert self._qemu
            self._qemu.wait(_QUIT_SECONDS)

    def _take_files(self, source: BinaryIO) -> None:
        if self._launcher.payload:
            self._early_end.reach(Stage.SENDING_FILES)
            try:
                self._launcher.payload.bring_back(source)
            except Error as error:
                self._fail(error)

    def _watch_files(self) -> None:
        files = self._launcher.files
        for message in files.messages() if files else ():
            if message.startswith("lost "):
                self._fail(GuestError(message.removeprefix("lost ")))
            else:
                self._tell(message)

    def _tell(self, message: str) -> None:
        with suppress(OSError):
            self._ours["control"].sendall(f"{message}\n".encode())

    def _show(self, line: bytes) -> None:
        with suppress(OSError):
            ending = b"\r\n" if self.config.terminal else b"\n"
            relay.write_all(self._streams["stderr"], line.rstrip() + ending)

    def _copy_output(self, name: str) -> None:
        def on_write_error(error: OSError) -> None:
            if not isinstance(error, BrokenPipeError):
                self._fail(GuestError(
                    f"cannot write the command's {name}: {error.strerror}"))
            self._tell(f"close {name}")

        is_whole = relay.copy_output(
            self._ours[name], self._streams[name], self._mark.encode(),
            self._mark_is_due, on_write_error)
        if self.config.deterministic and not (is_whole or self._error or
                                              self._status is None):
            self._fail(GuestError(f"the command's {name} was cut short; is "
                                  f"{tempfile.gettempdir()} full?"))

    def _watch_console(self) -> None:
        with (suppress(ConnectionError),
              self._ours[CONSOLE].makefile("rb") as lines):
            for line in lines:
                if self._log:
                    self._log.write(line.replace(b"\r\n", b"\n"))
                self._sigill.feed_console_line(line)
                if self.console.feed(line.decode(errors="replace").rstrip()):
                    self._show(b"vpmu: kernel: " + line)

    def _watch_qemu(self) -> None:
        our_own_doing = f"terminating on signal 15 from pid {os.getpid()}"
        with self._ours[_QEMU_OUTPUT].makefile("rb") as lines:
            for line in lines:
                if _TIMING_HINT in line and not self._is_watched:
                    continue
                if not (our_own_doing.encode() in line or
                        self._sigill.takes_qemu_line(line)):
                    self._show(self._edit_qemu_line(line))

    def _time_out(self) -> None:
        message = f"timed out after {self.config.timeout:g} s"
        if not self._started:
            message += f", before the guest had booted{self._console_tail()}"
        self._fail(GuestTimeout(message))
        self._early_end.request(signal.SIGTERM)

    def _stop_qemu(self) -> None:
        if not self._qemu:
            return
        # Asked nicely, QEMU flushes its disks and lets plugins report.
        self._qemu.terminate()
        try:
            self._qemu.wait(_QUIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._qemu.kill()
            self._qemu.wait()

    def _explain_end(self) -> str:
        assert self._qemu
        status = self._qemu.returncode
        if status < 0:
            return f"QEMU was killed by signal {-status}"
        if status > 0:
            return f"QEMU failed with status {status}"
        if self.console.panic is not None:
            cause = f"the guest's kernel panicked: {self.console.panic}"
        else:
            cause = "the guest stopped before the command had finished"
        if self._started:
            return cause
        if self.config.kernel:
            cause += ("\nIt did not boot: does the kernel have the options "
                      "in scripts/guest/kernel.config?")
        return cause + self._console_tail()

    def _console_tail(self) -> str:
        tail = last_lines(self.console.tail, 15)
        return f"\nIts console said:\n{tail}" if tail else ""


def run(config: GuestConfig,
        stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run the command to its end, and return its status and outputs."""
    with (open(os.memfd_create("stdin"), "w+b") as source,
          open(os.memfd_create("stdout"), "a+b") as out,
          open(os.memfd_create("stderr"), "a+b") as err):
        source.write(stdin)
        source.seek(0)
        try:
            with Guest(config, source.fileno(), out.fileno(),
                       err.fileno()) as guest:
                status = guest.wait()
        except GuestError as error:
            err.seek(0)
            # As add_note() does, which Python 3.10 lacks
            setattr(error, "__notes__", [err.read().decode(errors="replace")])
            raise
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(config.command, status, out.read(),
                                           err.read())
