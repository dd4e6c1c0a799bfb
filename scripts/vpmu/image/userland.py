# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's disk: Debian's perf and tools, as a read-only image.

    busybox, profile-agent, run-job.sh, keep-symbols.sh, tour.sh
    debian/      the unpacked packages
    bin/         perf alone, for the front of PATH
    dev/         links to add to /dev
    over-host/   an overlay layer: what stays ours above the host's root
    mask-host/   an overlay layer that hides the host's system folders
"""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..apt import debian, host_packages, lock, parts, provenance
from ..apt.suites import BASE, Suite
from ..arch import Arch
from ..util import elf, files, paths, process
from . import bytecode, store

# Where the guest's scripts mount things.
IMAGE = "/run/vpmu"
DEBIAN = f"{IMAGE}/debian"
MODULES = "/run/modules"
HOME = "/run/home"
GUEST_VIEW = "libguest-view.so"
PROFILE_AGENT = f"{IMAGE}/profile-agent"

PACKAGES = [
    "base-files", "base-passwd", "bash", "bc", "binutils", "bsdutils",
    "coreutils", "dash", "diffutils", "findutils", "gawk", "grep", "gzip",
    "jq", "kmod", "libc-bin", "mount", "ncurses-base", "procps", "sed", "tar",
    "util-linux",
]
_SCRIPTS = ("run-job.sh", "keep-symbols.sh", "tour.sh")
_PERF_LIBRARIES = ("hide-relays.c", "batch-writes.c")
_AWAIT_JOB = "await-job.c"
_AGENT = "profile-agent.c"
_GUEST_VIEW = "guest-view.c"
_MERGED_INTO_USR = ("bin", "sbin", "lib", "lib64")
_HOST_SYSTEM_FOLDERS = ("usr", "etc")
_UNUSED = ("usr/share/man", "usr/share/info", "usr/share/locale")


@dataclass(frozen=True)
class Userland:
    home: Path

    @property
    def disk(self) -> Path:
        return self.home / "disk.squashfs"

    @property
    def busybox(self) -> Path:
        return self.home / "busybox"

    @property
    def profile_agent(self) -> Path:
        return self.home / "profile-agent"

    @property
    def perf_version(self) -> str:
        return (self.home / "perf-version").read_text()

    @property
    def packages(self) -> set[str]:
        return set((self.home / "packages").read_text().split())


def debian_userland(arch: Arch, suite: Suite = BASE) -> Userland:
    recipe = files.digest(
        Path(__file__).read_bytes(), Path(bytecode.__file__).read_bytes(),
        [(paths.GUEST_SCRIPTS / name).read_bytes()
         for name in (*_SCRIPTS, *_PERF_LIBRARIES, _AWAIT_JOB, _AGENT,
                      _GUEST_VIEW)])
    part = parts.perf(suite, arch)
    return Userland(lock.made_from(
        part, store.folder_for(part, recipe),
        f"making the {arch.name} guest of {suite.name}",
        partial(_make, arch, suite)))


def unpacked(userland: Userland) -> Path:
    """Its Debian, as a folder of the host."""
    def unpack(into: Path) -> None:
        process.capture([paths.tool("unsquashfs"), "-force", "-no-xattrs",
                         "-dest", into, userland.disk, "debian"],
                        "cannot unpack the guest")

    # The files of every package have the same time of modification.
    made = userland.disk.stat().st_ctime_ns
    return files.made_once(
        paths.cache_dir() / f"guest/unpacked-{userland.home.name}-{made}",
        "unpacking the guest's perf", unpack) / "debian"


def _make(arch: Arch, suite: Suite, locked: Sequence[Path],
          home: Path) -> None:
    host_packages.require("guest", arch.name)
    [perf] = locked
    lists = debian.Lists([suite.release], arch)
    # In an order that does not depend on the host's apt
    packages = [*sorted(lists.fetch(lists.resolve(
        "satisfy", *PACKAGES, debian.field(perf, "Depends")))), perf]
    (home / "packages").write_text(
        "".join(f"{path.name.partition('_')[0]}\n" for path in packages))
    (home / "perf-version").write_text(debian.field(perf, "Version"))

    with files.scratch_dir(home / "static") as static:
        busybox = debian.packages(["busybox-static"], arch, suite)
        debian.unpack(busybox, static)
        provenance.note_unpacked(busybox, static, home)
        shutil.copy(next(static.glob("**/bin/busybox")), home)

    with files.scratch_dir(home / "image") as image:
        root = image / "debian"
        debian.unpack(packages, root)
        provenance.note_unpacked(packages, root, home)
        merge_usr(root)
        _configure(root)
        bytecode.compile_in(root, suite)
        _pin_libraries(root, arch)
        for name in _PERF_LIBRARIES:
            _link_perf_with(name, root, arch)
        _compile(_AWAIT_JOB, arch, root / "usr/lib/await-job")
        _compile(_GUEST_VIEW, arch, root / "usr/lib" / arch.triplet /
                 GUEST_VIEW, "-shared", "-fPIC")
        _add_layers(image)
        _compile(_AGENT, arch, Userland(home).profile_agent, "-static", "-s")
        for program in (Userland(home).busybox, Userland(home).profile_agent):
            shutil.copy(program, image)
        for name in _SCRIPTS:
            shutil.copy(paths.GUEST_SCRIPTS / name, image)
        pack(image, Userland(home).disk)


def pack(folder: Path, disk: Path) -> None:
    process.capture(["chmod", "-R", "a+rX", folder], "cannot set modes")
    # Not compressed: an emulated CPU reads far faster than it inflates.
    process.capture(
        ["mksquashfs", folder, disk, "-all-root", "-noI", "-noD", "-noF",
         "-no-fragments", "-no-xattrs", "-all-time", "0", "-mkfs-time", "0",
         "-no-progress"], "cannot pack the guest")


def merge_usr(root: Path) -> None:
    for name in _MERGED_INTO_USR:
        if (root / name).exists() and not (root / name).is_symlink():
            # Drop the links that only bridge the two places.
            for twin in (root / name).iterdir():
                if twin.is_symlink() and (root / "usr" / name /
                                          twin.name).is_file():
                    twin.unlink()
            process.capture(["cp", "--archive", "--link", "--force",
                             root / name, root / "usr"], "cannot merge /usr")
            shutil.rmtree(root / name)
            (root / name).symlink_to(f"usr/{name}")


def _configure(root: Path) -> None:
    """Do what the packages' installation scripts would have done."""
    for name in _UNUSED:
        files.remove(root / name)
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master",
                    root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost vpmu\n")
    (root / "tmp").chmod(0o1777)
    for name, target in {
        "usr/bin/awk": "gawk",
        "usr/bin/which": "which.debianutils",
        "usr/bin/vi": f"{IMAGE}/busybox",
        "usr/bin/less": f"{IMAGE}/busybox",
        "usr/sbin/ip": f"{IMAGE}/busybox",
        "usr/lib/modules": MODULES,
        "etc/mtab": "/proc/self/mounts",
    }.items():
        files.link(root / name, target)


