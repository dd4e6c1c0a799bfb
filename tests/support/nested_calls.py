# SPDX-License-Identifier: GPL-2.0-or-later
"""tests/guest/bare/nested-calls.c, and what is known of it."""

from vpmu.profile.elf_file import ElfFile

from . import bare

ROUNDS = SPINS = 1000
CALLERS = ["leaf", "middle", "outer", "run_tests"]

_CRASH_FLAG = {"x86_64": 0x4000000, "aarch64": 0x44000000}


def image(arch):
    return bare.build(arch, "nested-calls.c", "crash.c")


def elf(arch):
    return bare.build(arch, "nested-calls.c", "crash.c", as_elf=True)


def crashing(arch):
    return ["-device", f"loader,addr={_CRASH_FLAG[arch.name]},data=1,"
            "data-len=4"]


def namer(arch):
    """From an address in hexadecimal to its function or None."""
    symbols = [each for each in ElfFile(elf(arch)).symbols if each.size]

    def name_of(digits):
        return next((each.name for each in symbols
                     if 0 <= int(digits, 16) - each.address < each.size), None)
    return name_of
