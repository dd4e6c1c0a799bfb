# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/install"""

import argparse
from pathlib import Path

from ..apt import lock
from ..dist import installation
from ..util.report import say


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/install",
        description="Build vpmu and install it: vpmu-run and vpmu-qemu-system-"
        "* in PREFIX/bin, and all that they need in PREFIX/lib/vpmu.")
    parser.add_argument("prefix", metavar="PREFIX",
                        help="such as ~/.local or /usr/local")
    lock.add_option(parser.add_argument)
    prefix = parser.parse_args(arguments).prefix
    if not prefix:
        parser.error("PREFIX is empty")
    installation.install(Path(prefix).absolute())
    say(f"ready: {Path(prefix).absolute() / 'bin/vpmu-run'}")
    return 0
