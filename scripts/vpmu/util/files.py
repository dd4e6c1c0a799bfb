# SPDX-License-Identifier: GPL-2.0-or-later
"""File operations that stay correct when interrupted or run in parallel."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .report import say


@contextmanager
def locked(path: Path, activity: str) -> Iterator[None]:
    """Hold an exclusive lock, which the kernel drops if the holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another process that is {activity}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_dir(path: Path) -> Iterator[Path]:
    """An empty folder. Its name is fixed, so leftovers never pile up."""
    remove(path)
    path.mkdir(parents=True)
    try:
        yield path
    finally:
        remove(path)


@contextmanager
def new_dir(path: Path) -> Iterator[Path]:
    """Fill a folder that appears at `path` complete or not at all."""
    with scratch_dir(path.with_name(path.name + ".partial")) as partial:
        yield partial
        remove(path)
        partial.rename(path)


def made_once(path: Path, activity: str,
              fill: Callable[[Path], None]) -> Path:
    """Return the folder `path`, after `fill` has made it if it is absent."""
    if not path.exists():
        with locked(path.with_name(path.name + ".lock"), activity):
            if not path.exists():
                say(activity)
                with new_dir(path) as partial:
                    fill(partial)
    return path


def read_stamp(path: Path) -> str | None:
    try:
        return path.read_text()
    except FileNotFoundError:
        return None


def write_if_changed(path: Path, content: bytes) -> None:
    """Replace a file atomically; an equal one keeps its time stamp."""
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


def link(path: Path, target: Path | str) -> None:
    """Make `path` a symbolic link to `target`, unless it is one already."""
    if path.is_symlink() and os.readlink(path) == str(target):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(path)
    path.symlink_to(target)


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
