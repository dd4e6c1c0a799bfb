# SPDX-License-Identifier: GPL-2.0-or-later
"""SPE with no driver in the way."""

import pytest
from support import bare
from support.bare import TCG_MODES, loop_names
from vpmu.arch import AARCH64

LOOPS = ("spe-driver.c", "loop-bodies.S", "loop-support.c")


@pytest.mark.parametrize("mode", TCG_MODES)
def test_each_instruction_can_be_sampled(mode):
    lines = bare.run(AARCH64, bare.build(AARCH64, "spe-loops.c", *LOOPS),
                     "-cpu", "max", *TCG_MODES[mode])
    unaddressed = {name: int(count) for name, count in map(str.split, lines)}
    assert set(unaddressed) == loop_names(AARCH64)
    # Each pass has a store-exclusive that fails, and so makes no access. How
    # CPY and SET share their work among their three instructions is free.
    assert unaddressed.pop("exclusives") == 2
    assert unaddressed.pop("memory_operations") <= 2 * 2 * 2
    assert not any(unaddressed.values())


# Under -icount, the timer's share of the instructions is fixed.
@pytest.mark.parametrize("cpu", ["max", "cortex-a57", "neoverse-n1"])
def test_sampling_and_buffers(cpu):
    program = bare.build(AARCH64, "spe-sampling.c", *LOOPS)
    assert not bare.run(AARCH64, program, "-cpu", cpu, *TCG_MODES["icount"])


def test_el2():
    bare.run(AARCH64, bare.build(AARCH64, "spe-el2.c", "spe-driver.c"),
             "-cpu", "max", "-machine", "virtualization=on")
