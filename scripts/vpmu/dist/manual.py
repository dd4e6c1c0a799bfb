# SPDX-License-Identifier: GPL-2.0-or-later
"""Building docs/ with Sphinx, and QEMU's extensions for its schema."""

from pathlib import Path

from ..apt import host_packages
from ..arch import default_arch
from ..build import project
from ..build.qemu_build import QemuBuild
from ..util import files, paths, process


def build(output: Path, pages: Path = paths.ROOT / "docs") -> None:
    """Fill the folder `output` with HTML. A warning is an error."""
    host_packages.require("manual")
    # That leaves a QEMU tree with our schema in it.
    project.emulator(default_arch())
    qemu = QemuBuild(paths.build_dir()).source
    modules = (qemu / "docs/sphinx", qemu / "scripts")
    with (files.locked(output.with_suffix(".lock"), "building the manual"),
          files.new_dir(output) as html):
        process.capture(
            [paths.PYTHON, "-B", "-m", "sphinx", "-q", "-W", "--keep-going",
             f"-Dqapidoc_srctree={qemu}", f"-Dversion={project.version()}",
             f"-Drelease={project.version()}", pages, html],
            "the manual has faults",
            env={"PYTHONPATH": ":".join(map(str, modules))})
        files.remove(html / ".doctrees")
