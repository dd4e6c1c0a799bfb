# SPDX-License-Identifier: GPL-2.0-or-later
"""The system calls that Python's os module lacks."""

import ctypes
import struct
from collections.abc import Iterator

from .fuse import error

UTIME_NOW = (1 << 30) - 1
UTIME_OMIT = (1 << 30) - 2

_AT_FDCWD = -100
_DIRENT = struct.Struct("=QqHB")
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise error(ctypes.get_errno())
    return result


def rename(old_folder: int, old: bytes, new_folder: int, new: bytes,
           flags: int) -> None:
    _checked(_libc.renameat2(old_folder, old, new_folder, new, flags))


def fallocate(descriptor: int, mode: int, offset: int, length: int) -> None:
    _checked(_libc.fallocate(descriptor, mode, ctypes.c_int64(offset),
                             ctypes.c_int64(length)))


def set_times(path: str, accessed: tuple[int, int],
              modified: tuple[int, int]) -> None:
    """Each time is seconds, and nanoseconds or a UTIME_ constant."""
    _checked(_libc.utimensat(_AT_FDCWD, path.encode(),
                             struct.pack("qqqq", *accessed, *modified), 0))


def read_folder(descriptor: int,
                size: int) -> Iterator[tuple[int, int, int, bytes]]:
    """The next entries, each as inode, next offset, type and name."""
    buffer = ctypes.create_string_buffer(size)
    end = _checked(_libc.getdents64(descriptor, buffer, ctypes.c_size_t(size)))
    data = buffer.raw
    start = 0
    while start < end:
        inode, next_offset, length, kind = _DIRENT.unpack_from(data, start)
        name = data[start + _DIRENT.size:start + length].partition(b"\0")[0]
        yield inode, next_offset, kind, name
        start += length
