# SPDX-License-Identifier: GPL-2.0-or-later
"""Putting the package together."""

import os
from pathlib import Path

from ..apt import host_packages
from ..arch import ARCHES
from ..build import project
from ..util import files, paths, process
from ..util.report import Error, say
from . import installation, runtime, sources

# gzip is the one format that a bare Debian can unpack.
_COMPRESSOR = "pigz -3"


def name() -> str:
    return f"vpmu-{project.version()}-{os.uname().machine}"


def make(tarball: Path) -> None:
    if tarball.is_dir() or not os.access(tarball.parent, os.W_OK):
        raise Error(f"cannot write {tarball}: name a file in a folder that "
                    "you may write to")
    host_packages.require("build", "guest", "package", *ARCHES)
    with (files.locked(paths.build_dir() / "package.lock", "packaging"),
          files.scratch_dir(paths.build_dir() / "package") as stage):
        top = stage / name()
        installation.install(top)
        runtime.add_to(top / installation.HOME)
        sources.describe(top)
        # This also leaves Python's bytecode, for a user who cannot write it.
        process.capture([top / "bin/vpmu-run", "--version"],
                        "the package does not run")
        say("compressing")
        _pack(top, tarball)


def _pack(top: Path, tarball: Path) -> None:
    partial = tarball.with_name(f"{tarball.name}.partial")
    try:
        process.capture(
            ["tar", "--create", "--file", partial, "--sort=name", "--owner=0",
             "--group=0", "--numeric-owner", "--mode=u+w,a+rX,go-w",
             f"--use-compress-program={_COMPRESSOR}", top.name],
            f"cannot write {tarball}", cwd=top.parent)
        partial.replace(tarball)
    finally:
        partial.unlink(missing_ok=True)
