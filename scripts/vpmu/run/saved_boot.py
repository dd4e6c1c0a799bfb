# SPDX-License-Identifier: GPL-2.0-or-later
"""Booting each kind of machine once, and starting later guests from there.

Such a guest stops in scripts/guest/await-job.c, before it has learnt its job
or mounted a folder of the host. So its state holds nothing of the user's.
With --cold-boot it stops there too, so that the two differ in nothing else.
"""

import hashlib
import os
import secrets
import socket
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..config import GuestConfig
from ..util import files, paths
from ..util.qmp import Qmp, QmpError
from ..util.report import Error, say
from . import relay

KEPT = 6

# Saving reads all of the guest's memory, used or not.
_MAX_MEMORY = 4 << 30
_POLL_SECONDS = 0.01
# The guest has measured this host's TSC, and keeps time by it.
_HOST_BOOT = Path("/proc/sys/kernel/random/boot_id")
# Guest tells the user why.
_QEMU_HAS_ENDED = (QmpError, ConnectionError)


def applies_to(config: GuestConfig) -> bool:
    return may_be_kept(config) and not config.deterministic


def may_be_kept(config: GuestConfig) -> bool:
    """Not if the user may care about the boot, or the state may not move."""
    return (config.accel == "tcg" and
            config.device_property("source") in ("auto", "tcg") and
            config.memory_bytes <= _MAX_MEMORY and
            not any((config.qemu, config.qemu_args, config.qmp, config.gdb,
                     config.kernel, config.kernel_args, config.console_log)))


def folder() -> Path:
    return paths.cache_dir() / "boots"


def path_for(command: Sequence[str], initramfs: bytes,
             inputs: Sequence[Path]) -> Path | None:
    """None if there is no cache. `inputs` are the files in `command`."""
    # No program can set a file's time of change back.
    versions = [(status.st_ino, status.st_size, status.st_mtime_ns,
                 status.st_ctime_ns) for status in map(os.stat, inputs)]
    try:
        return folder() / files.digest(
            command, hashlib.sha256(initramfs).digest(), versions,
            _HOST_BOOT.read_text())
    except (Error, OSError):
        return None


def claim(path: Path) -> bool:
    """Tell if that boot is there, and keep other runs from dropping it."""
    with suppress(OSError):
        os.utime(path)
    return os.access(path, os.R_OK)


def load(path: Path, monitor: socket.socket) -> bool:
    """For a QEMU with -incoming defer. A file that fails is removed."""
    with monitor, suppress(*_QEMU_HAS_ENDED), Qmp(monitor) as qmp:
        try:
            migrate_in(qmp, path)
        except (QmpError, OSError) as error:
            say(f"booting afresh, since {path} did not load: {error}")
            with suppress(OSError):
                path.unlink()
            return False
    return True


def save_and_send_job(path: Path | None, monitor: socket.socket,
                      is_sound: Callable[[], bool], port: socket.socket,
                      job: bytes) -> None:
    """For a QEMU that is booting. Only a boot that `is_sound` is kept."""
    with monitor, suppress(*_QEMU_HAS_ENDED):
        if relay.receive(port) and path:
            with Qmp(monitor) as qmp:
                _save(path, qmp, is_sound)
    send_job(port, job)


def send_job(port: socket.socket, job: bytes) -> None:
    """Returns when QEMU has ended."""
    awakening = struct.pack("<qq32s", *divmod(time.time_ns(), 10**9),
                            secrets.token_bytes(32))
    with port, suppress(ConnectionError):
        port.sendall(awakening + job)
        port.shutdown(socket.SHUT_WR)
        # At a hang-up, QEMU would drop what the guest had no room for yet.
        relay.receive(port)


def _save(path: Path, qmp: Qmp, is_sound: Callable[[], bool]) -> None:
    """Do so if the cache allows it; the guest goes on in any case."""
    partial = path.with_suffix(f".{secrets.token_hex(4)}")
    with suppress(OSError, QmpError):
        path.parent.mkdir(parents=True, exist_ok=True)
        keep_newest(path.parent, KEPT - 1)
        migrate_out(qmp, partial)
        if is_sound():
            partial.replace(path)
    with suppress(OSError):
        partial.unlink()
    qmp("cont")


def migrate_out(qmp: Qmp, path: Path, offset: int = 0) -> None:
    qmp("migrate-set-parameters", max_bandwidth=1 << 40)
    qmp("stop")
    qmp("migrate", channels=_channels(path, offset))
    _await_migration(qmp)


def migrate_in(qmp: Qmp, path: Path, offset: int = 0) -> None:
    qmp("migrate-incoming", channels=_channels(path, offset),
        exit_on_error=False)
    _await_migration(qmp)
    qmp("cont")


def _channels(path: Path, offset: int) -> list[object]:
    return [{"channel-type": "main",
             "addr": {"transport": "file", "filename": str(path),
                      "offset": offset}}]


def _await_migration(qmp: Qmp) -> None:
    while (state := qmp("query-migrate")).get("status") != "completed":
        if state.get("status") == "failed":
            raise QmpError(state.get("error-desc", "the migration failed"))
        time.sleep(_POLL_SECONDS)


def keep_newest(boots: Path, count: int) -> None:
    """Those that were used last. What a killed run left goes in its turn."""
    entries = sorted(boots.iterdir(), key=os.path.getmtime, reverse=True)
    for path in entries[count:]:
        path.unlink(missing_ok=True)
