# SPDX-License-Identifier: GPL-2.0-or-later
"""The two kinds of host: an emulated one, and this machine.

Both are driven through bash, and see this machine's files at the same paths.
Their processes reach us by TCP, on this machine's loopback address.
"""

import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..apt.suites import Suite
from ..arch import AARCH64, X86_64, Arch, default_arch
from ..build.qemu_build import QemuBuild
from ..check.machine import PMU_FOLDER, has_pmu
from ..config import GuestConfig
from ..guest import Guest
from ..image import kernel, userland
from ..util import paths
from ..util.qmp import Qmp
from ..util.report import Error
from . import cross_build, programs
from .shell import Shell


@dataclass(frozen=True)
class Equipment:
    """What a test needs of a host. An emulated host is built to it."""

    # Properties of its device. Trace drivers take time to load.
    device: tuple[str, ...] = ("spe=off", "coresight=off")
    # These two replace the usual -cpu and -machine.
    cpu: str | None = None
    machine: str | None = None
    vcpus: int = 1
    # To load besides the usual ones.
    modules: tuple[str, ...] = ()
    # The release whose kernel it boots, if not the usual one.
    linux: Suite | None = None
    kernel_args: tuple[str, ...] = ()
    # A command for its shell, once it is up.
    set_up: str = ":"

    # What this machine must have in its place.
    kvm: bool = True
    # A pattern for the name of a PMU.
    trace_pmu: str | None = None


