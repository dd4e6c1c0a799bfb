# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading a session's perf.data, also while it is still being written."""

import os
import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..util.report import Error

_MAGIC = b"PERFILE2"
_HEADER = struct.Struct("<8s8xQQQQQ")
_ATTRIBUTE = struct.Struct("<24xQ")
_RECORD = struct.Struct("<IHH")
_SAMPLE = struct.Struct("<QQII16xQ")
_MMAP, _LOST, _COMM, _SAMPLE_RECORD, _KSYMBOL, _AUXTRACE = 1, 2, 3, 9, 17, 71
_IN_USER = 2
_HAS_TOTALS, _HAS_CALLERS = 1 << 4, 1 << 5
# The identifier, address, task, time, CPU and period, which all samples have
_ALWAYS = 0x10187
_CONTEXT_USER = 2**64 - 512
_BLOCK = 1 << 20

UPPER_HALF = 1 << 63


class Task(NamedTuple):
    pid: int
    name: str
    # Where its program's code lies, if that is known
    code: range


class Stack(NamedTuple):
    """The addresses are the innermost first."""

    task: Task
    kernel: tuple[int, ...]
    user: tuple[int, ...]


class PerfFile:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._done = 0
        self._names: dict[int, str] = {}
        self._code: dict[int, range] = {}
        self._sample_type = 0
        self._first_event = range(0)
        self.samples = 0
        self.lost = 0
        self.has_trace = False
        # One address in each MiB of the upper half in which code has run
        self.landmarks: dict[int, int] = {}

    def take(self) -> Counter[Stack]:
        """How much of the first event each stack has had since last time."""
        weights: Counter[Stack] = Counter()
        try:
            for kind, flags, body in self._records():
                if kind == _SAMPLE_RECORD:
                    self._take_sample(flags, body, weights)
                else:
                    self._take_side_record(kind, body)
        except struct.error:
            raise Error("the file is damaged, or is no session's") from None
        return weights

    def _records(self) -> Iterator[tuple[int, int, bytes]]:
        magic, size, attributes, _, start, length = _HEADER.unpack(
            os.pread(self._descriptor, _HEADER.size, 0))
        attribute = os.pread(self._descriptor, min(size, _BLOCK), attributes)
        [self._sample_type] = _ATTRIBUTE.unpack_from(attribute)
        if magic != _MAGIC or self._sample_type & _ALWAYS != _ALWAYS:
            raise struct.error
        self._first_event = range(
            1, 1 + struct.unpack("<Q", attribute[-8:])[0] // 8)

        while self._done < length:
            block = os.pread(self._descriptor,
                             min(_BLOCK, length - self._done),
                             start + self._done)
            at = 0
            while at + _RECORD.size <= len(block):
                kind, flags, size = _RECORD.unpack_from(block, at)
                if size < _RECORD.size or at + size > len(block):
                    break
                yield kind, flags, block[at + _RECORD.size:at + size]
                if kind == _AUXTRACE:
                    at += struct.unpack_from("<Q", block, at + 8)[0]
                at += size
            if not at:
                raise struct.error
            self._done += at

    def _take_side_record(self, kind: int, body: bytes) -> None:
        if kind == _COMM:
            [tid] = struct.unpack_from("<I", body, 4)
            self._names[tid] = body[8:].partition(b"\0")[0].decode(
                errors="replace")
        elif kind == _MMAP and body[32:].startswith(b"//anon\0"):
            pid, start, size = struct.unpack_from("<I4xQQ", body)
            self._code[pid] = range(start, start + size) if start else range(0)
        elif kind == _KSYMBOL:
            self._note(struct.unpack_from("<Q", body)[0])
        elif kind == _AUXTRACE:
            self.has_trace = True
        elif kind == _LOST:
            self.lost += struct.unpack_from("<Q", body, 8)[0]

    def _note(self, address: int) -> None:
        if address >= UPPER_HALF:
            self.landmarks.setdefault(address >> 20, address)

    def _take_sample(self, flags: int, body: bytes,
                     weights: Counter[Stack]) -> None:
        event, address, pid, tid, period = _SAMPLE.unpack_from(body)
        kernel: tuple[int, ...] = () if flags & _IN_USER else (address,)
        user: tuple[int, ...] = (address,) if flags & _IN_USER else ()
        if self._sample_type & _HAS_CALLERS:
            at = _SAMPLE.size
            if self._sample_type & _HAS_TOTALS:
                at += 8 + 16 * struct.unpack_from("<Q", body, at)[0]
            [count] = struct.unpack_from("<Q", body, at)
            chain = struct.unpack_from(f"<{count}Q", body, at + 8)
            border = (chain.index(_CONTEXT_USER) if _CONTEXT_USER in chain
                      else count)
            kernel, user = chain[1:border], chain[border + 1:]
        for each in kernel[:1] + kernel[-1:]:
            self._note(each)
        self.samples += 1
        if event in self._first_event:
            task = Task(pid, self._names.get(tid, ""),
                        self._code.get(pid, range(0)))
            weights[Stack(task, kernel, user)] += period
