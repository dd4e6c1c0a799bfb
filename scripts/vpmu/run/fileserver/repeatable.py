# SPDX-License-Identifier: GPL-2.0-or-later
"""A folder whose answers depend only on the files that the guest asks for.

A deterministic guest waits for each of them. Nothing in them may show the
order of the host's folders, its inode numbers, its free space or its clock.
The guest keeps all that it has learnt, so the host should change nothing.
"""

import errno
import itertools
import os
import stat
from collections.abc import Callable
from pathlib import PurePath

from ..folders.exclusions import Exclusions
from . import fuse
from .folder import Folder
from .fuse import Capability, Change, Opcode, Request
from .nodes import Node, Nodes

# The guest's clock starts here, so that no real file lies in its future.
EPOCH_DATE = "2036-01-01"
_EPOCH_NS = 2082758400 * 10**9
_STAMP_NS = 1000
_BLOCK = 4096
_SECTOR = 512
_UNKNOWN_INODE = 0xffffffff
_KIND_SHIFT = 12

# Locks are left to the guest's own kernel, which then never has to wait.
_CAPABILITIES = (Capability.ASYNC_READ | Capability.ATOMIC_O_TRUNC |
                 Capability.BIG_WRITES | Capability.CACHE_SYMLINKS |
                 Capability.HANDLE_KILLPRIV_V2)
_READING = {Opcode.INIT, Opcode.DESTROY, Opcode.STATFS, Opcode.LOOKUP,
            Opcode.FORGET, Opcode.GETATTR, Opcode.READLINK, Opcode.OPEN,
            Opcode.READ, Opcode.RELEASE, Opcode.OPENDIR, Opcode.READDIR,
            Opcode.RELEASEDIR}
_CHANGING = {Opcode.SYMLINK, Opcode.MKNOD, Opcode.MKDIR, Opcode.UNLINK,
             Opcode.RMDIR, Opcode.RENAME, Opcode.RENAME2, Opcode.LINK,
             Opcode.WRITE, Opcode.CREATE, Opcode.FALLOCATE}
_WRITING = {*_CHANGING, Opcode.SETATTR, Opcode.TMPFILE, Opcode.FSYNC,
            Opcode.FSYNCDIR, Opcode.FLUSH}
# The layout of what comes before the names that such a request makes or uses
_BEFORE_NAME = {Opcode.SYMLINK: "", Opcode.MKNOD: "<16x", Opcode.MKDIR: "<8x",
                Opcode.LINK: "<8x", Opcode.CREATE: "<16x"}
_BEFORE_RENAME = {Opcode.RENAME: "<Q", Opcode.RENAME2: "<Q8x"}


