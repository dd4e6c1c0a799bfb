# SPDX-License-Identifier: GPL-2.0-or-later
"""A Linux guest on a host: under KVM on x86, and under TCG on Arm."""

from collections.abc import Sequence
from pathlib import Path

from ..arch import AARCH64, X86_64
from ..check.trial import CHANNEL
from ..image import kernel, userland
from ..run import cpio, qemu_command
from ..util import files, paths
from ..util.report import Error, last_lines
from .emulator import Emulator
from .hosts import Host
from .shell import Shell

_FOLDERS = ("dev", "proc", "sys", "tmp", "modules", "run", "run/vpmu")
_USUAL_MODULES = ("virtio_pci", "virtio_blk", "virtio_console", "squashfs")
_MODULES = {X86_64: _USUAL_MODULES, AARCH64: (*_USUAL_MODULES, "arm_spe_pmu")}
_MACHINES = {X86_64: "q35,smm=off,sata=off,accel=kvm",
             AARCH64: "virt,accel=tcg"}


class Linux(Emulator):
    """Its shell is in a folder that holds `programs`."""

    def __init__(self, host: Host, source: str | None,
                 programs: Sequence[Path],
                 arguments: Sequence[str] = ()) -> None:
        """With no `source` there is no device, but KVM's own PMU."""
        disk = userland.debian_userland(host.arch).disk
        cpu = host.guest_cpu if host.arch is X86_64 else "neoverse-n1"
        pmu = (["-cpu", cpu, "-device", f"vpmu,source={source}"] if source
               else ["-cpu", f"{cpu},pmu=on,+perfctr-core"])
        super().__init__(host, [
            "-machine", _MACHINES[host.arch], "-m", "256M",
            *pmu, "-kernel", kernel.debian_kernel(host.arch).image,
            "-initrd", _initramfs(host, programs),
            "-append", " ".join([f"console={host.arch.console}", "loglevel=4",
                                 *qemu_command.kernel_args(host.arch)]),
            "-serial", "stdio", "-action", "panic=pause",
            "-device", "virtio-serial-pci,max_ports=1",
            "-device", f"virtconsole,chardev={CHANNEL}",
            "-blockdev", "file,node-name=disk,read-only=on,locking=off,"
            f"filename={qemu_command.escape(disk)}",
            "-device", "virtio-blk-pci,drive=disk,num-queues=1", *arguments])
        self.shell = Shell(self.channel)
        self._resources.callback(self.shell.close)

    def __enter__(self) -> "Linux":
        return self

    def boot(self) -> None:
        self.qmp("cont")
        try:
            self.shell.await_start()
        except Error as error:
            raise Error(f"the inner guest did not boot:\n"
                        f"{last_lines(self.log)}") from error


def _initramfs(host: Host, programs: Sequence[Path]) -> Path:
    path = host.folder / f"initramfs-{files.digest(programs)}"
    if path.exists():
        return path
    archive = cpio.Archive()
    for folder in _FOLDERS:
        archive.add_folder(folder)
    archive.add_char_device("dev/console", 5, 1)
    archive.add_file("busybox",
                     userland.debian_userland(host.arch).busybox.read_bytes())
    archive.add_file("init",
                     (paths.GUEST_SCRIPTS / "inner-init.sh").read_bytes())
    for index, module in enumerate(
            kernel.debian_kernel(host.arch).load_order(_MODULES[host.arch])):
        archive.add_file(f"modules/{index:02}.ko", module)
    for program in programs:
        archive.add_file(f"tmp/{program.name}", program.read_bytes())
    path.write_bytes(archive.finish())
    return path
