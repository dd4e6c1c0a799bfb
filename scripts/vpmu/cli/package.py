# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/package"""

import argparse
from pathlib import Path

from ..apt import lock
from ..dist import package
from ..util import paths


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/package",
        description="Make a tarball that runs wherever it is unpacked, with "
        "no build and no root, and print its path.")
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?",
                        help="a name that ends in .deb gives a Debian "
                        f"package (default: build/{package.name()}.tar.gz)")
    lock.add_option(parser.add_argument)
    chosen = parser.parse_args(arguments).file
    paths.build_dir().mkdir(parents=True, exist_ok=True)
    path = (chosen.absolute() if chosen
            else paths.build_dir() / f"{package.name()}.tar.gz")
    package.make(path)
    print(path)
    return 0
