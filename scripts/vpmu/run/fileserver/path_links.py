# SPDX-License-Identifier: GPL-2.0-or-later
"""A layer of the guest's root in which some paths are symbolic links.

It lets a deterministic guest find the current folder at the host's path. If
the guest made that link, even the path's length would show in its counts.
Here it learns a name only by looking it up.
"""

import errno
import os
import stat
from collections.abc import Sequence
from pathlib import PurePath

from . import fuse
from .fuse import Request

# Programs look into these for reasons of their own, so each is here whether
# or not a path leads through it.
_USUAL_FOLDERS = ("/", "/home", "/media", "/mnt", "/opt", "/root", "/srv",
                  "/tmp", "/usr", "/usr/local", "/usr/src", "/var",
                  "/var/cache", "/var/lib", "/var/tmp")


class PathLinks:
    def __init__(self, target: str, links: Sequence[str]) -> None:
        self._target = os.fsencode(target)
        self._modes = {
            **{PurePath(folder): stat.S_IFDIR | 0o755
               for link in links for folder in PurePath(link).parents},
            **{PurePath(folder): stat.S_IFDIR |
               (0o1777 if folder.endswith("tmp") else 0o755)
               for folder in _USUAL_FOLDERS},
            **{PurePath(link): stat.S_IFLNK | 0o777 for link in links}}
        # Numbered in the order in which the guest finds them
        self._found = [PurePath("/")]

    def _path(self, node: int) -> PurePath:
        return self._found[node - fuse.ROOT_NODE]

    def _attributes(self, node: int) -> bytes:
        return fuse.fixed_attributes(node, self._modes[self._path(node)],
                                     len(self._target))

    def on_init(self, request: Request) -> bytes:
        return fuse.init_reply(request, 0)

    def on_statfs(self, request: Request) -> bytes:
        block, longest_name = 4096, 255
        return fuse.statfs_reply(os.statvfs_result(
            (block, block, *[0] * 7, longest_name)))

    def on_lookup(self, request: Request) -> bytes:
        path = self._path(request.node) / os.fsdecode(request.name())
        if path not in self._modes:
            raise fuse.error(errno.ENOENT)
        if path not in self._found:
            self._found.append(path)
        node = self._found.index(path) + fuse.ROOT_NODE
        return fuse.entry_reply(node, self._attributes(node), fuse.FOREVER,
                                fuse.FOREVER)

    def on_getattr(self, request: Request) -> bytes:
        return fuse.attributes_reply(self._attributes(request.node),
                                     fuse.FOREVER)

    def on_readlink(self, request: Request) -> bytes:
        return self._target

    def on_readdir(self, request: Request) -> bytes:
        """Nothing is listed, or a listing would depend on the paths."""
        return b""
