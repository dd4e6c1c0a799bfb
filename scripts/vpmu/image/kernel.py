# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's kernel and its modules: Debian's, or the user's own."""

import gzip
import lzma
import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..apt import debian, host_packages, provenance
from ..arch import X86_64, Arch
from ..util import files, paths, process
from ..util.report import Error

# What mount-root.sh and run-job.sh need, unless it is built in.
_BOOT_MODULES = ("virtio_pci", "virtio_console", "squashfs", "overlay",
                 "virtiofs")
_FOR_FILES_ON_HOST = ("virtio_blk", "9pnet_virtio", "9p")
_FOR_FILES_IN_RAM = ("loop",)

# Raise this when _fetch() makes something else.
_LAYOUT = 3


@dataclass(frozen=True)
class Kernel:
    image: Path
    modules: Path | None    # lib/modules/RELEASE

    @property
    def release(self) -> str:
        """As uname -r gives it, or the image's path if it does not say."""
        image = _decompress(self.image)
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
        return [_decompress(self.modules / path) for path in order]


def debian_kernel(arch: Arch) -> Kernel:
    home = files.made_once(
        paths.guest_dir() / f"kernel-{arch.name}-{_LAYOUT}",
        f"fetching the {arch.name} kernel", lambda into: _fetch(arch, into))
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


def _fetch(arch: Arch, home: Path) -> None:
    host_packages.require("guest")
    archive = debian.Archive()
    [latest] = archive.packages(
        [f"linux-image-{arch.debian}/{debian.BACKPORTS}"], arch)
    name = debian.field(latest, "Depends").split()[0]
    packages = archive.packages([f"{name}/{debian.BACKPORTS}"], arch)
    debian.unpack(packages, home)
    provenance.note_unpacked(packages, home, home)
    shutil.rmtree(home / "usr")

    [image] = home.glob("boot/vmlinuz-*")
    _index_modules(home, image.name.removeprefix("vmlinuz-"))
    if arch is X86_64:
        (home / "image").write_bytes(_vmlinux(image.read_bytes()))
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


def _vmlinux(bzimage: bytes) -> bytes:
    """The ELF inside a bzImage. Unpacking it in the guest takes a second."""
    setup_sectors = bzimage[0x1f1]
    offset, length = struct.unpack_from("<II", bzimage, 0x248)
    start = (setup_sectors + 1) * 512 + offset
    # The payload ends with its unpacked size.
    return _decompress_bytes(bzimage[start:start + length - 4])


def _decompress(path: Path) -> bytes:
    try:
        return _decompress_bytes(path.read_bytes())
    except (lzma.LZMAError, EOFError, subprocess.CalledProcessError) as error:
        raise Error(f"cannot decompress {path}: {error}") from error


def _decompress_bytes(data: bytes) -> bytes:
    if data.startswith(b"\xfd7zXZ"):
        return lzma.decompress(data)
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return subprocess.run(["zstd", "--decompress"], input=data,
                              capture_output=True, check=True).stdout
    return data
