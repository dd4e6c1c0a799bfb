# SPDX-License-Identifier: GPL-2.0-or-later
"""The parts that the lock file names, and how the newest of each is found."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..arch import ARCHES, Arch
from .debian import Lists
from .downloads import File
from .suites import BASE, OLDEST_HOST, SUITES, Suite

# Since Linux 6.19, the image and the modules are in packages of their own.
_OF_KERNEL = re.compile(r"linux-(image|binary|modules|base)-\d")


@dataclass(frozen=True)
class Part:
    name: str
    newest: Callable[[], list[File]]


def _qemu() -> list[File]:
    return [file for file in Lists([BASE.release], kind="deb-src").resolve(
        "source", "--only-source", "qemu")
        if re.search(r"\.orig\.tar\.\w+$", file.path)]


def _from_base(*names: str) -> list[File]:
    return Lists([BASE.release]).resolve("download", *names)


def _lists_of(suite: Suite, arch: Arch) -> Lists:
    return Lists([suite.release, suite.linux_from], arch)


def _kernel(suite: Suite, arch: Arch) -> list[File]:
    return [file for file in _lists_of(suite, arch).resolve(
        "install", "-t", suite.linux_from, f"linux-image-{arch.debian}")
        if _OF_KERNEL.match(file.package)]


def _perf(suite: Suite, arch: Arch) -> list[File]:
    return _lists_of(suite, arch).resolve("download",
                                          f"linux-perf/{suite.linux_from}")


QEMU = Part("qemu", _qemu)
MESON = Part("meson", partial(_from_base, "meson", "python3-pycotap"))
FIRMWARE = Part("firmware", partial(
    _from_base, "ipxe-qemu", "ovmf", "qemu-efi-aarch64", "qemu-system-data",
    "seabios"))


def kernel(suite: Suite, arch: Arch) -> Part:
    return Part(f"kernel-{suite.name}-{arch.name}",
                partial(_kernel, suite, arch))


def perf(suite: Suite, arch: Arch) -> Part:
    return Part(f"perf-{suite.name}-{arch.name}", partial(_perf, suite, arch))


def every() -> list[Part]:
    return [QEMU, MESON, FIRMWARE,
            *(part(suite, arch) for suite in SUITES.values()
              for part in (kernel, perf) for arch in ARCHES.values()),
            *(kernel(OLDEST_HOST, arch) for arch in ARCHES.values())]
