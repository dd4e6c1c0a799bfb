# SPDX-License-Identifier: GPL-2.0-or-later
"""Telling QEMU's profiler what lies in each page of code."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ..arch import AARCH64, X86_64, Arch
from ..util.report import Error
from . import elf_file
from .guest_files import GuestFiles, is_plain_file
from .objects import (CodeObject, ElfObject, Extent, GuestMadeObject,
                      JitObject, KernelObject)
from .processes import Mapping, Process, Processes

# Object 0 has a function for each program, as the root of its call paths.
PROGRAMS = 0

_KERNEL = 1
_PAGE = 4096
_IS_FOCUS = 0x100
_HAS_LINES = 0x200
_SWITCH = {X86_64: "__switch_to", AARCH64: "cpu_switch_to"}
_NO_FILE = re.compile(r"//anon|\[(heap|stack|anon.*)|/memfd:.*|/dev/zero.*")


class Symbolizer(ABC):
    def __init__(self, focus: Sequence[str], first_program: str,
                 objects: Sequence[CodeObject]) -> None:
        self._focus = focus
        self.processes = Processes()
        self.programs = [first_program]
        self.objects = [CodeObject(""), *objects]

    @abstractmethod
    def locate(self, task: int, address: int) -> tuple[int, int]:
        """The number of a page's object, and its address as that counts it."""

    def ask_for_missing_files(self) -> None:
        pass

    def program(self, task: int) -> int:
        name = self.processes[task].name
        if name not in self.programs:
            self.programs.append(name)
        return self.programs.index(name)

    def describe_page(self, task: int, address: int) -> Iterator[int]:
        """As link.py has it."""
        number, start = self.locate(task, address)
        code = self.objects[number]
        extents = list(code.extents(start, start + _PAGE))
        lines = _HAS_LINES if code.dwarf else 0
        yield from (number, start)
        done = start
        for extent, is_focus, limit in zip(
                extents, self._in_focus(extents),
                [*(each.start for each in extents[1:]), start + _PAGE]):
            if done < min(extent.start, limit):
                done = min(extent.start, limit)
                yield from (done - start, code.gap_role | lines, 0)
            if done < min(extent.end, limit):
                done = min(extent.end, limit)
                yield from (done - start, extent.role | lines |
                            (_IS_FOCUS if is_focus else 0), extent.start)
        if done < start + _PAGE:
            yield from (_PAGE, code.gap_role | lines, 0)

    def _in_focus(self, extents: Sequence[Extent]) -> list[bool]:
        if not self._focus:
            return [False] * len(extents)
        names = [name for extent in extents for name in extent.names]
        plain = dict(zip(names, elf_file.demangle(names)))
        return [any(_matches(spelling, pattern) for name in extent.names
                    for spelling in (name, plain[name])
                    for pattern in self._focus) for extent in extents]


class BareSymbolizer(Symbolizer):
    """For an image that runs at the addresses of its ELF file."""

    def __init__(self, name: str, elf: elf_file.ElfFile | None,
                 focus: Sequence[str]) -> None:
        super().__init__(focus, name, [
            CodeObject("[firmware]" if elf else name),
            *([ElfObject(str(elf.path), elf, None)] if elf else [])])
        self._code = elf.code if elf else range(0)

    def locate(self, task: int, address: int) -> tuple[int, int]:
        is_own = self._code.start - _PAGE < address < self._code.stop
        return 1 + is_own, address


class LinuxSymbolizer(Symbolizer):
    def __init__(self, arch: Arch, kallsyms: bytes, files: GuestFiles,
                 results: Path, focus: Sequence[str]) -> None:
        super().__init__(focus, "[exec]",
                         [KernelObject(kallsyms, _SWITCH[arch])])
        self._files = files
        self._results = results
        self._numbers: dict[tuple[str, str], int] = {}

    def locate(self, task: int, address: int) -> tuple[int, int]:
        return (self._place(self.processes[task], address) if task
                else (_KERNEL, address))

    def _place(self, process: Process, address: int) -> tuple[int, int]:
        mapping = process.mapping_at(address)
        if not mapping or _NO_FILE.fullmatch(mapping.path):
            key = process.name, str(process.pid)
            if key not in self._numbers:
                self._add(key, JitObject(self._results /
                                         f"perf-{process.pid}.map"))
            return self._numbers[key], address
        key = mapping.path, mapping.build_id
        if key not in self._numbers:
            self._add(key, self._open(mapping))
        number = self._numbers[key]
        return number, self.objects[number].address_of(
            address - mapping.start + mapping.offset)

    def _add(self, key: tuple[str, str], code: CodeObject) -> None:
        self._numbers[key] = len(self.objects)
        self.objects.append(code)

    def _open(self, mapping: Mapping) -> CodeObject:
        vdso = self._results / "vdso"
        if mapping.path == "[vdso]" and is_plain_file(vdso):
            with suppress(Error):
                return ElfObject(mapping.path, elf_file.ElfFile(vdso),
                                 self._files)
        return (ElfObject.find(mapping.path, mapping.build_id, self._files) or
                GuestMadeObject(mapping.path, mapping.build_id, self._results /
                                f"object-{len(self.objects)}", self._files))

    def ask_for_missing_files(self) -> None:
        """keep-symbols.sh copies them out, and the JITs' maps."""
        if not any(isinstance(code, (GuestMadeObject, JitObject))
                   for code in self.objects):
            return
        with open(self._results / "wanted", "xb") as wanted:
            for code in self.objects:
                if isinstance(code, GuestMadeObject) and "\n" not in code.path:
                    wanted.write(os.fsencode(
                        f"{code.copy.name} {code.path}\n"))


def _matches(name: str, pattern: str) -> bool:
    """C++'s parameters may be left out."""
    return any(spelling == pattern or fnmatchcase(spelling, pattern)
               for spelling in (name, name.partition("(")[0]))
