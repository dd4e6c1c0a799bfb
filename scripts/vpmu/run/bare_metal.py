# SPDX-License-Identifier: GPL-2.0-or-later
"""Running an image that needs no Linux, with its serial port on stdio."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..arch import AARCH64, ARCHES, X86_64
from ..build import project
from ..config import GuestConfig
from ..guest import GuestTimeout
from ..util import elf, paths
from ..util.report import Error
from . import qemu_command

# The ways in which such a guest can end QEMU, with a status
_EXITS = {X86_64: ["-device", "isa-debug-exit"], AARCH64: ["-semihosting"]}


@dataclass(frozen=True)
class BareImage:
    path: Path
    # It takes the place of the firmware, and is not loaded by that.
    is_firmware: bool

    def check(self, config: GuestConfig) -> None:
        if not self.path.is_file():
            raise Error(f"the image {self.path} is not a file")
        for arch in ARCHES.values():
            if elf.machine(self.path) == arch.elf_machine != (
                    config.arch.elf_machine):
                raise Error(f"{self.path} is an {arch.name} image; "
                            f"add --arch {arch.name}")
        for_linux: dict[str, object] = {
            "a command": config.command, "--shell": config.terminal,
            "--env": config.env, "--package": config.packages,
            "--share": config.shares, "--port": config.ports,
            "--kernel": config.kernel, "--kernel-args": config.kernel_args,
            "--host-files": config.host_files, "--sysroot": config.sysroot,
            "--console-log": config.console_log, "--debian": config.debian}
        for option, is_given in for_linux.items():
            if is_given:
                raise Error(f"a bare-metal image cannot take {option}")


@contextmanager
def started(config: GuestConfig, image: BareImage, more: Sequence[str] = (),
            descriptors: Sequence[int] = ()
            ) -> Iterator[subprocess.Popen[bytes]]:
    emulator = config.qemu or project.emulator(config.arch)
    with subprocess.Popen(
            [paths.tool("setpriv"), "--pdeathsig", "TERM",
             *qemu_command.for_bare_metal(config, emulator.absolute()),
             "-bios" if image.is_firmware else "-kernel", image.path,
             *_EXITS[config.arch], *more], pass_fds=descriptors) as qemu:
        try:
            yield qemu
        finally:
            qemu.terminate()


def wait(qemu: subprocess.Popen[bytes], config: GuestConfig) -> int:
    try:
        status = qemu.wait(config.timeout)
    except subprocess.TimeoutExpired:
        raise GuestTimeout(f"timed out after {config.timeout:g} s") from None
    if status < 0:
        raise Error(f"QEMU was killed by signal {-status}")
    return status