class Host:
    """Use it in a `with` block, which leaves no process behind."""

    arch: Arch
    emulator: Path
    shell: Shell
    # This machine's loopback address, as the host sees it.
    gateway: str
    # A model that suits the host's KVM.
    guest_cpu: str
    # If so, its counts are exact, and its kernel's settings may be changed.
    is_emulated: bool
    # Taking counters and tracing need this.
    is_root: bool
    equipment = Equipment()

    def __init__(self) -> None:
        self._resources = ExitStack()
        # Both sides can write here.
        self.folder = Path(self._resources.enter_context(
            tempfile.TemporaryDirectory(prefix="vpmu-host-")))

    def __enter__(self) -> "Host":
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @cached_property
    def vendor(self) -> str:
        if self.arch is AARCH64:
            return "arm"
        line = self.shell.run("grep -m 1 vendor_id /proc/cpuinfo")
        return "intel" if "Intel" in line else "amd"

    @cached_property
    def linux_version(self) -> tuple[int, ...]:
        release = self.shell.run("uname -r")
        return tuple(map(int, re.findall(r"\d+", release)[:2]))

    def program(self, name: str) -> Path:
        """One of nested/programs, for the host or for its guests."""
        return programs.build(name, self.arch, self.folder)

    @contextmanager
    def counters_left(self, free: int) -> Iterator[None]:
        """Take all of each CPU's general counters but `free`."""
        self.shell.run(f"exec 9< <(exec setpriv --pdeathsig KILL "
                       f"{self.program('take-counters')} {free} 2>&1); "
                       "taker=$!")
        try:
            said = self.shell.run("head -n 1 <&9")
            if said != "taken\n":
                raise Error(f"cannot take the host's counters: {said}")
            yield
        finally:
            self.shell.run("kill $taker; wait $taker; exec 9<&-")

    @contextmanager
    def tracing(self, target: str,
                tracepoints: Sequence[str]) -> Iterator[list[int]]:
        """Count how often perf's `target`, such as --pid=1, meets each.

        The counts appear in the list when the block ends. Until then the
        host's shell is busy.
        """
        counts: list[int] = []
        self.shell.begin(f"perf stat -x ';' -e {','.join(tracepoints)} "
                         f"{target} -- sh -c 'echo tracing; read -r line'")
        if (said := self.shell.read_line()) != "tracing\n":
            raise Error(f"cannot trace:\n{said}{self.shell.finish()}")
        try:
            yield counts
        finally:
            self.shell.tell()
            report = self.shell.finish()
        # A thread that never ran is "<not counted>".
        counts += [int(line.split(";")[0].replace("<not counted>", "0"))
                   for line in report.splitlines() if ";" in line]

    def _connect_shell(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        self.shell = Shell(ours)
        self._resources.callback(self.shell.close)
        return theirs


class EmulatedHost(Host):
    """A guest with source=tcg, and with KVM.

    Its clock follows its instructions. So which event has a counter when, and
    how often a timer fires, do not depend on the load on this machine.
    """

    gateway = "10.0.2.2"
    is_emulated = True
    is_root = True

    _CPUS = {X86_64: "EPYC-Rome,+svm,+npt", AARCH64: "neoverse-n1"}
    _GUEST_CPUS = {X86_64: "EPYC-Rome", AARCH64: "host"}
    _MACHINES = {X86_64: "q35", AARCH64: "virtualization=on,gic-version=2"}
    _DEVICE = "/machine/peripheral-anon"
    _NO_QUIRKS = {"x-lacked-events": "", "x-skid": "0", "x-trace-kept": "4096"}

    def __init__(self, arch: Arch, equipment: Equipment = Equipment()) -> None:
        super().__init__()
        self.arch = arch
        self.equipment = equipment
        self.guest_cpu = self._GUEST_CPUS[arch]
        self.emulator = (_built_emulator(arch) if arch is X86_64
                         else cross_build.emulator())
        with ExitStack() as on_error:
            on_error.enter_context(self)
            self._boot(equipment)
            on_error.pop_all()

    @staticmethod
    def obstacle(arch: Arch) -> str | None:
        if arch is X86_64 and not arch.is_native:
            return "an emulated x86 host runs this machine's own emulator"
        return None

    @contextmanager
    def quirk(self, name: str, value: str | int) -> Iterator[None]:
        """Change one of its device's properties for tests, for a while."""
        given = dict(each.split("=") for each in self.equipment.device)
        usual = type(value)(given.get(name, self._NO_QUIRKS[name]))
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self._monitor))
            with Qmp(connection) as qmp:
                [path] = [f"{self._DEVICE}/{each['name']}"
                          for each in qmp("qom-list", path=self._DEVICE)
                          if each["type"] == "child<vpmu>"]
                qmp("qom-set", path=path, property=name, value=value)
                try:
                    yield
                finally:
                    qmp("qom-set", path=path, property=name, value=usual)

    def _boot(self, equipment: Equipment) -> None:
        cpu = equipment.cpu or self._CPUS[self.arch]
        other = equipment.linux and kernel.debian_kernel(self.arch,
                                                         equipment.linux)
        self._monitor = Path(self._resources.enter_context(
            tempfile.TemporaryDirectory(prefix="vpmu-")), "qmp")
        config = GuestConfig(
            [f"{userland.DEBIAN}/usr/bin/bash"], arch=self.arch,
            cwd=self.folder, cpu=cpu, qmp=self._monitor,
            kernel=other.image if other else None,
            modules=other.modules if other else None,
            kernel_args=equipment.kernel_args,
            vcpus=equipment.vcpus, memory="2G",
            qemu=_built_emulator(self.arch), device=equipment.device,
            env={"PATH": f"{userland.DEBIAN}/usr/bin:"
                         f"{userland.DEBIAN}/usr/sbin"},
            qemu_args=("-machine",
                       equipment.machine or self._MACHINES[self.arch],
                       "-icount", "shift=0",
                       "-netdev", "user,id=net,ipv6=off",
                       "-device", "virtio-net-pci,netdev=net,romfile="))
        with self._connect_shell() as theirs:
            self.guest = self._resources.enter_context(
                Guest(config, theirs.fileno(), theirs.fileno()))
        modules = " ".join(["virtio_net", *["kvm_amd"] * ("+svm" in cpu),
                            *equipment.modules])
        self.shell.run(f"modprobe -a {modules} && "
                       "ip address add 10.0.2.15/24 dev eth0 && "
                       f"ip link set eth0 up && {equipment.set_up}")


class ThisMachine(Host):
    gateway = "127.0.0.1"
    guest_cpu = "host"
    is_emulated = False
    is_root = os.geteuid() == 0

    def __init__(self) -> None:
        super().__init__()
        self.arch = default_arch()
        self.emulator = _built_emulator(self.arch)
        with self._connect_shell() as theirs:
            bash = subprocess.Popen(["bash"], cwd=self.folder,
                                    stdin=theirs.fileno(),
                                    stdout=theirs.fileno())
        self._resources.enter_context(bash)
        self._resources.callback(bash.kill)

    @staticmethod
    def obstacle(arch: Arch, equipment: Equipment = Equipment()) -> str | None:
        if not arch.is_native:
            return f"this machine is no {arch.name}"
        if not has_pmu():
            return "this machine has no PMU"
        if equipment.trace_pmu and not any(
                PMU_FOLDER.glob(equipment.trace_pmu)):
            return f"this machine has no {equipment.trace_pmu} PMU"
        if equipment.kvm and not os.access("/dev/kvm", os.R_OK | os.W_OK):
            return "this machine has no KVM that this user may open"
        if os.geteuid() and paranoia() > 1:
            return "kernel.perf_event_paranoid is above 1"
        return None


def paranoia() -> int:
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def _built_emulator(arch: Arch) -> Path:
    return QemuBuild(paths.build_dir()).objects / arch.emulator
