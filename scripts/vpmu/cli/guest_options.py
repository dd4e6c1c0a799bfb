# SPDX-License-Identifier: GPL-2.0-or-later
"""What scripts/run and scripts/profile have in common."""

import argparse
import os
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ..apt import lock, suites
from ..arch import ARCHES, default_arch
from ..config import HOST_FILES, GuestConfig
from ..guest import Guest, GuestError, GuestInterrupted
from ..run import cpu_models, terminal
from ..run.bare_metal import BareImage
from ..util.report import Error, say


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse's own status, 2, could pass for the command's.
        raise Error(f"{message} (see {self.prog} --help)")


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)
    add = parser.add_argument_group("the command").add_argument
    add("-e", "--env", metavar="NAME[=VALUE]", action="append", default=[],
        help="set a variable, or pass on the host's")
    add("--timeout", metavar="SECONDS", type=float,
        help="give up after this long, boot included")
    add("--kill-after", metavar="SECONDS", type=float,
        default=GuestConfig.kill_after,
        help="how long COMMAND may take to end after a time-out or a signal "
        "(default: %(default)s)")
    add("--shell", action="store_true",
        help="run COMMAND, or bash, on an interactive terminal")
    add("--deterministic", action="store_true",
        help="make all counts repeat, the kernel's too; without "
        "--host-files, the guest works on a copy of the current folder, and "
        "its changes come back at the end")
    add("--exclude", metavar="PATTERN", action="append", default=[],
        help="hide files from a deterministic guest, as .gitignore would")
    add("--port", metavar="[ADDRESS:]HOST:GUEST", action="append", default=[],
        help="forward a TCP port of the host, by default on 127.0.0.1, to a "
        "server in the guest")
    add("--debian", choices=suites.SUITES, metavar="SUITE",
        help="take the guest's kernel, perf and packages from "
        f"{', '.join(suites.SUITES)} (default: {suites.BASE.name})")
    lock.add_option(add)
    add("--package", metavar="NAME", action="append", default=[],
        help="add a Debian package, such as rr, to the guest")
    add("--share", metavar="FOLDER", type=Path, action="append", default=[],
        help="share another folder read-write")
    add("--host-files", choices=HOST_FILES,
        help="what else of the host the guest may read: everything (default "
        "on the host's architecture), all but /usr and /etc (default "
        "otherwise), or nothing")
    add("--sysroot", metavar="FOLDER", type=Path,
        help="take the loader and libraries of dynamic programs from here")

    add = parser.add_argument_group("the machine").add_argument
    add("--arch", choices=ARCHES, default=default_arch().name,
        help="default: %(default)s")
    add("--cpu", metavar="MODEL", help="as for QEMU's -cpu (default: " +
        " or ".join(arch.default_cpu for arch in ARCHES.values()) + ")")
    add("--vcpus", metavar="N", type=int, default=GuestConfig.vcpus,
        help="default: %(default)s")
    add("--memory", metavar="SIZE", default=GuestConfig.memory,
        help="default: %(default)s")
    add("--accel", choices=("tcg", "kvm"), default=GuestConfig.accel,
        help="default: %(default)s")
    add("--device", metavar="KEY=VALUE,...", action="append", default=[],
        help="properties of -device vpmu")
    add("--timing", action="store_true",
        help="take cycles from a model of the core: --device timing=model")
    add("--no-device", action="store_true", help="leave the device out")
    add("--qmp", metavar="SOCKET", type=Path,
        help="serve QMP on this Unix socket")
    add("--qemu-args", metavar="'ARG...'", action="append", default=[],
        help="more arguments for QEMU, split as a shell would")
    add("--qemu", metavar="PROGRAM", type=Path,
        help="use this emulator and build none")
    add("--cold-boot", action="store_true",
        help="neither use a saved boot nor save this one")

    add = parser.add_argument_group(
        "bare metal", "These take the place of Linux and of COMMAND."
        ).add_mutually_exclusive_group().add_argument
    add("--image", metavar="FILE", type=Path,
        help="run what QEMU's -kernel takes, such as an ELF or Multiboot file")
    add("--firmware", metavar="FILE", type=Path,
        help="run what QEMU's -bios takes")

    add = parser.add_argument_group("the kernel").add_argument
    add("--kernel", metavar="IMAGE", type=Path,
        help="boot this kernel; see scripts/guest/kernel.config")
    add("--modules", metavar="FOLDER", type=Path,
        help="its modules: the INSTALL_MOD_PATH of make modules_install")
    add("--kernel-args", metavar="'ARG...'", action="append", default=[],
        help="add to the kernel's command line")
    add("--console-log", metavar="FILE", type=Path,
        help="write the kernel's console here")
    add("--gdb", metavar="PORT|SOCKET",
        help="wait for gdb on a local TCP port or a Unix socket")


