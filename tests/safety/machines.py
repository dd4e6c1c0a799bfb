# SPDX-License-Identifier: GPL-2.0-or-later
"""Machines with the sanitizers, and the guests that run on them."""

import ctypes
import os
import select
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import bare
from support.qmp import Qmp
from support.vm import Vm
from vpmu.arch import AARCH64, X86_64, Arch
from vpmu.nested.hosts import paranoia

# Another seed, or a longer run, searches further than CI does.
SEED = int(os.environ.get("VPMU_SEED", 1))
EFFORT = int(os.environ.get("VPMU_EFFORT", 1))

# Of the loop that every-cpu.S counts, on the first vCPU.
PASSES = 1000
# Where nothing else lies.
RAM = {X86_64: 0x1000000, AARCH64: 0x41000000}

_PR_SET_THP_DISABLE = 41


@dataclass(frozen=True)
class Machine:
    name: str
    arch: Arch
    cpu: str
    properties: str
    arguments: tuple = ()

    @property
    def uses_host(self):
        return "source=host" in self.properties


INTEL = Machine("intel", X86_64, "Icelake-Server-v4", "lbr=on,pt=on")
ARCH_LBR = Machine("arch-lbr", X86_64, "SapphireRapids", "lbr=on,pt=off")
PT_ALONE = Machine("pt-alone", X86_64, "Haswell", "lbr=off,pt=on,counters=1",
                   ("-icount", "shift=0"))
CORE_2 = Machine("core2", X86_64, "core2duo", "lbr=on,pt=off")
AMD = Machine("amd", X86_64, "EPYC-Rome", "lbr=off,pt=off")
X86_HOST = Machine("x86-host", X86_64, "Skylake-Server",
                   "source=host,lbr=off,pt=off")
X86_TIMED = Machine("x86-timed", X86_64, "SapphireRapids",
                    "timing=model,lbr=on,pt=on")
# A vCPU that could be plugged is enough for the caches to be coherent.
_SHARING = ("-smp", "maxcpus=2,cpus=1")
PEBS = Machine("pebs", X86_64, "SapphireRapids",
               "pebs=on,cpuid-faulting=on,coherence=on,pt=off", _SHARING)
PEBS_TIMED = Machine("pebs-timed", X86_64, "Icelake-Server-v4",
                     "pebs=on,coherence=on,timing=model,pt=off", _SHARING)
# Its records have no timestamp.
OLD_PEBS = Machine("old-pebs", X86_64, "Haswell", "pebs=on,pt=off")
IBS = Machine("ibs", X86_64, "EPYC-Genoa", "ibs=on,coherence=on", _SHARING)
AMD_LBR = Machine("amd-lbr", X86_64, "EPYC-Genoa", "lbr=on")
PTWRITE = Machine("ptwrite", X86_64, "SapphireRapids",
                  "revision=2,pebs=off,cpuid-faulting=off",
                  ("-icount", "shift=0"))

TRBE = Machine("trbe", AARCH64, "max", "spe=on,coresight=trbe")
ETR = Machine("etr", AARCH64, "cortex-a57", "spe=off,coresight=etr,counters=1",
              ("-icount", "shift=0"))
EL2 = Machine("el2", AARCH64, "max", "spe=on,coresight=trbe,counters=31",
              ("-machine", "virtualization=on"))
EL2_ETR = Machine("el2-etr", AARCH64, "neoverse-n1", "spe=on,coresight=etr",
                  ("-machine", "virtualization=on"))
EL3 = Machine("el3", AARCH64, "max", "spe=off,coresight=off",
              ("-machine", "virtualization=on,secure=on"))
SPE_AND_ETR = Machine("spe-and-etr", AARCH64, "neoverse-n1",
                      "spe=on,coresight=etr")
BRBE = Machine("brbe", AARCH64, "max", "brbe=on,spe=off,coresight=off")
BRBE_EL2 = Machine("brbe-el2", AARCH64, "max", "brbe=on,spe=on,coresight=trbe",
                   ("-machine", "virtualization=on", "-icount", "shift=0"))
ARM_PLAIN = Machine("plain", AARCH64, "cortex-a57", "spe=off,coresight=off")
ARM_HOST = Machine("arm-host", AARCH64, "neoverse-n1",
                   "source=host,spe=off,coresight=off")
