# SPDX-License-Identifier: GPL-2.0-or-later
"""A folder that travels to the guest in RAM, and whose changes come back."""

import os
import secrets
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from ...util import paths
from ...util.report import Error, say
from .exclusions import Exclusions

# The first differs between clones of one commit, and the second is ours.
_LEFT_OUT = (".git", ".vpmu-symbols")
_NOTHING = Exclusions(())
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


def walk(root: Path, hidden: Exclusions,
         folder: PurePath = PurePath()) -> Iterator[PurePath]:
    """In an order that does not depend on the file system."""
    for name in sorted(os.listdir(root / folder), key=os.fsencode):
        if name not in _LEFT_OUT and not hidden.hide(root / folder / name):
            yield folder / name
            if stat.S_ISDIR((root / folder / name).lstat().st_mode):
                yield from walk(root, hidden, folder / name)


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


class FolderCopy:
    def __init__(self, root: Path, hidden: Exclusions = _NOTHING) -> None:
        self._root = root.resolve()
        self.entries = {
            name: entry for name in walk(self._root, hidden)
            if (entry := _read(self._root / name)) and
            entry.kind in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)}
        # For each file that has several names in the folder, all of them
        self.hard_links: dict[PurePath, list[PurePath]] = {}
        names_of: dict[tuple[int, int], list[PurePath]] = {}
        for name, entry in self.entries.items():
            status = (self._root / name).lstat()
            if entry.kind == stat.S_IFREG and status.st_nlink > 1:
                self.hard_links[name] = names_of.setdefault(
                    (status.st_dev, status.st_ino), [])
                self.hard_links[name].append(name)

    def update_from(self, archive: tarfile.TarFile) -> None:
        """Repeat on the host what turned this copy into `archive`."""
        members = {PurePath(member.name): member for member in archive}
        members.pop(PurePath(), None)
        changes = {name: entry for name, member in members.items()
                   if (entry := _extract(archive, member)) and
                   entry != self.entries.get(name)}
        twins = _hard_links_in(members)
        causes = {}
        # A file's new names come last, so that it keeps its permissions.
        for name in sorted(changes, key=lambda name: name in twins and
                           name not in self.entries):
            try:
                self._store(name, changes[name], members[name].mode & 0o777,
                            twins.get(name, []))
            except OSError as error:
                causes[name] = error.strerror
        # A file that the guest has moved must not go before it has arrived.
        if causes:
            raise Error(
                "cannot bring back " +
                "; ".join(f"{name}: {why}" for name, why in causes.items()) +
                "\nThose are as they were, and no other file was deleted. " +
                _rescue({name: changes[name] for name in causes}))
        for name in reversed(self.entries):
            if name not in members:
                self._remove(name)

    def _is_inside(self, name: PurePath) -> bool:
        """No link, and no "..", may lead a change out of the folder."""
        folder = (self._root / name).parent
        return (not name.is_absolute() and ".." not in name.parts and
                os.path.realpath(folder) == str(folder))

    def _remove(self, name: PurePath) -> None:
        """Remove what is there, unless it has changed since it was copied."""
        path = self._root / name
        if self._is_inside(name) and _read(path) == self.entries.get(name):
            # A folder may hold what the guest never saw.
            with suppress(OSError):
                if self.entries[name].kind == stat.S_IFDIR:
                    path.rmdir()
                else:
                    path.unlink()

    def _store(self, name: PurePath, entry: Entry, mode: int,
               twins: list[PurePath]) -> None:
        """Under another name first, so that it arrives whole or not at all.

        That also leaves alone whatever else the old file is linked to.
        """
        if not self._is_inside(name):
            raise OSError(0, "it leads out of the folder")
        path = self._root / name
        present = _read(path)
        if present == entry:
            return
        draft = path.with_name(f".vpmu-{secrets.token_hex(8)}")
        try:
            if not self._link_to_twin(draft, entry, twins):
                _create(draft, entry, mode)
                if present and present.kind == entry.kind == stat.S_IFREG:
                    _inherit(draft, path, entry.executable)
            self._publish(draft, name, entry, present)
        finally:
            with suppress(FileNotFoundError):
                (os.rmdir if entry.kind == stat.S_IFDIR else os.unlink)(draft)

    def _link_to_twin(self, draft: Path, entry: Entry,
                      twins: list[PurePath]) -> bool:
        for twin in twins:
            if self._is_inside(twin) and _read(self._root / twin) == entry:
                # Not every file system has hard links.
                with suppress(OSError):
                    draft.hardlink_to(self._root / twin)
                    return True
        return False

    def _publish(self, draft: Path, name: PurePath, entry: Entry,
                 present: Entry | None) -> None:
        path = self._root / name
        if present and present == self.entries.get(name):
            if stat.S_IFDIR not in (present.kind, entry.kind):
                draft.replace(path)
                return
            for inner in reversed(self.entries):
                if inner.is_relative_to(name):
                    self._remove(inner)
        while os.path.lexists(path):
            path = path.with_name(path.name + _CONFLICT_SUFFIX)
        if path.name != name.name:
            say(f"{name} differs from what the guest was given, so the "
                f"guest's version is {path.name}")
        draft.rename(path)


def _hard_links_in(members: Mapping[PurePath, tarfile.TarInfo]
                   ) -> dict[PurePath, list[PurePath]]:
    twins: dict[PurePath, list[PurePath]] = {}
    for name, member in members.items():
        if member.islnk():
            first = PurePath(member.linkname)
            twins[name] = twins.setdefault(first, [first])
            twins[name].append(name)
    return twins


def _create(path: Path, entry: Entry, mode: int) -> None:
    if entry.kind == stat.S_IFDIR:
        path.mkdir(mode | stat.S_IRWXU)
    elif entry.kind == stat.S_IFLNK:
        path.symlink_to(os.fsdecode(entry.content))
    else:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(path, flags, mode), "wb") as file:
            file.write(entry.content)
            file.flush()
            # Some file systems run out of room only now.
            os.fsync(file)


def _inherit(new: Path, old: Path, executable: bool) -> None:
    """Keep the owner, permissions and attributes that the guest never saw."""
    status = old.stat()
    with suppress(OSError):
        os.chown(new, status.st_uid, status.st_gid)
    shutil.copystat(old, new)
    os.utime(new)
    mode = status.st_mode & 0o777
    if executable != bool(mode & stat.S_IXUSR):
        mode = mode | (mode & 0o444) >> 2 if executable else mode & ~0o111
    new.chmod(mode)


def _rescue(entries: Mapping[PurePath, Entry]) -> str:
    """Keep the guest's files on some disk with room, and say where."""
    for place in (tempfile.gettempdir, paths.cache_dir):
        folder = None
        try:
            folder = Path(tempfile.mkdtemp(prefix="vpmu-from-guest-",
                                           dir=str(place())))
            _unpack(entries, folder)
            return f"The guest's versions are in {folder}"
        except (OSError, Error):
            if folder:
                shutil.rmtree(folder)
    return ("The guest's versions are lost: neither the temporary folder nor "
            "the cache had room for them.")


def _unpack(entries: Mapping[PurePath, Entry], folder: Path) -> None:
    # Links come last, so that no file is written through one.
    for name, entry in sorted(entries.items(),
                              key=lambda item: item[1].kind == stat.S_IFLNK):
        path = folder / name
        if (entry.kind != stat.S_IFDIR and
                Path(os.path.realpath(path)).is_relative_to(folder.resolve())):
            path.parent.mkdir(parents=True, exist_ok=True)
            _create(path, entry, stat.S_IMODE(entry.mode))