def _attach_values(arguments: list[str]) -> list[str]:
    """argparse takes a value such as -S for an option, unless = ties it."""
    attached: list[str] = []
    for index, word in enumerate(arguments):
        if word == "--":
            return attached + arguments[index:]
        if attached[-1:] == ["--qemu-args"]:
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _environment(settings: list[str]) -> dict[str, str]:
    variables = {}
    for setting in settings:
        name, has_value, value = setting.partition("=")
        if not has_value and name not in os.environ:
            raise Error(f"--env {name}: the host has no such variable")
        variables[name] = value if has_value else os.environ[name]
    return variables


def _reopen_closed_streams() -> None:
    """Or the next file that we open would take such a stream's place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def parse(parser: argparse.ArgumentParser,
          arguments: list[str]) -> argparse.Namespace:
    _reopen_closed_streams()
    options = parser.parse_args(_attach_values(arguments))
    if options.command[:1] == ["--"]:
        del options.command[0]
    return options


def config_of(options: argparse.Namespace) -> GuestConfig:
    if options.no_device and options.timing:
        raise Error("--timing needs the device that --no-device leaves out")
    device = ["timing=model"] * options.timing + options.device
    if options.no_device and device:
        raise Error("--device sets properties of what --no-device leaves out")
    try:
        qemu_args = [word for text in options.qemu_args
                     for word in shlex.split(text)]
    except ValueError as error:
        raise Error(f"--qemu-args: {error}") from error
    return GuestConfig(
        command=options.command, arch=ARCHES[options.arch],
        env=_environment(options.env), timeout=options.timeout,
        kill_after=options.kill_after,
        terminal=terminal.size() if options.shell else None,
        deterministic=options.deterministic, packages=options.package,
        host_files=options.host_files, shares=options.share,
        sysroot=options.sysroot, excludes=options.exclude, ports=options.port,
        accel=options.accel, cpu=options.cpu, vcpus=options.vcpus,
        memory=options.memory, device=None if options.no_device else device,
        qemu=options.qemu, qemu_args=qemu_args, qmp=options.qmp,
        gdb=options.gdb, kernel=options.kernel, modules=options.modules,
        kernel_args=options.kernel_args, console_log=options.console_log,
        cold_boot=options.cold_boot, debian=options.debian)


def bare_metal_of(options: argparse.Namespace,
                  config: GuestConfig) -> tuple[GuestConfig, BareImage] | None:
    """The image's name stands for the command in the result."""
    if not (path := options.image or options.firmware):
        return None
    image = BareImage(path, bool(options.firmware))
    image.check(config)
    device = config.device
    if device is not None and config.device_property("revision") == "auto":
        device = ["revision=latest", *device]
    return replace(config, command=[path.name], device=device), image


@contextmanager
def checked(config: GuestConfig) -> Iterator[None]:
    """Refuse what cannot work, and explain a guest's failure in the block."""
    config.check()
    if not config.qemu:
        cpu_models.check(config)
    try:
        yield
    except GuestInterrupted as interruption:
        if interruption.number == signal.SIGINT:
            raise KeyboardInterrupt from None
        raise SystemExit(interruption.status) from None
    except GuestError:
        # The emulator may have been built only now.
        cpu_models.check(config)
        raise


def attend(guest: Guest) -> int:
    """Pass on signals and the terminal, and return the command's status."""
    config = guest.config
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda got, _: guest.interrupt(got))
    if config.gdb:
        colon = ":" if config.gdb.isdigit() else ""
        say(f"waiting for gdb: target remote {colon}{config.gdb}")
    with (terminal.handed_over(guest.resize) if config.terminal
          else nullcontext()):
        return guest.wait()
