# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's byte-range locks, kept so that the host sees them too.

The guest's processes meet each other's locks in a table. The union of those
is held on the host as the locks of one open file description.
"""

import errno
import fcntl
import os
import struct
import time
from dataclasses import dataclass, replace

from ...util.report import say
from . import fuse
from .nodes import Node

LAST_BYTE = (1 << 63) - 1

_MOST_LOCKS = 10_000
_FLOCK = struct.Struct("hhqqi4x")
_CLOCK_REALTIME_COARSE = 5
_SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_WRITE_VERSION = 18
_SQLITE_WAL = b"\2"


@dataclass(frozen=True)
class Lock:
    first: int
    last: int
    kind: int
    pid: int = 0
    # None stands for a process of the host.
    owner: int | None = None
    # The open file through which it was taken
    handle: int | None = None

    def overlaps(self, other: "Lock") -> bool:
        return self.first <= other.last and other.first <= self.last

    def without(self, other: "Lock") -> list["Lock"]:
        if not self.overlaps(other):
            return [self]
        return [part for part in (replace(self, last=other.first - 1),
                                  replace(self, first=other.last + 1))
                if part.first <= part.last]


def let_time_stamp_pass(descriptor: int) -> None:
    """Call before an unlock, so that the next holder's writes will show.

    The guest drops its cached pages when a file's time has changed, and that
    time moves only with the ticks of the host's kernel.
    """
    ahead = (os.fstat(descriptor).st_mtime_ns -
             time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)) / 1e9
    tick = time.clock_getres(_CLOCK_REALTIME_COARSE)
    if 0 <= ahead <= tick:
        time.sleep(ahead + tick)


class FileLocks:
    def __init__(self, node: Node) -> None:
        self._name = node.shown_name
        self._held: list[Lock] = []
        self._has_explained = False
        # It must serve for both kinds of lock, if the user may take both.
        try:
            self._descriptor = os.open(node.path, os.O_RDWR)
        except OSError:
            self._descriptor = os.open(node.path, os.O_RDONLY)

    def close(self) -> None:
        os.close(self._descriptor)

    def obstacle(self, wanted: Lock) -> Lock | None:
        return self.rival(wanted) or self._on_host(fcntl.F_OFD_GETLK, wanted)

    def rival(self, wanted: Lock) -> Lock | None:
        """A lock of the guest's that is in the way."""
        return next((lock for lock in self._held
                     if lock.owner != wanted.owner and lock.overlaps(wanted)
                     and fcntl.F_WRLCK in (lock.kind, wanted.kind)), None)

    def take(self, wanted: Lock) -> None:
        """Raise BlockingIOError if another holds it."""
        if self.rival(wanted):
            raise fuse.error(errno.EAGAIN)
        if len(self._held) >= _MOST_LOCKS:
            raise fuse.error(errno.ENOLCK)
        if not self._is_mapped_database():
            self._on_host(fcntl.F_OFD_SETLK, wanted)
        else:
            self._exclude_host(wanted)
        self._remove(wanted)
        self._add(wanted)

    def release(self, span: Lock) -> None:
        """Unlock what the owner of `span` holds within it."""
        if not any(lock.owner == span.owner and lock.overlaps(span)
                   for lock in self._held):
            return
        let_time_stamp_pass(self._descriptor)
        self._remove(span)
        free = [replace(span, kind=fcntl.F_UNLCK)]
        for lock in self._held:
            free = [part for gap in free for part in gap.without(lock)]
        for gap in free:
            self._on_host(fcntl.F_OFD_SETLK, gap)

    def release_all(self, owner: int | None) -> None:
        self.release(Lock(0, LAST_BYTE, fcntl.F_UNLCK, owner=owner))

    def release_handle(self, handle: int) -> None:
        """Linux says nothing else when an open file's own locks end."""
        for owner in {lock.owner for lock in self._held
                      if lock.handle == handle}:
            self.release_all(owner)

    def _remove(self, span: Lock) -> None:
        self._held = [
            part for lock in self._held for part in
            (lock.without(span) if lock.owner == span.owner else [lock])]

    def _add(self, new: Lock) -> None:
        """Join it with its neighbours, as F_GETLK must show them."""
        for lock in self._held[:]:
            if ((lock.owner, lock.kind) == (new.owner, new.kind) and
                    (lock.last + 1 == new.first or
                     new.last + 1 == lock.first)):
                self._held.remove(lock)
                new = replace(new, first=min(lock.first, new.first),
                              last=max(lock.last, new.last))
        self._held.append(new)

    def _is_mapped_database(self) -> bool:
        """Whether the file is SQLite's, in WAL mode, and we may write it.

        Its users share an index by mapping it, and the guest maps a copy.
        They would corrupt the database with all their locks in place.
        """
        header = os.pread(self._descriptor, _SQLITE_WRITE_VERSION + 1, 0)
        return (header.startswith(_SQLITE_MAGIC) and
                header[_SQLITE_WRITE_VERSION:] == _SQLITE_WAL and
                bool(fcntl.fcntl(self._descriptor, fcntl.F_GETFL) & os.O_RDWR))

    def _exclude_host(self, wanted: Lock) -> None:
        try:
            self._on_host(fcntl.F_OFD_SETLK,
                          replace(wanted, kind=fcntl.F_WRLCK))
        except BlockingIOError:
            if not self._has_explained:
                say(f"{self._name} is open outside the guest, so it is locked "
                    "within: SQLite's WAL mode needs shared memory")
            self._has_explained = True
            raise

    def _on_host(self, command: int, lock: Lock) -> Lock | None:
        length = 0 if lock.last == LAST_BYTE else lock.last - lock.first + 1
        kind, _, first, length, _ = _FLOCK.unpack(fcntl.fcntl(
            self._descriptor, command,
            _FLOCK.pack(lock.kind, os.SEEK_SET, lock.first, length, 0)))
        if kind == fcntl.F_UNLCK:
            return None
        return Lock(first, first + length - 1 if length else LAST_BYTE, kind)
