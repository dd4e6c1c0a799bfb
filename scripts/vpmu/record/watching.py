# SPDX-License-Identifier: GPL-2.0-or-later
"""Running a session, and learning the guest's names as it goes."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ..util.qmp import QmpError
from .linux import Linux
from .memory import Memory
from .monitor import Monitor, QemuGone
from .perf_file import PerfFile, Stack
from .session import Session
from .symbols import KernelSymbols

_POLL_SECONDS = 0.1
_LOOKOUT_SECONDS = 1
_EXIT_SECONDS = 1
_LOOKOUT = {"events": [{"name": "cpu-clock:k", "frequency": 4999}]}
_MOST_LOOKOUT_SAMPLES = 200_000
# The part of our time that may go to reading modules, which is slow by virsh
_MODULE_SHARE = 0.1


class Watcher:
    def __init__(self, monitor: Monitor, given: KernelSymbols | None,
                 may_pause: bool) -> None:
        """If it `may_pause`, a short-lived guest cannot outrun the search."""
        self._monitor = monitor
        self._may_pause = may_pause
        self._cpus = 1 + max(cpu["cpu-index"] for cpu in
                             monitor.execute("query-vpmu-counters"))
        self._layout: Mapping[str, Any] | None = None
        self._modules_due = 0.0
        self._lookout: tuple[Session, PerfFile] | None = None
        self.linux = Linux(Memory(monitor), given)
        self.weights: Counter[Stack] = Counter()
        # The session's last state, unless QEMU has ended first
        self.state: Mapping[str, Any] = {}

    def is_running(self) -> bool:
        return bool(self._monitor.execute("query-status")["running"])

    @contextmanager
    def looking_out(self, name: str, stays: bool) -> Iterator[None]:
        """Sample the kernel on the side, to learn where that lies.

        A guest that runs is searched first, so that the first sample has a
        name. This `stays` for a session that will not see the kernel itself.
        """
        deadline = time.monotonic() + _LOOKOUT_SECONDS * self.is_running()
        with (tempfile.TemporaryFile() as scratch,
              Session(self._monitor, f"{name}-kernel") as session):
            # Record/replay has no clock for sessions.
            with suppress(QmpError):
                session.create(scratch.fileno(), _LOOKOUT)
                session.start()
                self._lookout = session, PerfFile(scratch.fileno())
            while self._lookout and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
                self._learn({})
            if not stays:
                self._end_lookout()
            yield

    def _end_lookout(self) -> None:
        if self._lookout:
            self._lookout[0].stop()
        self._lookout = None

    def watch(self, session: Session, file: PerfFile, names_tasks: bool,
              goes_on: Callable[[Counter[Stack]], bool]) -> None:
        """`goes_on` gets what is new. The session has just been started."""
        try:
            if names_tasks and self._layout:
                session.set_tasks(self._layout)
            while session.state()["state"] == "running":
                fresh = file.take()
                self.weights.update(fresh)
                if not goes_on(fresh):
                    break
                self._learn(file.landmarks)
                if names_tasks and self._layout:
                    session.set_tasks(self._layout)
                time.sleep(_POLL_SECONDS)
            self.state = session.stop()
            self.weights.update(file.take())
            self._modules_due = 0
            self._learn(file.landmarks)
        except QemuGone:
            # It closes its monitors before it completes its files.
            time.sleep(_EXIT_SECONDS)
            self.weights.update(file.take())

    def _learn(self, landmarks: Mapping[int, int]) -> None:
        if self._lookout:
            self._lookout[1].take()
            landmarks = {**self._lookout[1].landmarks, **landmarks}
        if self.linux.has_new(landmarks.values()):
            with self._paused():
                self.linux.find(landmarks.values())
        if self.linux.symbols or (
                self._lookout and
                self._lookout[1].samples > _MOST_LOOKOUT_SAMPLES):
            self._end_lookout()
        self._layout = self.linux.task_layout(self._cpus)
        if (start := time.monotonic()) >= self._modules_due:
            self.linux.read_modules()
            self._modules_due = start + ((time.monotonic() - start) /
                                         _MODULE_SHARE)

    @contextmanager
    def _paused(self) -> Iterator[None]:
        pauses = self._may_pause and self.is_running()
        if pauses:
            self._monitor.execute("stop")
        yield
        if pauses:
            self._monitor.execute("cont")
