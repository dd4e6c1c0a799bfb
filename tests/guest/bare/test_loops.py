# SPDX-License-Identifier: GPL-2.0-or-later
"""Exact counts and samples, however an instruction leaves its block."""

import pytest
from support import bare
from support.bare import TCG_MODES, loop_names
from support.vm import Vm
from vpmu.arch import AARCH64, X86_64

NEED_ARMV8_8 = {"branch_target_fault", "exclusive_step", "memory_operations"}


def loops_run(arch, cpu, mode):
    program = bare.build(arch, "loops.c", "loop-bodies.S", "loop-support.c")
    lines = bare.run(arch, program, "-cpu", cpu, *TCG_MODES[mode])
    return {line.removeprefix("ran ") for line in lines}


@pytest.mark.parametrize("cpu, mode", [
    *(("Icelake-Server-v4", mode) for mode in TCG_MODES),
    ("EPYC-Rome", "plain"), ("EPYC-Rome", "parallel")])
def test_x86(cpu, mode):
    assert loops_run(X86_64, cpu, mode) == loop_names(X86_64)


@pytest.mark.parametrize("mode", TCG_MODES)
def test_arm(mode):
    assert loops_run(AARCH64, "max", mode) == loop_names(AARCH64)


@pytest.mark.parametrize("mode", ["plain", "parallel", "icount"])
def test_the_timing_model_changes_no_count(arch, mode):
    """An operator's session has it stop blocks at any instruction."""
    program = bare.build(arch, "loops.c", "loop-bodies.S", "loop-support.c")
    with Vm(arch, *TCG_MODES[mode], device="vpmu,timing=model", boot=False,
            kernel=program) as vm:
        vm.start_session({"name": "cycles", "period": 211})
        vm("cont")
        lines = bare.passed(vm.last_words())
    assert {line.removeprefix("ran ") for line in lines} == loop_names(arch)


def test_armv8_0():
    assert (loops_run(AARCH64, "cortex-a57", "parallel") ==
            loop_names(AARCH64) - NEED_ARMV8_8)
