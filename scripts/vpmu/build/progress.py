# SPDX-License-Identifier: GPL-2.0-or-later
"""Turning Ninja's thousands of status lines into an estimate of time left."""

import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable

from ..util.report import say

STATUS_FORMAT = "[%f/%t] "

_INTERVAL = 10
# The first steps only generate code, and are no guide to the later ones.
_INTERVALS_REMEMBERED = 4


class Progress:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._marks = deque([(clock(), 0)], _INTERVALS_REMEMBERED)

    def follow(self, lines: Iterable[str]) -> None:
        """Every diagnostic is shown."""
        for line in lines:
            if status := re.match(r"\[(\d+)/(\d+)\]", line):
                self._note(int(status[1]), int(status[2]))
            else:
                sys.stderr.write(line)

    def _note(self, done: int, total: int) -> None:
        now = self._clock()
        if now - self._marks[-1][0] < _INTERVAL:
            return
        then, done_then = self._marks[0]
        # The first interval goes as soon as there is another.
        if not done_then:
            self._marks.clear()
        self._marks.append((now, done))
        estimate = ""
        if 0 < done_then < done:
            seconds = (total - done) * (now - then) / (done - done_then)
            estimate = (f", about {seconds / 60:.0f} minutes left"
                        if seconds >= 90 else
                        f", about {seconds // 10 * 10 + 10:.0f} seconds left")
        say(f"compiling QEMU [{done}/{total}]{estimate}")
