# SPDX-License-Identifier: GPL-2.0-or-later
"""A deterministic guest's stdin, which is read to its end before it starts."""

import os
import select
import time
from collections.abc import Callable

from ..util.report import TIMEOUT_STATUS, Error, say

_PATIENCE_SECONDS = 5


class InputTimeout(Error):
    status = TIMEOUT_STATUS


def read(source: int | None, limit: float | None,
         reserve: Callable[[int], None]) -> bytes:
    """`reserve` gets the size of each piece, and raises if it has no room."""
    if source is None or os.isatty(source):
        return b""
    if not select.select([source], [], [], _PATIENCE_SECONDS)[0]:
        say("waiting for the end of stdin; if there is no input, add "
            "</dev/null")
    start = time.monotonic()
    data = bytearray()
    while True:
        left = limit and max(start + limit - time.monotonic(), 0)
        if not select.select([source], [], [], left)[0]:
            raise InputTimeout(f"timed out after {limit:g} s, waiting for the "
                               "end of stdin")
        if not (chunk := os.read(source, 1 << 20)):
            return bytes(data)
        reserve(len(chunk))
        data += chunk
