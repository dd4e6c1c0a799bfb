# SPDX-License-Identifier: GPL-2.0-or-later
"""The small guest of each architecture, and what is known of it."""

from pathlib import Path

from ..arch import AARCH64, X86_64, Arch
from ..util import process

NAME = "check-host.bin"

# Each pass is two instructions, of which one is a branch.
PASSES = 4_000_000
PERIOD = 500_000
# Each is a taken branch for PT, but the last; and a load for SPE.
TRACED_PASSES = {X86_64: 100_000, AARCH64: 1_000_000}
BUFFER = {X86_64: 0x100000, AARCH64: 0x40400000}
BUFFER_SIZE = 0x20000
# SPE samples one operation in so many, and the loop loads from this address.
INTERVAL = 4096
LOADED = 0x40500040

_FOLDERS = {X86_64: "x86", AARCH64: "aarch64"}


def build(arch: Arch, folder: Path) -> Path:
    sizes = {"PASSES": PASSES, "PERIOD": PERIOD, "BUFFER": BUFFER[arch],
             "BUFFER_SIZE": BUFFER_SIZE, "TRACED_PASSES": TRACED_PASSES[arch],
             "INTERVAL": INTERVAL, "LOADED": LOADED}
    image = folder / NAME
    process.capture(
        [f"{arch.triplet}-gcc", "-c", "-o", image,
         *(f"-D{name}={value}" for name, value in sizes.items()),
         Path(__file__).parent / _FOLDERS[arch] / "guest.S"],
        "cannot assemble the guest")
    process.capture([f"{arch.triplet}-objcopy", "-O", "binary", "-j", ".text",
                     image], "cannot extract the guest's code")
    return image
