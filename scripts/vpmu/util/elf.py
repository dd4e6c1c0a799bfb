# SPDX-License-Identifier: GPL-2.0-or-later
"""The little that the scripts need to know about an ELF file."""

import struct
from pathlib import Path

_ET_DYN = 3
_PT_INTERP = 3


def _header(path: Path) -> bytes | None:
    try:
        with open(path, "rb") as file:
            header = file.read(64)
    except OSError:
        return None
    # 64-bit and little-endian, as both guests are.
    is_elf = len(header) == 64 and header.startswith(b"\x7fELF\x02\x01")
    return header if is_elf else None


def machine(path: Path) -> int | None:
    header = _header(path)
    return int.from_bytes(header[18:20], "little") if header else None


def is_position_independent(path: Path) -> bool:
    header = _header(path)
    return bool(header and header[16] == _ET_DYN)


def is_dynamic_program(path: Path) -> bool:
    if not (header := _header(path)):
        return False
    offset, size, count = struct.unpack_from("<Q14xHH", header, 32)
    with open(path, "rb") as file:
        file.seek(offset)
        table = file.read(size * count)
    return any(int.from_bytes(table[at:at + 4], "little") == _PT_INTERP
               for at in range(0, len(table), size or 1))
