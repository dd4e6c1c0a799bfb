# SPDX-License-Identifier: GPL-2.0-or-later
"""CoreSight as the operator sees it: start-up, faults and migration."""

import json
import subprocess

import pytest
from support import bare
from support.coresight_guest import SINKS, Traced, check_flow, flow_of, status
from support.migration import migrate
from support.opencsd import OVERFLOW
from support.qmp import PATIENCE, QmpError, wait_until
from support.vm import Vm
from vpmu.arch import AARCH64
from vpmu.util import paths

each_sink = pytest.mark.parametrize("sink", SINKS)


def pause(vm):
    """The guest then waits for a key, in the middle of its trace."""
    vm("cont")
    assert vm.answer() == 1


def inject(vm, fault):
    vm("x-vpmu-inject", cpu_index=0, fault=fault)


@pytest.mark.parametrize("machine, remedy", [
    ("virt,secure=on", "use -machine secure=off"),
    ("sbsa-ref", "use -machine virt")])
def test_unsuitable_machine(machine, remedy):
    def answer(sink):
        return subprocess.run(
            [bare.emulator(AARCH64), "-S", "-nodefaults",
             "-display", "none", "-machine", machine, "-cpu", "max",
             "-device", f"vpmu,coresight={sink}", "-qmp", "stdio"],
            input="".join(f'{{"execute": "{command}"}}\n' for command in
                          ("qmp_capabilities", "query-vpmu", "quit")),
            capture_output=True, text=True, timeout=PATIENCE)

    for sink in SINKS:
        refusal = answer(sink)
        assert refusal.returncode == 1 and remedy in refusal.stderr
    info = json.loads(answer("auto").stdout.splitlines()[2])["return"]
    [feature] = [feature for feature in info["features"]
                 if feature["name"] == "coresight"]
    assert not feature["enabled"] and remedy in feature["reason"]


@each_sink
def test_old_board_with_many_cpus(tmp_path, sink):
    """Its CPUs have no phandles of their own."""
    tree = tmp_path / "tree"
    subprocess.run(
        [bare.emulator(AARCH64), "-nodefaults",
         "-display", "none", "-cpu", "max", "-smp", "20", "-machine",
         f"virt-6.1,gic-version=3,dumpdtb={tree}",
         "-device", f"vpmu,coresight={sink}"], check=True, timeout=PATIENCE)
    source = {"trbe": b"arm,embedded-trace-extension\0",
              "etr": b"arm,coresight-etm4x-sysreg\0"}[sink]
    assert tree.read_bytes().count(source) == 20


@each_sink
def test_states(tmp_path, sink):
    with Traced(tmp_path, sink, seed=1).build(pause=10).machine() as vm:
        assert status(vm) == dict(unit="coresight", state="off", written=0,
                                  lost=0)
        with pytest.raises(QmpError, match="not tracing"):
            inject(vm, "overflow")
        pause(vm)
        halfway = status(vm)
        assert halfway["state"] == "tracing"
        with pytest.raises(QmpError, match="no fault 'collision'"):
            inject(vm, "collision")
        assert vm.go_on() == 0
        assert status(vm)["state"] == "off"
        assert status(vm)["written"] > halfway["written"] > 0
        assert not vm.degradations()

        vm("stop")
        vm("system_reset")
        wait_until(lambda: not status(vm)["written"], "the reset")


@each_sink
def test_overflow(tmp_path, sink):
    traced = Traced(tmp_path, sink, seed=2).build(pause=10)
    with traced.machine() as vm:
        pause(vm)
        inject(vm, "overflow")
        vm.wait_for_degradation("trace-lost")
        assert vm.go_on() == 0
        assert status(vm)["lost"] > 0
        decoded = traced.decode(vm)

    [gap] = [at for at, step in enumerate(decoded) if step.kind == OVERFLOW]
    before, after = flow_of(decoded[:gap]), flow_of(decoded[gap:])
    expected = traced.expected()
    check_flow(before, expected[:len(before)])
    check_flow(after, expected[-len(after):])
    assert 0.9 * len(expected) < len(before) + len(after) < len(expected)


@each_sink
def test_buffer_error(tmp_path, sink):
    traced = Traced(tmp_path, sink, seed=3).build(pause=10)
    with traced.machine() as vm:
        pause(vm)
        inject(vm, "buffer-error")
        failed = status(vm)
        assert failed["state"] == "error"
        assert vm.go_on() == 0
        vm.wait_for_degradation("trace-lost")
        assert status(vm)["written"] == failed["written"]
        assert status(vm)["lost"] > failed["lost"]
        flow = flow_of(traced.decode(vm))
    check_flow(flow, traced.expected()[:len(flow)])


@each_sink
@pytest.mark.parametrize("settings", [
    {}, dict(viiectlr=1, second_address=(1 << 64) - 1)],
    ids=["collected", "each branch"])
def test_migration_leaves_no_gap(tmp_path, sink, settings):
    traced = Traced(tmp_path, sink, seed=4).build(pause=10, **settings)
    with (traced.machine() as source,
          traced.machine("-incoming", "defer") as target):
        pause(source)
        assert status(source)["state"] == "tracing"
        migrate(source, target, tmp_path, live=True)
        assert target.go_on() == 0
        assert not status(target)["lost"]
        check_flow(flow_of(traced.decode(target)), traced.expected())


def with_firmware(*arguments, **options):
    return Vm(AARCH64, *arguments, boot=False,
              bios=paths.build_dir() / "qemu/firmware/QEMU_EFI.fd", **options)


def test_acpi_does_not_describe_it():
    with with_firmware() as vm:
        feature = vm.feature("coresight")
        assert not feature["enabled"]
        assert "ACPI" in feature["reason"] and "acpi=off" in feature["reason"]
        assert "coresight: off, the ACPI tables" in vm.hmp("info vpmu")
        assert vm.feature("spe")["enabled"] and not vm.log
    with with_firmware("-machine", "acpi=off") as vm:
        assert vm.feature("coresight")["enabled"]


@each_sink
def test_asking_for_it_under_acpi_warns(sink):
    with with_firmware(device=f"vpmu,coresight={sink}") as vm:
        assert "the guest may not find coresight" in vm.log
        assert not vm.feature("coresight")["enabled"]


def test_under_acpi_its_state_still_loads(tmp_path):
    """Releases that called it on under ACPI have saved it so."""
    state = tmp_path / "state"
    with with_firmware() as vm:
        vm.migrate(f"file:{state}")
    assert b"vpmu-trbe" in state.read_bytes()
    with with_firmware("-incoming", f"file:{state}") as vm:
        vm.wait_for_state()
