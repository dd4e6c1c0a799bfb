# SPDX-License-Identifier: GPL-2.0-or-later
"""A live guest whose CPU time is taken."""

import ctypes
import os
import socket
import tempfile
import time
from collections.abc import Set
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from ...config import GuestConfig
from ...guest import Guest
from ...util.qmp import Qmp
from ...util.report import Error, last_lines
from . import evidence
from .cases import Case
from .host_process import HostProcess
from .workloads import PROGRAM

# The first rounds pay for translation and page faults.
WARM_UP_ROUNDS = 3

_SESSION = "bench"


def cpu_clock(pid: int) -> int:
    clock = ctypes.c_int()
    if code := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise Error(f"cannot time QEMU: {os.strerror(code)}")
    return clock.value


class Contender:
    def __init__(self, case: Case, config: GuestConfig) -> None:
        self._case = case
        self._resources = ExitStack()
        own = self._resources.enter_context
        self._folder = Path(own(tempfile.TemporaryDirectory()))
        self._messages = own(tempfile.TemporaryFile("a+b"))
        self._guest: Guest | HostProcess = (
            HostProcess if case.on_host else Guest)(
            replace(config, qmp=self._folder / "qmp"),
            stderr=self._messages.fileno())
        self._resources.callback(self._guest.close)

    def close(self) -> None:
        self._resources.close()

    def _monitor(self) -> Qmp:
        connection = self._resources.enter_context(
            socket.socket(socket.AF_UNIX))
        while connection.connect_ex(str(self._folder / "qmp")):
            if not Path(f"/proc/{self._guest.pid}").exists():
                raise Error(f"QEMU ended early:\n{self._end()}")
            time.sleep(0.01)
        return self._resources.enter_context(Qmp(connection))

    def _start_session(self) -> None:
        self._qmp = self._monitor()
        if events := self._case.session:
            file = ({"file": str(self._folder / "perf.data")}
                    if any(len(event) > 1 for event in events) else {})
            self._qmp("vpmu-session-create", id=_SESSION, events=events,
                      call_graph=self._case.has_callers, **file)
            self._qmp("vpmu-session-start", id=_SESSION)

    def _stop_session(self) -> str:
        self._qmp("vpmu-session-stop", id=_SESSION)
        return evidence.watched(self._qmp("query-vpmu-sessions")[0])

    def _confine(self, cores: Set[int]) -> None:
        for thread in os.listdir(f"/proc/{self._guest.pid}/task"):
            # QEMU's I/O workers come and go.
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), cores)

    def _seconds(self) -> float:
        """Of host CPU time, for all of QEMU."""
        assert self._guest.pid
        return time.clock_gettime(cpu_clock(self._guest.pid))

    def _read_line(self) -> bytes:
        if not (line := self._guest.stdout.readline()):
            raise Error(f"the workload ended early:\n{self._end()}")
        return line

    def _end(self) -> str:
        self._guest.stdin.close()
        output = self._guest.stdout.read()
        try:
            failure = f"status {code}" if (code := self._guest.wait()) else ""
        except Error as error:
            failure = str(error)
        self._messages.seek(0)
        text = (output + self._messages.read()).decode(errors="replace")
        if failure:
            raise Error(f"case '{self._case.name}' failed ({failure}):\n"
                        f"{last_lines(text)}")
        return text


class Player(Contender):
    """It runs rounds of a workload on demand."""

    def __init__(self, case: Case, machine: GuestConfig) -> None:
        super().__init__(case, replace(
            case.applied_to(machine),
            command=["sh", "-c", case.script, "sh", f"./{PROGRAM}",
                     str(machine.vcpus)]))
        self.checksum = 0
        self._rounds = self._steps = 0

    def warm_up(self, cores: Set[int]) -> None:
        """Wait for the boot, and stay on these host cores from then on."""
        self.time_round()
        if self._case.has_callers:
            self._start_session()
        self._confine(cores)
        for _ in range(0 if self._case.is_slow else WARM_UP_ROUNDS):
            self.time_round()

    def time_round(self) -> float:
        start = self._seconds()
        os.write(self._guest.stdin.fileno(), b"\n")
        self.checksum, steps = map(int, self._read_line().split())
        self._rounds += 1
        self._steps += steps
        return self._seconds() - start

    def finish(self) -> str:
        """End the workload, check the case's evidence, and remark on it."""
        if self._case.has_callers:
            return self._stop_session()
        cpus = (self._monitor()("query-vpmu-counters")
                if self._case.device is not None else [])
        traces = [unit for cpu in cpus for unit in cpu.get("traces", ())]
        return self._case.check(
            evidence.Run(self._end(), self._rounds, self._steps, traces))


class Booter(Contender):
    """It waits at its first instruction, and is timed until it has booted."""

    def __init__(self, case: Case, machine: GuestConfig) -> None:
        config = case.applied_to(machine)
        super().__init__(case, replace(
            config, command=["sh", "-c", "echo && cat"],
            # The baseline loads none, and both must do the same work.
            loads_trace_drivers=False,
            qemu_args=[*config.qemu_args, "-S"]))

    def time_boot(self, cores: Set[int]) -> float:
        self._start_session()
        self._confine(cores)
        start = self._seconds()
        self._qmp("cont")
        self._read_line()
        return self._seconds() - start

    def finish(self) -> str:
        if self._case.session is None:
            return self._case.check(evidence.Run(self._end(), 1, 1))
        if not self._case.session:
            self._qmp("query-vpmu")
            return ""
        return self._stop_session()
