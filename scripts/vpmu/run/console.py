# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading the kernel's console for warnings and panics."""

import re
from collections import deque

_TIMESTAMP = re.compile(r"^\[ *\d+\.\d+\] ?")
_PANIC = re.compile(r"Kernel panic - not syncing: (.*)")
_REPORT_START = re.compile(
    r"-+\[ cut here \]|WARNING: |(watchdog: )?BUG: |kernel BUG at |Oops|"
    r"Internal error: |Unable to handle kernel |general protection fault|"
    r"unchecked MSR access error|Uhhuh\. |UBSAN: |Out of memory: |"
    # Translating a handler for the first time always takes "too long".
    r"(rcu: )?INFO: (?!NMI handler)")
_REPORT_END = re.compile(r"-+\[ end trace")
_MAX_REPORT_LINES = 80
_TAIL_LINES = 40


class Console:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.panic: str | None = None
        self._tail: deque[str] = deque(maxlen=_TAIL_LINES)
        self._report_lines_left = 0

    @property
    def tail(self) -> str:
        """The latest lines, but for those of warnings."""
        return "\n".join(self._tail)

    def feed(self, line: str) -> bool:
        """Take the next line, and tell if it is part of a warning."""
        message = _TIMESTAMP.sub("", line)
        if self.panic is None and (panic := _PANIC.match(message)):
            self.panic = panic[1]
            self._report_lines_left = _MAX_REPORT_LINES
        elif not self._report_lines_left and _REPORT_START.match(message):
            self._report_lines_left = _MAX_REPORT_LINES

        if not self._report_lines_left:
            self._tail.append(line)
            return False
        self._report_lines_left -= 1
        if _REPORT_END.match(message):
            self._report_lines_left = 0
        self.warnings.append(line)
        return True
