# SPDX-License-Identifier: GPL-2.0-or-later
"""From what measure.c finds to the device's properties."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..apt import host_packages
from ..arch import Arch, default_arch
from ..util import paths, process
from . import host

PROGRAM = "measure-core"

# The least that the device takes, where noise could lead to less.
_LEAST = {"mispredict-penalty": 4}
_LEVELS = ("l1-latency", "l2-latency", "llc-latency", "memory-latency")


def build(arch: Arch, folder: Path) -> Path:
    process.capture(
        [f"{arch.triplet}-gcc", "-O2", "-static", "-o", folder / PROGRAM,
         Path(__file__).parent / "measure.c"], f"cannot compile {PROGRAM}")
    return folder / PROGRAM


def arguments(caches: Mapping[str, int]) -> list[str]:
    return [str(caches.get(f"{name}-size", 0))
            for name in ("l1d", "l2", "llc")]


def parse(output: str) -> dict[str, int]:
    values = {name: max(round(float(value)), _LEAST.get(name, 1))
              for name, value in map(str.split, output.splitlines())}
    # With no third level, its latency must still fit between the others.
    slowest = 0
    for name in _LEVELS:
        slowest = values[name] = max(values.get(name, 0), slowest)
    return values


def measure() -> list[str]:
    """The properties that make the model most like this host."""
    caches = host.caches()
    with tempfile.TemporaryDirectory(prefix="vpmu-") as folder:
        if paths.IS_INSTALLED:
            program = paths.ROOT / "libexec" / PROGRAM
        else:
            host_packages.require("guest")
            program = build(default_arch(), Path(folder))
        output = process.capture([program, *arguments(caches)],
                                 "cannot measure this machine")
    return ["timing=model", f"core={host.core()}",
            *(f"{name}={value}" for name, value in parse(output).items()),
            *(f"{name}={value >> 10}K" if name.endswith("size")
              else f"{name}={value}" for name, value in caches.items())]
