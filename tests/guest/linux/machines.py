# SPDX-License-Identifier: GPL-2.0-or-later
"""The machines that the tests boot. Each is booted once for all its tests."""

from dataclasses import dataclass, replace

import pytest

from vpmu.arch import AARCH64, X86_64
from vpmu.util import paths


@dataclass(frozen=True)
class Machine:
    name: str
    vendor: str
    cpu: str
    # General counters: the real CPU's, unless `device` says otherwise.
    counters: int
    vcpus: int = 1
    device: tuple = ()
    qemu_args: tuple = ()
    kernel_args: tuple = ()
    packages: tuple = ()
    debian: str | None = None

    @property
    def arch(self):
        return AARCH64 if self.vendor == "arm" else X86_64

    @property
    def model(self):
        return self.cpu.split(",")[0]

    def but(self, variant, **changes):
        return replace(self, name=f"{self.name}-{variant}", **changes)


QEMU64 = Machine("qemu64", "amd", "qemu64", 4)
X86_MAX = Machine("x86-max", "amd", "max", 4)
SKYLAKE = Machine("skylake", "intel", "Skylake-Server", 4, packages=("rr",))
ICELAKE = Machine("icelake", "intel", "Icelake-Server-v4", 8)
SAPPHIRE = Machine("sapphire", "intel", "SapphireRapids", 8)
ROME = Machine("rome", "amd", "EPYC-Rome", 6, packages=("rr",))
GENOA = Machine("genoa", "amd", "EPYC-Genoa", 6)
A57 = Machine("a57", "arm", "cortex-a57", 6)
N1 = Machine("n1", "arm", "neoverse-n1", 6, packages=("rr",))
V1 = Machine("v1", "arm", "neoverse-v1", 6)
# The architected pointer authentication is very slow to emulate.
ARM_MAX = Machine("arm-max", "arm", "max,pauth-impdef=on", 6)
# Linux has had a driver for it since 6.17.
BRBE = ARM_MAX.but("brbe", debian="sid", device=("spe=off", "coresight=off"))

MODELS = [QEMU64, X86_MAX, SKYLAKE, ICELAKE, SAPPHIRE, ROME, A57, N1, V1,
          ARM_MAX]
VENDORS = [SAPPHIRE, ROME, ARM_MAX]

ACPI = ARM_MAX.but("acpi-smp", vcpus=2, qemu_args=(
    "-bios", str(paths.build_dir() / "qemu/firmware/QEMU_EFI.fd")))
SMP = [SAPPHIRE.but("smp", vcpus=2), ROME.but("smp", vcpus=2), ACPI]

L1D = {"l1d-size": 32768, "l1d-ways": 8, "cache-line": 64}
# It has registers that a process may map. Any QEMU argument costs a cold boot.
EDU = ("-device", "edu")
ICOUNT = [machine.but("icount", qemu_args=("-icount", "shift=0", *EDU),
                      device=tuple(f"{key}={L1D[key]}" for key in L1D),
                      packages=("valgrind",))
          for machine in VENDORS]
# Each timer tick evicts lines, and without -icount a busy host adds ticks.
CACHEGRIND = [machine for machine in ICOUNT if machine.vendor != "amd"]

RESIZED = [machine.but(f"{counters}-counters", counters=counters,
                       device=(f"counters={counters}",))
           for machine, counters in ((SKYLAKE, 7), (ROME, 3), (N1, 13))]

# A busy host would set off the other, timer-based, lockup detector.
WATCHDOG = [machine.but("watchdog", kernel_args=(
    "nmi_watchdog=1", "watchdog_thresh=1", "nosoftlockup"))
    for machine in (SKYLAKE, ROME, QEMU64)]


def on(*machines, always=()):
    """Run a test with a `guest` on each of the machines.

    The default run takes those among VENDORS, or else the first, and `always`.
    """
    usual = {*(set(machines) & set(VENDORS) or machines[:1]), *always}
    return pytest.mark.parametrize("machine", [
        pytest.param(machine, id=machine.name, marks=[
            pytest.mark.xdist_group(machine.name),
            *([] if machine in usual else [pytest.mark.extended])])
        for machine in machines])
