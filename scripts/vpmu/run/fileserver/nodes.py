# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's files that the guest's kernel has in use.

Each is held by an O_PATH descriptor, so it stays the same file whatever
becomes of its name.
"""

import errno
import itertools
import os
import stat
from dataclasses import dataclass

from . import fuse

# The guest may cache no name and no attribute of a file, so it sees the host's
# changes at once, and soon lets go of our descriptors. A lookup renews a
# folder's attributes anyway; keeping those spares each step of a path a
# second request.
_NAME_SECONDS = 0
_FILE_SECONDS = 0
_FOLDER_SECONDS = 1
# The guest sees one device, so the host's goes in an inode number's top bits.
_DEVICE_SHIFT = 48


def path_of(descriptor: int) -> str:
    """It leads to the file itself, even to a symbolic link."""
    return f"/proc/self/fd/{descriptor}"


@dataclass(eq=False)
class Node:
    descriptor: int
    # The device and the inode number
    identity: tuple[int, int]
    kind: int
    lookups: int = 0

    @property
    def path(self) -> str:
        return path_of(self.descriptor)

    @property
    def shown_name(self) -> str:
        """For a message. The guest may have chosen it."""
        return repr(os.readlink(self.path))


class Nodes:
    def __init__(self, root: str) -> None:
        self._by_number: dict[int, Node] = {}
        self._numbers: dict[tuple[int, int], int] = {}
        self._unused_numbers = itertools.count(fuse.ROOT_NODE)
        self._devices: dict[int, int] = {}
        # The user's files are root's in the guest.
        self._uid, self._gid = os.geteuid(), os.getegid()
        self.entry(os.open(root, os.O_PATH | os.O_DIRECTORY))

    def __getitem__(self, number: int) -> Node:
        return self._by_number[number]

    def entry(self, descriptor: int) -> tuple[Node, bytes]:
        """Take over an O_PATH descriptor, and reply to a lookup of it."""
        status = os.fstat(descriptor)
        number = self._add(descriptor, status)
        return self[number], fuse.entry_reply(
            number, self.attributes(status), *self.lifetimes(status))

    def forget(self, number: int, lookups: int) -> None:
        node = self[number]
        node.lookups -= lookups
        if node.lookups <= 0 and number != fuse.ROOT_NODE:
            del self._by_number[number], self._numbers[node.identity]
            os.close(node.descriptor)

    def describe(self, node: Node) -> bytes:
        status = os.fstat(node.descriptor)
        return fuse.attributes_reply(self.attributes(status),
                                     self.lifetimes(status)[1])

    def guest_inode(self, device: int, inode: int) -> int:
        index = self._devices.setdefault(device, len(self._devices))
        return inode ^ index << _DEVICE_SHIFT

    def change_owner(self, path: str, uid: int, gid: int) -> None:
        """The ids are the guest's, or -1 for one that stays."""
        try:
            os.chown(path, uid or self._uid, gid or self._gid)
        except OSError as error:
            # A user namespace calls the ids of other users invalid.
            raise (fuse.error(errno.EPERM) if error.errno == errno.EINVAL
                   else error)

    def _add(self, descriptor: int, status: os.stat_result) -> int:
        identity = status.st_dev, status.st_ino
        if number := self._numbers.get(identity):
            os.close(descriptor)
        else:
            number = self._numbers[identity] = next(self._unused_numbers)
            self._by_number[number] = Node(descriptor, identity,
                                           stat.S_IFMT(status.st_mode))
        self[number].lookups += 1
        return number

    def owners(self, status: os.stat_result) -> tuple[int, int]:
        return (0 if status.st_uid == self._uid else status.st_uid,
                0 if status.st_gid == self._gid else status.st_gid)

    def attributes(self, status: os.stat_result) -> bytes:
        return fuse.attributes(
            status, self.guest_inode(status.st_dev, status.st_ino),
            *self.owners(status))

    def lifetimes(self, status: os.stat_result) -> tuple[int, int]:
        """How long the guest may keep a file's name, and its attributes."""
        return _NAME_SECONDS, (_FOLDER_SECONDS if stat.S_ISDIR(status.st_mode)
                               else _FILE_SECONDS)
