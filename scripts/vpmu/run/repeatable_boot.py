# SPDX-License-Identifier: GPL-2.0-or-later
"""The saved boot of a deterministic guest that works in place.

Such a guest stops itself at a fixed instruction, before it has learnt its job.
Every run goes on from that state in a new QEMU, the first run too, so that all
begin with the same cold caches. One file has the state, and before it the
kernel's symbols, which the guest takes seconds to list.
"""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..util.qmp import Qmp, QmpError
from ..util.report import TIMEOUT_STATUS, Error
from . import saved_boot

_SIZE_BYTES = 8
_STATE_OFFSET = 64 << 20
_POLL_SECONDS = 0.05


class BootTimeout(Error):
    status = TIMEOUT_STATUS


def open_saved(path: Path | None) -> IO[bytes] | None:
    with suppress(OSError):
        if path and saved_boot.claim(path):
            return open(path, "rb")
    return None


def new_file(path: Path | None) -> IO[bytes]:
    """It has no name, but keep() can give it `path`."""
    with suppress(OSError):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            return open(os.open(path.parent, os.O_TMPFILE | os.O_RDWR, 0o644),
                        "r+b")
    return tempfile.TemporaryFile()


def keep(state: IO[bytes], path: Path) -> None:
    """Do so if the cache allows it."""
    partial = path.with_suffix(f".{secrets.token_hex(4)}")
    with suppress(OSError):
        saved_boot.keep_newest(path.parent, saved_boot.KEPT - 1)
        folder = os.open(path.parent, os.O_PATH)
        try:
            os.link(_name(state), partial.name, dst_dir_fd=folder)
        finally:
            os.close(folder)
        partial.replace(path)


def _name(state: IO[bytes]) -> Path:
    """It holds in QEMU too."""
    return Path(f"/proc/self/fd/{state.fileno()}")


def save(state: IO[bytes], qemu: subprocess.Popen[bytes],
         monitor: socket.socket, kallsyms: Path, limit: float | None) -> bool:
    """Wait for the guest to stop. Return False if QEMU ends first."""
    start = time.monotonic()
    try:
        with Qmp(monitor) as qmp:
            while qmp("query-status")["status"] != "paused":
                if limit and time.monotonic() - start > limit:
                    raise BootTimeout(f"timed out after {limit:g} s, before "
                                      "the guest had booted")
                time.sleep(_POLL_SECONDS)
            # Addresses have one width, so this sorts by them.
            symbols = b"".join(sorted(
                kallsyms.read_bytes().splitlines(keepends=True)))
            if len(symbols) > _STATE_OFFSET - _SIZE_BYTES:
                raise Error("the guest's kernel has too many symbols")
            state.write(len(symbols).to_bytes(_SIZE_BYTES, "big") + symbols)
            state.flush()
            saved_boot.migrate_out(qmp, _name(state), _STATE_OFFSET)
    except (QmpError, ConnectionError) as error:
        with suppress(subprocess.TimeoutExpired):
            qemu.wait(1)
            return False
        raise Error(f"cannot save the guest's boot: {error}") from error
    return True


def load(state: IO[bytes], path: Path | None, monitor: socket.socket) -> None:
    """For a QEMU with -incoming defer. If that ends, Guest tells why."""
    with monitor, suppress(QmpError, ConnectionError), Qmp(monitor) as qmp:
        try:
            saved_boot.migrate_in(qmp, _name(state), _STATE_OFFSET)
        except QmpError as error:
            if path:
                path.unlink(missing_ok=True)
            raise Error(f"the saved boot did not load: {error}. It has been "
                        "removed, so try again.") from error


def kernel_symbols(state: IO[bytes]) -> bytes:
    """As /proc/kallsyms has them, but sorted."""
    size = int.from_bytes(os.pread(state.fileno(), _SIZE_BYTES, 0), "big")
    return os.pread(state.fileno(), min(size, _STATE_OFFSET), _SIZE_BYTES)
