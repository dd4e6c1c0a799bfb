# SPDX-License-Identifier: GPL-2.0-or-later
"""A shared folder: the requests that name a file, passed on to the host."""

import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress

from . import fuse, libc
from .fuse import Capability, Change, Request
from .nodes import Node, Nodes, path_of
from .open_files import OpenFiles, drop_privileges

# With no write-back cache, a write fails in the program that makes it.
_CAPABILITIES = (
    Capability.ASYNC_READ | Capability.POSIX_LOCKS | Capability.FLOCK_LOCKS |
    Capability.ATOMIC_O_TRUNC | Capability.BIG_WRITES |
    Capability.AUTO_INVAL_DATA | Capability.PARALLEL_DIROPS |
    Capability.HANDLE_KILLPRIV_V2)
# The guest's kernel sees to the other flags, and some differ by architecture.
_OPEN_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
# The others would give a file rights on the host.
_EXTENDED_ATTRIBUTES = (b"user.", b"system.posix_acl_")


class Folder:
    def __init__(self, nodes: Nodes,
                 report_loss: Callable[[str], None]) -> None:
        self._nodes = nodes
        self.open_files = OpenFiles(self._nodes, report_loss)

    def _node(self, request: Request) -> Node:
        return self._nodes[request.node]

    def _find(self, request: Request, name: bytes) -> int:
        return os.open(name, os.O_PATH | os.O_NOFOLLOW,
                       dir_fd=self._node(request).descriptor)

    def on_init(self, request: Request) -> bytes:
        return fuse.init_reply(request, _CAPABILITIES)

    def on_destroy(self, request: Request) -> bytes:
        return b""

    def on_statfs(self, request: Request) -> bytes:
        return fuse.statfs_reply(os.statvfs(self._node(request).descriptor))

    def on_lookup(self, request: Request) -> bytes:
        return self._nodes.entry(self._find(request, request.name()))[1]

    def on_forget(self, request: Request) -> bytes:
        self._nodes.forget(request.node, *request.numbers("<Q"))
        return b""

    def on_getattr(self, request: Request) -> bytes:
        return self._nodes.describe(self._node(request))

    def on_setattr(self, request: Request) -> bytes:
        (changes, handle, size, atime, mtime, atime_ns, mtime_ns, mode, uid,
         gid) = request.numbers("<I4xQq8xqq8xII4xI4xII")
        node = self._node(request)

        def time(is_set: int, is_now: int, *value: int) -> tuple[int, int]:
            if not changes & is_set:
                return 0, libc.UTIME_OMIT
            return value[0], libc.UTIME_NOW if changes & is_now else value[1]

        # Linux asks for no change when chown() names no owner.
        if changes & (Change.UID | Change.GID) or not changes:
            self._nodes.change_owner(node.path,
                                     uid if changes & Change.UID else -1,
                                     gid if changes & Change.GID else -1)
        if changes & Change.MODE:
            os.chmod(node.path, stat.S_IMODE(mode))
        if changes & Change.SIZE:
            os.truncate(self.open_files.checked(handle)
                        if changes & Change.BY_HANDLE else node.path, size)
        if changes & Change.KILL_SUIDGID:
            drop_privileges(node.path)
        if changes & (Change.ATIME | Change.MTIME):
            libc.set_times(
                node.path,
                time(Change.ATIME, Change.ATIME_NOW, atime, atime_ns),
                time(Change.MTIME, Change.MTIME_NOW, mtime, mtime_ns))
        return self._nodes.describe(node)

    def on_readlink(self, request: Request) -> bytes:
        return os.readlink(b"", dir_fd=self._node(request).descriptor)

    def _adopt(self, request: Request, descriptor: int) -> tuple[Node, bytes]:
        """Give a new file to its maker, where the host allows that."""
        if request.uid or request.gid:
            inherits_group = (os.stat(self._node(request).descriptor).st_mode &
                              stat.S_ISGID)
            mode = stat.S_IMODE(os.stat(descriptor).st_mode)
            with suppress(OSError):
                self._nodes.change_owner(path_of(descriptor), request.uid,
                                         -1 if inherits_group else request.gid)
                # A change of owner clears the set-id bits.
                os.chmod(path_of(descriptor), mode)
        return self._nodes.entry(descriptor)

    def _made(self, request: Request, name: bytes) -> bytes:
        return self._adopt(request, self._find(request, name))[1]

    def on_mknod(self, request: Request) -> bytes:
        mode, device = request.numbers("<II8x")
        name = request.name()
        os.mknod(name, mode, device, dir_fd=self._node(request).descriptor)
        return self._made(request, name)

    def on_mkdir(self, request: Request) -> bytes:
        [mode] = request.numbers("<I4x")
        name = request.name()
        os.mkdir(name, mode, dir_fd=self._node(request).descriptor)
        return self._made(request, name)

    def on_symlink(self, request: Request) -> bytes:
        name = request.name()
        os.symlink(request.text(), name, dir_fd=self._node(request).descriptor)
        return self._made(request, name)

    def on_link(self, request: Request) -> bytes:
        [original] = request.numbers("<Q")
        node = self._nodes[original]
        os.link(node.path, request.name(), follow_symlinks=True,
                dst_dir_fd=self._node(request).descriptor)
        return self._nodes.entry(os.dup(node.descriptor))[1]

    def on_unlink(self, request: Request) -> bytes:
        os.unlink(request.name(), dir_fd=self._node(request).descriptor)
        return b""

    def on_rmdir(self, request: Request) -> bytes:
        os.rmdir(request.name(), dir_fd=self._node(request).descriptor)
        return b""

    def on_rename(self, request: Request) -> bytes:
        return self._rename(request, *request.numbers("<Q"))

    def on_rename2(self, request: Request) -> bytes:
        return self._rename(request, *request.numbers("<QI4x"))

    def _rename(self, request: Request, folder: int, flags: int = 0) -> bytes:
        old, new = request.name(), request.name()
        libc.rename(self._node(request).descriptor, old,
                    self._nodes[folder].descriptor, new, flags)
        return b""

    def on_open(self, request: Request) -> bytes:
        return self._open(self._node(request), *request.numbers("<II"))

    def _open(self, node: Node, flags: int, fuse_flags: int) -> bytes:
        # A device or a pipe would be the host's, and not the guest's own.
        if node.kind != stat.S_IFREG:
            raise fuse.error(errno.ENXIO)
        if fuse_flags & fuse.OPEN_KILL_SUIDGID:
            drop_privileges(node.path)
        return self.open_files.add(os.open(node.path, flags & _OPEN_FLAGS),
                                   node)

    def on_opendir(self, request: Request) -> bytes:
        node = self._node(request)
        return self.open_files.add(os.open(node.path, os.O_DIRECTORY), node)

    def on_create(self, request: Request) -> bytes:
        flags, mode, fuse_flags = request.numbers("<II4xI")
        name = request.name()
        try:
            return self._create(request, name, mode, flags & _OPEN_FLAGS |
                                os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            if flags & os.O_EXCL:
                raise
        # The host has made it since the guest looked.
        node, entry = self._nodes.entry(self._find(request, name))
        return entry + self._open(node, flags, fuse_flags)

    def on_tmpfile(self, request: Request) -> bytes:
        flags, mode = request.numbers("<II")
        return self._create(request, b".", mode, os.O_TMPFILE |
                            flags & (_OPEN_FLAGS | os.O_EXCL))

    def _create(self, request: Request, name: bytes, mode: int,
                flags: int) -> bytes:
        descriptor = os.open(name, flags, stat.S_IMODE(mode),
                             dir_fd=self._node(request).descriptor)
        try:
            node, entry = self._adopt(request,
                                      os.open(path_of(descriptor), os.O_PATH))
        except OSError:
            os.close(descriptor)
            raise
        return entry + self.open_files.add(descriptor, node)

    def on_getxattr(self, request: Request) -> bytes:
        [room] = request.numbers("<I4x")
        name = _attribute_name(request, errno.ENODATA)
        return _fitted(os.getxattr(self._node(request).path, name), room)

    def on_listxattr(self, request: Request) -> bytes:
        names = map(os.fsencode, os.listxattr(self._node(request).path))
        return _fitted(b"".join(name + b"\0" for name in names
                                if name.startswith(_EXTENDED_ATTRIBUTES)),
                       *request.numbers("<I"))

    def on_setxattr(self, request: Request) -> bytes:
        [flags] = request.numbers("<4xi")
        name = _attribute_name(request, errno.EOPNOTSUPP)
        os.setxattr(self._node(request).path, name, request.rest(), flags)
        return b""

    def on_removexattr(self, request: Request) -> bytes:
        os.removexattr(self._node(request).path,
                       _attribute_name(request, errno.ENODATA))
        return b""


def _attribute_name(request: Request, refusal: int) -> bytes:
    name = request.text()
    if not name.startswith(_EXTENDED_ATTRIBUTES):
        raise fuse.error(refusal)
    return name


def _fitted(value: bytes, room: int) -> bytes:
    """With no room, the guest asks only for the size."""
    if not room:
        return fuse.size_reply(len(value))
    if len(value) > room:
        raise fuse.error(errno.ERANGE)
    return value
