# SPDX-License-Identifier: GPL-2.0-or-later
"""Ending a run early: the command gets a signal, and time to save its work."""

import signal
import threading
import time
from collections.abc import Callable
from enum import Enum, auto

from ..util.process import in_thread

# For the guest to write out what the killed processes leave
_FLUSH_SECONDS = 5
# For a deterministic guest to send its files
_TRANSFER_SECONDS = 120
# timeout(1) signals its child, and then at once its process group.
_SAME_REQUEST_SECONDS = 0.2


class Stage(Enum):
    BOOTING = auto()
    RUNNING = auto()
    SENDING_FILES = auto()
    SENDING_OUTPUT = auto()
    OVER = auto()


class EarlyEnd:
    def __init__(self, kill_after: float, tell_guest: Callable[[str], None],
                 stop_qemu: Callable[[], None]) -> None:
        self._kill_after = kill_after
        self._tell_guest = tell_guest
        self._stop_qemu = stop_qemu
        self._changed = threading.Condition()
        self._requested_at: float | None = None
        self._is_urgent = False
        self.stage = Stage.BOOTING
        self.grace_ran_out = False
        self.has_given_up = False

    def request(self, number: int) -> None:
        """A later request skips the waiting. A signal handler may call."""
        in_thread(self._end, signal.Signals(number), time.monotonic())

    def reach(self, stage: Stage) -> None:
        with self._changed:
            self.stage = stage
            self._changed.notify_all()

    def _end(self, number: signal.Signals, now: float) -> None:
        with self._changed:
            if self._requested_at is not None:
                if now - self._requested_at > _SAME_REQUEST_SECONDS:
                    self._is_urgent = True
                    self._changed.notify_all()
                return
            self._requested_at = now
            if self.stage != Stage.BOOTING:
                self._let_command_end(number)
            self.has_given_up = self.stage != Stage.OVER
        self._stop_qemu()

    def _let_command_end(self, number: signal.Signals) -> None:
        self._tell_guest(f"signal {number.name.removeprefix('SIG')}")
        if not self._wait_past(Stage.RUNNING, self._kill_after):
            self.grace_ran_out = True
        if self.stage is Stage.RUNNING:
            self._tell_guest("kill")
            if not self._changed.wait_for(
                    lambda: self.stage is not Stage.RUNNING, _FLUSH_SECONDS):
                return
        self._wait_past(Stage.SENDING_FILES, _TRANSFER_SECONDS)
        self._changed.wait_for(lambda: self.stage is Stage.OVER,
                               _FLUSH_SECONDS)

    def _wait_past(self, stage: Stage, seconds: float) -> bool:
        return self._changed.wait_for(
            lambda: self.stage != stage or self._is_urgent, seconds)
