# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/record"""

import argparse
import os
import shlex
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ..apt import host_packages
from ..record import launching, reports, request
from ..record.monitor import LibvirtMonitor, Monitor, QemuGone, SocketMonitor
from ..record.naming import Namer
from ..record.perf_file import PerfFile, Stack
from ..record.request import GivenSymbols
from ..record.session import Session, guarded_name
from ..record.top import Top
from ..record.watching import Watcher
from ..util import paths
from ..util.report import Error, say
from . import guest_options

_ROWS_AT_END = 5
_CRASHES = {"panic": "the guest has panicked",
            "watchdog": "a watchdog has expired",
            "reset": "the guest has reset its machine"}


def _parser() -> argparse.ArgumentParser:
    parser = guest_options.Parser(
        prog=f"{paths.COMMAND_PREFIX}record", allow_abbrev=False,
        usage="%(prog)s --qmp SOCKET | --domain NAME [options] "
        "[-- COMMAND...]\n"
        f"       %(prog)s [options] -- QEMU... | {paths.RUN_COMMAND}...",
        description="Profile a virtual machine from outside, into a perf.data "
        "and a flame graph. It attaches until Ctrl-C, or for as long as "
        "COMMAND runs on the host. Or it starts the machine, and records from "
        "the first instruction.")
    parser.add_argument("command", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)
    group = parser.add_argument_group("the machine")
    add = group.add_mutually_exclusive_group().add_argument
    add("--qmp", metavar="SOCKET", type=Path, help="QEMU's QMP socket")
    add("--domain", metavar="NAME", help="a domain of libvirt's")
    add("-i", "--input", metavar="FILE", type=Path,
        help="record nothing, and report on this file of an earlier session")
    group.add_argument("--connect", metavar="URI", help="as for virsh")
    request.add_options(parser)
    add = parser.add_argument_group("the results").add_argument
    add("-o", "--output", metavar="FILE", type=Path, default=Path("perf.data"),
        help="the other files go beside it (default: %(default)s)")
    add("--duration", metavar="SECONDS", type=float,
        help="stop after this long")
    add("--top", action="store_true",
        help="show the busiest functions each second")
    return parser


def _check(options: argparse.Namespace) -> None:
    if not (options.qmp or options.domain or options.input or options.command):
        raise Error("name a machine with --qmp or --domain, or give the "
                    "command that starts one")
    if options.connect and not options.domain:
        raise Error("--connect needs --domain")
    if options.input and options.command:
        raise Error("--input takes no command")
    if options.duration is not None and not 0 < options.duration < 1e9:
        raise Error("--duration takes a positive number of seconds")
    if options.top and options.overwrite:
        raise Error("--top needs the samples that --overwrite holds back")


class _Ending:
    """What ends a recording, besides the guest."""

    def __init__(self, options: argparse.Namespace,
                 child: subprocess.Popen[bytes] | None) -> None:
        self._deadline = time.monotonic() + (options.duration or 1e9)
        self._child = child
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._end_now)

    def _end_now(self, *_: object) -> None:
        self._deadline = 0

    def has_come(self) -> bool:
        return time.monotonic() >= self._deadline or (
            self._child is not None and self._child.poll() is not None)


@contextmanager
def _new_file(path: Path) -> Iterator[tuple[int, Path]]:
    """Give a draft's descriptor and path. One that is not renamed goes."""
    if path.exists() and not path.is_file():
        raise Error(f"{path} is not a regular file")
    try:
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".vpmu-")
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    try:
        yield descriptor, Path(name)
    finally:
        os.close(descriptor)
        Path(name).unlink(missing_ok=True)


