# SPDX-License-Identifier: GPL-2.0-or-later
"""Unpacking kernels and their modules."""

import gzip
import lzma
import struct
import subprocess
import zlib
from pathlib import Path

from ..util import paths
from ..util.report import Error

_ZSTD = b"\x28\xb5\x2f\xfd"
# An EFI program that unpacks an Arm kernel: CONFIG_EFI_ZBOOT
_ZBOOT = b"MZ\0\0zimg"
_ZBOOT_PAYLOAD = struct.Struct("<8xII")
_BZIMAGE_SETUP_SECTORS = 0x1f1
_BZIMAGE_PAYLOAD = 0x248
_SECTOR = 512


def read(path: Path) -> bytes:
    try:
        return _unpacked(_payload(path.read_bytes()))
    except (lzma.LZMAError, zlib.error, gzip.BadGzipFile, EOFError,
            struct.error, subprocess.CalledProcessError) as error:
        raise Error(f"cannot decompress {path}: {error}") from error


def is_beyond_qemu(image: Path) -> bool:
    """QEMU 10.0 unpacks an Arm kernel only from gzip."""
    data = image.read_bytes()
    return data.startswith(_ZSTD) or (
        data.startswith(_ZBOOT) and b"gzip" not in data[:64])


def vmlinux(bzimage: bytes) -> bytes:
    """The ELF inside. Unpacking it in the guest takes a second."""
    offset, length = struct.unpack_from("<II", bzimage, _BZIMAGE_PAYLOAD)
    start = (bzimage[_BZIMAGE_SETUP_SECTORS] + 1) * _SECTOR + offset
    # The payload ends with its unpacked size.
    return _unpacked(bzimage[start:start + length - 4])


def _payload(data: bytes) -> bytes:
    if not data.startswith(_ZBOOT):
        return data
    offset, length = _ZBOOT_PAYLOAD.unpack_from(data)
    return data[offset:offset + length]


def _unpacked(data: bytes) -> bytes:
    if data.startswith(b"\xfd7zXZ"):
        return lzma.decompress(data)
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(_ZSTD):
        return subprocess.run([paths.tool("zstd"), "--decompress"], input=data,
                              capture_output=True, check=True).stdout
    return data
