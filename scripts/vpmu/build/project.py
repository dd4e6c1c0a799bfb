# SPDX-License-Identifier: GPL-2.0-or-later
"""Driving the top-level Meson build, and knowing when there is no need to."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..apt import host_packages
from ..arch import Arch
from ..util import files, paths, process
from ..util.report import Error
from . import build_tools, configurations, overlay, qemu_source
from .qemu_build import QemuBuild


def build(targets: Sequence[str], origin: str | None = None) -> None:
    """Build Meson targets. `origin` replaces the QEMU source from now on."""
    host_packages.require("build")
    with files.locked(paths.build_dir() / "lock", "building"):
        _configure(origin)
        if not process.show(["ninja", "--quiet", "-k", "0", *targets],
                            paths.build_dir()):
            raise Error("the build failed")


def build_emulators(arches: Sequence[Arch], origin: str | None = None,
                    is_full: bool = True) -> None:
    host_packages.require(*groups(is_full))
    # Taken first, so that an edit made during the build counts as new.
    fingerprint = _fingerprint(is_full)
    build([_target(arch, is_full) for arch in arches], origin)
    for arch in arches:
        _stamp(arch, is_full).write_text(
            fingerprint + qemu_source.identity(_qemu().source))


def version() -> str:
    if paths.IS_INSTALLED:
        return paths.VERSION_FILE.read_text().strip()
    found = re.search(r"\bversion: '(.*)'",
                      (paths.ROOT / "meson.build").read_text())
    assert found
    return found[1]


def groups(is_full: bool) -> list[str]:
    """Those of host-packages.txt that the build needs."""
    return ["build", "full"] if is_full else ["build"]


def has_full(arch: Arch) -> bool:
    """Then there is no point in keeping the small one up to date too."""
    return _emulator_path(arch, True).exists()


def is_built(arch: Arch, is_full: bool = True) -> bool:
    return paths.IS_INSTALLED or (
        _emulator_path(arch, is_full).exists() and _qemu().is_current and
        files.read_stamp(_stamp(arch, is_full)) ==
        _fingerprint(is_full) + qemu_source.identity(_qemu().source))


def emulator(arch: Arch, is_full: bool = True) -> Path:
    """The emulator, built first if it is absent or older than its sources."""
    if not is_built(arch, is_full):
        build_emulators([arch], is_full=is_full)
    return _emulator_path(arch, is_full)


def _qemu() -> QemuBuild:
    return QemuBuild(paths.build_dir())


def _emulator_path(arch: Arch, is_full: bool) -> Path:
    if paths.IS_INSTALLED:
        return paths.ROOT / "bin" / arch.emulator
    return (paths.build_dir() / "bin" if is_full
            else _qemu().small_objects) / arch.emulator


def _target(arch: Arch, is_full: bool) -> str:
    return f"qemu-{'' if is_full else 'small-'}{arch.name}"


def _stamp(arch: Arch, is_full: bool) -> Path:
    return paths.build_dir() / f"{_target(arch, is_full)}.built"


def _fingerprint(is_full: bool) -> str:
    return files.digest(
        configurations.full() if is_full
        else (configurations.small(), configurations.SMALL_DEVICES),
        [(str(path), path.stat().st_mtime_ns)
         for path in overlay.inputs(paths.ROOT)])


def _configure(origin: str | None) -> None:
    folder = paths.build_dir()
    meson = build_tools.meson()
    options = []
    if origin is not None:
        qemu_source.check(origin)
        options = [f"-Dqemu_source={origin}"]
    # Ninja's rules name the Meson that has written them.
    if files.read_stamp(folder / "meson-in-use") != meson[-1]:
        (folder / "build.ninja").unlink(missing_ok=True)
        if origin is None and os.path.exists(
                kept := qemu_source.origin_of(_qemu().source) or ""):
            options = [f"-Dqemu_source={kept}"]
    if not (folder / "build.ninja").exists():
        # Meson does not recover from a set-up that was interrupted.
        files.remove(folder / "meson-private")
        process.capture([*meson, "setup", *options, folder, paths.ROOT],
                        "cannot set up the build")
        (folder / "meson-in-use").write_text(meson[-1])
    elif options:
        process.capture([*meson, "configure", *options, folder],
                        "cannot change the QEMU source")
