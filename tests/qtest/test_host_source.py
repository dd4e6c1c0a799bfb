# SPDX-License-Identifier: GPL-2.0-or-later
"""source=host under TCG, as far as it works on a machine with no PMU."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from support import bare, churn
from support.qmp import QmpError, wait_until
from support.vm import Vm, sampled_addresses, totals
from vpmu.arch import X86_64
from vpmu.check.machine import has_pmu
from vpmu.nested.hosts import paranoia

HOST = "vpmu,source=host"
PASSES = 1_000_000
CYCLES = {"x86_64": 0x3c, "aarch64": 0x11}
INSTRUCTIONS_CODE = {"x86_64": 0xc0, "aarch64": 0x08}

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 and paranoia() > 2,
    reason="kernel.perf_event_paranoid is above 2")
without_pmu = pytest.mark.skipif(has_pmu(), reason="this machine has a PMU")


def thread_nanoseconds(vm):
    thread = vm("query-cpus-fast")[0]["thread-id"]
    return int(Path(f"/proc/{thread}/schedstat").read_text().split()[0])


def descriptors(vm):
    return sorted(os.readlink(path)
                  for path in Path(f"/proc/{vm.process.pid}/fd").iterdir())


def timers(vm):
    return Path(f"/proc/{vm.process.pid}/timers").read_text().count("ID:")


def test_query_says_what_cycles_are(arch):
    with Vm(arch, device=HOST, boot=False) as vm:
        info = vm("query-vpmu")
        quality = {event["name"]: event["quality"]
                   for event in vm("query-vpmu-events")}
    assert info["source"] == "host" and "watch" not in info
    assert info["host"]["cycles-are-time"] == (not has_pmu())
    assert bool(info["host"]["pmus"]) == has_pmu()
    assert quality["cycles"] == "measured"
    assert quality["instructions"] == (
        "measured" if has_pmu() else "unsupported")


@without_pmu
def test_cycles_are_the_threads_nanoseconds(arch):
    with Vm(arch, device=HOST) as vm:
        before = thread_nanoseconds(vm)
        cycles = vm.guest("c", CYCLES[arch.name], 5 * PASSES)
        spent = thread_nanoseconds(vm) - before
    # The rest went on the guest's kernel: its timer, and the serial port.
    assert 0.5 * spent < cycles < 1.2 * spent


@without_pmu
def test_nothing_else_is_invented(arch):
    with Vm(arch, device=HOST) as vm:
        vm.guest("p", 0, INSTRUCTIONS_CODE[arch.name])
        assert vm.guest("v", 0, 1000) == 0
        assert vm.counters()[0]["state"] == "unsupported"
        with pytest.raises(QmpError, match="not supported"):
            vm.start_session("instructions")


def test_privilege_levels(arch):
    with Vm(arch, device=HOST) as vm:
        vm.guest("p", 0, CYCLES[arch.name])
        vm.start_session("cycles:u", "cycles:k")
        assert vm.guest("v", 0) == 0
        user, kernel = totals(vm.session())
        assert user == 0 and kernel > 0

        counted = vm.guest("v", 0, PASSES)
        assert counted > 0
        assert totals(vm.stop_session())[0] == pytest.approx(counted, rel=0.01)


def test_policy(arch):
    with Vm(arch, device=f"{HOST},deny-events=cycles") as vm:
        assert vm.guest("c", CYCLES[arch.name], 1000) == 0
        vm("vpmu-set-policy", deny_events=["cycles:k"])
        assert vm.guest("c", CYCLES[arch.name], 1000) > 0


def test_overflow():
    counter, selector = 0x4c1, 0x186
    with Vm(X86_64, device=HOST) as vm:
        vm.guest("w", counter, (1 << 48) - 1_000_000)
        # Cycles, in user mode, enabled
        vm.guest("w", selector, 0x41003c)
        vm.guest("u")
        wait_until(lambda: vm.counters()[0]["overflows"], "an overflow")
        vm.go_on()
        assert vm.counters()[0]["overflows"] == 1


def test_samples_have_guest_addresses(arch, tmp_path):
    file, period = tmp_path / "perf.data", 1_000_003
    with Vm(arch, device=HOST) as vm:
        vm.start_session({"name": "cycles:u", "period": period},
                         file=str(file))
        vm.guest("l", PASSES)
        session = vm.stop_session()
    found = sampled_addresses(file)
    assert set(found) <= vm.code_addresses
    # One that falls due as the guest enters its kernel skids to the entry:
    # that of the loop's system call, or of its end.
    assert set(found) & set(vm.user_loop)
    assert len(set(found) - set(vm.user_loop)) <= 2
    assert len(found) + session["lost"] == totals(session)[0] // period


def test_short_period_is_throttled(arch, tmp_path):
    file, period = tmp_path / "perf.data", 11
    with Vm(arch, device=HOST) as vm:
        vm.start_session({"name": "cycles:u", "period": period},
                         file=str(file))
        vm.guest("u")
        vm.wait_for_degradation("throttled")
        vm.go_on()
        session = vm.stop_session()
    assert session["lost"] > 0
    assert len(sampled_addresses(file)) + session["lost"] == (
        totals(session)[0] // period)


def test_full_ring(arch, tmp_path):
    events = [{"name": "cycles", "period": 100_003}] * 64
    with Vm(arch, device=HOST) as vm:
        # Three interrupts make more samples than the ring holds.
        vm.start_session(*events, file=str(tmp_path / "perf.data"),
                         buffer_size=4096)
        vm.guest("u")
        vm.wait_for_degradation("ring-full")


def test_full_disk(arch, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    # Python ignores SIGXFSZ; inheriting that turns it into an error.
    with Vm(arch, device=HOST, preexec_fn=limit_file_size,
            restore_signals=False) as vm:
        vm.start_session({"name": "cycles", "period": 100_003},
                         file=str(tmp_path / "perf.data"))
        vm.guest("u")
        vm.wait_for_degradation("write-failed")
        with pytest.raises(QmpError, match="could not write"):
            vm.stop_session()


def test_migration(arch, tmp_path):
    uri = f"file:{tmp_path}/state"
    with Vm(arch, device=HOST) as source:
        source.guest("p", 0, CYCLES[arch.name])
        counted = source.guest("v", 0, PASSES)
        source.migrate(uri)

    with Vm(arch, "-incoming", uri, device=HOST, boot=False) as target:
        wait_until(lambda: target("query-status")["status"] != "inmigrate",
                   "the state")
        target("cont")
        assert target.guest("v", 0) == counted > 0
        assert target.guest("v", 0, 1000) > counted

    with Vm(arch, "-incoming", "defer", boot=False) as other:
        other("migrate-incoming", uri=uri)
        assert other.wait_for_exit() == 1
        assert "source=host, but this device has source=tcg" in other.log


def test_resets_and_unplugs_leak_nothing():
    # Multi-threaded TCG needs a spare place for each plug.
    plugs = 20
    with Vm(X86_64, "-smp", f"1,maxcpus={plugs + 2}", device=HOST,
            bios=churn.firmware("intel")) as vm:
        vm.start_session({"name": "cycles", "period": 1_000_003})
        churn.reset(vm)
        before = descriptors(vm), timers(vm)
        for _ in range(plugs):
            churn.plug_second_cpu(vm)
            assert (descriptors(vm), timers(vm)) != before
            churn.unplug_second_cpu(vm)
        for _ in range(1000):
            churn.reset(vm)
        assert (descriptors(vm), timers(vm)) == before


def refusal(arch, *arguments, source="host"):
    result = subprocess.run(
        bare.qemu_command(arch, "-S", "-cpu", "max", *arguments,
                          "-device", f"vpmu,source={source}"),
        capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    return result.stderr


def test_single_thread_for_several_vcpus_is_refused(arch):
    single = ("-accel", "tcg,thread=single")
    assert "thread=multi" in refusal(arch, *single, "-smp", "2")
    with Vm(arch, *single, device=HOST) as vm:
        assert vm.guest("c", CYCLES[arch.name], 1000) > 0


def test_record_replay_is_refused(arch, tmp_path):
    message = refusal(arch, "-icount",
                      f"shift=0,rr=record,rrfile={tmp_path}/log")
    assert "record/replay" in message and "source=tcg" in message


@pytest.mark.parametrize("name", ["lbr", "pt"])
def test_generated_feature_is_refused(name):
    with Vm(X86_64, device=HOST, boot=False) as vm:
        feature = vm.feature(name)
    assert not feature["enabled"] and "use source=tcg" in feature["reason"]
    assert f"{name} cannot be on: {feature['reason']}" in refusal(
        X86_64, "-cpu", "SapphireRapids", source=f"host,{name}=on")


def test_branch_stack_is_refused(arch, tmp_path):
    with Vm(arch, device=HOST, boot=False) as vm:
        with pytest.raises(QmpError, match="'branch-stack' needs source=tcg"):
            vm.start_session({"name": "cycles", "period": 1_000_003},
                             file=str(tmp_path / "never"), branch_stack=True)
    assert not any(tmp_path.iterdir())


def test_confidential_guest_is_refused():
    assert "confidential" in refusal(
        X86_64, "-object", "sev-guest,id=sev,cbitpos=47,reduced-phys-bits=1",
        "-machine", "confidential-guest-support=sev").rpartition("host:")[2]


@without_pmu
@pytest.mark.skipif(
    not X86_64.is_native or not os.access("/dev/kvm", os.R_OK | os.W_OK),
    reason="this machine has no KVM for x86")
@pytest.mark.parametrize("source", ["host", "kvm"])
def test_kvm_with_no_pmu_is_refused(source):
    assert "no PMU" in refusal(X86_64, "-accel", "kvm", source=source)
