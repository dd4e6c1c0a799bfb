# SPDX-License-Identifier: GPL-2.0-or-later
"""Intel's PMU under KVM, against the stand-in in x86-kvm."""

from pathlib import Path

import pytest
from inner import migrate
from places import EMULATED_X86, INTEL_HOST, essential, needs_linux, on
from support import vm
from support.programs import compile_c
from support.qmp import QmpError, wait_until
from vpmu.check.trial import Refusal
from vpmu.nested.emulator import Emulator

# From Intel's manual
PMC0, WIDE_PMC0, EVTSEL0, FIXED0 = 0xc1, 0x4c1, 0x186, 0x309
MISC_ENABLE, OFFCORE0, CAPABILITIES = 0x1a0, 0x1a6, 0x345
FIXED_CTRL, STATUS, GLOBAL_CTRL, STATUS_RESET = range(0x38d, 0x391)
OUTPUT_BASE, OUTPUT_MASK, RTIT_CTL = 0x560, 0x561, 0x570
ON, INTERRUPTING, ANY_THREAD, IN_TX = 0x430000, 1 << 20, 1 << 21, 1 << 32
INSTRUCTIONS, BRANCHES, BRANCH_MISSES, OFFCORE = 0xc0, 0xc4, 0xc5, 0x012a
NMI, MASKED = 0x400, 1 << 16
EAX, EBX, ECX, EDX = range(4)
TOP = 1 << 48

FAULT = -1
SPINS = 1_000_000

pytestmark = on(EMULATED_X86, INTEL_HOST)
both_sources = pytest.mark.parametrize("source", ["host", "kvm"])


class Vm(vm.Driven, Emulator):
    def __init__(self, host, properties, *arguments, cpu="", old=False,
                 boot=True):
        library = host.folder / "stand-in.so"
        if not library.exists():
            compile_c(host.arch, library, "-shared", "-fPIC", *sorted(
                Path(__file__).with_name("x86-kvm").glob("*.c")))
        super().__init__(host, [
            "-machine", "q35,smm=off,sata=off,pit=off", "-accel", "kvm",
            "-cpu", f"GraniteRapids{cpu}", "-device", f"vpmu,{properties}",
            "-trace", "vpmu_host_open", *arguments],
            ["env", f"LD_PRELOAD={library}", *["STAND_IN_OLD=1"] * old])
        self._serial = self._resources.enter_context(
            self.channel.makefile("rw"))
        if boot:
            self("cont")

    def __exit__(self, *_):
        log = self.log
        self.close()
        assert "KVM refuses" not in log

    def answer(self):
        return int(self._serial.readline())

    def write(self, *pairs):
        for msr, value in zip(pairs[::2], pairs[1::2]):
            assert self.guest("w", msr, value) != FAULT

    def kvm_counts(self):
        """The bits of the counters that KVM itself would run."""
        return {bit for bit in (0, 1, 2, 32, 33, 34) if self.guest("k", bit)}


@essential
@both_sources
@pytest.mark.parametrize("old", [True, False], ids=["6.1", "6.12"])
def test_what_the_guest_is_told(host, source, old):
    with Vm(host, f"source={source},counters=6", old=old) as vm:
        assert vm.guest("c", 0xa, EAX) & 0xffffff == 2 | 6 << 8 | 48 << 16
        assert vm.guest("c", 0xa, EDX) == 3 | 48 << 5
        assert vm.guest("c", 1, ECX) >> 15 & 1
        assert vm.guest("r", CAPABILITIES) == 1 << 13
        assert vm.guest("r", MISC_ENABLE) & 0x1880 == 0x1880
        assert vm.guest("r", GLOBAL_CTRL) == 0x3f
        assert (vm.guest("p", 5), vm.guest("p", 6)) == (0, FAULT)
        assert vm.guest("w", EVTSEL0 + 6, 0) == FAULT
        assert vm.guest("w", EVTSEL0, ANY_THREAD) == FAULT


@essential
def test_host_source_counts_and_kvm_only_answers(host):
    with Vm(host, "source=host") as vm:
        vm.write(WIDE_PMC0, 0x123456789abc, PMC0 + 1, 0x80000000,
                 FIXED0 + 2, TOP - 1)
        assert [vm.guest("p", index) for index in (0, 1, 1 << 30 | 2)] == [
            0x123456789abc, TOP - 0x80000000, TOP - 1]

        vm.write(PMC0, 0, EVTSEL0, ON | BRANCHES, FIXED_CTRL, 3,
                 GLOBAL_CTRL, 1 << 32 | 1)
        vm.guest("l", SPINS)
        assert not vm.kvm_counts()
        vm.write(GLOBAL_CTRL, 0)
        assert SPINS < vm.guest("p", 0) < vm.guest("p", 1 << 30) < 100 * SPINS
        assert vm.guest("p", 0) == vm.guest("r", PMC0)


@pytest.mark.parametrize("lvt, nmis", [(NMI, 1), (NMI | MASKED, 0)])
def test_overflow(host, lvt, nmis):
    with Vm(host, "source=host") as vm:
        vm.guest("v", lvt)
        vm.write(WIDE_PMC0, TOP - SPINS,
                 EVTSEL0, ON | INTERRUPTING | INSTRUCTIONS)
        vm.guest("l", SPINS)
        assert (vm.guest("r", STATUS), vm.guest("n")) == (1, nmis)
        vm.write(STATUS_RESET, 1)
        assert vm.guest("r", STATUS) == 0


