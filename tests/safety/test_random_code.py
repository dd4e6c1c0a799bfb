# SPDX-License-Identifier: GPL-2.0-or-later
"""Whatever instructions a guest runs, QEMU lives and the guest goes on."""

import os
import zlib
from dataclasses import dataclass

import pytest
from machines import SEED
from random_code import Cpu, RandomCodeVm
from vpmu.arch import AARCH64, X86_64

# How many to start on each architecture, shared among its tests.
INSTRUCTIONS = int(os.environ.get("VPMU_INSTRUCTIONS", 300_000))

# From each vendor's manual.
INTEL = {"instructions": 0xc0, "branches": 0xc4, "loads": 0x81d0,
         "mispredicts": 0xc5, "misses": 0x412e, "flops": 0xffc7,
         "splits": 0x41d0}
K8 = {"instructions": 0xc0, "branches": 0xc2, "loads": 0x40,
      "mispredicts": 0xc3, "misses": 0x141}
ZEN = {**K8, "loads": 0x529, "misses": 0xc860, "flops": 0x0f03,
       "splits": 0x147}
ARM = {"instructions": 0x08, "branches": 0x21, "loads": 0x06,
       "mispredicts": 0x10, "misses": 0x03, "flops": 0x80c0, "splits": 0x6a}

CPUS = {
    "core2": Cpu(X86_64, "core2duo", "lbr=on", INTEL),
    "icelake": Cpu(X86_64, "Icelake-Server-v4", "lbr=on,pt=on", INTEL),
    "sapphire": Cpu(X86_64, "SapphireRapids", "lbr=on,pt=on", INTEL),
    "pebs": Cpu(X86_64, "SapphireRapids", "pebs=on,coherence=on", INTEL),
    "milan": Cpu(X86_64, "EPYC-Milan", "ibs=on,coherence=on", ZEN),
    "x86-max": Cpu(X86_64, "max", "", K8),
    "a57": Cpu(AARCH64, "cortex-a57", "coresight=etr", ARM),
    "n1": Cpu(AARCH64, "neoverse-n1", "spe=on,coresight=etr", ARM),
    "v1": Cpu(AARCH64, "neoverse-v1", "spe=on,coresight=off", ARM),
    "arm-max": Cpu(AARCH64, "max,pauth-impdef=on", "spe=on,coresight=trbe",
                   ARM, ("-machine", "mte=on")),
}


@dataclass(frozen=True)
class Mode:
    """What the guest counts and samples, and what the operator does."""

    events: tuple = ()
    uses_units: bool = False
    has_session: bool = False
    timing: str = "ideal"


MODES = {
    "idle": Mode(),
    "instructions": Mode(("instructions",)),
    "branches": Mode(("instructions", "branches")),
    "classes": Mode(("instructions", "loads")),
    "predictor": Mode(("instructions", "mispredicts")),
    "memory": Mode(("instructions", "misses")),
    "flops": Mode(("instructions", "flops")),
    "splits": Mode(("instructions", "splits")),
    "units": Mode(uses_units=True),
    "everything": Mode(("instructions", "misses"), uses_units=True),
    "session": Mode(has_session=True),
    "timed": Mode(("instructions", "misses"), uses_units=True, timing="model"),
    "timed-session": Mode(has_session=True, timing="model"),
}

# Writing over old code is slow, and a small cache is flushed before that.
TCG = {
    "plain": ["-accel", "tcg,tb-size=32"],
    "parallel": ["-accel", "tcg,tb-size=32,thread=multi", "-smp", "2"],
    "round-robin": ["-accel", "tcg,tb-size=32,thread=single", "-smp", "2"],
    "icount": ["-accel", "tcg,tb-size=32", "-icount", "shift=7,sleep=off"],
    "one-insn-per-tb": ["-accel", "tcg,tb-size=32,one-insn-per-tb=on"],
    "tiny-cache": ["-accel", "tcg,tb-size=1"],
}