ARM_TIMED = Machine("arm-timed", AARCH64, "max",
                    "timing=model,spe=on,coresight=trbe",
                    ("-icount", "shift=0"))

ALL = [INTEL, ARCH_LBR, PT_ALONE, CORE_2, AMD, X86_HOST, X86_TIMED,
       PEBS, PEBS_TIMED, OLD_PEBS, IBS, AMD_LBR, PTWRITE,
       TRBE, ETR, EL2, EL2_ETR, EL3, ARM_HOST, ARM_TIMED, BRBE, BRBE_EL2]


def on(*machines, always=()):
    """All but the first of each architecture, and `always`, are extended."""
    barred = pytest.mark.skipif(
        os.geteuid() != 0 and paranoia() > 2,
        reason="kernel.perf_event_paranoid is above 2")
    firsts = {machine.arch: machine for machine in reversed(machines)}.values()
    return pytest.mark.parametrize("machine", [
        pytest.param(machine, id=machine.name, marks=(
            [barred] * machine.uses_host +
            [pytest.mark.extended] * (machine not in (*firsts, *always))))
        for machine in machines])


def hostile_program(arch):
    more = (["hostile-access.c", "hostile-levels.S"] if arch == AARCH64
            else [])
    return bare.build(arch, "hostile.c", "hostile-support.c", *more)


def user_cycles(arch, passes):
    """Of that program's loop, counted from its source."""
    return 11 * passes + {X86_64: 5, AARCH64: 6}[arch]


def every_cpu_firmware(machine, buffer=None):
    """With a `buffer`, each vCPU goes on to trace itself into that."""
    flags = [f"-D{unit}" for unit, setting in [
        ("SPE", "spe=on"), ("TRBE", "=trbe"), ("ETR", "=etr")]
        if setting in machine.properties]
    if machine == AMD:
        flags.append("-DAMD")
    if buffer:
        flags.append(f"-DBUFFER={buffer:#x}")
    return bare.firmware("every-cpu.S", f"-DPASSES={PASSES}", *flags,
                         arch=machine.arch)


def _forgo_huge_pages():
    assert ctypes.CDLL(None).prctl(_PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0


class CheckedVm(Vm):
    """Unless told otherwise it runs hostile.c, with the sanitizers.

    At the end of its `with` it must quit cleanly, and have leaked nothing.
    QEMU itself leaks with each snapshot, so a test that takes some `may_leak`.
    """

    def __init__(self, machine, *arguments, bios=None, boot=True,
                 sanitized=True, may_leak=False):
        self.machine = machine
        self._scratch = tempfile.TemporaryDirectory(prefix="vpmu-safety-")
        self.scratch = Path(self._scratch.name)
        super().__init__(
            machine.arch, *machine.arguments, *arguments,
            "-qmp", f"unix:{self.scratch}/qmp,server=on,wait=off",
            cpu=machine.cpu, device=f"vpmu,{machine.properties}", bios=bios,
            kernel=None if bios else hostile_program(machine.arch),
            boot=False, sanitized=sanitized, cwd=self.scratch,
            # Memory is measured without the sanitizers, and in small steps.
            preexec_fn=None if sanitized else _forgo_huge_pages,
            env={**os.environ, "G_SLICE": "always-malloc",
                 "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] +
                 f":detect_leaks={int(not may_leak)}"})
        try:
            if boot:
                self("cont")
                self.levels = self.answer()
        except BaseException:
            self.close()
            raise

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.quit()
        finally:
            self.close()
            self._scratch.cleanup()

    def discard_output(self):
        """What a guest that is stopped has printed, unasked."""
        port = self._serial_descriptor
        while select.select([port], [], [], 0)[0] and os.read(port, 4096):
            pass

    def second_monitor(self):
        return Qmp(self.scratch / "qmp")

    def quit(self):
        if self.process.returncode is None:
            self("quit")
        assert self.wait_for_exit() == 0

    def traces(self, cpu=0):
        traces = {trace["unit"]: trace for trace in
                  self("query-vpmu-counters")[cpu].get("traces", [])}
        # A unit that ACPI does not describe is there all the same.
        assert set(traces) == {
            feature["name"] for feature in self("query-vpmu")["features"]
            if feature["enabled"] or "ACPI" in feature["reason"]
        } & {"pt", "spe", "coresight"}
        return traces
