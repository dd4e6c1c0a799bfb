# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/test"""

import argparse
import os
import time

from ..apt import host_packages
from ..arch import ARCHES
from ..dev.testing import suites
from ..dev.testing.tally import Tally
from ..util.report import Error, say


def main(arguments: list[str]) -> int:
    available = suites.available(extended=True)
    parser = argparse.ArgumentParser(
        prog="scripts/test",
        usage="%(prog)s [--all] [SUITE...] [-- PYTEST-OPTION...]",
        description="Set up what is missing, then run the linters and tests.")
    parser.add_argument("suites", metavar="SUITE", nargs="*",
                        help=f"{', '.join(available)} (default: all; from "
                        "debug-tcg on only with --all)")
    parser.add_argument("--all", action="store_true",
                        default=bool(os.environ.get("VPMU_SLOW_TESTS")),
                        help="run the extended tests too")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:split])
    chosen = options.suites or suites.available(extended=options.all)
    for name in chosen:
        if name not in available:
            parser.error(f"no suite '{name}'; there are "
                         f"{', '.join(available)}")

    host_packages.require("build", "full", "guest", "test", "manual",
                          "package", *ARCHES)
    pytest_arguments = [*([] if options.all else ["-m", "not extended"]),
                        *arguments[split + 1:]]
    tally = Tally()
    for name in chosen:
        print(f"=== {name}", flush=True)
        start = time.monotonic()
        try:
            suites.run(name, pytest_arguments, tally)
        except Error as error:
            # The other suites need the same set-up.
            say(str(error))
            tally.failed.append(f"{name}: cannot set up")
            break
        print(f"=== {name} took {time.monotonic() - start:.0f} s", flush=True)
    if not options.all:
        print("The extended tests were left out; --all runs them too.")
    print(tally.summary())
    return 1 if tally.failed else 0
