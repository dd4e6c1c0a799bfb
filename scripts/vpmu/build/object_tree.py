# SPDX-License-Identifier: GPL-2.0-or-later
"""Running QEMU's configure and Ninja."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..apt import lock, parts
from ..util import files, paths, process
from ..util.report import Error, say
from . import build_tools
from .progress import STATUS_FORMAT, Progress


class ObjectTree:
    """A folder in which one configuration of QEMU is compiled."""

    def __init__(self, source: Path, folder: Path,
                 variables: Mapping[str, str] | None = None) -> None:
        self._source = source
        self._folder = folder
        self._variables = variables or {}

    def configure(self, options: Sequence[str]) -> None:
        stamp = self._folder / ".configured"
        wanted = files.digest(options, lock.digest(parts.MESON))
        if files.read_stamp(stamp) == wanted:
            return
        say("configuring QEMU")
        files.remove(self._folder)
        self._folder.mkdir()
        process.capture([self._source / "configure", *options],
                        "cannot configure QEMU", cwd=self._folder,
                        env=self._environment())
        # So that running ninja by hand in this folder finds Meson too.
        for site in self._folder.glob("pyvenv/lib/python*/site-packages"):
            (site / "vpmu.pth").write_text(f"{build_tools.modules_dir()}\n")
        stamp.write_text(wanted)

    def compile(self, targets: list[str]) -> None:
        # Ninja's default is two more, which only crowds the caches.
        command = ["ninja", "-k0", f"-j{len(os.sched_getaffinity(0))}"]
        with subprocess.Popen([*command, *targets], cwd=self._folder,
                              env=process.environment(self._environment()),
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              text=True, errors="replace") as ninja:
            assert ninja.stdout
            Progress().follow(ninja.stdout)
        if ninja.returncode:
            raise Error("QEMU did not compile")

    def _environment(self) -> dict[str, str]:
        return {
            **self._variables,
            "PYTHONPATH": str(build_tools.modules_dir()),
            "CCACHE_DIR": str(paths.cache_dir() / "ccache"),
            # Or each file would go through the preprocessor twice.
            "CCACHE_DEPEND": "1",
            # Lets checkouts in different folders share compiled objects.
            "CCACHE_BASEDIR": str(self._folder.parent),
            "NINJA_STATUS": STATUS_FORMAT,
        }
