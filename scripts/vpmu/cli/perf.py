# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/perf"""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..apt import suites
from ..arch import default_arch
from ..image import userland
from ..perf import symbols
from ..util.report import Error, say

_OUTPUT_OPTION = re.compile(r"(?:-o|--output=?)(.*)", re.DOTALL)
_INPUT_OPTION = re.compile(r"^(?:-i|--input=)")
_READERS = {"annotate", "diff", "inject", "report", "script"}


def _output_of(arguments: Sequence[str]) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], ""]):
        if "inject" in arguments and (found := _OUTPUT_OPTION.fullmatch(word)):
            return found[1] or following
    return None


def _inputs_of(arguments: Sequence[str]) -> list[Path]:
    """Any argument that names a profile, whichever option it belongs to."""
    def profiles(names: Sequence[str]) -> list[Path]:
        return list(filter(None, map(symbols.profile_at, names)))

    output = _output_of(arguments)
    names = [_INPUT_OPTION.sub("", word) for word in arguments
             if word != output]
    named = profiles(names)
    if "diff" in arguments and len(named) < 2:
        return (named or profiles(["perf.data.old"])) + profiles(["perf.data"])
    return named or profiles([] if "-" in names else ["perf.data"])


def _perf(root: Path, view: Path, arguments: Sequence[str],
          stdin: int | None) -> int:
    """It runs on its own loader and libraries, whatever the host has."""
    arch = default_arch()
    libraries = root / "usr/lib" / arch.triplet
    perf = subprocess.Popen(
        [libraries / os.path.basename(arch.loader), "--library-path",
         libraries, "--preload", userland.GUEST_VIEW, "--argv0",
         "perf", root / "usr/bin/perf", "--buildid-dir", view / "build-ids",
         *arguments], stdin=stdin, close_fds=False,
        env={"PERF_EXEC_PATH": str(root / "usr/lib/perf-core"),
             "PYTHONHOME": str(root / "usr"), **os.environ,
             "VPMU_GUEST_VIEW": str(view)})
    # The terminal sends perf its own SIGINT.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda got, _: perf.send_signal(got))
    status = perf.wait()
    return status if status >= 0 else 128 - status


def _take_suite(arguments: list[str]) -> suites.Suite:
    """Remove a leading --debian SUITE, the one option that is not perf's."""
    if not arguments or arguments[0].partition("=")[0] != "--debian":
        return suites.BASE
    name = arguments.pop(0).partition("=")[2]
    if not name and arguments:
        name = arguments.pop(0)
    if name not in suites.SUITES:
        raise Error(f"--debian takes one of {', '.join(suites.SUITES)}")
    return suites.SUITES[name]


def main(arguments: list[str]) -> int:
    root = userland.unpacked(
        userland.debian_userland(default_arch(), _take_suite(arguments)))
    inputs = _inputs_of(arguments)
    for profile in inputs if _READERS.intersection(arguments) else ():
        if not symbols.folder_of(profile).exists():
            say(f"warning: no guest has kept symbols beside {profile}, so "
                "kernel and JIT addresses get no names")
    with tempfile.TemporaryDirectory(prefix="vpmu-") as view:
        symbols.gather(inputs, Path(view))
        # perf would take any pipe for its input, as a CI job's stdin often is.
        status = _perf(root, Path(view), arguments,
                       subprocess.DEVNULL if inputs and not os.isatty(0)
                       else None)
    if inputs and (output := symbols.profile_at(_output_of(arguments) or "")):
        symbols.share(inputs[0], output)
    return status
