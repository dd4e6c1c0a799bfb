# SPDX-License-Identifier: GPL-2.0-or-later
"""SPE's properties, faults, migration and reset, as the operator sees them."""

import subprocess

import pytest
from support import bare
from support.migration import migrate, receiver
from support.qmp import PATIENCE, QmpError, wait_until
from support.vm import Vm, instructions, load_error, start_up_error
from vpmu.arch import AARCH64
from vpmu.util import paths

RECORD = 64
PERIOD = 1025
BATCH = instructions(1000)
UEFI = str(paths.build_dir() / "qemu/firmware/QEMU_EFI.fd")
GIC3 = ["-machine", "gic-version=3"]

# PMBSR_EL1
FULL, COLLISION, SERVICE, DATA_LOSS = 1, 1 << 16, 1 << 17, 1 << 19
EXTERNAL_ABORT = 0x24 << 26 | 1 << 18 | 0x10


def program():
    return bare.build(AARCH64, "spe-driven.c", "spe-driver.c",
                      "driven-support.c", "loop-bodies.S", "loop-support.c")


def spe_vm(*arguments, **options):
    return Vm(AARCH64, *arguments, kernel=program(), **options)


def trace(vm):
    [found] = [(info["state"], info["written"], info["lost"])
               for info in vm("query-vpmu-counters")[0]["traces"]
               if info["unit"] == "spe"]
    return found


def inject(vm, fault):
    vm("x-vpmu-inject", cpu_index=0, fault=fault)


@pytest.mark.parametrize("arguments, properties, words", [
    ([], "spe-units=0", "spe-units=0 does not split"),
    (["-smp", "4", *GIC3], "spe-units=3", "use a divisor of 4"),
    (["-smp", "2"], "spe-units=2", "use -machine gic-version=3"),
    (["-smp", "2", *GIC3, "-bios", UEFI], "spe-units=2",
     "use -machine acpi=off"),
    (["-machine", "secure=on"], "spe=on", "use -machine secure=off"),
    ([], "spe=on,source=host", "use source=tcg"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals(arguments, properties, words):
    assert words in start_up_error(AARCH64, *arguments, "-device",
                                   f"vpmu,{properties}")


def test_auto_says_why_it_is_off():
    with spe_vm("-machine", "secure=on", boot=False) as vm:
        spe = vm.feature("spe")
        assert not spe["enabled"] and "EL3" in spe["reason"]


def test_another_board_starts_without_it():
    def start(device):
        return subprocess.run(
            [bare.emulator(AARCH64), "-machine", "sbsa-ref", "-S",
             "-display", "none", "-nic", "none", "-vga", "none", "-device",
             device, "-monitor", "stdio"],
            input="quit\n", capture_output=True, text=True, timeout=PATIENCE)

    assert start("vpmu").returncode == 0
    assert "use -machine virt" in start("vpmu,spe=on").stderr


def test_models_run_only_once_it_is_used():
    with spe_vm() as vm:
        assert "models" not in vm("query-vpmu-counters")[0]
        assert trace(vm) == ("off", 0, 0)
        with pytest.raises(QmpError, match="not tracing"):
            inject(vm, "collision")
        vm.guest("s")
        assert vm.guest("l") == BATCH // PERIOD
        assert trace(vm) == ("tracing", BATCH // PERIOD * RECORD, 0)
        assert vm("query-vpmu-counters")[0]["models"]
        assert not vm.degradations()


def test_collision():
    with spe_vm() as vm:
        vm.guest("s")
        with pytest.raises(QmpError, match="spe has no fault 'overflow'"):
            inject(vm, "overflow")
        inject(vm, "collision")
        assert vm.guest("l") == BATCH // PERIOD - 1
        assert (vm.guest("b"), vm.guest("i")) == (COLLISION, 0)
        assert trace(vm) == ("tracing", (BATCH // PERIOD - 1) * RECORD, RECORD)


@pytest.mark.parametrize("fault, status, size", [
    ("data-loss", SERVICE | DATA_LOSS | FULL, RECORD),
    ("buffer-error", SERVICE | EXTERNAL_ABORT, 0)])
def test_faults_stop_it_until_served(fault, status, size, tmp_path):
    with spe_vm() as source, receiver(AARCH64, kernel=program()) as vm:
        source.guest("s")
        inject(source, fault)
        source.wait_for_degradation("trace-lost")
        migrate(source, vm, tmp_path, live=True)
        assert (vm.guest("b"), vm.guest("i")) == (status, 1)
        assert vm.guest("l") == 0
        state, written, lost = trace(vm)
        assert state == "error" and written + lost == size
        assert bool(written) == bool(lost)
        vm.guest("s")
        assert (vm.guest("i"), vm.guest("l")) == (0, BATCH // PERIOD)


@pytest.mark.parametrize("live", [True, False], ids=["live", "file"])
def test_migration_in_mid_loop(tmp_path, live):
    """The guest checks the place of each sample, or gives no number."""
    with spe_vm() as source, receiver(AARCH64, kernel=program()) as target:
        source.guest("s")
        source.guest("u")
        wait_until(lambda: trace(source)[1], "a record")
        migrate(source, target, tmp_path, live)
        assert target.go_on() * RECORD == trace(target)[1]


def test_jitter_goes_on_after_a_migration(tmp_path):
    with spe_vm() as source, receiver(AARCH64, kernel=program()) as target:
        source.guest("j")
        source.guest("l")
        migrate(source, target, tmp_path, live=False)
        source("cont")
        for command in "lclc":
            assert target.guest(command) == source.guest(command)


def test_reserved_bit_in_the_state_is_refused(tmp_path):
    state = tmp_path / "state"
    with spe_vm() as source:
        source.migrate(f"file:{state}")
    data = bytearray(state.read_bytes())
    # After the section's name come its instance, its version and PMSCR_EL1.
    data[data.rindex(b"\x08vpmu-spe\0") + 9 + 8] = 0x80
    state.write_bytes(data)
    assert "no reserved bit" in load_error(AARCH64, state, kernel=program())


def test_reset_leaves_nothing():
    with spe_vm() as vm:
        vm.guest("s")
        vm.guest("l")
        inject(vm, "buffer-error")
        vm("system_reset")
        vm.answer()
        assert [vm.guest(command) for command in "bcei"] == [0] * 4
        assert trace(vm) == ("off", 0, 0)
        vm.guest("s")
        assert vm.guest("l") == BATCH // PERIOD
