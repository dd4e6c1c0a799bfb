# SPDX-License-Identifier: GPL-2.0-or-later
"""Driving the top-level Meson build, and knowing when there is no need to."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..apt import host_packages
from ..arch import Arch
from ..util import files, paths, process
from ..util.report import Error
from . import build_tools, overlay, qemu_build, qemu_source


def build(targets: Sequence[str], origin: str | None = None) -> None:
    """Build Meson targets. `origin` replaces the QEMU source from now on."""
    host_packages.require("build")
    with files.locked(paths.build_dir() / "lock", "building"):
        _configure(origin)
        if not process.show(["ninja", "--quiet", "-k", "0", *targets],
                            paths.build_dir()):
            raise Error("the build failed")


def build_emulators(arches: Sequence[Arch], origin: str | None = None) -> None:
    # Taken first, so that an edit made during the build counts as new.
    fingerprint = _fingerprint()
    build([f"qemu-{arch.name}" for arch in arches], origin)
    for arch in arches:
        _stamp(arch).write_text(fingerprint)


def version() -> str:
    if paths.IS_INSTALLED:
        return paths.VERSION_FILE.read_text().strip()
    found = re.search(r"\bversion: '(.*)'",
                      (paths.ROOT / "meson.build").read_text())
    assert found
    return found[1]


def is_built(arch: Arch) -> bool:
    return paths.IS_INSTALLED or (
        _emulator_path(arch).exists() and
        files.read_stamp(_stamp(arch)) == _fingerprint())


def emulator(arch: Arch) -> Path:
    """The emulator, built first if it is absent or older than its sources."""
    if not is_built(arch):
        build_emulators([arch])
    return _emulator_path(arch)


def _emulator_path(arch: Arch) -> Path:
    home = paths.ROOT if paths.IS_INSTALLED else paths.build_dir()
    return home / "bin" / arch.emulator


def _stamp(arch: Arch) -> Path:
    return paths.build_dir() / f"{arch.name}.built"


def _fingerprint() -> str:
    return files.digest(
        qemu_build.configure_options(),
        [(str(path), path.stat().st_mtime_ns)
         for path in overlay.inputs(paths.ROOT)])


def _configure(origin: str | None) -> None:
    folder = paths.build_dir()
    meson = build_tools.meson()
    options = []
    if origin is not None:
        qemu_source.identity(origin)
        options = [f"-Dqemu_source={origin}"]
    if not (folder / "build.ninja").exists():
        # Meson does not recover from a set-up that was interrupted.
        files.remove(folder / "meson-private")
        process.capture([*meson, "setup", *options, folder, paths.ROOT],
                        "cannot set up the build")
    elif options:
        process.capture([*meson, "configure", *options, folder],
                        "cannot change the QEMU source")
