# SPDX-License-Identifier: GPL-2.0-or-later
"""Quit, reset and unplug in mid-trace, while an operator keeps asking."""

import subprocess
from contextlib import contextmanager
from dataclasses import replace

import machines
import pytest
from machines import EFFORT, CheckedVm, every_cpu_firmware, on
from support.qmp import wait_until
from traffic import Traffic
from vpmu.arch import X86_64

ROUNDS = 5 * EFFORT
# Where each board's first DIMM goes, for a guest of this size.
DIMM = {"x86_64": 1 << 32, "aarch64": 1 << 31}
COHERENT = replace(machines.INTEL, name="coherent",
                   properties=f"{machines.INTEL.properties},coherence=on")
MACHINES = on(machines.INTEL, COHERENT, machines.X86_HOST,
              machines.TRBE, machines.SPE_AND_ETR, machines.ARM_HOST)


def plug_memory(vm):
    vm("object-add", qom_type="memory-backend-ram", id="ram", size=1 << 21)
    vm("device_add", driver="pc-dimm", id="dimm", memdev="ram",
       addr=DIMM[vm.arch.name])


def plug_second_cpu(vm):
    # They are listed from the last to the first.
    slot = vm("query-hotpluggable-cpus")[-2]
    vm("device_add", driver=slot["type"], id="second", **slot["props"])


def eject(vm, order, device):
    vm.qmp.events.clear()
    vm.send(order)
    # Under TCG, QEMU announces the end of a CPU's APIC alone.
    wait_until(lambda: any(device in event["path"].split("/") for event
                           in vm.qmp.events_named("DEVICE_DELETED")),
               f"the end of {device}")


def wait_for_traces(vm):
    """The second CPU has started, and each unit of both writes on."""
    assert vm.answer() == 1
    for cpu in (0, 1):
        for unit, before in vm.traces(cpu).items():
            wait_until(lambda: vm.traces(cpu)[unit]["written"] >
                       before["written"], unit)


def reset(vm):
    vm("system_reset")
    wait_for_traces(vm)


@contextmanager
def tracing(machine):
    """Two vCPUs that trace into a DIMM, and that a session samples."""
    # Multi-threaded TCG needs a spare place for each plug.
    cpus = f"1,maxcpus={2 + ROUNDS}" if machine.arch == X86_64 else "2"
    with CheckedVm(machine, "-smp", cpus, "-m", "128M,slots=1,maxmem=1G",
                   bios=every_cpu_firmware(machine, DIMM[machine.arch.name]),
                   boot=False) as vm:
        plug_memory(vm)
        if machine.arch == X86_64:
            plug_second_cpu(vm)
        vm.start_session({"name": "cycles", "period": 100003},
                         file=str(vm.scratch / "s.data"),
                         branch_stack=not machine.uses_host)
        vm("cont")
        wait_for_traces(vm)
        with Traffic(vm, meddling=False) as traffic:
            yield vm, traffic


@MACHINES
def test_reset(machine):
    with tracing(machine) as (vm, traffic):
        for _ in range(ROUNDS):
            reset(vm)
            traffic.wait_for_more(3)


@MACHINES
def test_cpu_unplug(machine):
    """Arm's board has none, so there the guest turns the CPU off and on."""
    with tracing(machine) as (vm, traffic):
        for _ in range(ROUNDS):
            if machine.arch == X86_64:
                eject(vm, "c", "second")
                assert len(vm("query-vpmu-counters")) == 1
                traffic.wait_for_more(3)
                plug_second_cpu(vm)
                reset(vm)
            else:
                vm.send("c")
                wait_for_traces(vm)
        [event] = vm.stop_session()["events"]
        assert all(cpu["value"] for cpu in event["cpus"])


@on(machines.INTEL, machines.TRBE, machines.SPE_AND_ETR)
def test_memory_unplug(machine):
    with tracing(machine) as (vm, _):
        for _ in range(ROUNDS):
            eject(vm, "m", "dimm")
            vm("object-del", id="ram")
            for cpu in (0, 1):
                wait_until(lambda: all(
                    trace["state"] == "error" and trace["lost"]
                    for trace in vm.traces(cpu).values()), "the errors")
            plug_memory(vm)
            reset(vm)


@MACHINES
@pytest.mark.parametrize("way", ["quit", "signal"])
def test_exit(machine, way):
    with tracing(machine) as (vm, traffic):
        wait_until(lambda: vm.session()["events"][0]["samples"], "a sample")
        traffic.wait_for_more()
        traffic.expect_the_end()
        if way == "signal":
            vm.process.terminate()
            vm.wait_for_exit()
        vm.quit()
        assert subprocess.check_output(
            ["perf", "script", "-i", vm.scratch / "s.data", "-F", "ip"])
