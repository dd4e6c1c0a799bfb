# SPDX-License-Identifier: GPL-2.0-or-later
"""An operator who keeps a second monitor busy."""

import random
import threading
import time
from contextlib import suppress

import streams
from machines import SEED
from support.qmp import QmpError, wait_until

PERIODS = [1, 2, 7, 1009, (1 << 63) - 1, (1 << 64) - 1]
_EVENTS = ["cycles", "instructions:u", "branches:k", "L1-dcache-load-misses",
           "branch-misses", "iTLB-load-misses", "L1-dcache-stores"]
_FAULTS = ["overflow", "buffer-error", "collision", "data-loss"]
_PAUSE = 0.01


class Traffic:
    """Goes on for as long as its `with`, at whose end any failure is raised.

    Only a `meddling` one changes what the guest sees. Its snapshots may lose
    what is on its way to the guest's serial port.
    """

    def __init__(self, vm, meddling=True):
        self.commands = 0
        self._vm = vm
        self._qmp = vm.second_monitor()
        self._random = random.Random(SEED)
        self._deeds = [self._look, self._look, self._run_session]
        if meddling:
            self._snapshots = streams.Snapshots(self._qmp, vm.scratch)
            self._deeds += [self._set_policy, self._inject] * 2
            self._deeds.append(self._reload)
        self._done = threading.Event()
        self._failure = None
        self._may_end = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        self._done.set()
        self._thread.join()
        with suppress(OSError), self._qmp:
            pass
        if self._failure and not failure:
            raise self._failure

    def wait_for_more(self, commands=10):
        wanted = self.commands + commands
        wait_until(lambda: self.commands >= wanted or self._failure, "QMP")
        assert not self._failure

    def expect_the_end(self):
        self._may_end = True

    def __call__(self, command, **arguments):
        result = self._qmp(command, **arguments)
        self._qmp.events.clear()
        self.commands += 1
        return result

    def _run(self):
        try:
            pause = 0
            while not self._done.wait(pause):
                start = time.monotonic()
                self._random.choice(self._deeds)()
                # The guest must have most of the time.
                pause = max(_PAUSE, 2 * (time.monotonic() - start))
        except Exception as error:
            closed = (isinstance(error, ConnectionError) or
                      "closed the connection" in str(error))
            if not (closed and self._may_end):
                self._failure = error

    def _look(self):
        self("query-vpmu-counters")
        self("query-stats", target="vcpu")
        self("human-monitor-command", command_line="info vpmu")

    def _run_session(self):
        pick = self._random.choice
        generated = not self._vm.machine.uses_host
        self("vpmu-session-create", id="traffic", buffer_size=4096,
             file=str(self._vm.scratch / "traffic.data"),
             overwrite=pick([False, True]),
             branch_stack=pick([False, generated]),
             **pick([{}, {}, {"address_space": 0}]),
             events=[{"name": pick(_EVENTS) if generated else "cycles",
                      "period": pick(PERIODS)} for _ in range(pick([1, 3]))])
        self("vpmu-session-start", id="traffic")
        self("query-vpmu-sessions")
        self("vpmu-session-stop", id="traffic")
        self("vpmu-session-delete", id="traffic")

    def _set_policy(self):
        self("vpmu-set-policy", **self._random.choice([
            {}, {}, {"deny_events": ["cycles:u"]}, {"allow_events": []}]))

    def _inject(self):
        try:
            self("x-vpmu-inject", cpu_index=0,
                 fault=self._random.choice(_FAULTS), **self._random.choice([
                     {}, {"unit": "spe"}, {"unit": "coresight"}]))
        except QmpError as error:
            if "tracing" not in str(error) and "no fault" not in str(error):
                raise

    def _reload(self):
        """Whatever state the guest has reached must save, and load."""
        self("stop")
        self._snapshots.save()
        assert self._snapshots.load()
        self("cont")
