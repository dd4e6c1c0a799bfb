# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run"""

import argparse
import os
import shlex
import signal
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ..arch import ARCHES, default_arch
from ..build import project
from ..config import HOST_FILES, GuestConfig
from ..guest import Guest, GuestError, GuestInterrupted
from ..image import userland
from ..run import cpu_models, terminal
from ..run.events import event_list
from ..run.events.event_names import EventNames
from ..run.launcher import Launcher
from ..util import paths, process
from ..util.report import FAILURE_STATUS, Error, say

_TOUR = ["sh", f"{userland.IMAGE}/tour.sh", paths.RUN_COMMAND]
_SHELL = ["bash"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse's own status, 2, could pass for the command's.
        raise Error(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog=paths.RUN_COMMAND, allow_abbrev=False,
        usage="%(prog)s [options] [-- COMMAND...]",
        description="Run COMMAND as root in a throwaway Debian guest that has "
        "a PMU, in the current folder. With no command, show a short tour.",
        epilog="The exit status is COMMAND's, or 124 for a time-out, or "
        f"{FAILURE_STATUS} if the guest could not run it to its end.")
    parser.add_argument("command", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)
    parser.add_argument("--version", action="store_true",
                        help="name the QEMU, kernel and perf in use")
    parser.add_argument("--list-events", action="store_true",
                        help="list the events that work on the chosen "
                        "machine, with their quality")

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
        help="make all counts repeat, the kernel's too; the guest works on "
        "a copy of the current folder, and its changes come back at the end")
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
    return parser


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


def _config(options: argparse.Namespace) -> GuestConfig:
    if options.no_device and options.timing:
        raise Error("--timing needs the device that --no-device leaves out")
    if options.timing:
        options.device.insert(0, "timing=model")
    if options.no_device and options.device:
        raise Error("--device sets properties of what --no-device leaves out")
    if options.list_events and (options.no_device or options.command or
                                options.shell or options.gdb):
        raise Error("--list-events takes no command, --shell, --gdb or "
                    "--no-device")
    try:
        qemu_args = [word for text in options.qemu_args
                     for word in shlex.split(text)]
    except ValueError as error:
        raise Error(f"--qemu-args: {error}") from error

    command = options.command
    if command[:1] == ["--"]:
        command = command[1:]
    host_files = options.host_files
    if not command and not options.shell:
        command, host_files = _TOUR, "none"
    return GuestConfig(
        command=command or _SHELL, arch=ARCHES[options.arch],
        env=_environment(options.env), timeout=options.timeout,
        kill_after=options.kill_after,
        terminal=terminal.size() if options.shell else None,
        deterministic=options.deterministic, packages=options.package,
        host_files=host_files, shares=options.share, sysroot=options.sysroot,
        accel=options.accel, cpu=options.cpu, vcpus=options.vcpus,
        memory=options.memory,
        device=None if options.no_device else options.device,
        qemu=options.qemu, qemu_args=qemu_args, qmp=options.qmp,
        gdb=options.gdb, kernel=options.kernel, modules=options.modules,
        kernel_args=options.kernel_args, console_log=options.console_log,
        cold_boot=options.cold_boot)


def _print_versions(config: GuestConfig) -> None:
    launcher = Launcher(replace(config, deterministic=False))
    qemu = process.capture([launcher.emulator, "--version"],
                           "cannot run QEMU").splitlines()[0]
    print(f"vpmu {project.version()}")
    print(qemu)
    print(f"Linux {launcher.kernel.release}")
    print(f"perf {launcher.userland.perf_version}")


def _reopen_closed_streams() -> None:
    """Or the next file that we open would take such a stream's place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _run(config: GuestConfig) -> int:
    with Guest(config, stdin=0, stdout=1, stderr=2,
               edit_qemu_line=EventNames(config).rename) as guest:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda got, _: guest.interrupt(got))
        if config.gdb:
            colon = ":" if config.gdb.isdigit() else ""
            say(f"waiting for gdb: target remote {colon}{config.gdb}")
        with (terminal.handed_over(guest.resize) if config.terminal
              else nullcontext()):
            return guest.wait()


def main(arguments: list[str]) -> int:
    _reopen_closed_streams()
    options = _parser().parse_args(_attach_values(arguments))
    config = _config(options)
    if options.version:
        _print_versions(config)
        return 0

    config.check()
    if not config.qemu:
        cpu_models.check(config)
    try:
        if options.list_events:
            event_list.show(config)
            return 0
        return _run(config)
    except GuestInterrupted as interruption:
        if interruption.number == signal.SIGINT:
            raise KeyboardInterrupt from None
        return interruption.status
    except GuestError:
        # The emulator may have been built only now.
        cpu_models.check(config)
        raise
