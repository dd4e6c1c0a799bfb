# SPDX-License-Identifier: GPL-2.0-or-later
"""Setting up what a guest needs, and starting QEMU for it."""

import os
import socket
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from ..apt import host_packages
from ..build import project
from ..config import GuestConfig
from ..image import extra_packages, kernel, userland
from ..util import paths, process
from . import initramfs, qemu_command, saved_boot
from .console import Console
from .folders import file_service
from .folders.file_service import FileService
from .folders.payload import Payload
from .folders.shares import Share, exports_of, shares_of
from .qemu_command import JOB, MONITOR, ORDERS
from .spool import Spool, pipe_from

_Qemu = subprocess.Popen[bytes]


def _with_defaults(config: GuestConfig) -> list[str]:
    # QEMU's stderr is never the terminal, so Guest decides who sees the hint.
    chosen = ["x-timing-hint=on", *(config.device or ())]
    has_revision = config.device_property("revision") != "auto"
    return chosen if has_revision else ["revision=latest", *chosen]


class Launcher:
    def __init__(self, config: GuestConfig, stdin: int | None = None) -> None:
        """Do all the slow set-up: downloads, the guest's disk, the build."""
        config.check()
        own = (kernel.own_kernel(config.kernel, config.modules)
               if config.kernel else None)
        if not config.qemu and not project.is_built(config.arch):
            # Together, so that a user without root is asked only once.
            host_packages.require("build", "guest", config.arch.name)
        self._config = config
        self.kernel = own or kernel.debian_kernel(config.arch)
        self.userland = userland.debian_userland(config.arch)
        self._shares = shares_of(config, self.kernel)
        disks = {"image": self.userland.disk}
        if config.packages:
            disks["packages"] = extra_packages.layer(config.arch,
                                                     config.packages)
        self.payload = (Payload(config, disks, stdin) if config.deterministic
                        else None)
        self._disks = [] if self.payload else list(disks.values())
        self.emulator = (config.qemu.absolute() if config.qemu
                         else project.emulator(config.arch))
        self._is_ours = not config.qemu or file_service.is_in(self.emulator)
        # A --qemu from the first release knows no revisions.
        if self._is_ours and config.device is not None:
            self._config = replace(config, device=_with_defaults(config))
        self.files: FileService | None = None
        self._file_ends: Mapping[str, socket.socket] = {}

    def start(self, channels: Mapping[str, socket.socket],
              output: socket.socket, console: Console) -> _Qemu:
        """Start QEMU. The kernel kills it when the calling thread ends."""
        exports = exports_of(self._config, self._shares)
        if self._is_ours:
            self.files = FileService(exports, output.fileno())
            self._file_ends = self.files.qemu_ends
        try:
            return self._start_qemu(channels, output, console)
        finally:
            for end in self._file_ends.values():
                end.close()

    def close(self) -> None:
        """Call once QEMU has ended."""
        if self.files:
            self.files.close()

    def _start_qemu(self, channels: Mapping[str, socket.socket],
                    output: socket.socket, console: Console) -> _Qemu:
        job = initramfs.job_for(self._config, self._shares)
        if saved_boot.applies_to(self._config):
            return self._start_with_saved_boot(job, channels, output, console)
        if not self.payload:
            return self._spawn(self._initramfs(job), channels, output)
        spools = {name: Spool() for name in channels}
        with pipe_from(channels["control"].dup()) as orders:
            qemu = self._spawn(self._initramfs(job),
                               {**spools, ORDERS: orders}, output)
        for name, spool in spools.items():
            spool.forward(qemu, channels[name].dup())
        return qemu

    def _start_with_saved_boot(self, job: bytes,
                               channels: Mapping[str, socket.socket],
                               output: socket.socket,
                               console: Console) -> _Qemu:
        def spawn(*more: str) -> tuple[_Qemu, socket.socket, socket.socket]:
            monitor, their_monitor = socket.socketpair()
            port, their_port = socket.socketpair()
            with their_monitor, their_port:
                ends = {**channels, MONITOR: their_monitor, JOB: their_port}
                return self._spawn(image, ends, output, more), monitor, port

        image = self._initramfs(initramfs.JOB_COMES_LATER)
        # Which folders the shares lead to is not part of the guest's state.
        machine = self._command(
            "", dict.fromkeys(channels, 0), dict.fromkeys(self._file_ends, 0),
            [replace(share, host_path=Path()) for share in self._shares])
        path = None if self._config.cold_boot else saved_boot.path_for(
            machine, image, [self.emulator, self.kernel.image, *self._disks])
        if path and saved_boot.claim(path):
            qemu, monitor, port = spawn("-incoming", "defer")
            if saved_boot.load(path, monitor):
                process.in_thread(saved_boot.send_job, port, job)
                return qemu
            port.close()
            qemu.kill()
            qemu.wait()
        qemu, monitor, port = spawn()
        # Later runs would not show the warnings of this boot.
        process.in_thread(saved_boot.save_and_send_job, path, monitor,
                          lambda: not console.warnings, port, job)
        return qemu

    def _initramfs(self, job: bytes) -> bytes:
        return initramfs.make(self._config, self.kernel, self.userland, job,
                              self.payload)

    def _command(self, image: str, descriptors: Mapping[str, int],
                 served: Mapping[str, int],
                 shares: Sequence[Share]) -> list[str]:
        return qemu_command.build(
            self._config, emulator=self.emulator, kernel=self.kernel.image,
            initramfs=image, disks=self._disks, shares=shares,
            channels=descriptors, served=served)

    def _spawn(self, image: bytes,
               channels: Mapping[str, socket.socket | Spool | BinaryIO],
               output: socket.socket, more: Sequence[str] = ()) -> _Qemu:
        descriptors = {name: end.fileno() for name, end in channels.items()}
        served = {tag: end.fileno() for tag, end in self._file_ends.items()}
        # A file with no name leaves nothing behind, however we die.
        with open(os.memfd_create("initramfs"), "wb") as file:
            file.write(image)
            file.flush()
            command = self._command(f"/proc/self/fd/{file.fileno()}",
                                    descriptors, served, self._shares)
            return subprocess.Popen(
                [*file_service.user_mapping(), paths.tool("setpriv"),
                 "--pdeathsig", "KILL", *command, *more],
                stdin=subprocess.DEVNULL, stdout=output.fileno(),
                stderr=output.fileno(), start_new_session=True,
                pass_fds=[file.fileno(), *descriptors.values(),
                          *served.values()])