def _pin_libraries(root: Path, arch: Arch) -> None:
    """Tie each program to Debian's loader and libraries.

    The root may be the host's, and LD_LIBRARY_PATH may name a sysroot. Both
    hold some other C library, which these programs must not pick up.
    """
    libraries = f"{DEBIAN}/usr/lib/{arch.triplet}"
    loader = f"{libraries}/{os.path.basename(arch.loader)}"
    for folder in ("usr/bin", "usr/sbin"):
        for path in (root / folder).iterdir():
            if path.is_symlink():
                target = os.readlink(path)
                if target.startswith(("/bin/", "/sbin/", "/usr/")):
                    files.link(path, DEBIAN + target)
            elif elf.is_dynamic_program(path):
                # In one step, or in the other order, patchelf 0.18 gives gawk
                # overlapping segments, and it crashes as it starts.
                for change in (["--force-rpath", "--set-rpath", libraries],
                               ["--set-interpreter", loader]):
                    process.capture(["patchelf", *change, path],
                                    f"cannot relink {path}")


def _compile(name: str, arch: Arch, output: Path, *flags: str) -> None:
    process.capture([f"{arch.triplet}-gcc", "-O2", *flags, "-o", output,
                     paths.GUEST_SCRIPTS / name], f"cannot compile {name}")


def _link_perf_with(source: str, root: Path, arch: Arch) -> None:
    library = root / "usr/lib" / arch.triplet / f"lib{Path(source).stem}.so"
    _compile(source, arch, library, "-shared", "-fPIC")
    process.capture(["patchelf", "--add-needed", library.name,
                     root / "usr/bin/perf"], "cannot relink perf")


def _add_layers(image: Path) -> None:
    for name, target in {
        "bin/perf": f"{DEBIAN}/usr/bin/perf",
        "over-host/usr/bin/perf": f"{DEBIAN}/usr/bin/perf",
        "over-host/usr/lib/perf-core": f"{DEBIAN}/usr/lib/perf-core",
        "over-host/usr/lib/modules": MODULES,
        "dev/fd": "/proc/self/fd",
        "dev/stdin": "fd/0",
        "dev/stdout": "fd/1",
        "dev/stderr": "fd/2",
    }.items():
        files.link(image / name, target)
    # An overlay stops merging a folder at the first layer that has a file.
    (image / "mask-host").mkdir()
    for name in _HOST_SYSTEM_FOLDERS:
        (image / "mask-host" / name).touch()
