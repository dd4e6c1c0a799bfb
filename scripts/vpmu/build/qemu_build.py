# SPDX-License-Identifier: GPL-2.0-or-later
"""Configuring and compiling QEMU: the step that meson.build delegates."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..apt import lock, parts
from ..arch import ARCHES, Arch
from ..util import files, paths
from ..util.report import Error
from . import configurations, firmware, overlay, qemu_source
from .object_tree import ObjectTree

TOOLS = ("qemu-img", "qemu-nbd")
_PLUGINS = ["tests/tcg/plugins/libinsn.so", "contrib/plugins/libcache.so"]


class QemuBuild:
    """QEMU's source and object trees for one of our build folders."""

    def __init__(self, build_dir: Path) -> None:
        self._build_dir = build_dir
        self.home = build_dir / "qemu"
        if not _suits_configure(self.home):
            self.home = paths.cache_dir() / f"qemu-{files.digest(build_dir)}"
        self.source = self.home / "src"
        self.objects = self.home / "obj"
        self.small_objects = self.home / "obj-small"
        self.firmware = self.home / "firmware"
        self._upstream = self.home / "upstream"

    @property
    def is_current(self) -> bool:
        """Nothing that comes from outside the project has changed."""
        origin = qemu_source.origin_of(self.source) or qemu_source.DEBIAN
        return (qemu_source.is_current(origin, self.source) and
                lock.is_current(self.firmware, parts.FIRMWARE))

    def build(self, origin: str, arch: Arch, is_full: bool) -> None:
        if not _suits_configure(self.home):
            raise Error(f"QEMU cannot be built under {self.home}; set "
                        "VPMU_CACHE_DIR to a path of plain letters and digits")
        with files.locked(self.home / "lock", "building QEMU"):
            qemu_source.update(origin, self.source, self._discard_objects)
            overlay.apply(paths.ROOT, self.source)
            firmware.collect(self.firmware)
            if is_full:
                self._build_full(arch)
            else:
                self._build_small(arch)

    def _build_full(self, arch: Arch) -> None:
        tree = ObjectTree(self.source, self.objects)
        tree.configure(configurations.full())
        tree.compile([*_PLUGINS, *TOOLS, arch.emulator])
        self._publish(arch)

    def _build_small(self, arch: Arch) -> None:
        for name, devices in configurations.SMALL_DEVICES.items():
            self.define_devices(ARCHES[name],
                                configurations.SMALL_DEVICES_NAME, devices)
        tree = ObjectTree(self.source, self.small_objects)
        tree.configure(configurations.small())
        tree.compile([arch.emulator])
        self.add_firmware(self.small_objects)

    def build_upstream(self, arches: Sequence[Arch]) -> None:
        """The same QEMU with nothing of ours, for the benchmark."""
        source, objects = self._upstream / "src", self._upstream / "obj"
        with files.locked(self._upstream / "lock", "building unpatched QEMU"):
            if qemu_source.identity(source) != qemu_source.identity(
                    self.source):
                files.remove(objects)
                with files.new_dir(source) as copy:
                    shutil.copytree(self.source, copy, symlinks=True,
                                    dirs_exist_ok=True)
                    overlay.remove(copy)
            tree = ObjectTree(source, objects)
            tree.configure(configurations.full())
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

    def _discard_objects(self) -> None:
        for objects in self.home.glob(f"{self.objects.name}*"):
            files.remove(objects)

    def _publish(self, arch: Arch) -> None:
        self.add_firmware(self.objects)
        for plugin in _PLUGINS:
            _link(self._build_dir / "plugins" / Path(plugin).name,
                  self.objects / plugin)
        for name in (*TOOLS, arch.emulator):
            _link(self._build_dir / "bin" / name, self.objects / name)

    def add_firmware(self, objects: Path) -> None:
        # QEMU looks for its prefix under qemu-bundle, beside the executable.
        _link(objects / "qemu-bundle/usr/local/share/qemu-firmware",
              self.firmware)


def _link(path: Path, target: Path) -> None:
    files.link(path, os.path.relpath(target, path.parent))


def _suits_configure(path: Path) -> bool:
    """QEMU's configure refuses spaces and colons, and misquotes the rest."""
    return re.fullmatch(r"[\w/.+@-]+", str(path), re.ASCII) is not None
