# SPDX-License-Identifier: GPL-2.0-or-later
"""Setting up what a guest needs, and starting QEMU for it."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from ..apt import host_packages
from ..arch import AARCH64
from ..build import project
from ..config import GuestConfig
from ..image import compression, extra_packages, kernel, userland
from ..util import paths, process
from ..util.report import Error, last_lines
from . import initramfs, qemu_command, repeatable_boot, saved_boot
from .console import Console
from .folders import file_service
from .folders.file_service import FileService
from .folders.in_place import InPlaceFolders
from .folders.payload import Payload
from .folders.shares import Share, exports_of, shares_of
from .qemu_command import CONSOLE, JOB, MONITOR
from .spool import Channel, spooled, text_of

_Qemu = subprocess.Popen[bytes]


def _with_defaults(config: GuestConfig) -> list[str]:
    # QEMU's stderr is never the terminal, so Guest decides who sees the hint.
    chosen = ["x-timing-hint=on", *(config.device or ())]
    has_revision = config.device_property("revision") != "auto"
    return chosen if has_revision else ["revision=latest", *chosen]


def _build_beside_guest(config: GuestConfig, is_full: bool) -> None:
    """Making the guest and configuring QEMU each keep only one core busy."""
    # Together, so that a user without root is asked only once.
    host_packages.require(*project.groups(is_full), "guest", config.arch.name)
    arch, suite = config.arch, config.suite
    with ThreadPoolExecutor() as pool:
        disk = pool.submit(userland.debian_userland, arch, suite)
        linux = pool.submit(
            lambda: config.kernel or kernel.debian_kernel(arch, suite))
        project.emulator(arch, is_full)
        disk.result()
        linux.result()


@contextmanager
def _in_memory(content: bytes) -> Iterator[int]:
    """A file with no name leaves nothing behind, however we die."""
    with open(os.memfd_create("vpmu"), "wb") as file:
        file.write(content)
        file.flush()
        yield file.fileno()


class Launcher:
    def __init__(self, config: GuestConfig, stdin: int | None = None) -> None:
        """Do all the slow set-up: downloads, the guest's disk, the build."""
        config.check()
        own = (kernel.own_kernel(config.kernel, config.modules)
               if config.kernel else None)
        is_full = config.needs_full_qemu or project.has_full(config.arch)
        if not config.qemu and not project.is_built(config.arch, is_full):
            _build_beside_guest(config, is_full)
        self._config = config
        suite = config.suite
        self.kernel = own or kernel.debian_kernel(config.arch, suite)
        self._unpacked_kernel = (
            compression.read(self.kernel.image) if config.arch is AARCH64 and
            compression.is_beyond_qemu(self.kernel.image) else None)
        self.userland = userland.debian_userland(config.arch, suite)
        self._shares = shares_of(config, self.kernel)
        disks = {"image": self.userland.disk}
        if config.packages:
            disks["packages"] = extra_packages.layer(config.arch, suite,
                                                     config.packages)
        self.disks = disks
        self.payload: Payload | None = None
        self._in_place: InPlaceFolders | None = None
        if config.works_in_place:
            self._in_place = InPlaceFolders(config, disks, stdin)
        elif config.deterministic:
            self.payload = Payload(config, disks, stdin)
        # Of a guest that is profiled, once it has started
        self.kernel_symbols = b""
        self.emulator = (config.qemu.absolute() if config.qemu
                         else project.emulator(config.arch, is_full))
        self._is_ours = not config.qemu or file_service.is_in(self.emulator)
        # A --qemu from the first release knows no revisions.
        if self._is_ours and config.device is not None:
            self._config = replace(config, device=_with_defaults(config))
        self.files: FileService | None = None
        self._file_ends: Mapping[str, socket.socket] = {}

    def start(self, channels: Mapping[str, socket.socket],
              output: socket.socket, console: Console) -> _Qemu:
        """Start QEMU. The kernel kills it when the calling thread ends."""
        job = initramfs.job_for(self._config, self._shares)
        if self._in_place:
            self._in_place.set_job(job)
            return self._start_in_place(self._in_place, channels, output)
        with self._serving(exports_of(self._config, self._shares), output):
            if saved_boot.applies_to(self._config):
                return self._start_with_saved_boot(job, channels, output,
                                                   console)
            if not self.payload:
                return self._spawn(self._initramfs(job), channels, output)
            with spooled(channels) as (spools, forward):
                return forward(self._spawn(self._initramfs(job), spools,
                                           output))

    def close(self) -> None:
        """Call once QEMU has ended."""
        if self.files:
            self.files.close()
        if self._in_place:
            self._in_place.close()

    @contextmanager
    def _serving(self, exports: Mapping[str, Sequence[str]],
                 output: Channel) -> Iterator[None]:
        """Start the file server, for a QEMU that starts in this block."""
        if self._is_ours:
            self.files = FileService(exports, output.fileno())
            self._file_ends = self.files.qemu_ends
        try:
            yield
        finally:
            for end in self._file_ends.values():
                end.close()

    def _boot_path(self, image: bytes, channels: Iterable[str],
                   tags: Iterable[str]) -> Path | None:
        if self._config.cold_boot or not saved_boot.may_be_kept(self._config):
            return None
        # Which folders the shares lead to is not part of the guest's state.
        machine = self._command(
            self.kernel.image, "", dict.fromkeys(channels, 0),
            dict.fromkeys(tags, 0),
            [replace(share, host_path=Path()) for share in self._shares])
        return saved_boot.path_for(machine, image, [
            self.emulator, self.kernel.image, *self.disks.values()])

    def _start_in_place(self, folders: InPlaceFolders,
                        channels: Mapping[str, socket.socket],
                        output: socket.socket) -> _Qemu:
        profiler = self._config.profiler
        image = self._initramfs(initramfs.JOB_IN_FOLDER)
        exports = folders.exports(
            self._shares, profiler.results if profiler else folders.results)
        path = self._boot_path(image, channels, exports)
        monitor, their_monitor = socket.socketpair()
        with (their_monitor, spooled(channels) as (spools, forward),
              repeatable_boot.open_saved(path) or
              self._boot_and_save(folders, image, spools, path) as state,
              self._serving(exports, output)):
            qemu = forward(self._spawn(
                image, {**spools, MONITOR: their_monitor}, output,
                [*qemu_command.profiler(self._config, is_booting=False),
                 "-incoming", "defer"],
                [state.fileno()] + ([profiler.descriptor] if profiler
                                    else [])))
            their_monitor.close()
            repeatable_boot.load(state, path, monitor)
            if profiler:
                self.kernel_symbols = repeatable_boot.kernel_symbols(state)
        return qemu

    def _boot_and_save(self, folders: InPlaceFolders, image: bytes,
                       spools: Mapping[str, Channel],
                       path: Path | None) -> IO[bytes]:
        state = repeatable_boot.new_file(path)
        monitor, their_monitor = socket.socketpair()
        with monitor, tempfile.TemporaryFile() as log:
            with their_monitor, self._serving(
                    folders.exports(self._shares, folders.results), log):
                qemu = self._spawn(
                    image, {**spools, MONITOR: their_monitor}, log,
                    qemu_command.profiler(self._config, is_booting=True),
                    [state.fileno()])
            kallsyms = folders.results / "kallsyms"
            try:
                is_saved = repeatable_boot.save(state, qemu, monitor, kallsyms,
                                                self._config.timeout)
            finally:
                qemu.kill()
                qemu.wait()
                assert self.files
                self.files.close()
            console = Console()
            for line in text_of(spools[CONSOLE]).splitlines():
                console.feed(line)
            if not is_saved:
                raise Error("the guest did not boot:\n" + last_lines(
                    f"{console.tail}\n{console.panic or ''}\n{text_of(log)}"
                    .strip()))
        kallsyms.unlink()
        # Later runs would not show the warnings of this boot.
        if path and not console.warnings:
            repeatable_boot.keep(state, path)
        return state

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
        path = self._boot_path(image, channels, self._file_ends)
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

    def _command(self, linux: Path, image: str,
                 descriptors: Mapping[str, int], served: Mapping[str, int],
                 shares: Sequence[Share]) -> list[str]:
        return qemu_command.build(
            self._config, emulator=self.emulator, kernel=linux,
            initramfs=image, disks=list(self.disks.values()), shares=shares,
            channels=descriptors, served=served)

    def _spawn(self, image: bytes, channels: Mapping[str, Channel],
               output: Channel, more: Sequence[str] = (),
               more_descriptors: Sequence[int] = ()) -> _Qemu:
        descriptors = {name: end.fileno() for name, end in channels.items()}
        served = {tag: end.fileno() for tag, end in self._file_ends.items()}
        with (_in_memory(image) as file,
              _in_memory(self._unpacked_kernel or b"") as linux):
            command = self._command(
                Path(f"/proc/self/fd/{linux}") if self._unpacked_kernel
                else self.kernel.image, f"/proc/self/fd/{file}", descriptors,
                served, self._shares)
            return subprocess.Popen(
                [*file_service.user_mapping(), paths.tool("setpriv"),
                 "--pdeathsig", "KILL", *command, *more],
                stdin=subprocess.DEVNULL, stdout=output.fileno(),
                stderr=output.fileno(), start_new_session=True,
                pass_fds=[file, linux, *descriptors.values(),
                          *served.values(), *more_descriptors])
