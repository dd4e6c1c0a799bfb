# SPDX-License-Identifier: GPL-2.0-or-later
"""The requests on a file or folder that the guest has open."""

import errno
import fcntl
import os
import stat
import struct
from collections.abc import Callable

from . import fuse, libc, locks
from .fuse import Request
from .locks import FileLocks, Lock
from .nodes import Node, Nodes

_FLOCK_OPERATIONS = {fcntl.F_RDLCK: fcntl.LOCK_SH,
                     fcntl.F_WRLCK: fcntl.LOCK_EX,
                     fcntl.F_UNLCK: fcntl.LOCK_UN}


def drop_privileges(path: str) -> None:
    """Clear the set-id bits, as a change by an ordinary user does."""
    mode = os.stat(path).st_mode
    bits = stat.S_ISUID | (stat.S_ISGID if mode & stat.S_IXGRP else 0)
    if mode & bits:
        os.chmod(path, stat.S_IMODE(mode) & ~bits)


class OpenFiles:
    """A handle is the number of our own descriptor for the file."""

    def __init__(self, nodes: Nodes,
                 report_loss: Callable[[str], None]) -> None:
        self._nodes = nodes
        self._report_loss = report_loss
        self._handles: dict[int, Node] = {}
        self._locks: dict[Node, FileLocks] = {}
        # Which owner of locks waits for which
        self.waits: dict[int | None, int | None] = {}

    def add(self, descriptor: int, node: Node) -> bytes:
        self._handles[descriptor] = node
        return fuse.open_reply(descriptor)

    def checked(self, handle: int) -> int:
        if handle not in self._handles:
            raise fuse.error(errno.EBADF)
        return handle

    def _arguments(self, request: Request, layout: str) -> tuple[int, ...]:
        """A handle, and then what `layout` says."""
        arguments = request.numbers(f"<Q{layout}")
        self.checked(arguments[0])
        return arguments

    def on_read(self, request: Request) -> bytes:
        handle, offset, size = self._arguments(request, "qI")
        return os.pread(handle, min(size, fuse.MAX_DATA), offset)

    def on_write(self, request: Request) -> bytes:
        handle, offset, flags, open_flags = self._arguments(request,
                                                            "q4xI8xI4x")
        data = request.rest()
        if flags & fuse.WRITE_KILL_SUIDGID:
            drop_privileges(self._handles[handle].path)
        if flags & fuse.WRITE_CACHE:
            self._write_back(handle, data, offset)
            return fuse.size_reply(len(data))
        # Only the host knows where the file ends now.
        where = os.RWF_APPEND if open_flags & os.O_APPEND else 0
        return fuse.size_reply(os.pwritev(handle, [data], offset, where))

    def _write_back(self, handle: int, data: bytes, offset: int) -> None:
        """Store pages of a mapping. No program hears if this fails."""
        try:
            while data:
                size = os.pwrite(handle, data, offset)
                data, offset = data[size:], offset + size
        except OSError as error:
            self._report_loss(
                "cannot store what the guest wrote to its mapping of "
                f"{self._handles[handle].shown_name}: {error.strerror}")
            raise

    def on_lseek(self, request: Request) -> bytes:
        return struct.pack("<q", os.lseek(*self._arguments(request, "qi")))

    def on_fallocate(self, request: Request) -> bytes:
        handle, offset, length, mode = self._arguments(request, "qqi")
        libc.fallocate(handle, mode, offset, length)
        return b""

    def on_fsync(self, request: Request) -> bytes:
        handle, flags = self._arguments(request, "I")
        (os.fdatasync if flags & fuse.FSYNC_DATA_ONLY else os.fsync)(handle)
        return b""

    def on_readdir(self, request: Request) -> bytes:
        handle, offset, size = self._arguments(request, "qI")
        size = min(size, fuse.MAX_DATA)
        device, _ = self._handles[handle].identity
        os.lseek(handle, offset, os.SEEK_SET)
        reply = b""
        for inode, next_offset, kind, name in libc.read_folder(handle, size):
            entry = fuse.directory_entry(
                self._nodes.guest_inode(device, inode), next_offset, kind,
                name)
            if len(reply) + len(entry) > size:
                break
            reply += entry
        return reply

    def on_flush(self, request: Request) -> bytes:
        handle, owner = self._arguments(request, "8xQ")
        if file_locks := self._locks.get(self._handles[handle]):
            file_locks.release_all(owner)
        # A network file system tells of a failed write only at a close.
        os.close(os.dup(handle))
        return b""

    def on_release(self, request: Request) -> bytes:
        handle, flags = self._arguments(request, "4xI")
        node = self._handles.pop(handle)
        if flags & fuse.RELEASE_FLOCK:
            locks.let_time_stamp_pass(handle)
        if node in self._locks:
            self._locks[node].release_handle(handle)
            if node not in self._handles.values():
                self._locks.pop(node).close()
        os.close(handle)
        return b""

    on_fsyncdir = on_fsync
    on_releasedir = on_release

    def _lock_request(self, request: Request) -> tuple[int, Lock, bool]:
        handle, owner, first, last, kind, pid, flags = self._arguments(
            request, "QqqIII")
        if kind not in _FLOCK_OPERATIONS or not 0 <= first <= last:
            raise fuse.error(errno.EINVAL)
        return (handle, Lock(first, last, kind, pid, owner, handle),
                bool(flags & fuse.LOCK_IS_FLOCK))

    def _locks_of(self, handle: int) -> FileLocks:
        node = self._handles[handle]
        if node not in self._locks:
            self._locks[node] = FileLocks(node)
        return self._locks[node]

    def on_getlk(self, request: Request) -> bytes:
        handle, wanted, _ = self._lock_request(request)
        found = (self._locks_of(handle).obstacle(wanted) or
                 Lock(0, 0, fcntl.F_UNLCK))
        return struct.pack("<qqII", found.first, found.last, found.kind,
                           found.pid)

    def on_setlk(self, request: Request) -> bytes:
        handle, wanted, is_flock = self._lock_request(request)
        if is_flock:
            if wanted.kind == fcntl.F_UNLCK:
                locks.let_time_stamp_pass(handle)
            fcntl.flock(handle, _FLOCK_OPERATIONS[wanted.kind] | fcntl.LOCK_NB)
        elif wanted.kind == fcntl.F_UNLCK:
            self._locks_of(handle).release(wanted)
        else:
            file_locks = self._locks_of(handle)
            if (request.opcode == fuse.Opcode.SETLKW and
                    (rival := file_locks.rival(wanted))):
                self._note_wait(wanted.owner, rival.owner)
            file_locks.take(wanted)
        return b""

    # The connection tries it again for as long as it would block.
    on_setlkw = on_setlk

    def _note_wait(self, waiter: int | None, holder: int | None) -> None:
        last = holder
        while last in self.waits and last != waiter:
            last = self.waits[last]
        if last == waiter:
            raise fuse.error(errno.EDEADLK)
        self.waits[waiter] = holder
