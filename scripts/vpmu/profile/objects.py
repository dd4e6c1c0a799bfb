# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the functions lie in each kind of code, and what they are called."""

import bisect
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path, PurePath
from typing import NamedTuple

from ..util.report import Error
from .elf_file import ElfFile, Symbol
from .guest_files import GuestFiles, is_plain_file

KERNEL = "[kernel]"

_SECTION_MARK = re.compile(r"text_(start|end)$|^_[se]?text$|^\$")


class Role(IntEnum):
    """VPMURole, in hw/vpmu/profile/graph.h"""

    ORDINARY = 0
    UNNAMED = 1
    GENERATED = 2
    STUB = 3
    LINKER = 4
    SWITCH = 5
    FORK = 6
    EXEC = 7
    EXIT = 8


class Extent(NamedTuple):
    start: int
    end: int
    role: Role
    # All that it is called, the best first
    names: Sequence[str] = ()


class Identity(NamedTuple):
    """Functions that have the same are shown as one."""

    name: str
    # The file, or a word in brackets
    path: str
    address: int


class CodeObject:
    """One of which nothing is known."""

    gap_role = Role.UNNAMED
    is_kernel = False
    # The file that has its source lines
    dwarf: ElfFile | None = None

    def __init__(self, path: str) -> None:
        self.path = path

    def address_of(self, offset: int) -> int:
        return offset

    def extents(self, start: int, end: int) -> Iterator[Extent]:
        """In order, those that may reach between the two addresses."""
        return iter(())

    def identify(self, entry: int) -> Identity:
        """Call once the guest has ended."""
        return Identity(hex(entry), self.path, entry)


def _by_preference(symbol: Symbol) -> tuple[int, bool, int, str]:
    underscores = len(symbol.name) - len(symbol.name.lstrip("_"))
    return underscores, symbol.is_local, len(symbol.name), symbol.name


def name_preference(name: str) -> tuple[bool, int, int, str]:
    """Of the names of one function, the least is the best."""
    return (bool(_SECTION_MARK.search(name)),
            len(name) - len(name.lstrip("_")), len(name), name)


def _read(path: Path) -> ElfFile | None:
    with suppress(Error):
        return ElfFile(path)
    return None


def _debug_file(elf: ElfFile, path: str, files: GuestFiles) -> ElfFile | None:
    def names() -> Iterator[str]:
        if elf.build_id:
            yield (f"/usr/lib/debug/.build-id/{elf.build_id[:2]}/"
                   f"{elf.build_id[2:]}.debug")
        if link := elf.debug_link():
            folder = PurePath(path).parent
            yield from (f"{folder}/{link}", f"{folder}/.debug/{link}",
                        f"/usr/lib/debug{folder}/{link}")

    for name in names() if not elf.has_lines else ():
        for found in filter(None, map(_read, files.candidates(name))):
            if found.build_id == elf.build_id:
                return found
    return None


class ElfObject(CodeObject):
    def __init__(self, path: str, elf: ElfFile,
                 files: GuestFiles | None) -> None:
        super().__init__(path)
        self._elf = elf
        debug = files and _debug_file(elf, path, files) or elf
        self.dwarf = debug if debug.has_lines else None
        self._symbols: dict[int, list[Symbol]] = {}
        self._extents: dict[int, tuple[int, Role]] = {}
        role = (Role.LINKER if PurePath(path).name.startswith("ld-linux")
                else Role.ORDINARY)
        if ".symtab" not in debug.sections:
            with suppress(Error):
                self._extents = {span.start: (span.stop, role)
                                 for span in elf.unwind_ranges()}
        for symbol in elf.symbols + (debug.symbols if debug != elf else []):
            self._symbols.setdefault(symbol.address, []).append(symbol)
            if symbol.size:
                self._extents[symbol.address] = (symbol.address + symbol.size,
                                                 role)
        for name, span in elf.sections.items():
            if re.fullmatch(r"\.i?plt(\..*)?", name) and span:
                self._extents[span.start] = span.stop, Role.STUB
        self._starts = sorted(self._extents)

    @staticmethod
    def find(path: str, build_id: str,
             files: GuestFiles) -> "ElfObject | None":
        for elf in filter(None, map(_read, files.candidates(path))):
            if build_id in ("", elf.build_id):
                return ElfObject(path, elf, files)
        return None

    def address_of(self, offset: int) -> int:
        return self._elf.address_of(offset)

    def _names(self, address: int) -> list[str]:
        return [symbol.name for symbol in
                sorted(self._symbols.get(address, ()), key=_by_preference)]

    def extents(self, start: int, end: int) -> Iterator[Extent]:
        first = max(bisect.bisect(self._starts, start) - 1, 0)
        for each in self._starts[first:bisect.bisect_left(self._starts, end)]:
            yield Extent(each, *self._extents[each], self._names(each))

    def identify(self, entry: int) -> Identity:
        for extent in self.extents(entry, entry + 1):
            if entry < extent.end:
                entry = extent.start
        return Identity([*self._names(entry), hex(entry)][0], self.path, entry)


