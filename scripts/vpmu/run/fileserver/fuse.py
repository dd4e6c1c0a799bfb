# SPDX-License-Identifier: GPL-2.0-or-later
"""The FUSE protocol, as Linux's include/uapi/linux/fuse.h defines it."""

import errno
import os
import struct
from enum import IntEnum

ROOT_NODE = 1
# A request and a reply must each fit in a socket's default buffer.
MAX_DATA = 128 << 10
# In seconds, for what the guest may cache
FOREVER = 1 << 31

_VERSION = (7, 36)
_IN_HEADER = struct.Struct("<IIQQIII4x")
_OUT_HEADER = struct.Struct("<IiQ")
_ATTRIBUTES = struct.Struct("<QQQqqqIIIIIIIII4x")
_NANOSECONDS = 10**9


class Opcode(IntEnum):
    LOOKUP = 1
    FORGET = 2
    GETATTR = 3
    SETATTR = 4
    READLINK = 5
    SYMLINK = 6
    MKNOD = 8
    MKDIR = 9
    UNLINK = 10
    RMDIR = 11
    RENAME = 12
    LINK = 13
    OPEN = 14
    READ = 15
    WRITE = 16
    STATFS = 17
    RELEASE = 18
    FSYNC = 20
    SETXATTR = 21
    GETXATTR = 22
    LISTXATTR = 23
    REMOVEXATTR = 24
    FLUSH = 25
    INIT = 26
    OPENDIR = 27
    READDIR = 28
    RELEASEDIR = 29
    FSYNCDIR = 30
    GETLK = 31
    SETLK = 32
    SETLKW = 33
    CREATE = 35
    DESTROY = 38
    FALLOCATE = 43
    RENAME2 = 45
    LSEEK = 46
    TMPFILE = 51


class Capability(IntEnum):
    ASYNC_READ = 1 << 0
    POSIX_LOCKS = 1 << 1
    ATOMIC_O_TRUNC = 1 << 3
    BIG_WRITES = 1 << 5
    FLOCK_LOCKS = 1 << 10
    AUTO_INVAL_DATA = 1 << 12
    PARALLEL_DIROPS = 1 << 18
    CACHE_SYMLINKS = 1 << 23
    HANDLE_KILLPRIV_V2 = 1 << 28


class Change(IntEnum):
    """What a SETATTR request sets."""

    MODE = 1 << 0
    UID = 1 << 1
    GID = 1 << 2
    SIZE = 1 << 3
    ATIME = 1 << 4
    MTIME = 1 << 5
    BY_HANDLE = 1 << 6
    ATIME_NOW = 1 << 7
    MTIME_NOW = 1 << 8
    KILL_SUIDGID = 1 << 11


OPEN_KILL_SUIDGID = 1 << 0
WRITE_CACHE = 1 << 0
WRITE_KILL_SUIDGID = 1 << 2
FSYNC_DATA_ONLY = 1 << 0
LOCK_IS_FLOCK = 1 << 0
RELEASE_FLOCK = 1 << 1


def error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


class Request:
    """Its arguments are taken in order. None of them is to be trusted."""

    opcode: int
    unique: int
    node: int
    uid: int
    gid: int
    thread: int

    def __init__(self, packet: bytes) -> None:
        (_, self.opcode, self.unique, self.node, self.uid, self.gid,
         self.thread) = _IN_HEADER.unpack_from(packet)
        self._packet = packet
        self.rewind()

    def rewind(self) -> None:
        self._position = _IN_HEADER.size

    def numbers(self, layout: str) -> tuple[int, ...]:
        start = self._position
        self._position += struct.calcsize(layout)
        return struct.unpack_from(layout, self._packet, start)

    def text(self) -> bytes:
        start = self._position
        self._position = self._packet.index(0, start) + 1
        return self._packet[start:self._position - 1]

    def name(self) -> bytes:
        """Of an entry in a folder, so that it cannot lead out of it."""
        name = self.text()
        if name in (b"", b".", b"..") or b"/" in name:
            raise error(errno.EINVAL)
        return name

    def rest(self) -> bytes:
        return self._packet[self._position:]

    def reply(self, body: bytes = b"", error_number: int = 0) -> bytes:
        return _OUT_HEADER.pack(_OUT_HEADER.size + len(body), -error_number,
                                self.unique) + body


def init_reply(request: Request, wanted: int) -> bytes:
    _, _, readahead, offered = request.numbers("<IIII")
    time_granularity = 1
    return struct.pack("<IIII4xII36x", *_VERSION, min(readahead, MAX_DATA),
                       offered & wanted, MAX_DATA, time_granularity)


def attributes(status: os.stat_result, inode: int, uid: int,
               gid: int) -> bytes:
    seconds, nanoseconds = zip(*(divmod(time, _NANOSECONDS) for time in (
        status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns)))
    return _ATTRIBUTES.pack(
        inode, status.st_size, status.st_blocks, *seconds, *nanoseconds,
        status.st_mode, status.st_nlink, uid, gid, status.st_rdev,
        status.st_blksize)


def fixed_attributes(inode: int, mode: int, size: int) -> bytes:
    """Of a file of root's whose times are zero."""
    links = 1
    return _ATTRIBUTES.pack(inode, size, *[0] * 7, mode, links, *[0] * 4)


def entry_reply(node: int, attributes: bytes, name_lifetime: int,
                attributes_lifetime: int) -> bytes:
    return struct.pack("<Q8xQQ8x", node, name_lifetime,
                       attributes_lifetime) + attributes


def attributes_reply(attributes: bytes, lifetime: int) -> bytes:
    return struct.pack("<Q8x", lifetime) + attributes


def open_reply(handle: int) -> bytes:
    return struct.pack("<Q8x", handle)


def keeping_cache(reply: bytes) -> bytes:
    """Make an open_reply() tell the guest that its pages are still good."""
    keep_cache = 1 << 1
    return struct.pack("<8sI4x", reply, keep_cache)


def statfs_reply(status: os.statvfs_result) -> bytes:
    return struct.pack(
        "<QQQQQIII28x", status.f_blocks, status.f_bfree, status.f_bavail,
        status.f_files, status.f_ffree, status.f_bsize, status.f_namemax,
        status.f_frsize)


def size_reply(size: int) -> bytes:
    return struct.pack("<I4x", size)


def directory_entry(inode: int, next_offset: int, kind: int,
                    name: bytes) -> bytes:
    return (struct.pack("<QqII", inode, next_offset, len(name), kind) + name +
            bytes(-len(name) % 8))
