# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's memory, by virtual address. Nothing in it can be trusted."""

import base64

from .monitor import Monitor

BLOCK = 1 << 20


class Memory:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def read(self, address: int, size: int) -> bytes:
        """The result ends before the first byte that is not mapped."""
        pieces = []
        while size > 0 and 0 <= address < 1 << 64:
            wanted = min(size, BLOCK)
            pieces.append(base64.b64decode(self._monitor.execute(
                "x-vpmu-read-memory",
                {"address": address, "size": wanted})["data"]))
            if len(pieces[-1]) < wanted:
                break
            address, size = address + wanted, size - wanted
        return b"".join(pieces)

    def word(self, address: int, size: int = 8) -> int:
        """0 if it is not mapped."""
        return int.from_bytes(self.read(address, size), "little")
