# SPDX-License-Identifier: GPL-2.0-or-later
"""Tables of symbols, and the files that they come from."""

import bisect
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..profile.elf_file import ElfFile
from ..profile.objects import KERNEL, name_preference
from ..util import elf
from ..util.report import Error

_LINE = re.compile(r"^([0-9a-fA-F]{8,16}) (\S) (\S+)(?:[ \t]+(\[\S+\]))?",
                   re.M)
# For the last of a table, or one before a gap, if it has no size
_MOST_BYTES = 1 << 16


class Function(NamedTuple):
    address: int
    # 0 if it reaches to the next
    size: int
    name: str
    object: str


class Table:
    def __init__(self, functions: Iterable[Function]) -> None:
        self._functions = sorted(functions)
        self._starts = [each.address for each in self._functions]

    def __iter__(self) -> Iterator[Function]:
        return iter(self._functions)

    def at(self, address: int) -> Function | None:
        if not (end := bisect.bisect(self._starts, address)):
            return None
        first = bisect.bisect_left(self._starts, self._starts[end - 1])
        found = min(self._functions[first:end],
                    key=lambda each: name_preference(each.name))
        return (found if address - found.address < (found.size or _MOST_BYTES)
                else None)


@dataclass
class KernelSymbols:
    functions: list[Function]
    # Of all the kernel's own symbols, variables too
    addresses: Mapping[str, int]

    @staticmethod
    def of(rows: Iterable[tuple[int, str, str, str]]) -> "KernelSymbols":
        """Each row has an address, nm's letter, a name, and any module."""
        functions, addresses = [], {}
        for address, kind, name, module in rows:
            if kind in "tTwW" and not name.startswith("$"):
                functions.append(Function(address, 0, name, module or KERNEL))
            if not module:
                addresses[name] = address
        return KernelSymbols(functions, addresses)

    def moved(self, distance: int) -> "KernelSymbols":
        """To another boot, whose modules lie elsewhere.

        A per-CPU variable may have an offset in the place of an address.
        """
        return KernelSymbols(
            [each._replace(address=each.address + distance)
             for each in self.functions if each.object == KERNEL],
            {name: address + distance * (address >> 63)
             for name, address in self.addresses.items()})


def read_kallsyms(path: Path) -> KernelSymbols:
    rows = _LINE.findall(path.read_text(errors="replace"))
    symbols = KernelSymbols.of((int(address, 16), kind, name, module)
                               for address, kind, name, module in rows)
    if not symbols.functions:
        raise Error(f"{path} is neither an ELF file nor a list of symbols, as "
                    "in /proc/kallsyms")
    if not any(each.address for each in symbols.functions):
        raise Error(f"all addresses in {path} are zero; read /proc/kallsyms "
                    "as root")
    return symbols


class Image:
    """An ELF file: a program, a library, firmware or a kernel."""

    def __init__(self, path: Path, moved_by: int | None = None) -> None:
        self.elf = ElfFile(path)
        if not self.elf.symbols:
            raise Error(f"{path} has no symbols")
        # None where the guest has chosen, so that each process may differ
        self.moved_by = (moved_by if moved_by is not None or
                         elf.is_position_independent(path) else 0)

    @cached_property
    def table(self) -> Table:
        """A label within a function must not hide that."""
        symbols = [Function(each.address, each.size, each.name,
                            self.elf.path.name) for each in self.elf.symbols]
        sized = Table(each for each in symbols if each.size)
        return Table(each for each in symbols
                     if each.size or not sized.at(each.address))

    def as_kernel(self) -> KernelSymbols | None:
        if "linux_banner" not in self.elf.variables:
            return None
        return KernelSymbols(
            [each._replace(size=0, object=KERNEL) for each in self.table],
            {**{each.name: each.address for each in self.elf.symbols},
             **self.elf.variables})

    def function_at(self, address: int, program: range) -> Function | None:
        """`program` is the code of the process's own, if that is known.

        Its size tells which file it is, and its start where that was loaded.
        """
        code = self.elf.code
        if address in program:
            if program.stop - program.start != code.stop - code.start:
                return None
            distance = program.start - code.start
        elif self.moved_by is not None:
            distance = self.moved_by
        else:
            return None
        found = address - distance in code and self.table.at(address -
                                                             distance)
        return (found._replace(address=found.address + distance) if found
                else None)