def _record(options: argparse.Namespace, given: GivenSymbols) -> int:
    def connect() -> Monitor:
        return (LibvirtMonitor(options.domain, options.connect)
                if options.domain else SocketMonitor(options.qmp))

    def goes_on(fresh: Counter[Stack]) -> bool:
        if options.top:
            top.show(fresh, watcher.linux.functions)
        return not ending.has_come()

    attaches = bool(options.qmp or options.domain)
    top = Top(given.images)
    child = None
    with ExitStack() as stack:
        enter = stack.enter_context
        descriptor, draft = enter(_new_file(options.output))
        if attaches:
            name = enter(guarded_name(connect))
            monitor = connect()
        else:
            name = "record-launched"
            child, monitor = enter(launching.machine(
                options.command,
                Path(enter(tempfile.TemporaryDirectory(prefix="vpmu-")),
                     "qmp")))
        enter(closing(monitor))
        wanted = request.session_options(options, monitor)
        watcher = Watcher(monitor, given.kernel, may_pause=not attaches)
        ending = _Ending(options, child)
        enter(watcher.looking_out(name, stays=request.is_user_only(wanted)))

        session = enter(Session(monitor, name))
        session.create(descriptor, wanted)
        # As perf does, and only now that nothing is wrong with the request.
        if options.output.exists():
            options.output.replace(f"{options.output}.old")
        draft.replace(options.output)
        session.start()
        if not attaches:
            # A short-lived guest can end QEMU before that has answered.
            with suppress(QemuGone):
                monitor.execute("cont")
        elif options.command:
            child = enter(launching.running(options.command))
        else:
            say("recording; press Ctrl-C to stop")
        if not ending.has_come():
            ending = _Ending(options, child)
        file = PerfFile(descriptor)
        watcher.watch(session, file, "x-tasks" in wanted, goes_on)
        if child and not attaches and not watcher.state:
            child.wait()
        status = (child.poll() or 0) if child else 0

    if "crash" in watcher.state:
        say(_CRASHES[watcher.state["crash"]])
    _report(options.output, file, watcher.weights,
            Namer(watcher.linux.functions, given.images),
            request.unit_of(wanted), wanted.get("trace", False) and
            options.overwrite)
    if "error" in watcher.state:
        raise Error(watcher.state["error"])
    return status if status >= 0 else 128 - status


def _report(profile: Path, file: PerfFile, weights: Counter[Stack],
            namer: Namer, unit: str, lists_branches: bool) -> None:
    if file.lost:
        say(f"warning: {file.lost:,} samples or pieces of trace were lost; "
            "try a larger --buffer-size")
    listing = reports.keep_symbols(profile, weights, namer)
    if weights:
        graph = reports.beside(profile, ".svg")
        graph.write_text(reports.flame_graph_of(weights, namer, profile.name,
                                                unit))
        say(f"{file.samples:,} samples\n" +
            reports.table_of(weights, namer, _ROWS_AT_END))
        say(f"the flame graph is {graph}; for more, run\n  " + shlex.join([
            f"{paths.COMMAND_PREFIX}perf", "report", f"--input={profile}",
            *([f"--kallsyms={listing}"] if listing else [])]))
    elif not file.has_trace:
        say(f"{profile} has no sample of its first event")
    if lists_branches:
        branches = reports.beside(profile, ".branches")
        reports.write_private(branches,
                              "".join(reports.last_branches(profile, namer)))
        say(f"the last branches are in {branches}")
    elif file.has_trace:
        say("to decode the trace, run\n  " + shlex.join([
            f"{paths.COMMAND_PREFIX}perf", "script", "--itrace=b",
            f"--input={profile}"]))


def main(arguments: list[str]) -> int:
    options = guest_options.parse(_parser(), arguments)
    _check(options)
    if not paths.IS_INSTALLED:
        host_packages.require("record")
    given = GivenSymbols(options)
    if not options.input:
        return _record(options, given)
    with open(options.input, "rb") as earlier:
        file = PerfFile(earlier.fileno())
        weights = file.take()
    _report(options.input, file, weights,
            Namer(given.kernel.functions if given.kernel else (),
                  given.images), "its first event", file.has_trace)
    return 0
