# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/manual"""

import argparse

from ..dist import manual
from ..util import paths


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser(
        prog="scripts/manual",
        description="Build the manual as HTML, and print the path of its "
        "first page.").parse_args(arguments)
    folder = paths.build_dir() / "manual"
    manual.build(folder)
    print(folder / "index.html")
    return 0
