# SPDX-License-Identifier: GPL-2.0-or-later
"""What to run, and in what kind of guest."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .apt.suites import Suite
from .arch import ARCHES, Arch, default_arch
from .image import extra_packages
from .run import limits, network
from .util import elf
from .util.report import Error

HOST_FILES = ("all", "data", "none")


@dataclass(frozen=True)
class Profiler:
    """What scripts/profile adds to a deterministic guest."""

    # QEMU's end of the socket of profile/link.py
    descriptor: int
    # The guest sees this folder, and leaves files there.
    results: Path
    has_focus: bool
    is_user_only: bool


@dataclass(frozen=True)
class GuestConfig:
    """The options of scripts/run; docs/running.rst describes them."""

    command: Sequence[str]
    arch: Arch = field(default_factory=default_arch)
    cwd: Path = field(default_factory=Path.cwd)
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    kill_after: float = 10
    # Rows and columns of a terminal for the command, in place of pipes.
    terminal: tuple[int, int] | None = None
    deterministic: bool = False

    packages: Sequence[str] = ()
    host_files: str | None = None
    shares: Sequence[Path] = ()
    sysroot: Path | None = None
    excludes: Sequence[str] = ()
    # Each as [ADDRESS:]HOST:GUEST
    ports: Sequence[str] = ()
    profiler: Profiler | None = None

    accel: str = "tcg"
    cpu: str | None = None
    vcpus: int = 1
    memory: str = "1G"
    # Properties of -device vpmu as KEY=VALUE, or None for no device.
    device: Sequence[str] | None = ()
    qemu: Path | None = None
    qemu_args: Sequence[str] = ()
    qmp: Path | None = None
    gdb: str | None = None
    cold_boot: bool = False

    kernel: Path | None = None
    modules: Path | None = None
    kernel_args: Sequence[str] = ()
    loads_trace_drivers: bool = True
    console_log: Path | None = None
    # A name in apt/suites.py, or None to go by the packages
    debian: str | None = None

    @property
    def suite(self) -> Suite:
        return extra_packages.suite_of(self.arch, self.packages, self.debian)

    @property
    def needs_full_qemu(self) -> bool:
        """It may use more than the one board and its few devices."""
        return bool(self.accel != "tcg" or self.qemu_args or self.qmp)

    @property
    def visible_host_files(self) -> str:
        if self.host_files or self.deterministic and not self.profiler:
            return self.host_files or "none"
        native = self.arch.is_native and not (self.sysroot or self.packages)
        return "all" if native else "data"

    @property
    def works_in_place(self) -> bool:
        """It is deterministic, but has the host's files and not a copy."""
        return self.deterministic and (self.visible_host_files != "none" or
                                       bool(self.profiler))

    @property
    def memory_bytes(self) -> int:
        number = self.memory.upper().rstrip("MGT")
        unit = self.memory.upper().removeprefix(number) or "M"
        return int(float(number) * (1 << 20 + 10 * "MGT".index(unit)))

    def device_property(self, name: str) -> str:
        """Its last setting, for a property whose default is auto."""
        settings = dict(setting.partition("=")[::2]
                        for text in self.device or ()
                        for setting in text.split(","))
        return settings.get(name, "auto")

    def check(self) -> None:
        """Refuse what cannot work, before any slow set-up."""
        if not self.command:
            raise Error("there is no command to run")
        limits.check_vcpus(self.vcpus, self.arch)
        if self.timeout is not None and not 0 < self.timeout < 1e9:
            raise Error("the time-out must be a positive number of seconds")
        if not 0 <= self.kill_after < 1e9:
            raise Error("--kill-after takes a number of seconds, 0 or more")
        if not re.fullmatch(r"[0-9]{1,18}((\.[0-9]+)?[MGTmgt])?", self.memory):
            raise Error(f"'{self.memory}' is no memory size; try 512M or 2G")
        limits.check_memory(self.memory, self.memory_bytes,
                            has_own_kernel=bool(self.kernel))
        if self.gdb:
            limits.check_gdb(self.gdb)
        if self.qmp:
            limits.check_socket("--qmp", self.qmp)
        if self.console_log:
            limits.check_output("--console-log", self.console_log)
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise Error(f"'{name}' cannot name an environment variable")
        if self.modules and not self.kernel:
            raise Error("--modules needs the --kernel that they belong to")
        if self.qemu and not (self.qemu.is_file() and
                              os.access(self.qemu, os.X_OK)):
            raise Error(f"the emulator {self.qemu} is not an executable file")
        if self.accel == "kvm" and not self.arch.is_native:
            raise Error(f"KVM cannot run {self.arch.name} on this host")
        for name in self.packages:
            if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+(/[a-z-]+)?", name):
                raise Error(f"'{name}' cannot name a Debian package")
        extra_packages.suites_for(self.packages, self.debian)
        if self.deterministic:
            self._check_determinism()
        elif self.excludes:
            raise Error("--exclude needs --deterministic")
        for pattern in self.excludes:
            if os.path.normpath(pattern) in (".", "..", "/"):
                raise Error(f"--exclude '{pattern}' names no file to hide")
        network.check(self.ports)
        self._check_files()
        self._check_program()

    def _check_determinism(self) -> None:
        obstacles: dict[str, object] = {
            "--accel kvm: the host's CPU sets the pace": self.accel != "tcg",
            "the host's counters: they measure a real CPU":
                self.device_property("source") not in ("auto", "tcg"),
            "--shell: keys arrive at any time": self.terminal,
            "--gdb: it stops the guest at any time": self.gdb,
            "--port: packets arrive at any time": self.ports,
            "--share: only the current folder is copied into the guest, "
            "unless you add --host-files all or data":
                self.shares and not self.works_in_place,
        }
        for option in ("-icount", "-rtc", "-seed", "-smp", "-accel"):
            obstacles[f"{option} in --qemu-args: it sets that itself"] = (
                {option, f"-{option}"} & set(self.qemu_args))
        for obstacle, is_present in obstacles.items():
            if is_present:
                subject = "a profile" if self.profiler else "--deterministic"
                raise Error(f"{subject} cannot work with {obstacle}")

    def _check_files(self) -> None:
        for folder in (self.cwd, *self.shares, self.sysroot, self.modules):
            if folder and not folder.is_dir():
                raise Error(f"{folder} is not a folder")
        if self.visible_host_files not in HOST_FILES:
            raise Error(f"--host-files takes one of {', '.join(HOST_FILES)}")
        if self.visible_host_files == "all":
            if not self.arch.is_native:
                raise Error(f"the host's programs cannot run on "
                            f"{self.arch.name}; use --host-files data")
            if self.sysroot:
                raise Error("--sysroot and --host-files all both supply the "
                            "libraries; choose one")
            if self.packages:
                raise Error("--package needs the guest's own /usr, which "
                            "--host-files all covers; choose one")

    def _check_program(self) -> None:
        # A shell would take a foreign program for a script.
        program = self.command[0]
        if "/" not in program or os.path.isabs(program):
            return
        machine = elf.machine(self.cwd / program)
        for arch in ARCHES.values():
            if machine == arch.elf_machine and arch != self.arch:
                raise Error(f"{program} is an {arch.name} program; "
                            f"add --arch {arch.name}")
