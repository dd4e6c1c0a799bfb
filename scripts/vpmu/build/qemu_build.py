# SPDX-License-Identifier: GPL-2.0-or-later
"""Configuring and compiling QEMU: the step that meson.build delegates."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..arch import ARCHES, Arch
from ..util import files, paths, process
from ..util.report import Error, say
from . import build_tools, firmware, overlay, qemu_source

_PLUGINS = ["tests/tcg/plugins/libinsn.so", "contrib/plugins/libcache.so"]

# Features are named one by one, so that the result does not depend on which
# libraries a host happens to have.
_FEATURES = ["tcg", "kvm", "plugins", "attr", "virtfs", "slirp", "pixman",
             "seccomp", "vhost-kernel", "vhost-net", "vhost-user",
             "malloc-trim", "stack-protector"]
_X86_HOST_FEATURES = ["avx2", "avx512bw"]

_PROGRESS_INTERVAL = 10


def configure_options() -> list[str]:
    features = _FEATURES + (_X86_HOST_FEATURES
                            if os.uname().machine == "x86_64" else [])
    return options_for("gcc", list(ARCHES.values()), features)


def options_for(compiler: str, arches: Sequence[Arch],
                features: Sequence[str]) -> list[str]:
    return [
        f"--python={paths.PYTHON}", f"--cc=ccache {compiler}",
        "--prefix=/usr/local", "--with-pkgversion=vpmu",
        "--target-list=" + ",".join(f"{arch.name}-softmmu" for arch in arches),
        "--disable-download", "--disable-install-blobs", "--disable-docs",
        "--disable-debug-info", "--disable-qom-cast-debug",
        "--without-default-features", "--enable-fdt=system",
        *(f"--enable-{feature}" for feature in features),
    ]


class ObjectTree:
    """A folder in which one configuration of QEMU is compiled."""

    def __init__(self, source: Path, folder: Path,
                 variables: Mapping[str, str] | None = None) -> None:
        self._source = source
        self._folder = folder
        self._variables = variables or {}

    def configure(self, options: Sequence[str]) -> None:
        stamp = self._folder / ".configured"
        if files.read_stamp(stamp) == files.digest(options):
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
        stamp.write_text(files.digest(options))

    def compile(self, targets: list[str]) -> None:
        command = ["ninja", "-k", "0", *targets]
        if sys.stderr.isatty():
            built = process.show(command, self._folder, self._environment())
        else:
            built = self._compile_for_log(command)
        if not built:
            raise Error("QEMU did not compile")

    def _compile_for_log(self, command: list[str]) -> bool:
        """Show every diagnostic, but few of the thousands of status lines."""
        with subprocess.Popen(command, cwd=self._folder,
                              env=process.environment(self._environment()),
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              text=True, errors="replace") as ninja:
            assert ninja.stdout
            shown = time.monotonic()
            for line in ninja.stdout:
                if not (status := re.match(r"\[\d+/\d+\]", line)):
                    sys.stderr.write(line)
                elif time.monotonic() - shown >= _PROGRESS_INTERVAL:
                    say(f"compiling QEMU {status[0]}")
                    shown = time.monotonic()
        return ninja.returncode == 0

    def _environment(self) -> dict[str, str]:
        return {
            **self._variables,
            "PYTHONPATH": str(build_tools.modules_dir()),
            "CCACHE_DIR": str(paths.cache_dir() / "ccache"),
            # Lets checkouts in different folders share compiled objects.
            "CCACHE_BASEDIR": str(self._folder.parent),
            "NINJA_STATUS": "[%f/%t] ",
        }


class QemuBuild:
    """QEMU's source and object trees for one of our build folders."""

    def __init__(self, build_dir: Path) -> None:
        self._build_dir = build_dir
        self.home = build_dir / "qemu"
        if not _suits_configure(self.home):
            self.home = paths.cache_dir() / f"qemu-{files.digest(build_dir)}"
        self.source = self.home / "src"
        self.objects = self.home / "obj"
        self.firmware = self.home / "firmware"
        self._upstream = self.home / "upstream"

    @property
    def origin(self) -> str | None:
        """The identity of the source that is unpacked."""
        return files.read_stamp(self.source / ".origin")

    def build(self, origin: str, arches: Sequence[Arch]) -> None:
        if not _suits_configure(self.home):
            raise Error(f"QEMU cannot be built under {self.home}; set "
                        "VPMU_CACHE_DIR to a path of plain letters and digits")
        with files.locked(self.home / "lock", "building QEMU"):
            self._unpack(origin)
            overlay.apply(paths.ROOT, self.source)
            firmware.collect(self.firmware)
            tree = ObjectTree(self.source, self.objects)
            tree.configure(configure_options())
            tree.compile([*_PLUGINS, *(arch.emulator for arch in arches)])
            self._publish(arches)

    def build_upstream(self, arches: Sequence[Arch]) -> None:
        """The same QEMU with nothing of ours, for the benchmark."""
        source, objects = self._upstream / "src", self._upstream / "obj"
        with files.locked(self._upstream / "lock", "building unpatched QEMU"):
            if files.read_stamp(source / ".origin") != self.origin:
                files.remove(objects)
                with files.new_dir(source) as copy:
                    shutil.copytree(self.source, copy, symlinks=True,
                                    dirs_exist_ok=True)
                    overlay.remove(copy)
            tree = ObjectTree(source, objects)
            tree.configure(configure_options())
            tree.compile([arch.emulator for arch in arches])
            self.add_firmware(objects)

    def upstream_emulator(self, arch: Arch) -> Path:
        return self._upstream / "obj" / arch.emulator

    def define_devices(self, arch: Arch, name: str,
                       devices: Sequence[str]) -> None:
        """For configure's --with-devices-ARCH=NAME."""
        files.write_if_changed(
            self.source / f"configs/devices/{arch.name}-softmmu/{name}.mak",
            "".join(f"CONFIG_{device}=y\n" for device in devices).encode())

    def compile(self, targets: list[str]) -> None:
        """More targets of the build that has been configured."""
        with files.locked(self.home / "lock", "building QEMU"):
            ObjectTree(self.source, self.objects).compile(targets)

    def _unpack(self, origin: str) -> None:
        identity = qemu_source.identity(origin)
        if self.origin == identity:
            return
        with files.new_dir(self.source) as tree:
            qemu_source.unpack(origin, tree)
            (tree / ".origin").write_text(identity)
            # Time stamps from a tarball say nothing about existing objects.
            for objects in self.home.glob(f"{self.objects.name}*"):
                files.remove(objects)

    def _publish(self, arches: Sequence[Arch]) -> None:
        self.add_firmware(self.objects)
        for plugin in _PLUGINS:
            _link(self._build_dir / "plugins" / Path(plugin).name,
                  self.objects / plugin)
        for arch in arches:
            _link(self._build_dir / "bin" / arch.emulator,
                  self.objects / arch.emulator)

    def add_firmware(self, objects: Path) -> None:
        # QEMU looks for its prefix under qemu-bundle, beside the executable.
        _link(objects / "qemu-bundle/usr/local/share/qemu-firmware",
              self.firmware)


def _link(path: Path, target: Path) -> None:
    files.link(path, os.path.relpath(target, path.parent))


def _suits_configure(path: Path) -> bool:
    """QEMU's configure refuses spaces and colons, and misquotes the rest."""
    return re.fullmatch(r"[\w/.+@-]+", str(path), re.ASCII) is not None
