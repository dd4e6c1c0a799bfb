# SPDX-License-Identifier: GPL-2.0-or-later
"""What a Linux guest's own memory tells: its symbols, modules and tasks."""

import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..util.report import Error, say
from . import kallsyms
from .btf import Btf
from .memory import Memory
from .symbols import Function, KernelSymbols

_BANNER = b"Linux version "
# KASLR moves a kernel by a multiple of this.
_ALIGNMENT = 2 << 20
_ELF_SYMBOL = struct.Struct("<IBxHQQ")
_IS_FUNCTION = 2

# Limits on what a guest can make us do
_MOST_LANDMARKS = 64
_MOST_IMAGE_BYTES = 128 << 20
_MOST_BTF_BYTES = 32 << 20
_MOST_MODULES = 1024
_MOST_MODULE_SYMBOLS = 1 << 20
_MOST_NAME_BYTES = 512

_FIELDS = {
    "rq": ("curr",), "task_struct": ("tgid", "pid", "comm", "mm"),
    "mm_struct": ("start_code", "end_code"),
    "module": ("list", "name", "kallsyms"),
    "mod_kallsyms": ("symtab", "num_symtab", "strtab")}


def _text(data: bytes, start: int = 0) -> str:
    return data[start:start + _MOST_NAME_BYTES].partition(b"\0")[0].decode(
        errors="replace")


class Linux:
    """It knows nothing until find() has succeeded."""

    def __init__(self, memory: Memory, given: KernelSymbols | None) -> None:
        self._memory = memory
        self._given = given
        self._finder = kallsyms.Finder(memory)
        self._tried: set[int] = set()
        self._offsets: dict[str, int] = {}
        self._tables_read: set[tuple[str, bytes]] = set()
        self._module_functions: dict[int, Function] = {}
        self._module_symbols = 0
        self.symbols: KernelSymbols | None = None

    @property
    def functions(self) -> list[Function]:
        known = self.symbols or self._given
        return [*(known.functions if known else ()),
                *self._module_functions.values()]

    def has_new(self, landmarks: Iterable[int]) -> bool:
        return not (self.symbols or len(self._tried) >= _MOST_LANDMARKS or
                    self._tried.issuperset(landmarks))

    def find(self, landmarks: Iterable[int]) -> None:
        """Each is an address at which code has run."""
        for address in sorted(set(landmarks) - self._tried):
            if not self.has_new([address]):
                break
            self._tried.add(address)
            self.symbols = self._place_given(address) or self._finder.near(
                address)
            if self.symbols:
                self._read_types(self.symbols)

    def _place_given(self, address: int) -> KernelSymbols | None:
        if not self._given or "linux_banner" not in self._given.addresses:
            return None
        banner = self._given.addresses["linux_banner"]
        nearest = address - banner - (address - banner) % _ALIGNMENT
        for distance in (0, *range(nearest - _MOST_IMAGE_BYTES // 2,
                                   nearest + _MOST_IMAGE_BYTES // 2,
                                   _ALIGNMENT)):
            if self._memory.read(banner + distance, len(_BANNER)) == _BANNER:
                return self._given.moved(distance) if distance else self._given
        return None

    def _read_types(self, symbols: KernelSymbols) -> None:
        try:
            for name in ("__start_BTF", "__stop_BTF", "runqueues", "modules"):
                if name not in symbols.addresses:
                    raise Error(f"it has no symbol {name}")
            start = symbols.addresses["__start_BTF"]
            btf = Btf(self._memory.read(start, min(
                symbols.addresses["__stop_BTF"] - start, _MOST_BTF_BYTES)))
            self._offsets = {f"{structure}.{member}": btf.offset(structure,
                                                                 member)
                             for structure, members in _FIELDS.items()
                             for member in members}
        except Error as error:
            say(f"warning: cannot name the guest's processes and modules: "
                f"{error}")

    def task_layout(self, cpus: int) -> dict[str, Any] | None:
        """For x-vpmu-session-set-tasks. It changes early in a boot."""
        if not self.symbols or not self._offsets:
            return None
        addresses, offsets = self.symbols.addresses, self._offsets
        areas = (self._memory.read(addresses["__per_cpu_offset"], 8 * cpus)
                 if "__per_cpu_offset" in addresses else bytes(8))
        return {
            "current": [
                (area + addresses["runqueues"] + offsets["rq.curr"]) % 2**64
                for [area] in struct.iter_unpack("<Q",
                                                 areas[:len(areas) & ~7])],
            "pid": offsets["task_struct.tgid"],
            "tid": offsets["task_struct.pid"],
            "name": offsets["task_struct.comm"],
            "memory": offsets["task_struct.mm"],
            "code-start": offsets["mm_struct.start_code"],
            "code-end": offsets["mm_struct.end_code"]}

    def read_modules(self) -> None:
        """Those that have gone stay known, unless others replace them."""
        if self.symbols and self._offsets:
            for module in islice(self._modules(self.symbols), _MOST_MODULES):
                self._read_module(module)

    def _modules(self, symbols: KernelSymbols) -> Iterator[bytes]:
        link = self._offsets["module.list"]
        size = max(self._offsets["module.kallsyms"], link) + 8
        seen = {0, symbols.addresses["modules"]}
        address = self._memory.word(symbols.addresses["modules"])
        while address not in seen:
            seen.add(address)
            module = self._memory.read(address - link, size)
            yield module
            address = self._field(module, "module.list")

    def _field(self, data: bytes, name: str, size: int = 8) -> int:
        start = self._offsets[name]
        return int.from_bytes(data[start:start + size], "little")

    def _read_module(self, module: bytes) -> None:
        name = _text(module, self._offsets["module.name"])
        head = self._memory.read(self._field(module, "module.kallsyms"), 64)
        count = self._field(head, "mod_kallsyms.num_symtab", 4)
        if ((name, head) in self._tables_read or not count or
                self._module_symbols + count > _MOST_MODULE_SYMBOLS):
            return
        self._tables_read.add((name, head))
        self._module_symbols += count
        table = self._memory.read(self._field(head, "mod_kallsyms.symtab"),
                                  count * _ELF_SYMBOL.size)
        rows = [(address, size, text) for text, kind, section, address, size in
                _ELF_SYMBOL.iter_unpack(table[:len(table) - len(table) %
                                              _ELF_SYMBOL.size])
                if kind & 0xf == _IS_FUNCTION and section]
        last = max((text for _, _, text in rows), default=0)
        texts = self._memory.read(
            self._field(head, "mod_kallsyms.strtab"),
            min(last, count * _MOST_NAME_BYTES) + _MOST_NAME_BYTES)
        for address, size, text in rows:
            self._module_functions[address] = Function(
                address, size, _text(texts, text), f"[{name}]")
