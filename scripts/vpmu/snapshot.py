# SPDX-License-Identifier: GPL-2.0-or-later
"""A folder that travels to the guest in RAM, and whose changes come back."""

import os
import stat
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from .report import Error, say

# It differs between clones of one commit.
_LEFT_OUT = ".git"
_CONFLICT_SUFFIX = ".from-guest"


@dataclass(frozen=True)
class Entry:
    """All that the guest learns of a file: no times, owners or umask."""

    kind: int
    content: bytes = field(default=b"", repr=False)
    executable: bool = False

    @property
    def mode(self) -> int:
        is_plain = self.kind == stat.S_IFREG and not self.executable
        return self.kind | (0o644 if is_plain else 0o755)


def walk(root: Path, folder: PurePath = PurePath()) -> Iterator[PurePath]:
    """In an order that does not depend on the file system."""
    for name in sorted(os.listdir(root / folder), key=os.fsencode):
        if name != _LEFT_OUT:
            yield folder / name
            if stat.S_ISDIR((root / folder / name).lstat().st_mode):
                yield from walk(root, folder / name)


def _read(path: Path) -> Entry | None:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISREG(mode):
        return Entry(stat.S_IFREG, path.read_bytes(),
                     bool(mode & stat.S_IXUSR))
    if stat.S_ISLNK(mode):
        return Entry(stat.S_IFLNK, os.fsencode(os.readlink(path)))
    return Entry(stat.S_IFMT(mode))


def _extract(archive: tarfile.TarFile,
             member: tarfile.TarInfo) -> Entry | None:
    if member.isdir():
        return Entry(stat.S_IFDIR)
    if member.issym():
        return Entry(stat.S_IFLNK, os.fsencode(member.linkname))
    content = archive.extractfile(member)
    if not content:
        return None
    return Entry(stat.S_IFREG, content.read(),
                 bool(member.mode & stat.S_IXUSR))


class Snapshot:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self.entries = {
            name: entry for name in walk(self._root)
            if (entry := _read(self._root / name)) and
            entry.kind in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)}

    def update_from(self, archive: tarfile.TarFile) -> None:
        """Repeat on the host what turned the snapshot into `archive`."""
        members = {PurePath(member.name): member for member in archive}
        members.pop(PurePath(), None)
        for name in reversed(self.entries):
            if name not in members:
                self._remove(name)
        failures = []
        for name, member in members.items():
            entry = _extract(archive, member)
            if entry and entry != self.entries.get(name):
                try:
                    self._store(name, entry, member.mode & 0o777)
                except OSError as error:
                    failures.append(f"{name}: {error.strerror}")
        if failures:
            raise Error("cannot bring back " + "; ".join(failures))

    def _is_inside(self, name: PurePath) -> bool:
        """No link, and no "..", may lead a change out of the folder."""
        folder = (self._root / name).parent
        return (not name.is_absolute() and ".." not in name.parts and
                os.path.realpath(folder) == str(folder))

    def _remove(self, name: PurePath) -> None:
        """Remove what is there, unless it has changed since the snapshot."""
        path = self._root / name
        if self._is_inside(name) and _read(path) == self.entries.get(name):
            # A folder may hold what the guest never saw.
            with suppress(OSError):
                if self.entries[name].kind == stat.S_IFDIR:
                    path.rmdir()
                else:
                    path.unlink()

    def _store(self, name: PurePath, entry: Entry, mode: int) -> None:
        if not self._is_inside(name):
            raise OSError(0, "it leads out of the folder")
        path = self._root / name
        present = _read(path)
        if present == entry:
            return
        if present and present == self.entries.get(name):
            if present.kind == entry.kind == stat.S_IFREG:
                _rewrite(path, entry, present)
                return
            self._remove(name)
        while os.path.lexists(path):
            path = path.with_name(path.name + _CONFLICT_SUFFIX)
        if path.name != name.name:
            say(f"{name} differs from what the guest was given, so the "
                f"guest's version is {path.name}")
        _create(path, entry, mode)


def _create(path: Path, entry: Entry, mode: int) -> None:
    if entry.kind == stat.S_IFDIR:
        path.mkdir(mode | stat.S_IRWXU)
    elif entry.kind == stat.S_IFLNK:
        path.symlink_to(os.fsdecode(entry.content))
    else:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(path, flags, mode), "wb") as file:
            file.write(entry.content)


def _rewrite(path: Path, entry: Entry, present: Entry) -> None:
    """In place, to keep the permissions that the guest never saw."""
    if entry.content != present.content:
        path.write_bytes(entry.content)
    if entry.executable != present.executable:
        mode = stat.S_IMODE(path.stat().st_mode)
        path.chmod(mode | (mode & 0o444) >> 2 if entry.executable
                   else mode & ~0o111)
