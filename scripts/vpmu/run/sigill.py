# SPDX-License-Identifier: GPL-2.0-or-later
"""Saying which instruction, of those that TCG lacks, has ended a program.

QEMU names each such instruction as it faults, but cannot tell whether the
program was only probing, with a handler for SIGILL in place. The guest's
kernel logs the faults that no handler took. It takes both to tell the user.
"""

import re
import signal
import threading
from collections.abc import Callable

_QEMU_WARNING = re.compile(
    rb"warning: vpmu: the guest ran (?P<instruction>\w+ \(.+\)) at "
    rb"(?P<address>0x[0-9a-f]+), which TCG lacks")
_QEMU_LAST_WARNING = b"warning: vpmu: further instructions that TCG lacks"
_KERNEL_REPORT = re.compile(
    rb"traps: (?P<task>.{0,16}\[\d{1,10}\]) trap invalid opcode "
    rb"ip:(?P<address>[0-9a-f]{1,16}) ")
# QEMU names an instruction once for each offset in a page, wherever it is.
_PAGE_SIZE = 4096
# The ways in which a crash handler ends its program.
_CRASHES = (128 + signal.SIGILL, 128 + signal.SIGABRT)


class SigillWatch:
    """Its methods may be called from any thread, and they call `show`."""

    def __init__(self, show: Callable[[bytes], None]) -> None:
        self._show = show
        self._lock = threading.Lock()
        # Both by the offset in the page, which bounds them.
        self._instructions: dict[int, bytes] = {}
        self._victims: dict[int, bytes] = {}
        self._told: set[bytes] = set()

    def takes_qemu_line(self, line: bytes) -> bool:
        """If so, the line is not to be shown."""
        warning = _QEMU_WARNING.search(line)
        if warning:
            self._note(self._instructions, warning["address"],
                       warning["instruction"])
        return bool(warning) or _QEMU_LAST_WARNING in line

    def feed_console_line(self, line: bytes) -> None:
        if report := _KERNEL_REPORT.search(line):
            self._note(self._victims, report["address"],
                       re.sub(rb"[^ -~]", b"?", report["task"]))

    def finish(self, status: int | None) -> None:
        """Call this after the last line, with the command's status."""
        with self._lock:
            if status in _CRASHES and self._instructions and not self._told:
                self._tell(b"a program", [*self._instructions.values()][-1])

    def _note(self, notes: dict[int, bytes], address: bytes,
              text: bytes) -> None:
        offset = int(address, 16) % _PAGE_SIZE
        with self._lock:
            notes[offset] = text
            instruction = self._instructions.get(offset)
            if (instruction and instruction not in self._told and
                    offset in self._victims):
                self._tell(self._victims.pop(offset), instruction)

    def _tell(self, victim: bytes, instruction: bytes) -> None:
        self._told.add(instruction)
        self._show(b"vpmu: warning: %s got SIGILL for %s, which TCG lacks "
                   b"whatever the CPU's name; build it for x86-64-v3"
                   % (victim, instruction))
