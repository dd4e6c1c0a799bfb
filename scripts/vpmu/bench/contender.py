# SPDX-License-Identifier: GPL-2.0-or-later
"""A live guest that runs rounds of a workload on demand."""

import ctypes
import os
import tempfile
import time
from dataclasses import replace

from ..config import GuestConfig
from ..guest import Guest
from ..report import Error, last_lines
from .cases import Case
from .host_process import HostProcess
from .workloads import PROGRAM

# The first rounds pay for translation and page faults.
WARM_UP_ROUNDS = 3


def cpu_clock(pid: int) -> int:
    clock = ctypes.c_int()
    if code := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise Error(f"cannot time QEMU: {os.strerror(code)}")
    return clock.value


class Contender:
    def __init__(self, case: Case, machine: GuestConfig) -> None:
        self.checksum = 0
        self._case = case
        self._steps = 0
        self._messages = tempfile.TemporaryFile("a+b")
        self._guest: Guest | HostProcess = (
            HostProcess if case.on_host else Guest)(
            replace(machine, device=case.device, qemu_args=case.qemu_args,
                    command=["sh", "-c", case.script, "sh", f"./{PROGRAM}"]),
            stderr=self._messages.fileno())

    def close(self) -> None:
        self._guest.close()
        self._messages.close()

    def warm_up(self, core: int) -> None:
        """Wait for the boot, and stay on one host core from then on."""
        self._play_round()
        for thread in os.listdir(f"/proc/{self._guest.pid}/task"):
            try:
                os.sched_setaffinity(int(thread), {core})
            except ProcessLookupError:
                pass    # QEMU's I/O workers come and go.
        for _ in range(WARM_UP_ROUNDS):
            self._play_round()

    def time_round(self) -> float:
        """The host CPU seconds that all of QEMU spends on one round."""
        assert self._guest.pid
        clock = cpu_clock(self._guest.pid)
        start = time.clock_gettime(clock)
        self._play_round()
        return time.clock_gettime(clock) - start

    def finish(self) -> str:
        """End the workload, check the case's evidence, and remark on it."""
        return self._case.check(self._end(), self._steps)

    def _play_round(self) -> None:
        os.write(self._guest.stdin.fileno(), b"\n")
        reply = self._guest.stdout.readline()
        if not reply:
            raise Error(f"the workload ended early:\n{self._end()}")
        self.checksum, steps = map(int, reply.split())
        self._steps += steps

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
