# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's kernel and its modules: Debian's, or the user's own."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..apt import debian, host_packages, lock, parts, provenance
from ..apt.suites import BASE, Suite
from ..arch import X86_64, Arch
from ..util import files, process
from ..util.report import Error
from . import compression, store

# What mount-root.sh and run-job.sh need, unless it is built in.
_BOOT_MODULES = ("virtio_pci", "virtio_console", "squashfs", "overlay",
                 "virtiofs")
_FOR_FILES_ON_HOST = ("virtio_blk", "9pnet_virtio", "9p")
_FOR_FILES_IN_RAM = ("loop",)

# Raise this when _unpack() makes something else.
_LAYOUT = 4


@dataclass(frozen=True)
class Kernel:
    image: Path
    modules: Path | None    # lib/modules/RELEASE

    @property
    def release(self) -> str:
        """As uname -r gives it, or the image's path if it does not say."""
        image = compression.read(self.image)
        # A bzImage has no banner in the clear, but its header has this.
        found = (re.search(rb"Linux version (\d\S+) \(", image) or
                 re.search(rb"\0(\d+\.\d+\S*) \(\S+@", image))
        return found[1].decode(errors="replace") if found else str(self.image)

    def boot_modules(self, in_ram: bool) -> list[bytes]:
        """The modules that the root depends on."""
        return self.load_order(_BOOT_MODULES + (
            _FOR_FILES_IN_RAM if in_ram else _FOR_FILES_ON_HOST))

    def load_order(self, names: Sequence[str]) -> list[bytes]:
        """These modules and what they need, in an order that loads."""
        if not self.modules:
            return []
        needs = {}
        for line in (self.modules / "modules.dep").read_text().splitlines():
            path, _, dependencies = line.partition(":")
            name = path.rpartition("/")[2].partition(".ko")[0]
            needs[name.replace("-", "_")] = [
                *reversed(dependencies.split()), path]
        order = dict.fromkeys(path for name in names
                              for path in needs.get(name, []))
        return [compression.read(self.modules / path) for path in order]


def debian_kernel(arch: Arch, suite: Suite = BASE) -> Kernel:
    part = parts.kernel(suite, arch)
    home = lock.made_from(
        part, store.folder_for(part, _LAYOUT),
        f"fetching the {arch.name} kernel of {suite.name}",
        partial(_unpack, arch))
    return Kernel(home / "image", _find_modules(home))


def own_kernel(image: Path, modules: Path | None) -> Kernel:
    if not image.is_file():
        raise Error(f"the kernel {image} is not a file")
    return Kernel(image.resolve(), _find_modules(modules) if modules else None)


def _find_modules(folder: Path) -> Path:
    """Take lib/modules/RELEASE itself, or an INSTALL_MOD_PATH above it."""
    found = [*folder.glob("modules.dep"),
             *folder.glob("lib/modules/*/modules.dep")]
    if len(found) != 1:
        raise Error(f"{folder} must hold the modules of one kernel, as 'make "
                    "modules_install INSTALL_MOD_PATH=...' leaves them, but "
                    f"it has {len(found)} modules.dep files")
    return found[0].parent.resolve()


def _unpack(arch: Arch, packages: Sequence[Path], home: Path) -> None:
    host_packages.require("guest")
    debian.unpack(packages, home)
    provenance.note_unpacked(packages, home, home)
    # Each release of Debian has its own places for these.
    if (home / "usr/lib/modules").exists():
        (home / "lib").mkdir(exist_ok=True)
        (home / "usr/lib/modules").rename(home / "lib/modules")
    shutil.rmtree(home / "usr")
    [modules] = home.glob("lib/modules/*")
    image = home / f"boot/vmlinuz-{modules.name}"
    if not image.exists():
        image.parent.mkdir(exist_ok=True)
        (modules / "vmlinuz").rename(image)
    files.remove(modules / "dtb")

    _index_modules(home, modules.name)
    if arch is X86_64:
        (home / "image").write_bytes(compression.vmlinux(image.read_bytes()))
    else:
        (home / "image").symlink_to(image.relative_to(home))


def _index_modules(home: Path, release: str) -> None:
    # perf record searches the whole tree at every start, which takes seconds
    # in a guest. It skips "source", and finds the symbols in /proc/kallsyms.
    folder = home / "lib/modules" / release
    (folder / "kernel").rename(folder / "source")
    process.capture(["depmod", "--basedir", home, release,
                     *sorted(folder.glob("source/**/*.ko*"))],
                    "cannot index the kernel's modules")
