# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/check-host"""

import argparse
import tempfile
import textwrap
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..apt import host_packages
from ..arch import default_arch
from ..build import project
from ..check import checks, firmware, machine
from ..check.checks import Verdict
from ..check.trial import Runner
from ..util import paths
from ..util.report import Error, say
from . import guest_options

_NO_PMU_STATUS = 77
_NAME_WIDTH, _STATE_WIDTH = 24, 8


def _parser() -> argparse.ArgumentParser:
    parser = guest_options.Parser(
        prog=f"{paths.COMMAND_PREFIX}check-host",
        description="Try each use of this machine's counters and trace on a "
        "small guest. It changes no setting. The status is 0 if all that the "
        "machine has works, 1 if something is wrong, and 77 if it has no PMU.")
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", type=Path,
        default=Path("vpmu-host-report.txt"),
        help="the report, which has no personal data (default: %(default)s)")
    add("--timeout", metavar="SECONDS", type=float, default=20,
        help="for each guest (default: %(default)s)")
    add("--qemu", metavar="PROGRAM", type=Path,
        help="use this emulator, and build none")
    return parser


def _verdicts(options: argparse.Namespace) -> Iterator[tuple[str, Verdict]]:
    arch = default_arch()
    emulator = options.qemu or project.emulator(arch)
    with tempfile.TemporaryDirectory(prefix="vpmu-") as folder:
        if paths.IS_INSTALLED:
            image = paths.ROOT / "libexec" / firmware.NAME
        else:
            if not options.qemu:
                host_packages.require("guest")
            image = firmware.build(arch, Path(folder))
        runner = Runner(arch, image, partial(
            machine.launch, emulator.absolute(), options.timeout))
        for check in checks.checks_for(arch):
            yield check.name, checks.verdict_on(runner, check)


def _row(name: str, verdict: Verdict) -> str:
    return textwrap.fill(
        f"{name:{_NAME_WIDTH}}{verdict.state:{_STATE_WIDTH}}{verdict.detail}",
        width=79, subsequent_indent=" " * (_NAME_WIDTH + _STATE_WIDTH))


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if not 0 < options.timeout < 1e6:
        raise Error("--timeout takes a positive number of seconds")
    if options.qemu and not options.qemu.is_file():
        raise Error(f"the emulator {options.qemu} is not a file")
    if not machine.has_pmu():
        print("This machine has no PMU, as most virtual machines have none. "
              "source=tcg and\nsource=none work without one.")
        return _NO_PMU_STATUS

    status = 0
    with options.output.open("w") as report:
        print(f"vpmu: {project.version()}", *(
            f"{name}: {value}" for name, value in machine.facts().items()),
            "", sep="\n", file=report)
        for name, verdict in _verdicts(options):
            print(_row(name, verdict), flush=True)
            print(_row(name, verdict), file=report, flush=True)
            status |= verdict.state == "wrong"
    say(f"the report is {options.output}")
    return status