class _RepeatableNodes(Nodes):
    """A file's time is its own, until the guest changes it."""

    def __init__(self, root: str) -> None:
        self._stamps = itertools.count(_EPOCH_NS + _STAMP_NS, _STAMP_NS)
        self.changed_at: dict[tuple[int, int], int] = {}
        super().__init__(root)

    def stamp(self, identity: tuple[int, int]) -> None:
        self.changed_at[identity] = next(self._stamps)

    def lifetimes(self, status: os.stat_result) -> tuple[int, int]:
        return fuse.FOREVER, fuse.FOREVER

    def attributes(self, status: os.stat_result) -> bytes:
        identity = status.st_dev, status.st_ino
        # A folder's size, links and time tell of files that are never read.
        size, links, time = ((_BLOCK, 1, 0) if stat.S_ISDIR(status.st_mode)
                             else (status.st_size, status.st_nlink,
                                   status.st_mtime_ns))
        time = self.changed_at.get(identity, time)
        return fuse.attributes(os.stat_result(
            (status.st_mode, 0, 0, links, 0, 0, size, 0, 0, 0),
            {"st_atime_ns": time, "st_mtime_ns": time, "st_ctime_ns": time,
             "st_blocks": -(-size // _SECTOR), "st_blksize": _BLOCK,
             "st_rdev": 0}), self._numbers[identity], *self.owners(status))


class RepeatableFolder(Folder):
    _nodes: _RepeatableNodes

    def __init__(self, root: str, report_loss: Callable[[str], None],
                 is_writable: bool, exclusions: Exclusions) -> None:
        super().__init__(_RepeatableNodes(root), report_loss)
        self._is_writable = is_writable
        self._exclusions = exclusions
        self._listings: dict[int, list[bytes]] = {}

    def admit(self, request: Request) -> None:
        """Refuse what this folder must not do, and note the time of a change.

        Call this before each request's handler.
        """
        opcode = request.opcode
        if opcode not in _READING and opcode not in _WRITING:
            raise fuse.error(errno.ENOSYS)
        if opcode in _WRITING and not self._is_writable:
            raise fuse.error(errno.ENOSYS if opcode == Opcode.FLUSH
                             else errno.EROFS)
        if opcode in _BEFORE_NAME:
            request.numbers(_BEFORE_NAME[Opcode(opcode)])
            self._refuse_hidden(self._node(request), request.name())
        elif opcode in _BEFORE_RENAME:
            [folder] = request.numbers(_BEFORE_RENAME[Opcode(opcode)])
            request.name()
            self._refuse_hidden(self._nodes[folder], request.name())
            self._nodes.stamp(self._nodes[folder].identity)
        if opcode in _CHANGING:
            self._nodes.stamp(self._node(request).identity)
        request.rewind()

    def _is_hidden(self, folder: Node, name: bytes) -> bool:
        text = os.fsdecode(name)
        return (self._exclusions.may_hide(text) and
                self._exclusions.hide(PurePath(os.readlink(folder.path),
                                               text)))

    def _refuse_hidden(self, folder: Node, name: bytes) -> None:
        if self._is_hidden(folder, name):
            raise fuse.error(errno.EACCES)

    def on_init(self, request: Request) -> bytes:
        return fuse.init_reply(request, _CAPABILITIES)

    def on_statfs(self, request: Request) -> bytes:
        plenty, longest_name = 1 << 28, 255
        return fuse.statfs_reply(os.statvfs_result(
            (_BLOCK, _BLOCK, *[plenty] * 6, 0, longest_name)))

    def on_lookup(self, request: Request) -> bytes:
        name = request.name()
        try:
            if not self._is_hidden(self._node(request), name):
                return self._nodes.entry(self._find(request, name))[1]
        except FileNotFoundError:
            pass
        # The guest may remember that too.
        return fuse.entry_reply(0, fuse.fixed_attributes(0, 0, 0),
                                fuse.FOREVER, 0)

    def on_setattr(self, request: Request) -> bytes:
        [changes] = request.numbers("<I")
        identity = self._node(request).identity
        if changes & Change.MTIME and not changes & Change.MTIME_NOW:
            [seconds, nanoseconds] = request.numbers("<36xq12xI")
            self._nodes.changed_at[identity] = seconds * 10**9 + nanoseconds
        elif changes & (Change.MTIME | Change.SIZE):
            self._nodes.stamp(identity)
        request.rewind()
        return super().on_setattr(request)

    def _adopt(self, request: Request, descriptor: int) -> tuple[Node, bytes]:
        status = os.fstat(descriptor)
        self._nodes.stamp((status.st_dev, status.st_ino))
        return super()._adopt(request, descriptor)

    def _open(self, node: Node, flags: int, fuse_flags: int) -> bytes:
        if not self._is_writable and (fuse_flags or flags & (
                os.O_WRONLY | os.O_RDWR | os.O_TRUNC)):
            raise fuse.error(errno.EROFS)
        if flags & os.O_TRUNC:
            self._nodes.stamp(node.identity)
        return fuse.keeping_cache(super()._open(node, flags, fuse_flags))

    def on_readdir(self, request: Request) -> bytes:
        handle, offset, size = request.numbers("<QQI")
        if not offset or handle not in self._listings:
            self._listings[self.open_files.checked(handle)] = self._list(
                self._node(request))
        reply = b""
        for entry in itertools.islice(self._listings[handle], offset, None):
            if len(reply) + len(entry) > min(size, fuse.MAX_DATA):
                break
            reply += entry
        return reply

    def on_releasedir(self, request: Request) -> bytes:
        self._listings.pop(request.numbers("<Q")[0], None)
        request.rewind()
        return self.open_files.on_release(request)

    def _list(self, folder: Node) -> list[bytes]:
        def kind(entry: os.DirEntry[bytes]) -> int:
            return (stat.S_IFLNK if entry.is_symlink() else
                    stat.S_IFDIR if entry.is_dir() else
                    stat.S_IFREG if entry.is_file() else 0)

        with os.scandir(os.fsencode(folder.path)) as entries:
            kinds = {entry.name: kind(entry) for entry in entries
                     if not self._is_hidden(folder, entry.name)}
        rows = [(b".", stat.S_IFDIR), (b"..", stat.S_IFDIR),
                *sorted(kinds.items())]
        return [fuse.directory_entry(_UNKNOWN_INODE, number,
                                     mode >> _KIND_SHIFT, name)
                for number, (name, mode) in enumerate(rows, 1)]


class LinkedFiles(RepeatableFolder):
    """A read-only folder of ours, whose links stand for their targets."""

    def __init__(self, root: str, report_loss: Callable[[str], None]) -> None:
        super().__init__(root, report_loss, False, Exclusions(()))

    def _find(self, request: Request, name: bytes) -> int:
        descriptor = os.open(name, os.O_PATH,
                             dir_fd=self._node(request).descriptor)
        status = os.fstat(descriptor)
        self._nodes.changed_at[status.st_dev, status.st_ino] = 0
        return descriptor
