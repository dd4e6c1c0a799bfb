# SPDX-License-Identifier: GPL-2.0-or-later
"""In a guest, prints what file operations do in the current folder."""

import fcntl
import mmap
import os
import signal
import sys
from pathlib import Path

ON_DESCRIPTOR = {
    "ftruncate": lambda fd: os.ftruncate(fd, 2),
    "fchmod": lambda fd: os.fchmod(fd, 0o600),
    "futimens": lambda fd: os.utime(fd, (1000, 1000)),
    "write": lambda fd: os.pwrite(fd, b"written", 1),
    "fallocate": lambda fd: os.posix_fallocate(fd, 0, 9),
    "fsync": os.fsync,
    "reopen": lambda fd: Path(f"/proc/self/fd/{fd}").write_text("reopened"),
    "map": lambda fd: store_through_mapping(fd, b"map"),
}
LOSSES_OF_NAME = {
    "rename": lambda: os.rename("file", "moved"),
    "unlink": lambda: os.unlink("file"),
}


def store_through_mapping(fd, data):
    with mmap.mmap(fd, len(data)) as mapping:
        mapping[:] = data


def state(fd):
    status = os.fstat(fd)
    return (os.pread(fd, 99, 0), oct(status.st_mode), status.st_nlink,
            status.st_mtime == 1000)


def descriptors():
    for loss, lose_name in LOSSES_OF_NAME.items():
        for name, operate in ON_DESCRIPTOR.items():
            Path("file").write_text("old file")
            with open("file", "r+b") as old:
                lose_name()
                Path("file").write_text("new file")
                operate(old.fileno())
                with open("file", "rb") as new:
                    print(loss, name, state(old.fileno()), state(new.fileno()))


def appends():
    first, second = (os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
                     for _ in range(2))
    for fd, text in ((first, b"1"), (second, b"2"), (first, b"3")):
        os.write(fd, text)
    print(Path("log").read_text())


def links():
    Path("one").write_text("through one")
    os.link("one", "two")
    with open("two", "r+b") as two:
        store_through_mapping(two.fileno(), b"THROUGH")
    print(Path("one").read_text(), os.stat("one").st_nlink,
          os.path.samefile("one", "two"))


def in_child(action):
    sys.stdout.flush()
    if not os.fork():
        with open("lock", "r+b") as file:
            try:
                action(file)
                print("granted", flush=True)
            except OSError as error:
                print(error.strerror, flush=True)
        os._exit(0)
    os.wait()


def wait_for_alarm(file):
    def ring(*_):
        raise OSError(0, "the alarm rang")

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    fcntl.lockf(file, fcntl.LOCK_EX)


def locks():
    at_once = fcntl.LOCK_EX | fcntl.LOCK_NB
    with open("lock", "w+b") as file:
        fcntl.flock(file, at_once)
        in_child(lambda other: fcntl.flock(other, at_once))
        in_child(lambda other: fcntl.lockf(other, at_once))
        fcntl.lockf(file, at_once, 10)
        in_child(lambda other: fcntl.lockf(other, at_once, 1, 9))
        in_child(lambda other: fcntl.lockf(other, at_once, 1, 10))
        in_child(wait_for_alarm)
    in_child(lambda other: fcntl.lockf(other, at_once))


for group in (descriptors, appends, links, locks):
    group()
