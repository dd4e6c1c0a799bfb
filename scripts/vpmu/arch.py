# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest architectures."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    name: str           # as QEMU and uname spell it
    debian: str
    elf_machine: int
    loader: str         # the ELF interpreter of glibc programs
    machine: str
    default_cpu: str
    console: str

    @property
    def emulator(self) -> str:
        return f"qemu-system-{self.name}"

    @property
    def triplet(self) -> str:
        return f"{self.name}-linux-gnu"

    @property
    def is_native(self) -> bool:
        return self.name == os.uname().machine


X86_64 = Arch(name="x86_64", debian="amd64", elf_machine=62,
              loader="/lib64/ld-linux-x86-64.so.2",
              machine="q35", default_cpu="SapphireRapids", console="ttyS0")
AARCH64 = Arch(name="aarch64", debian="arm64", elf_machine=183,
               loader="/lib/ld-linux-aarch64.so.1",
               machine="virt,gic-version=max",
               default_cpu="max,pauth-impdef=on", console="ttyAMA0")

ARCHES = {arch.name: arch for arch in (X86_64, AARCH64)}


def default_arch() -> Arch:
    return ARCHES.get(os.uname().machine, X86_64)
