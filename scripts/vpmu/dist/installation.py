# SPDX-License-Identifier: GPL-2.0-or-later
"""An installed copy. It names no path outside itself, so it can be moved.

    bin/                  links: each command and emulator, as vpmu-NAME
    lib/vpmu/bin          the emulators and the disk tools
    lib/vpmu/libexec      what vpmu-calibrate and vpmu-check-host run
    lib/vpmu/share        their firmware, where they look for it
    lib/vpmu/guest        the kernels and disks
    lib/vpmu/scripts      what the commands need
"""

import os
import shutil
from pathlib import Path

from ..apt import host_packages
from ..arch import ARCHES, default_arch
from ..build import project
from ..build.qemu_build import TOOLS, QemuBuild
from ..calibration import parameters
from ..check import firmware
from ..image import kernel, userland
from ..util import files, paths, process
from ..util.report import Error, say

HOME = Path("lib/vpmu")

_OF_QEMU = (*(arch.emulator for arch in ARCHES.values()), *TOOLS)
_COMMANDS = {
    **{f"vpmu-{name}": Path("..", HOME, "scripts", name)
       for name in ("run", "profile", "record", "perf", "calibrate",
                    "check-host")},
    **{f"vpmu-{name}": Path("..", HOME, "bin", name) for name in _OF_QEMU},
}
_DOCUMENTS = ("README.rst", "COPYING")
_FOR_DEVELOPERS = {paths.SCRIPTS / name for name in (
    "bench", "build", "install", "manual", "package", "test", "update-lock",
    "vpmu/dev", "vpmu/nested")}


def install(prefix: Path) -> None:
    """Build what is missing, and replace any earlier copy as a whole."""
    _claim(prefix)
    host_packages.require("build", "full", "guest", "record", *ARCHES)
    project.build_emulators(list(ARCHES.values()))
    guests = [folder for arch in ARCHES.values()
              for folder in (kernel.debian_kernel(arch).image.parent,
                             userland.debian_userland(arch).home)]

    say("copying the emulators and the guests")
    with files.new_dir(prefix / HOME) as home:
        _copy_emulators(home)
        (home / "libexec").mkdir()
        parameters.build(default_arch(), home / "libexec")
        firmware.build(default_arch(), home / "libexec")
        for folder in guests:
            shutil.copytree(folder, home / "guest" / folder.name,
                            symlinks=True)
        for name in ("scripts", "docs"):
            shutil.copytree(paths.ROOT / name, home / name,
                            ignore=_left_out)
        for name in _DOCUMENTS:
            shutil.copy(paths.ROOT / name, home)
        (home / paths.VERSION_FILE.name).write_text(f"{project.version()}\n")
        process.capture(["chmod", "-R", "a+rX", home], "cannot set modes")
    for name, target in _COMMANDS.items():
        files.link(prefix / "bin" / name, target)


def _left_out(folder: str, names: list[str]) -> list[str]:
    return [name for name in names
            if name == "__pycache__" or Path(folder, name) in _FOR_DEVELOPERS]


def _claim(prefix: Path) -> None:
    """Fail before the build, and overwrite nothing that is not ours."""
    home = prefix / HOME
    if os.path.lexists(home) and not (home / paths.VERSION_FILE.name).exists():
        raise Error(f"{home} is in the way: it is no installed copy of vpmu")
    for name, target in _COMMANDS.items():
        path = prefix / "bin" / name
        if os.path.lexists(path) and not (path.is_symlink() and
                                          path.readlink() == target):
            raise Error(f"{path} is in the way: vpmu did not install it")
    for folder in (prefix / "bin", home.parent):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Error(f"cannot make {folder}: {error.strerror}") from error
        if not os.access(folder, os.W_OK):
            raise Error(f"cannot write to {folder}")
    if (prefix / "bin/..").resolve() != prefix.resolve():
        raise Error(f"{prefix / 'bin'} leads out of {prefix}; install into "
                    f"{(prefix / 'bin/..').resolve()} instead")


def _copy_emulators(home: Path) -> None:
    qemu = QemuBuild(paths.build_dir())
    (home / "bin").mkdir()
    with files.locked(qemu.home / "lock", "building QEMU"):
        for name in _OF_QEMU:
            shutil.copy(qemu.objects / name, home / "bin")
        shutil.copytree(qemu.firmware, home / "share/qemu-firmware")