# Each mode, CPU and way to run TCG comes up on each architecture.
RUNS = [
    ("x86-max", "idle", "parallel"),
    ("core2", "instructions", "icount"),
    ("x86-max", "branches", "plain"),
    ("milan", "classes", "one-insn-per-tb"),
    ("core2", "predictor", "round-robin"),
    ("x86-max", "memory", "tiny-cache"),
    ("milan", "memory", "icount"),
    ("core2", "units", "plain"),
    ("sapphire", "units", "icount"),
    ("icelake", "everything", "parallel"),
    ("sapphire", "everything", "plain"),
    ("x86-max", "session", "plain"),
    ("sapphire", "timed", "parallel"),
    ("x86-max", "timed-session", "plain"),
    ("sapphire", "flops", "plain"),
    ("milan", "splits", "parallel"),
    ("pebs", "everything", "parallel"),
    ("pebs", "timed", "round-robin"),
    ("milan", "everything", "icount"),
    ("arm-max", "flops", "plain"),
    ("arm-max", "splits", "parallel"),
    ("arm-max", "idle", "parallel"),
    ("a57", "instructions", "icount"),
    ("v1", "branches", "plain"),
    ("arm-max", "classes", "one-insn-per-tb"),
    ("n1", "predictor", "round-robin"),
    ("arm-max", "memory", "tiny-cache"),
    ("a57", "memory", "icount"),
    ("a57", "units", "plain"),
    ("v1", "units", "icount"),
    ("arm-max", "everything", "parallel"),
    ("n1", "everything", "plain"),
    ("arm-max", "session", "plain"),
    ("arm-max", "timed", "parallel"),
    ("arm-max", "timed-session", "plain"),
]
# The 64-, 32- and 16-bit code of user mode.
SWEPT_LEVELS = 3
SWEPT_ENCODINGS = 1 << 20


def start_session(vm):
    vm.start_session(
        {"name": "instructions", "period": 101}, "L1-dcache-loads",
        {"name": "L1-dcache-load-misses", "period": 3},
        {"name": "branch-misses", "period": 7},
        {"name": "cycles", "period": 1009},
        {"name": "cpu-clock", "frequency": 1000},
        branch_stack=True, call_graph=True, x_tasks=True, trace=True,
        overwrite=True, file=str(vm.folder / "perf.data"))
    # Whatever lies there is taken for a task.
    vm("x-vpmu-session-set-tasks", id="s", current=[8], pid=0, tid=4, name=8,
       memory=24, code_start=0, code_end=8)


def quota(arch):
    runs = sum(CPUS[cpu].arch == arch for cpu, _, _ in RUNS)
    return -(-INSTRUCTIONS // runs)


@pytest.mark.parametrize("cpu_name, mode_name, tcg", RUNS)
def test_random_instructions(cpu_name, mode_name, tcg):
    cpu, mode = CPUS[cpu_name], MODES[mode_name]
    device = f"vpmu,timing={mode.timing}"
    if mode.uses_units:
        device += f",{cpu.units}"
    with RandomCodeVm(cpu, *TCG[tcg], device=device) as vm:
        control = vm.control
        control.seed = zlib.crc32(f"{SEED} {cpu_name} {mode_name}".encode())
        control.quota = quota(cpu.arch)
        control.user_quota = control.quota // 3
        control.uses_units = mode.uses_units
        for n, event in enumerate(mode.events):
            control.events[n] = cpu.events[event]
        if mode.has_session:
            start_session(vm)
        vm.run()

        started = vm.by_level(control.started)
        print(f"{cpu.arch.name} started {sum(started.values())}", started,
              f"completed {sum(control.completed)}, boots {control.boots}")
        # A generator that made only invalid instructions would test little.
        assert control.quota // 10 < sum(control.completed) < control.quota
        assert control.has_run_kernel_code
        assert control.overflow_interrupts or not mode.events
        if mode.has_session:
            assert all(event["total"] for event in vm.stop_session()["events"])


@pytest.mark.extended
@pytest.mark.parametrize("cpu_name, timing", [
    ("x86-max", "ideal"), ("sapphire", "ideal"), ("x86-max", "model")])
def test_every_x86_opcode(cpu_name, timing):
    """Each opcode of each map, with each prefix, VEX field and operand."""
    cpu = CPUS[cpu_name]
    with RandomCodeVm(cpu, *TCG["plain"],
                      device=f"vpmu,timing={timing}") as vm:
        if timing == "model":
            vm.start_session("cycles")
        vm.control.seed = SEED
        vm.control.sweeps = SWEPT_LEVELS
        vm.run()
        # A tick may end a case before it starts.
        assert min(vm.control.started[:SWEPT_LEVELS]) > 0.99 * SWEPT_ENCODINGS
