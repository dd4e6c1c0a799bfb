# SPDX-License-Identifier: GPL-2.0-or-later
"""Handing the user's terminal over to a guest."""

import os
import signal
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def size() -> tuple[int, int]:
    """Rows and columns."""
    columns, rows = os.get_terminal_size(0) if os.isatty(0) else (0, 0)
    return rows or 24, columns or 80


@contextmanager
def handed_over(resize: Callable[[int, int], None]) -> Iterator[None]:
    """Pass every key on as it is typed, Ctrl-C included."""
    if not os.isatty(0):
        yield
        return
    settings = termios.tcgetattr(0)
    signal.signal(signal.SIGWINCH, lambda *_: resize(*size()))
    try:
        tty.setraw(0, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, settings)