def test_codes_reach_the_host_whole(host):
    """The first is ocr.demand_data_rd.l3_hit.snoop_hitm."""
    with Vm(host, "source=host") as vm:
        vm.write(OFFCORE0, 0x10003c0001, EVTSEL0, ON | OFFCORE,
                 EVTSEL0 + 1, ON | IN_TX | 0x3c, EVTSEL0 + 2, ON | 0x1b00)
        assert [each["state"] for each in vm.counters()[:3]] == [
            "counting", "counting", "unsupported"]
        assert "config 0x12a config1 0x10003c0001 " in vm.log
        assert "config 0x10000003c " in vm.log
        assert "config 0x1b00 " not in vm.log


@pytest.mark.parametrize("response, state", [
    (0x3fbfc00001, "counting"), (0x104000001, "unsupported"),
    (0x104004477, "unsupported")],
    ids=["LLC-load-misses", "demand_data_rd.local_dram", "reads_to_core"])
def test_another_model_gets_no_stand_in_for_an_event(host, response, state):
    needs_linux(host, (6, 4), "perf has no cache events for Granite Rapids")
    with Vm(host, "source=host", cpu=",model=0x8f") as vm:
        vm.write(OFFCORE0, response, EVTSEL0, ON | OFFCORE,
                 EVTSEL0 + 1, ON | IN_TX | 0x3c, EVTSEL0 + 2, ON | 0x11c4)
        # The last is br_inst_retired.cond, which libpfm4 lacks for this host.
        assert [each["state"] for each in vm.counters()[:3]] == [
            state, "unsupported", "counting"]


@both_sources
def test_no_filter_for_transactions_without_them(host, source):
    with Vm(host, f"source={source}", cpu=",rtm=off,hle=off") as vm:
        assert vm.guest("w", EVTSEL0, IN_TX) == FAULT


@both_sources
def test_registers_migrate_and_are_reset(host, source):
    values = {WIDE_PMC0 + 1: TOP - 5, FIXED0: 77, EVTSEL0: IN_TX | BRANCHES,
              FIXED_CTRL: 0x80, GLOBAL_CTRL: 2}

    def read(vm):
        return {msr: vm.guest("r", msr) for msr in values}

    with (Vm(host, f"source={source}") as first,
          Vm(host, f"source={source}", "-incoming", "defer",
             boot=False) as second):
        fresh = read(first)
        first.write(*sum(values.items(), ()))
        assert first.counters()[0]["encoding"] == "r1000000c4"
        migrate(first, second)
        assert (read(second), second.guest("p", 1)) == (values, TOP - 5)
        second("system_reset")
        wait_until(lambda: read(second) == fresh, "the reset")
        assert second.guest("p", 1) == 0


def program_all(vm):
    vm.write(EVTSEL0, ON | INSTRUCTIONS, EVTSEL0 + 1, ON | BRANCHES,
             EVTSEL0 + 2, ON | BRANCH_MISSES, FIXED_CTRL, 0x333,
             GLOBAL_CTRL, 7 << 32 | 7)


def test_policy_is_kvms_filter(host):
    with Vm(host, "source=kvm,deny-events=instructions") as vm:
        program_all(vm)
        assert vm.kvm_counts() == {1, 2, 33, 34}
        vm("vpmu-set-policy", allow_events=["branches", "cycles"])
        assert vm.kvm_counts() == {1, 33}
        vm("vpmu-set-policy", allow_events=[])
        assert vm.kvm_counts() == set()
        vm("vpmu-set-policy")
        assert vm.kvm_counts() == {0, 1, 2, 32, 33, 34}


def test_old_kvm_takes_only_an_allow_list(host):
    with Vm(host, "source=kvm,allow-events=branches", old=True) as vm:
        program_all(vm)
        with pytest.raises(QmpError, match="before Linux 6.3"):
            vm("vpmu-set-policy", deny_events=["branches"])
        assert vm.kvm_counts() == {1}


@pytest.mark.parametrize("source, warns", [("host", True), ("kvm", False)])
def test_guests_of_the_guest(host, source, warns):
    with Vm(host, f"source={source}", cpu=",vmx=on", boot=False) as vm:
        assert ("add vmx=off" in vm.log) == warns


@pytest.mark.parametrize("old", [True, False], ids=["6.1", "6.12"])
def test_pt(host, old):
    """The host's trace has no VM entry, so none of it is the guest's."""
    def rings():
        return host.shell.run(f"cat /proc/{vm.pid}/maps").count("perf_event")

    buffer = 0x100000
    with Vm(host, "pt=on", old=old) as vm:
        assert vm.guest("c", 7, EBX) >> 25 & 1
        assert vm.guest("c", 0, EAX) >= 0x14 and vm.guest("c", 0x14, EAX) == 1
        vm.write(OUTPUT_BASE, buffer, OUTPUT_MASK, 0xffff, RTIT_CTL, 0x240d)
        vm.guest("l", SPINS)
        [unit] = vm("query-vpmu-counters")[0]["traces"]
        assert unit["host"]["read"] > SPINS / 6 and not unit["host"]["gaps"]
        tracing = rings()
        vm.write(RTIT_CTL, 0)
        # A PSB, a TSC and a PSBEND
        assert vm.guest("r", OUTPUT_MASK) >> 32 == 16 + 8 + 2
        assert "kvmclock=off" in vm.log

        wait_until(lambda: rings() <= tracing - 2, "the host's PT to be free")
        host.shell.run("perf record -a -e intel_pt//u -o /dev/null true")


def test_pt_that_cannot_trace_beside_a_vm(host):
    with (host.quirk("x-trace-kept", 0),
          pytest.raises(Refusal, match="no trace while a VM exists")):
        Vm(host, "pt=on").close()
