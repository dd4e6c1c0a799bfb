# SPDX-License-Identifier: GPL-2.0-or-later
"""Refusing sizes and addresses with which a guest could never start."""

import os
import re
import socket
from pathlib import Path

from ..arch import AARCH64, X86_64, Arch
from ..util.report import Error

_MIB = 1 << 20
# Debian's kernels cannot unpack themselves and the initramfs in less.
_LEAST_MEMORY = 96 * _MIB
# A kernel of the user's own may be much smaller.
_LEAST_MEMORY_OF_ANY_KERNEL = 16 * _MIB
# Those of QEMU's q35 and virt boards.
_MOST_VCPUS = {X86_64: 4096, AARCH64: 512}
_PORTS = range(1, 1 << 16)
# The size of sun_path.
_LONGEST_SOCKET_PATH = 108
_ALWAYS_OVERCOMMIT = "1"


def check_vcpus(count: int, arch: Arch) -> None:
    if count < 1:
        raise Error("a guest needs at least one vCPU")
    if count > _MOST_VCPUS[arch]:
        raise Error(f"--vcpus {count} is too many; an {arch.name} guest takes "
                    f"at most {_MOST_VCPUS[arch]}")


def check_memory(text: str, size: int, has_own_kernel: bool) -> None:
    least = _LEAST_MEMORY_OF_ANY_KERNEL if has_own_kernel else _LEAST_MEMORY
    if size < least:
        hint = (f". A bare number counts MiB: did you mean {text}G?"
                if size and text.isdigit() else "")
        raise Error(f"--memory {text} is too little; the guest cannot boot in "
                    f"less than {least // _MIB}M{hint}")
    most = _largest_allocation()
    if most and size > most:
        raise Error(f"--memory {text} is too much; this host has "
                    f"{most // _MIB}M, swap included")


def _largest_allocation() -> int | None:
    """Linux refuses a larger one, even if it is never touched."""
    try:
        policy = Path("/proc/sys/vm/overcommit_memory").read_text().strip()
        sizes = re.findall(r"^(?:Mem|Swap)Total: +(\d+) kB",
                           Path("/proc/meminfo").read_text(), re.MULTILINE)
    except OSError:
        return None
    return None if policy == _ALWAYS_OVERCOMMIT else sum(map(int, sizes)) << 10


def check_gdb(address: str) -> None:
    if re.fullmatch(r"[0-9]{1,5}", address) and int(address) in _PORTS:
        _check_port_is_free(int(address))
    elif address.isdigit() or re.fullmatch(r"([^/]*:|-)\d+", address):
        raise Error(f"--gdb {address} is no port; give a bare number from "
                    f"{_PORTS[0]} to {_PORTS[-1]}, or a socket's path")
    else:
        check_socket("--gdb", Path(address))


def _check_port_is_free(port: int) -> None:
    with socket.socket() as trial:
        # As QEMU does, so that the last run's connection is no obstacle.
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        try:
            trial.bind(("127.0.0.1", port))
        except OSError as error:
            raise Error(f"--gdb {port}: {error.strerror}") from error


def check_socket(option: str, path: Path) -> None:
    if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH:
        raise Error(f"{option} {path}: a socket's path has at most "
                    f"{_LONGEST_SOCKET_PATH} bytes")
    check_output(option, path)


def check_output(option: str, path: Path) -> None:
    if os.path.isdir(path):
        raise Error(f"{option} {path} is a folder")
    if not os.path.isdir(path.parent):
        raise Error(f"{option} {path}: {path.parent} is not a folder")
    if not os.path.exists(path) and not os.access(path.parent, os.W_OK):
        raise Error(f"{option} {path}: cannot write in {path.parent}")
