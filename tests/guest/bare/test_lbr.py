# SPDX-License-Identifier: GPL-2.0-or-later
"""x86's last branch records, on paths whose every branch is known."""

import pytest
from support import bare
from support.bare import TCG_MODES
from support.qmp import wait_until
from support.vm import Vm
from vpmu.arch import X86_64

# The format, the depth, the first MSR, and if it has filters and call stacks.
SHAPES = {
    "core2duo": (1, 4, 0x40, False, False),
    "kvm64,family=6,model=28": (1, 8, 0x40, False, False),
    "KnightsMill": (3, 8, 0x680, True, False),
    "Nehalem": (3, 16, 0x680, True, False),
    "IvyBridge": (3, 16, 0x680, True, False),
    "Haswell": (3, 16, 0x680, True, True),
    "Skylake-Server": (5, 32, 0x680, True, True),
    "Icelake-Server-v4": (5, 32, 0x680, True, True),
    "SapphireRapids": (0x3f, 32, 0x1500, True, True),
    "SierraForest": (0x3f, 32, 0x1500, True, True),
}
# A branch that is new must not find a counter that another has trained.
ROOMY = "vpmu,predictor-entries=65536"
KINDS = ["Skylake-Server", "SapphireRapids"]
each_kind = pytest.mark.parametrize("cpu", KINDS)


def program(name):
    return bare.build(X86_64, name, "lbr-driver.c", "lbr-paths.S")


@pytest.mark.parametrize("cpu", SHAPES)
def test_model(cpu):
    [line] = bare.run(X86_64, program("lbr.c"), "-cpu", cpu, device=ROOMY)
    assert tuple(map(int, line.split()[1:])) == SHAPES[cpu]


@pytest.mark.parametrize("mode", ["parallel", "icount", "one-insn-per-tb"])
@each_kind
def test_mode_of_tcg(cpu, mode):
    bare.run(X86_64, program("lbr.c"), "-cpu", cpu, *TCG_MODES[mode],
             device=ROOMY)


@pytest.mark.parametrize("mode", ["plain", "icount", "one-insn-per-tb"])
def test_amd(mode):
    bare.run(X86_64, program("amd-lbr.c"), "-cpu", "EPYC-Genoa",
             *TCG_MODES[mode], device=f"{ROOMY},revision=2")


@pytest.mark.parametrize("cpu, device", [
    ("Skylake-Server", "vpmu,lbr=off"), ("SapphireRapids", "vpmu,lbr=off"),
    ("kvm64", "vpmu")])
def test_absent(cpu, device):
    bare.run(X86_64, bare.build(X86_64, "lbr-absent.c"), "-cpu", cpu,
             device=device)


@pytest.mark.parametrize("cpu", [*KINDS, "EPYC-Genoa"])
def test_migration(cpu, tmp_path):
    options = {"cpu": cpu, "device": "vpmu,lbr=on",
               "kernel": program("lbr-migration.c")}
    with Vm(X86_64, **options) as source:
        wait_until(lambda: "HLT=1" in source.hmp("info registers"), "the halt")
        source.migrate(f"file:{tmp_path}/state")
    with Vm(X86_64, "-incoming", "defer", boot=False, **options) as target:
        target("migrate-incoming", uri=f"file:{tmp_path}/state")
        target.wait_for_state()
        target("inject-nmi")
        target("cont")
        bare.passed(target.last_words())
