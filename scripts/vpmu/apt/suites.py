# SPDX-License-Identifier: GPL-2.0-or-later
"""The releases of Debian that a guest can be made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    name: str           # as --debian takes it
    release: str        # has the packages
    linux_from: str     # has the kernel and perf


# The guest of vpmu's first release
BOOKWORM = Suite("bookworm", "bookworm", "bookworm-backports")
# QEMU, Meson and the firmware come from here too.
BASE = Suite("trixie", "trixie", "trixie")

SUITES = {suite.name: suite for suite in (
    BOOKWORM, BASE, Suite("trixie-backports", "trixie", "trixie-backports"),
    Suite("sid", "sid", "sid"))}

# Debian 12's own kernel, which only the emulated hosts of the tests boot
OLDEST_HOST = Suite("bookworm-stock", "bookworm", "bookworm")
