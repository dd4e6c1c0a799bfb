# SPDX-License-Identifier: GPL-2.0-or-later
"""Migration, snapshots and resets."""

import struct

import pytest
from support.migration import migrate, receiver
from support.qmp import wait_until
from support.vm import Vm, load_error
from vpmu.arch import AARCH64, X86_64

PERIOD = 100003
MACHINES = pytest.mark.parametrize("arch, cpu", [
    (X86_64, "Icelake-Server-v4"), (X86_64, "EPYC-Rome"),
    (AARCH64, "cortex-a57"), (AARCH64, "max")],
    ids=["intel", "amd", "cortex-a57", "max"])


def start_sampling(vm):
    vm.guest("s", PERIOD)
    wait_until(lambda: vm.counters()[0]["overflows"], "an overflow")


def finish_sampling(vm):
    """The guest checks its count and its samples, or gives no number."""
    total = vm.go_on()
    assert vm.counters()[0]["overflows"] == total // PERIOD


@MACHINES
@pytest.mark.parametrize("live", [True, False], ids=["live", "file"])
def test_in_mid_loop(arch, cpu, tmp_path, live):
    with (Vm(arch, "-smp", "2", cpu=cpu) as source,
          receiver(arch, "-smp", "2", cpu=cpu) as target):
        start_sampling(source)
        migrate(source, target, tmp_path, live)
        finish_sampling(target)


@MACHINES
def test_with_an_interrupt_pending(arch, cpu, tmp_path):
    with Vm(arch, cpu=cpu) as source, receiver(arch, cpu=cpu) as target:
        source.guest("i")
        migrate(source, target, tmp_path, live=True)
        assert target.go_on() == 1


@MACHINES
def test_snapshot(arch, cpu, tmp_path):
    disk = tmp_path / "disk"
    disk.touch()
    with Vm(arch, "-blockdev", f"file,node-name=file,filename={disk}",
            cpu=cpu) as vm:
        vm("blockdev-create", job_id="j", options={
            "driver": "qcow2", "file": "file", "size": 1 << 20})
        wait_until(lambda: vm("query-jobs")[0]["status"] == "concluded",
                   "the image")
        vm("blockdev-add", driver="qcow2", node_name="disk", file="file")

        start_sampling(vm)
        assert vm.hmp("savevm sampling") == ""
        finish_sampling(vm)
        vm.guest("i")
        assert vm.hmp("savevm pending") == ""
        assert vm.go_on() == 1

        vm("vpmu-set-policy", allow_events=[])
        assert vm.hmp("loadvm sampling") == ""
        assert "allow-events" not in vm("query-vpmu")
        finish_sampling(vm)
        assert vm.hmp("loadvm pending") == ""
        assert vm.go_on() == 1


@pytest.mark.parametrize("denied", ["branches", "cycles:u"],
                         ids=["as started", "as changed"])
def test_policy_travels(arch, tmp_path, denied):
    with (Vm(arch, device="vpmu,deny-events=branches") as source,
          receiver(arch, device=f"vpmu,deny-events={denied}") as target):
        source("vpmu-set-policy", deny_events=["cycles:u"])
        migrate(source, target, tmp_path, live=True)
        cycles = {"x86_64": 0x3c, "aarch64": 0x11}[arch.name]
        assert target.guest("c", cycles, 1) == 0


def test_other_properties_are_refused_by_name(arch, tmp_path):
    state = tmp_path / "state"
    with Vm(arch, device="vpmu,counters=4") as source:
        source.migrate(f"file:{state}")

    for properties, message in [
            ("counters=5", "counters=4, but this device has counters=5"),
            ("counters=4,return-stack=8", "has return-stack=8"),
            ("counters=4,allow-events=@core", "has allow-events=@core"),
            ("counters=4,deny-events=cycles", "has deny-events=cycles")]:
        assert message in load_error(arch, state, device=f"vpmu,{properties}")
    other_cpu = {"x86_64": "EPYC-Rome", "aarch64": "cortex-a57"}[arch.name]
    assert "another -cpu" in load_error(arch, state, device="vpmu,counters=4",
                                        cpu=other_cpu)
    assert "'vpmu'" in load_error(arch, state, device=None)


def test_damaged_state_is_refused(arch, tmp_path):
    state = tmp_path / "state"
    cpu = {"x86_64": "Icelake-Server-v4", "aarch64": "cortex-a57"}[arch.name]
    with Vm(arch, cpu=cpu) as source:
        source.migrate(f"file:{state}")
    good = state.read_bytes()
    # After a section's name come its instance, its version and its fields.
    version = good.rindex(b"\x08vpmu-cpu\0") + 9 + 4
    registers = version + 4 + 32 * (18 + 25)

    for offset, damage, message in [
            (version, struct.pack(">I", 2), "unsupported version 2"),
            (version + 4, b"\xff", "does not fit"),
            (registers, b"\xff", "no reserved bit is set")]:
        state.write_bytes(good[:offset] + damage + good[offset + len(damage):])
        assert message in load_error(arch, state, cpu=cpu)


@MACHINES
def test_reset_leaves_nothing(arch, cpu):
    with Vm(arch, cpu=cpu, device="vpmu,deny-events=branches") as vm:
        fresh = vm.counters()
        vm.guest("i")
        vm("system_reset")
        vm.answer()
        assert vm.counters() == fresh
        assert vm("query-vpmu")["deny-events"] == ["branches"]
        start_sampling(vm)
        finish_sampling(vm)


def test_arm_cpu_off_and_on():
    with Vm(AARCH64, "-smp", "2") as vm:
        assert vm.guest("r", 4) == 0
        assert vm.counters(1)[0]["state"] == "counting"
        assert vm.guest("r", 4) == 0
