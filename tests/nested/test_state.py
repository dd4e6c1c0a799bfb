# SPDX-License-Identifier: GPL-2.0-or-later
"""A bare guest's counters under KVM, through migrations and resets."""

from inner import Vm, branches, migrate, migration_uri
from places import (ARM, EMULATED_ARM, EMULATED_X86, X86, counted, essential,
                    needs_overflows_in_user_mode, under_kvm)
from support.qmp import wait_until
from support.vm import BATCH_PASSES, instructions

PERIOD = 1_000_003


def receiver(host, properties):
    return Vm(host, properties, "-incoming", "defer", boot=False)


@essential
@under_kvm(X86 + ARM)
def test_migration_in_mid_loop(host, source):
    properties = f"source={source},deny-events=cycles"
    with Vm(host, properties) as first, receiver(host, properties) as second:
        first.start_counters([first.codes[event] for event in
                              ("instructions", "branches", "cycles")])
        first.guest("u")
        wait_until(lambda: first.counters()[0]["value"], "a count")
        migrate(first, second)
        before = second.counters()[0]["value"]
        wait_until(lambda: second.counters()[0]["value"] != before, "more")

        runs = second.go_on() // BATCH_PASSES
        # Arm's 32 bits last for seconds.
        wrap = 1 << second("query-vpmu")["counter-width"]
        assert second.stop_counters(3) == [
            counted(host, runs * instructions(BATCH_PASSES) % wrap),
            counted(host, runs * branches(host, BATCH_PASSES)), 0]


def pause_between_overflows(vm):
    """KVM does not save an interrupt that its PMU has yet to raise."""
    def is_between():
        vm("cont")
        vm("stop")
        return vm.counters()[0]["value"] > PERIOD

    wait_until(is_between, "a counter that has been set again")


@under_kvm(EMULATED_X86 + EMULATED_ARM)
def test_migration_while_sampling(host, source):
    needs_overflows_in_user_mode(host)
    properties = f"source={source}"
    with (host.quirk("x-skid", 0), Vm(host, properties) as first,
          receiver(host, properties) as second):
        first.guest("s", PERIOD)
        if source == "kvm":
            pause_between_overflows(first)
        migrate(first, second)
        before = second.counters()[0]["value"]
        wait_until(lambda: second.counters()[0]["value"] != before, "more")
        # The guest checks its count and its samples, or gives no number.
        second.go_on()


@under_kvm(X86 + ARM)
def test_counter_survives_a_look_at_the_registers(host, source):
    """QEMU then writes them all back to KVM."""
    with Vm(host, f"source={source}") as vm:
        vm.start_counters([vm.codes["instructions"]])
        vm.guest("l", 10_007)
        assert vm.hmp("info registers")
        vm.guest("l", 10_007)
        assert vm.stop_counters(1) == [
            counted(host, 2 * instructions(10_007))]


@under_kvm(X86)
def test_changed_policy_travels(host, source):
    properties = f"source={source}"
    with Vm(host, properties) as first, receiver(host, properties) as second:
        first("vpmu-set-policy", deny_events=["branches"])
        migrate(first, second)
        assert second.count("branches", 1000) == 0
        assert second.count("instructions", 1000) > 0


@under_kvm(X86 + ARM)
def test_another_shape_is_refused(host, source):
    with (Vm(host, f"source={source},counters=4") as first,
          receiver(host, f"source={source},counters=3") as second):
        uri = migration_uri()
        second("migrate-incoming", uri=uri)
        first.migrate(uri)
        wait_until(lambda: "counters=4, but this device has counters=3"
                   in second.log, "the refusal")


@under_kvm(X86 + ARM)
def test_reset_leaves_nothing(host, source):
    def registers():
        return ([(each["state"], each["value"]) for each in vm.counters()],
                [vm.guest("v", index) for index in (0, 1)])

    with Vm(host, f"source={source},deny-events=cycles") as vm:
        # Not all zero on Arm, where KVM fills in what is architecturally
        # unknown.
        fresh = registers()
        vm.start_counters([vm.codes["instructions"], vm.codes["branches"]])
        vm.guest("l", 1000)
        assert registers() != fresh

        vm("system_reset")
        # It runs a loop as it boots, which no counter may count.
        vm.answer()
        assert registers() == fresh
        assert vm.count("instructions", 10_007) == counted(
            host, instructions(10_007))
        assert vm.count("cycles", 1000) == 0
