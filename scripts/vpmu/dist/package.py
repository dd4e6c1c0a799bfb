# SPDX-License-Identifier: GPL-2.0-or-later
"""Putting a package together: the tarball, or the same files as a .deb."""

import os
from pathlib import Path

from ..apt import host_packages
from ..arch import ARCHES
from ..build import project
from ..util import files, paths, process
from ..util.report import Error, say
from . import installation, packing, runtime, sources


def name() -> str:
    return f"vpmu-{project.version()}-{os.uname().machine}"


def make(output: Path) -> None:
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise Error(f"cannot write {output}: name a file in a folder that "
                    "you may write to")
    host_packages.require("build", "full", "guest", "package", *ARCHES)
    partial = output.with_name(f"{output.name}.partial")
    with (files.locked(paths.build_dir() / "package.lock", "packaging"),
          files.scratch_dir(paths.build_dir() / "package") as stage):
        try:
            if output.suffix == ".deb":
                _fill(stage / "usr", stage / "usr/share/doc/vpmu")
                packing.deb(partial, stage)
            else:
                _fill(stage / name(), stage / name())
                packing.tarball(partial, stage, [name()])
            partial.replace(output)
        finally:
            partial.unlink(missing_ok=True)


def _fill(prefix: Path, documents: Path) -> None:
    installation.install(prefix)
    runtime.add_to(prefix / installation.HOME)
    sources.describe(documents, prefix / installation.HOME)
    process.capture([prefix / "bin/vpmu-run", "--version"],
                    "the package does not run")
    say("compressing")
