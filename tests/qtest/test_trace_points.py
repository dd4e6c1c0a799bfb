# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's -trace shows the guest's register accesses and its interrupts."""

from support.vm import Vm, instructions

PERIOD = 1000
PASSES = 10
# The first counter, and the line for an interrupt
LINES = {
    "x86_64": ("vpmu_x86_wrmsr cpu 0 msr 0x4c1 ",
               "vpmu_x86_pmi cpu 0 delivered 1"),
    "aarch64": ("vpmu_arm_write cpu 0 PMEVCNTR0_EL0 ",
                "vpmu_arm_pmu_irq cpu 0 level 1"),
}


def test_each_write_and_interrupt_is_shown(arch):
    write, interrupt = LINES[arch.name]
    samples = instructions(PASSES) // PERIOD
    with Vm(arch, "-trace", "vpmu_*") as vm:
        assert vm.guest("o", PERIOD, PASSES) == samples
        assert vm.log.count(interrupt) == samples
        # The guest sets the counter at first, and then at each sample.
        assert vm.log.count(write) >= 1 + samples
