# SPDX-License-Identifier: GPL-2.0-or-later
"""Which code each of the command's tasks has mapped, from perf's records."""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

_COMM, _FORK, _MMAP2 = 3, 7, 10
_IS_EXEC = 1 << 13
_HAS_BUILD_ID = 1 << 14
_HEADER = struct.Struct("<IHH")
_MAPPING = struct.Struct("<I4xQQQB3x20s8x")


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str
    build_id: str


@dataclass
class Process:
    pid: int = 0
    name: str = ""
    # The newest last, since it hides what was there before.
    mappings: list[Mapping] = field(default_factory=list)

    def mapping_at(self, address: int) -> Mapping | None:
        return next((each for each in reversed(self.mappings)
                     if each.start <= address < each.end), None)

    def add(self, new: Mapping) -> None:
        self.mappings = [old for old in self.mappings if old.start < new.start
                         or old.end > new.end] + [new]


def _records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    while len(data) >= _HEADER.size:
        kind, flags, size = _HEADER.unpack_from(data)
        yield kind, flags, data[_HEADER.size:size].ljust(_MAPPING.size, b"\0")
        data = data[max(size, _HEADER.size):]


def _text(data: bytes) -> str:
    return os.fsdecode(data.partition(b"\0")[0])


class Processes:
    """By QEMU's numbers for the tasks. Threads share one."""

    def __init__(self) -> None:
        self._of_task: dict[int, Process] = {}
        # That of the task that each has made last
        self._of_child: dict[int, Process] = {}

    def __getitem__(self, task: int) -> Process:
        return self._of_task.setdefault(task, Process())

    def take_records(self, task: int, data: bytes) -> None:
        """The kernel has written them as `task` ran."""
        for kind, flags, body in _records(data):
            process = self[task]
            pid, parent = struct.unpack_from("<II", body)
            if kind == _COMM and flags & _IS_EXEC:
                self._of_task[task] = Process(pid, _text(body[8:]))
            elif kind == _FORK:
                self._of_child[task] = (process if pid == parent else
                                        replace(process, pid=pid))
            elif kind == _MMAP2:
                _, start, size, offset, id_size, build_id = (
                    _MAPPING.unpack_from(body))
                process.add(Mapping(
                    start, start + size, offset, _text(body[_MAPPING.size:]),
                    build_id[:id_size].hex() if flags & _HAS_BUILD_ID else ""))

    def fork(self, parent: int, child: int) -> None:
        self._of_task[child] = self._of_child.pop(parent, self[parent])

    def exit(self, task: int) -> None:
        self._of_task.pop(task, None)
        self._of_child.pop(task, None)
