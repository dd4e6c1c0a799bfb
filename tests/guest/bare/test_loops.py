# SPDX-License-Identifier: GPL-2.0-or-later
"""Exact counts and samples, however an instruction leaves its block."""

import re

import pytest
from support import bare
from vpmu.arch import AARCH64, X86_64

MODES = {
    "plain": [],
    "parallel": ["-smp", "2", "-accel", "tcg,thread=multi"],
    "round-robin": ["-smp", "2", "-accel", "tcg,thread=single"],
    "icount": ["-icount", "shift=2,sleep=off"],
    "one-insn-per-tb": ["-accel", "tcg,one-insn-per-tb=on"],
    "tiny-cache": ["-accel", "tcg,tb-size=1"],
}
NEED_ARMV8_8 = {"branch_target_fault", "exclusive_step", "memory_operations"}


def loops_run(arch, cpu, mode):
    program = bare.build(arch, "loops.c", "loop-bodies.S", "loop-support.c")
    lines = bare.run(arch, program, "-cpu", cpu, *MODES[mode])
    return {line.removeprefix("ran ") for line in lines}


def loops_in(folder):
    source = (bare.SOURCES / folder / "loop-bodies.S").read_text()
    return set(re.findall(r"^end_loop (\w+)", source, re.MULTILINE))


@pytest.mark.parametrize("cpu, mode", [
    *(("Icelake-Server-v4", mode) for mode in MODES),
    ("EPYC-Rome", "plain"), ("EPYC-Rome", "parallel")])
def test_x86(cpu, mode):
    assert loops_run(X86_64, cpu, mode) == loops_in("x86")


@pytest.mark.parametrize("mode", MODES)
def test_arm(mode):
    assert loops_run(AARCH64, "max", mode) == loops_in("aarch64")


def test_armv8_0():
    assert (loops_run(AARCH64, "cortex-a57", "parallel") ==
            loops_in("aarch64") - NEED_ARMV8_8)
