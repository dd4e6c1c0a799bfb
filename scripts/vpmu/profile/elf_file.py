# SPDX-License-Identifier: GPL-2.0-or-later
"""What binutils says of a program or a library."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..util import paths, process

_PAGE = 4096
_HEX = "([0-9a-f]+)"
_SEGMENT = re.compile(rf"^  LOAD +0x{_HEX} 0x{_HEX} \S+ 0x{_HEX} \S+ ..E",
                      re.M)
_SECTION = re.compile(rf"^  \[ *\d+\] (\S+) +\S+ +{_HEX} \S+ {_HEX}", re.M)
_SYMBOL = re.compile(rf"^ *\d+: {_HEX} +(\w+) (FUNC|IFUNC|NOTYPE) +(\w+) +\w+ "
                     r"(?:\[.*?\])? *\d+ ([^@$\n][^@\n]*)", re.M)
_VARIABLE = re.compile(rf"^ *\d+: {_HEX} +\w+ OBJECT .* (\S+)$", re.M)
_FRAME = re.compile(rf" FDE cie=\w+ pc={_HEX}\.\.{_HEX}")
_LOCATION = re.compile(r"(.*):(\d+|\?)( \(discriminator \d+\))?")
# Neither the network nor the host's language may change a profile.
_ENVIRONMENT = {"DEBUGINFOD_URLS": "", "LC_ALL": "C"}


class Symbol(NamedTuple):
    address: int
    size: int
    name: str
    is_local: bool


def _run(tool: str, *arguments: str | Path, lines: Sequence[str] = ()) -> str:
    return process.capture(
        [paths.tool(tool), *arguments], f"{tool} has failed",
        env=_ENVIRONMENT, stdin="".join(f"{line}\n" for line in lines))


class ElfFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = self._read("--segments", "--sections", "--notes", "--syms")
        # Those with code, each as its offset, its address and its size
        self._segments = [[int(field, 16) for field in fields]
                          for fields in _SEGMENT.findall(text)]
        self.sections = {
            name: range(int(start, 16), int(start, 16) + int(size, 16))
            for name, start, size in _SECTION.findall(text)}
        # A label has no size, and so bounds no function.
        self.symbols = [
            Symbol(int(address, 16), 0 if kind == "NOTYPE" else int(size, 0),
                   name, binding == "LOCAL")
            for address, size, kind, binding, name in _SYMBOL.findall(text)]
        self.variables = {name: int(address, 16)
                          for address, name in _VARIABLE.findall(text)}
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = found[1] if found else ""

    def _read(self, *options: str) -> str:
        return _run("readelf", "--wide", "--debug-dump=no-follow-links",
                    *options, self.path)

    @property
    def has_lines(self) -> bool:
        return bool({".debug_line", ".zdebug_line"} & self.sections.keys())

    @property
    def code(self) -> range:
        """From the first address of its segments with code to the last."""
        return range(
            min((address for _, address, _ in self._segments), default=0),
            max((address + size for _, address, size in self._segments),
                default=0))

    def address_of(self, offset: int) -> int:
        """For code, whose segment may begin further on in that page."""
        for start, address, size in self._segments:
            if start - start % _PAGE <= offset < start + size:
                return address + offset - start
        return offset

    def debug_link(self) -> str | None:
        if ".gnu_debuglink" not in self.sections:
            return None
        found = re.search(r"\[ +0\]  (.+)",
                          self._read("--string-dump=.gnu_debuglink"))
        return found[1] if found else None

    def unwind_ranges(self) -> list[range]:
        """Even a stripped file has one for nearly each function."""
        return [range(int(start, 16), int(end, 16)) for start, end in
                _FRAME.findall(self._read("--debug-dump=frames"))]

    def locations(self, addresses: Sequence[int]) -> list[tuple[str, int]]:
        """For each address its source file and line, or "" and 0."""
        lines = _run("addr2line", "--exe", self.path,
                     lines=list(map(hex, addresses))).splitlines()
        if len(lines) != len(addresses):
            return [("", 0)] * len(addresses)
        return [(found[1], int(found[2]))
                if found and found[1] != "??" and found[2] != "?" else ("", 0)
                for found in map(_LOCATION.fullmatch, lines)]


def demangle(names: Sequence[str]) -> list[str]:
    """Of C++ and Rust, without the latter's hashes."""
    mangled = [name for name in set(names)
               if re.fullmatch(r"_[ZR][\w.$]+", name, re.ASCII)]
    plain = dict(zip(mangled, _run("c++filt", "--no-verbose", lines=mangled)
                     .splitlines())) if mangled else {}
    return [plain.get(name, name) for name in names]
