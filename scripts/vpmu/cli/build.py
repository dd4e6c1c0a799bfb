# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/build"""

import argparse
import os

from ..apt import lock
from ..arch import ARCHES
from ..build import project, qemu_source
from ..util import paths
from ..util.report import say


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/build",
        description="Build QEMU with the vpmu device into build/bin.")
    parser.add_argument("--arch", choices=ARCHES, action="append",
                        help="build only this emulator (default: both)")
    parser.add_argument(
        "--qemu-source", metavar="PATH",
        help=f"use this QEMU {qemu_source.SERIES} tree, git clone or tarball "
        f"from now on; '{qemu_source.DEBIAN}' goes back to Debian's source")
    lock.add_option(parser.add_argument)
    options = parser.parse_args(arguments)

    origin = options.qemu_source
    if origin not in (None, qemu_source.DEBIAN):
        origin = os.path.abspath(origin)
    arches = [ARCHES[name] for name in options.arch or ARCHES]
    project.build_emulators(arches, origin)
    for arch in arches:
        say(f"ready: {paths.build_dir() / 'bin' / arch.emulator}")
    return 0
