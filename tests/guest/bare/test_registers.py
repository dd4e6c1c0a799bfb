# SPDX-License-Identifier: GPL-2.0-or-later
"""Each PMU's registers. A shape is: version, general and fixed counters."""

import pytest
from support import bare
from vpmu.arch import AARCH64, X86_64


def shape_of(arch, source, cpu, counters):
    device = f"vpmu,counters={counters}" if counters else "vpmu"
    [line] = bare.run(arch, bare.build(arch, source), "-cpu", cpu,
                      device=device)
    return tuple(map(int, line.removeprefix("shape ").split()))


@pytest.mark.parametrize("cpu, counters, shape", [
    ("kvm64", None, (2, 4, 3)),
    ("core2duo", None, (2, 2, 3)),
    ("Haswell", None, (3, 4, 3)),
    ("Skylake-Server", None, (4, 4, 3)),
    ("Skylake-Server", 8, (4, 8, 3)),
    ("Icelake-Server-v1", None, (5, 4, 3)),
    ("Icelake-Server-v4", None, (5, 8, 4)),
    ("SapphireRapids", None, (5, 8, 4)),
    ("SapphireRapids", 1, (5, 1, 4)),
])
def test_intel(cpu, counters, shape):
    assert shape_of(X86_64, "intel.c", cpu, counters) == shape


@pytest.mark.parametrize("cpu, counters, shape", [
    ("qemu64", None, (1, 4, 0)),
    ("max", None, (1, 4, 0)),
    ("qemu64", 6, (1, 6, 0)),
    ("qemu64", 5, (2, 5, 0)),
    ("Opteron_G5", None, (1, 6, 0)),
    ("EPYC-Rome", None, (2, 6, 0)),
    ("EPYC-Genoa", 2, (2, 2, 0)),
    ("Dhyana", None, (2, 6, 0)),
])
def test_amd(cpu, counters, shape):
    assert shape_of(X86_64, "amd.c", cpu, counters) == shape


@pytest.mark.parametrize("icount", [[], ["-icount", "shift=0"]],
                         ids=["plain", "icount"])
@pytest.mark.parametrize("cpu", ["Skylake-Server", "EPYC-Rome"])
def test_x86_counting(cpu, icount):
    bare.run(X86_64, bare.build(X86_64, "counting.c"),
             "-cpu", f"{cpu},+monitor", *icount)


@pytest.mark.parametrize("mode", ["plain", "parallel", "icount"])
def test_debug_store(mode):
    bare.run(X86_64, bare.build(X86_64, "debug-store.c"), "-cpu",
             "SapphireRapids", *bare.TCG_MODES[mode], device="vpmu,revision=2")


def test_svm():
    bare.run(X86_64, bare.build(X86_64, "svm.c"), "-cpu", "EPYC-Rome,+svm")


@pytest.mark.parametrize("cpu, counters, shape", [
    ("cortex-a57", None, (1, 6, 1)),
    ("neoverse-n1", None, (4, 6, 1)),
    ("neoverse-v1", 1, (5, 1, 1)),
    ("max", None, (6, 6, 1)),
    ("max", 31, (6, 31, 1)),
])
def test_pmuv3(cpu, counters, shape):
    assert shape_of(AARCH64, "pmuv3.c", cpu, counters) == shape


@pytest.mark.parametrize("source, machine", [
    ("el2.c", "virtualization=on"), ("el3.c", "secure=on")])
def test_pmuv3_higher_levels(source, machine, capsys):
    bare.run(AARCH64, bare.build(AARCH64, source), "-cpu", "max",
             "-machine", machine)
    assert ("MDCR_EL3.SPME" in capsys.readouterr().out) == (source == "el3.c")
