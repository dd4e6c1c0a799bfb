# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding and decoding the table of symbols in a running Linux's own image.

No symbol leads to it, so it is found by its shape. Each part is aligned:

    the count of symbols    32 bits
    their names             each a length, and then so many tokens
    markers                 the offset of each 256th name, 32 bits each
    (an index by name)      in some versions
    the 256 tokens          strings; one that is a digit stands for itself
    the tokens' offsets     16 bits each

The symbols' offsets from a base, and then that base, lie before all this up to
Linux 6.3, and after it since. From 7.0 on each counts from its own place.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .memory import BLOCK, Memory
from .symbols import KernelSymbols

_DIGITS = b"\0".join(bytes([digit]) for digit in b"0123456789") + b"\0"
_TOKENS = 256
_PER_MARKER = 256
_MARKER_STEPS = range(2 * _PER_MARKER, 200 * _PER_MARKER)
_FEWEST_MARKERS = 8
# In blocks: where the tokens may be from some code, and the rest from them
_SEARCHED = [*range(40), *range(-1, -48, -1)]
_BEFORE, _AFTER = 8, 3


def _aligned(offset: int) -> list[int]:
    return sorted({offset + -offset % 4, offset + -offset % 8})


def _tokens(data: bytes, digits: int) -> tuple[list[bytes], int, int]:
    """Return them, with the offsets at which they and their index end."""
    later = data[digits:digits + 4096].split(b"\0")[:_TOKENS - ord("0")]
    for index in _aligned(digits + sum(len(each) + 1 for each in later)):
        offsets = struct.unpack_from(f"<{_TOKENS}H", data, index)
        start = digits - offsets[ord("0")]
        if offsets[0] == 0 and all(a < b and data[start + b - 1] == 0
                                   for a, b in pairwise(offsets)):
            return ([data[start + at:data.index(0, start + at)]
                     for at in offsets], start, index + 2 * _TOKENS)
    raise ValueError


def _markers(data: bytes, end: int) -> tuple[int, list[int]]:
    words = memoryview(data)[:end - end % 4].cast("I")
    for first in range(len(words) - _FEWEST_MARKERS, 0, -1):
        last = first
        while not words[first] and last + 1 < len(words) and (
                words[last + 1] - words[last] in _MARKER_STEPS):
            last += 1
        if last - first >= _FEWEST_MARKERS:
            return 4 * first, list(words[first:last + 1])
    raise ValueError


def _entries(data: bytes, at: int, count: int) -> Iterator[range]:
    for _ in range(count):
        size, at = data[at], at + 1
        if size & 0x80:
            size, at = size & 0x7f | data[at] << 7, at + 1
        yield range(at, at + size)
        at += size


def _names(data: bytes, end: int) -> tuple[int, list[range]]:
    """Return the offset of the count, and where each name's tokens are."""
    markers_at, markers = _markers(data, end)
    latest = markers_at - markers[-1]
    for count_at in range(latest - latest % 4,
                          max(latest - _MARKER_STEPS.stop, 0), -4):
        [count] = struct.unpack_from("<I", data, count_at)
        if -(-count // _PER_MARKER) != len(markers):
            continue
        for start in _aligned(count_at + 4):
            entries = list(_entries(data, start, count))
            if entries[_PER_MARKER - 1].stop - start == markers[1]:
                return count_at, entries
    raise ValueError


def _readings(data: bytes, origin: int, at: int,
              count: int) -> Iterator[Sequence[int]]:
    """What the addresses would be, in each format, with offsets from `at`."""
    offsets = struct.unpack_from(f"<{count}i", data, at)
    for base_at in _aligned(at + 4 * count):
        [base] = struct.unpack_from("<Q", data, base_at)
        if abs(base - origin) < 1 << 32:
            # On x86 per-CPU variables may come first, with plain offsets.
            yield [base - 1 - each if each < 0 else
                   each if offsets[-1] < 0 else base + each
                   for each in offsets]
    yield [origin + at + 4 * index + each
           for index, each in enumerate(offsets)]


def _decode(data: bytes, origin: int, digits: int) -> KernelSymbols:
    tokens, tokens_at, end = _tokens(data, digits)
    count_at, entries = _names(data, tokens_at)
    count = len(entries)
    texts = [b"".join(map(tokens.__getitem__, data[each.start:each.stop]))
             .decode(errors="replace") for each in entries]
    earlier = count_at - 8 - 4 * count
    for at in (*_aligned(end), earlier, earlier - 4):
        for addresses in _readings(data, origin, at, count):
            if (addresses[0] < origin + digits < addresses[-1] + 64 * BLOCK and
                    addresses[-1] - origin < 1 << 32 and
                    all(a <= b for a, b in pairwise(addresses))):
                return KernelSymbols.of(
                    (address, text[:1], text[1:], "")
                    for address, text in zip(addresses, texts))
    raise ValueError


class Finder:
    """It looks at no block twice, once that has been mapped."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._seen: set[int] = set()

    def near(self, address: int) -> KernelSymbols | None:
        """`address` is of some of the kernel's code."""
        for block in (address // BLOCK + step for step in _SEARCHED):
            if block in self._seen:
                continue
            self._seen.add(block)
            data = self._memory.read(block * BLOCK, BLOCK)
            if _DIGITS in data and (symbols := self._around(block)):
                return symbols
        return None

    def _around(self, block: int) -> KernelSymbols | None:
        origin = (block - _BEFORE) * BLOCK
        data = b"".join(
            self._memory.read(origin + each * BLOCK, BLOCK).ljust(BLOCK, b"\0")
            for each in range(_BEFORE + 1 + _AFTER))
        digits = _BEFORE * BLOCK
        while (digits := data.find(_DIGITS, digits + 1,
                                   (_BEFORE + 1) * BLOCK)) >= 0:
            try:
                return _decode(data, origin, digits)
            except (ValueError, IndexError, struct.error):
                continue
        return None
