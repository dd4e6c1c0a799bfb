# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run"""

import argparse
from dataclasses import replace

from ..build import project
from ..config import GuestConfig
from ..guest import Guest
from ..image import userland
from ..run import bare_metal
from ..run.events import event_list
from ..run.events.event_names import EventNames
from ..run.launcher import Launcher
from ..util import paths, process
from ..util.report import FAILURE_STATUS, Error
from . import guest_options

_TOUR = ["sh", f"{userland.IMAGE}/tour.sh", paths.RUN_COMMAND]
_SHELL = ["bash"]


def _parser() -> argparse.ArgumentParser:
    parser = guest_options.Parser(
        prog=paths.RUN_COMMAND, allow_abbrev=False,
        usage="%(prog)s [options] [-- COMMAND...]",
        description="Run COMMAND as root in a throwaway Debian guest that has "
        "a PMU, in the current folder. With no command, show a short tour.",
        epilog="The exit status is COMMAND's, or 124 for a time-out, or "
        f"{FAILURE_STATUS} if the guest could not run it to its end.")
    parser.add_argument("--version", action="store_true",
                        help="name the QEMU, kernel and perf in use")
    parser.add_argument("--list-events", action="store_true",
                        help="list the events that work on the chosen "
                        "machine, with their quality")
    guest_options.add_to(parser)
    return parser


def _config(options: argparse.Namespace) -> GuestConfig:
    config = guest_options.config_of(options)
    if options.list_events and (options.no_device or options.command or
                                options.shell or options.gdb):
        raise Error("--list-events takes no command, --shell, --gdb or "
                    "--no-device")
    if options.command:
        return config
    return (replace(config, command=_SHELL) if options.shell
            else replace(config, command=_TOUR, host_files="none"))


def _print_versions(config: GuestConfig) -> None:
    launcher = Launcher(replace(config, deterministic=False))
    qemu = process.capture([launcher.emulator, "--version"],
                           "cannot run QEMU").splitlines()[0]
    print(f"vpmu {project.version()}")
    print(qemu)
    print(f"Linux {launcher.kernel.release}")
    print(f"perf {launcher.userland.perf_version}")


def main(arguments: list[str]) -> int:
    options = guest_options.parse(_parser(), arguments)
    if bare := guest_options.bare_metal_of(options,
                                           guest_options.config_of(options)):
        with guest_options.checked(bare[0]), bare_metal.started(*bare) as qemu:
            return bare_metal.wait(qemu, bare[0])
    config = _config(options)
    if options.version:
        _print_versions(config)
        return 0
    with guest_options.checked(config):
        if options.list_events:
            event_list.show(config)
            return 0
        with Guest(config, stdin=0, stdout=1, stderr=2,
                   edit_qemu_line=EventNames(config).rename) as guest:
            return guest_options.attend(guest)
