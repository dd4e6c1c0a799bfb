# SPDX-License-Identifier: GPL-2.0-or-later
"""Whatever a guest writes to the registers, QEMU lives and QMP answers."""

import machines
from machines import EFFORT, SEED, CheckedVm, on, user_cycles
from support.qmp import wait_until
from traffic import Traffic

TOP, USER = 0, 1
STEPS = 20000 * EFFORT
SAMPLED_PASSES = 1000


def register_writes(vm):
    [result] = vm("query-stats", target="vcpu", providers=[
        {"provider": "vpmu", "names": ["register-writes"]}])
    return result["stats"][0]["value"]


@on(*machines.ALL)
def test_every_register_at_every_level(machine):
    with CheckedVm(machine) as vm, Traffic(vm, meddling=False) as traffic:
        reached = [vm.guest("s", level) for level in range(vm.levels)]
        traffic.wait_for_more()
        print(reached)
        # A counter and its selector, at least, took each walking bit.
        assert register_writes(vm) > 2 * 32
        assert reached[TOP] > reached[USER] > 0 or machine.uses_host
        assert all(trace["written"] for trace in vm.traces().values())


@on(*machines.ALL, always=(machines.ARCH_LBR, machines.AMD, machines.X86_HOST,
                           machines.EL2_ETR, machines.X86_TIMED,
                           machines.ARM_TIMED, machines.PEBS, machines.IBS,
                           machines.AMD_LBR, machines.PTWRITE, machines.BRBE))
def test_random_writes(machine):
    with CheckedVm(machine, may_leak=True) as vm:
        vm.send(f"m{SEED} {STEPS}\n")
        wait_until(lambda: register_writes(vm), "the first write")
        with Traffic(vm) as traffic:
            vm.answer()
            traffic.wait_for_more()
        assert register_writes(vm) > STEPS // 10
        assert all(trace["written"] and trace["lost"]
                   for trace in vm.traces().values())


@on(machines.INTEL, machines.TRBE, machines.EL2_ETR, machines.OLD_PEBS,
    machines.IBS, machines.AMD_LBR, machines.BRBE)
def test_guest_sees_nothing_of_the_host(machine):
    """The two builds differ in every address, and in unwritten memory."""
    digests = []
    for sanitized in (False, True):
        with CheckedVm(machine, sanitized=sanitized) as vm:
            digests.append(vm.guest("t", SEED, STEPS))
    assert digests[0] == digests[1]


def longest_period(vm):
    return (1 << vm("query-vpmu")["counter-width"]) - 1


@on(machines.INTEL, machines.AMD, machines.X86_HOST, machines.TRBE,
    machines.ETR, machines.ARM_HOST)
def test_extreme_periods(machine):
    with CheckedVm(machine) as vm, Traffic(vm, meddling=False) as traffic:
        vm.guest("e")
        assert vm.guest("o", 0) == 0
        assert vm.guest("o", longest_period(vm)) == 0
        interrupts = vm.guest("o", 1)
        traffic.wait_for_more()
    if not machine.uses_host:
        assert interrupts == user_cycles(machine.arch, SAMPLED_PASSES)


@on(machines.INTEL, machines.AMD, machines.X86_HOST, machines.TRBE,
    machines.ETR, machines.ARM_HOST)
def test_endless_interrupts(machine):
    """Each handler overflows the counter again, and stalls only the guest."""
    def storm():
        vm.guest("e")
        vm.send("o1 1\n")
        wait_until(lambda: vm.counters()[0]["overflows"] > 3000, "the storm")
        traffic.wait_for_more()

    with CheckedVm(machine) as vm, Traffic(vm, meddling=False) as traffic:
        storm()
        vm("system_reset")
        vm.answer()
        storm()
        traffic.expect_the_end()
        vm.quit()
