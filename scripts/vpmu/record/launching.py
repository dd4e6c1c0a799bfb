# SPDX-License-Identifier: GPL-2.0-or-later
"""Starting a machine to record, stopped before its first instruction."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..run.qemu_command import escape
from ..util import paths
from ..util.report import Error
from .monitor import Monitor, QemuGone, SocketMonitor

_RUN = re.compile(r"(vpmu-)?run")
_QEMU = re.compile(r".*qemu-(system-.*|kvm)")
_DEVICE = re.compile(r"""(driver=)?vpmu(,.*)?|.*"driver" *: *"vpmu".*""", re.S)


def _amended(command: Sequence[str], socket: Path) -> list[str]:
    program, *arguments = command
    if _RUN.fullmatch(os.path.basename(program)):
        return [program, f"--qmp={socket}", "--qemu-args=-S", "--cold-boot",
                *arguments]
    if not _QEMU.fullmatch(os.path.basename(program)):
        raise Error(f"with no --qmp or --domain, the command must be QEMU or "
                    f"{paths.RUN_COMMAND}, and not {program}")
    has_device = any(map(_DEVICE.fullmatch, arguments))
    return [*command, *([] if has_device else ["-device", "vpmu"]), "-S",
            "-qmp", f"unix:{escape(socket)},server=on,wait=off"]


@contextmanager
def running(command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    """It ends with the block, or with this process."""
    with subprocess.Popen([paths.tool("setpriv"), "--pdeathsig", "TERM",
                           *command]) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def machine(command: Sequence[str], socket: Path
            ) -> Iterator[tuple[subprocess.Popen[bytes], Monitor]]:
    with running(_amended(command, socket)) as child:
        monitor = None
        while not monitor:
            if child.poll() is not None:
                raise Error(f"{command[0]} has ended with status "
                            f"{child.returncode} before its guest began")
            with suppress(QemuGone):
                monitor = SocketMonitor(socket)
            time.sleep(0.02)
        yield child, monitor
