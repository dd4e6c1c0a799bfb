# SPDX-License-Identifier: GPL-2.0-or-later
"""The live view of scripts/record --top."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Sequence

from . import reports
from .naming import Namer
from .perf_file import Stack
from .symbols import Function, Image

_SECONDS = 1
_CLEAR = "\x1b[H\x1b[J"


class Top:
    def __init__(self, images: Sequence[Image]) -> None:
        self._namer = Namer((), images)
        self._known = 0
        self._weights: Counter[Stack] = Counter()
        self._due = time.monotonic() + _SECONDS

    def show(self, fresh: Counter[Stack], kernel: Sequence[Function]) -> None:
        """Once a second, print what has run in that second."""
        self._weights.update(fresh)
        if time.monotonic() < self._due:
            return
        if len(kernel) != self._known:
            self._known = len(kernel)
            self._namer = Namer(kernel, self._namer.images)
        table = reports.table_of(self._weights, self._namer,
                                 shutil.get_terminal_size().lines - 2)
        print(f"{_CLEAR}{table}" if os.isatty(1) else f"{table}\n", flush=True)
        self._weights.clear()
        self._due = time.monotonic() + _SECONDS
