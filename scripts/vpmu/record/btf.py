# SPDX-License-Identifier: GPL-2.0-or-later
"""The offsets of a kernel's fields, from its BTF, by way of libbpf."""

import ctypes
from collections.abc import Iterator

from ..util.report import Error

LIBRARY = "libbpf.so.1"

_STRUCT, _UNION = 4, 5
_MOST_NESTING = 8


class _Type(ctypes.Structure):
    _fields_ = [("name", ctypes.c_uint32), ("count", ctypes.c_uint16),
                ("unused", ctypes.c_uint8), ("kind", ctypes.c_uint8),
                ("size", ctypes.c_uint32)]


class _Member(ctypes.Structure):
    _fields_ = [("name", ctypes.c_uint32), ("type", ctypes.c_uint32),
                ("bit_offset", ctypes.c_uint32)]


def _load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(LIBRARY)
    except OSError:
        raise Error(f"this host has no {LIBRARY}") from None
    handle, number = ctypes.c_void_p, ctypes.c_uint32
    for name, result, arguments in (
            ("btf__new", handle, (ctypes.c_char_p, number)),
            ("btf__find_by_name_kind", ctypes.c_int32,
             (handle, ctypes.c_char_p, number)),
            ("btf__type_by_id", handle, (handle, number)),
            ("btf__name_by_offset", ctypes.c_char_p, (handle, number))):
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    return library


class Btf:
    def __init__(self, data: bytes) -> None:
        self._library = _load()
        self._handle = self._library.btf__new(data, len(data))
        if not self._handle:
            raise Error("libbpf cannot read its BTF")

    def offset(self, structure: str, member: str) -> int:
        number = self._library.btf__find_by_name_kind(
            self._handle, structure.encode(), _STRUCT)
        for name, offset in self._members(max(number, 0), _MOST_NESTING):
            if name == member.encode():
                return offset
        raise Error(f"its BTF has no {structure}.{member}")

    def _members(self, number: int,
                 nesting: int) -> Iterator[tuple[bytes, int]]:
        """With those of its anonymous members."""
        address = self._library.btf__type_by_id(self._handle, number)
        if not address or not nesting:
            return
        head = _Type.from_address(address)
        if head.kind & 0x1f not in (_STRUCT, _UNION):
            return
        for member in (_Member * head.count).from_address(
                address + ctypes.sizeof(head)):
            # The top byte may hold the width of a bit field.
            offset = (member.bit_offset & 0xffffff) // 8
            if member.name:
                yield self._library.btf__name_by_offset(
                    self._handle, member.name), offset
            else:
                yield from ((name, offset + inner) for name, inner in
                            self._members(member.type, nesting - 1))