class GuestMadeObject(CodeObject):
    """A file that reaches the host only once the command has ended."""

    def __init__(self, path: str, build_id: str, copy: Path,
                 files: GuestFiles) -> None:
        super().__init__(path)
        self.copy = copy
        self._build_id = build_id
        self._files = files
        self._found: CodeObject | None = None

    def identify(self, entry: int) -> Identity:
        if not self._found:
            elf = _read(self.copy) if is_plain_file(self.copy) else None
            self._found = (ElfObject(self.path, elf, self._files)
                           if elf and self._build_id in ("", elf.build_id)
                           else CodeObject(self.path))
        return self._found.identify(self._found.address_of(entry))


class JitObject(CodeObject):
    """A process's code that is in no file. Its perf map may name it."""

    gap_role = Role.GENERATED

    def __init__(self, perf_map: Path) -> None:
        super().__init__("[jit]")
        self._perf_map = perf_map
        self._rows: list[tuple[int, int, str]] | None = None

    def _read_map(self) -> list[tuple[int, int, str]]:
        text = (self._perf_map.read_text(errors="replace")
                if is_plain_file(self._perf_map) else "")
        # Where an address has been used again, the last name holds.
        rows = {int(start, 16): (int(size, 16), name) for start, size, name in
                re.findall(r"^((?:0x)?[0-9a-f]+) ((?:0x)?[0-9a-f]+) (.+)",
                           text, re.M | re.I)}
        return sorted((start, *rest) for start, rest in rows.items())

    def identify(self, entry: int) -> Identity:
        if self._rows is None:
            self._rows = self._read_map()
        if index := bisect.bisect(self._rows, (entry + 1,)):
            start, size, name = self._rows[index - 1]
            if entry < start + size:
                return Identity(name, self.path, start)
        return super().identify(entry)


class KernelObject(CodeObject):
    """With its modules. Only the lines that are asked for get parsed."""

    is_kernel = True

    def __init__(self, kallsyms: bytes, switch: str) -> None:
        super().__init__(KERNEL)
        self._lines = kallsyms.splitlines()
        self._roles = {switch: Role.SWITCH, "wake_up_new_task": Role.FORK,
                       "begin_new_exec": Role.EXEC, "do_task_dead": Role.EXIT}
        for name in self._roles:
            if f" T {name}\n".encode() not in kallsyms:
                raise Error(f"cannot follow this kernel's tasks: its "
                            f"/proc/kallsyms has no function {name}")

    def _after(self, address: int) -> int:
        return bisect.bisect(self._lines, b"%016x~" % address)

    def _address(self, index: int) -> int:
        return (int(self._lines[index][:16], 16) if index < len(self._lines)
                else 1 << 64)

    def _rows(self, address: int) -> list[tuple[Symbol, str]]:
        """The functions that begin there, each with its module."""
        rows = (line.decode(errors="replace").split() for line in
                self._lines[self._after(address - 1):self._after(address)])
        return sorted(
            ((Symbol(address, 0, name, kind.islower()), [*module, KERNEL][0])
             for _, kind, name, *module in rows if kind in "tTwW"),
            key=lambda row: (bool(_SECTION_MARK.search(row[0].name)),
                             _by_preference(row[0])))

    def extents(self, start: int, end: int) -> Iterator[Extent]:
        address = self._address(max(self._after(start) - 1, 0))
        while address < end:
            following = self._address(self._after(address))
            if names := [symbol.name for symbol, _ in self._rows(address)]:
                roles = filter(None, map(self._roles.get, names))
                yield Extent(address, following, next(roles, Role.ORDINARY),
                             names)
            address = following

    def identify(self, entry: int) -> Identity:
        for symbol, module in self._rows(entry):
            return Identity(symbol.name, module, entry)
        return super().identify(entry)
