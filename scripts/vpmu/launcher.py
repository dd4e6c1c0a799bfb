# SPDX-License-Identifier: GPL-2.0-or-later
"""Setting up what a guest needs, and starting QEMU for it."""

import os
import socket
import subprocess
from collections.abc import Mapping

from . import (host, initramfs, kernel, packages, project, qemu_command,
               userland)
from .config import GuestConfig
from .payload import Payload
from .shares import shares_of
from .spool import Spool

_AS_ROOT = ["unshare", "--map-root-user"]


class Launcher:
    def __init__(self, config: GuestConfig, stdin: int | None = None) -> None:
        """Do all the slow set-up: downloads, the guest's disk, the build."""
        config.check()
        own = (kernel.own_kernel(config.kernel, config.modules)
               if config.kernel else None)
        if not config.qemu and not project.is_built(config.arch):
            # Together, so that a user without root is asked only once.
            host.require("build", "guest", config.arch.name)
        self._config = config
        self.kernel = own or kernel.debian_kernel(config.arch)
        self.userland = userland.debian_userland(config.arch)
        self._shares = shares_of(config, self.kernel)
        disks = {"image": self.userland.disk}
        if config.packages:
            disks["packages"] = packages.layer(config.arch, config.packages)
        self.payload = (Payload(config, disks, stdin) if config.deterministic
                        else None)
        self._disks = [] if self.payload else list(disks.values())
        self.emulator = (config.qemu.absolute() if config.qemu
                         else project.emulator(config.arch))

    def start(self, channels: Mapping[str, socket.socket],
              output: socket.socket) -> subprocess.Popen[bytes]:
        """Start QEMU. The kernel kills it when the calling thread ends."""
        if not self.payload:
            return self._start(channels, output)
        spools = {name: Spool() for name in channels}
        qemu = self._start(spools, output)
        for name, spool in spools.items():
            spool.forward(qemu, channels[name].dup())
        return qemu

    def _start(self, channels: Mapping[str, socket.socket | Spool],
               output: socket.socket) -> subprocess.Popen[bytes]:
        descriptors = {name: end.fileno() for name, end in channels.items()}
        # A file with no name leaves nothing behind, however we die.
        with open(os.memfd_create("initramfs"), "wb") as image:
            image.write(initramfs.make(self._config, self.kernel,
                                       self.userland, self._shares,
                                       self.payload))
            image.flush()
            command = qemu_command.build(
                self._config, emulator=self.emulator, kernel=self.kernel.image,
                initramfs=f"/proc/self/fd/{image.fileno()}",
                disks=self._disks, shares=self._shares, channels=descriptors)
            return subprocess.Popen(
                [*_user_mapping(), "setpriv", "--pdeathsig", "KILL", *command],
                stdin=subprocess.DEVNULL, stdout=output.fileno(),
                stderr=output.fileno(), start_new_session=True,
                pass_fds=[image.fileno(), *descriptors.values()])


def _user_mapping() -> list[str]:
    """Make the user's files root's in the guest, where the host allows it.

    perf refuses to read a perf.data that belongs to someone else.
    """
    if os.geteuid() == 0 or subprocess.run([*_AS_ROOT, "true"],
                                           capture_output=True).returncode:
        return []
    return _AS_ROOT
