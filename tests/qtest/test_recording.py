# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions with callers, by the clock and with a trace, on bare metal."""

import re
from collections import Counter

import pytest
from support import bare, host_perf, nested_calls
from support.qmp import QmpError, wait_until
from support.vm import DEFAULT_CPUS, Vm, sampled_addresses, start_up_error
from vpmu.arch import X86_64

MIB = 1 << 20


def run_recorded(arch, file, properties, *arguments):
    bare.run(arch, nested_calls.image(arch), "-cpu", DEFAULT_CPUS[arch.name],
             *arguments, device=f"vpmu,record={file},{properties}")


def stacks_in(arch, file):
    name_of = nested_calls.namer(arch)
    text = host_perf.perf("script", "-i", file, "-F", "ip")
    return [[name_of(address) for address in sample.split()]
            for sample in text.split("\n\n") if sample.strip()]


def branches_in(arch, file):
    """Each taken branch's two functions. Any error of perf's is fatal."""
    name_of = nested_calls.namer(arch)
    rows = host_perf.script(file, "ip,addr", "--itrace=be")
    assert all(len(row) == 3 and row[1] == "=>" for row in rows)
    names = {address: name_of(address)
             for address in {each for row in rows for each in row[::2]}}
    return [(names[source], names[target]) for source, _, target in rows]


@pytest.mark.parametrize("properties, arguments", [
    ("record-event=instructions,record-period=1009", []),
    ("record-event=instructions,record-period=1009",
     ["-accel", "tcg,one-insn-per-tb=on"]),
    ("record-event=cycles,record-period=1009,timing=model", []),
    ("record-event=branches,record-period=211", []),
    ("record-event=cpu-clock,record-frequency=10000",
     ["-icount", "shift=5"])])
def test_each_stack_is_right(arch, tmp_path, properties, arguments):
    """Calls and returns are sampled too, and belong to their own function."""
    file = tmp_path / "perf.data"
    run_recorded(arch, file, f"record-call-graph=on,{properties}", *arguments)
    stacks = [stack for stack in stacks_in(arch, file)
              if stack[0] in nested_calls.CALLERS]
    assert len(stacks) > 500
    for stack in stacks:
        expected = nested_calls.CALLERS[nested_calls.CALLERS.index(stack[0]):]
        assert stack[:len(expected)] == expected
        assert not set(stack[len(expected):]) & set(nested_calls.CALLERS)


def test_frame_pointers_without_a_shadow_stack(arch, tmp_path):
    file = tmp_path / "perf.data"
    run_recorded(arch, file, "source=none,record-call-graph=on,"
                 "record-frequency=10000", "-icount", "shift=5")
    stacks = [stack for stack in stacks_in(arch, file) if stack[0] == "leaf"]
    # A leaf may make no record, which hides its own caller.
    assert len(stacks) > 500
    assert {tuple(name for name in stack
                  if name in ("outer", "run_tests")) for stack in stacks} == {
        ("outer", "run_tests")}


@pytest.mark.parametrize("event", ["instructions", "cpu-clock"])
def test_frequency(arch, tmp_path, event):
    """Under -icount the guest's time is 32 ns for each instruction."""
    file = tmp_path / "perf.data"
    run_recorded(arch, file, f"record-event={event},record-frequency=5000",
                 "-icount", "shift=5,sleep=off")
    name_of = nested_calls.namer(arch)
    periods = [int(period) for period, address in
               host_perf.script(file, "period,ip")
               if name_of(address) == "leaf"]
    expected = 200_000 / (32 if event == "instructions" else 1)
    assert len(periods) > 500
    assert sorted(periods)[len(periods) // 2] == pytest.approx(expected,
                                                               rel=0.02)


def test_periods_of_a_frequency_add_up(arch, tmp_path):
    file = tmp_path / "perf.data"
    with Vm(arch) as vm:
        vm.start_session({"name": "instructions:u", "frequency": 10000},
                         file=str(file))
        vm.guest("l", 1_000_003)
        [event] = vm.stop_session()["events"]
    periods = [int(period) for [period] in host_perf.script(file, "period")]
    assert event["total"] == 302 * 1_000_003 + 1
    assert 0 <= event["total"] - sum(periods) < 4 * max(periods)


def test_clock_sees_a_halted_cpu(arch, tmp_path):
    """The second vCPU is never started."""
    file = tmp_path / "perf.data"
    with Vm(arch, "-smp", "2") as vm:
        vm.start_session({"name": "cpu-clock", "period": 1_000_000},
                         file=str(file), cpus=[1])
        wait_until(lambda: vm.session()["events"][0]["samples"] > 50, "ticks")
        [event] = vm.stop_session()["events"]
    assert len(set(sampled_addresses(file))) == 1
    assert sum(int(period) for [period] in host_perf.script(
        file, "period")) <= event["total"]


def test_trace_has_every_branch(arch, tmp_path):
    file = tmp_path / "perf.data"
    run_recorded(arch, file, "record-trace=on")
    counts = Counter(branches_in(arch, file))
    for callee, caller in zip(nested_calls.CALLERS, nested_calls.CALLERS[1:]):
        # A branch at the seam of two chunks shows as an end and a start.
        for pair in ((caller, callee), (callee, caller)):
            assert nested_calls.ROUNDS - 2 <= counts[pair] <= (
                nested_calls.ROUNDS)
    assert counts["leaf", "leaf"] + counts["leaf", None] >= (
        nested_calls.ROUNDS * (nested_calls.SPINS - 1))
    assert counts["leaf", "leaf"] <= (
        nested_calls.ROUNDS * (nested_calls.SPINS - 1))


def test_flight_recorder_ends_at_the_crash(arch, tmp_path):
    file = tmp_path / "perf.data"
    with Vm(arch, *nested_calls.crashing(arch), "-no-reboot", "-no-shutdown",
            kernel=nested_calls.image(arch), boot=False) as vm:
        vm.start_session(file=str(file), trace=True, overwrite=True,
                         stop_on_crash=True, buffer_size=MIB // 4)
        vm("cont")
        assert wait_until(lambda: vm.qmp.events_named("VPMU_SESSION_STOPPED"),
                          "the crash") == [{"session": "s", "crash": "reset"}]
        assert (vm.session()["state"], vm.session()["crash"]) == ("stopped",
                                                                  "reset")
    calls = [pair for pair in branches_in(arch, file) if pair[0] != pair[1]]
    path = " ".join(source for source, _ in calls if source)
    if arch is X86_64:
        assert path.endswith(
            "leaf middle outer run_tests is_told_to_crash run_tests crash")
    else:
        # perf leaves out the end of an ETE trace, so its packets must show it.
        assert re.search(r"leaf middle outer run_tests( \w+){0,2}$", path)
        packets = host_perf.perf("report", "-D", "-i", file)
        *_, last = re.findall(r"I_ADDR.*Addr=0x(\w+)", packets)
        assert nested_calls.namer(arch)(last) in ("run_tests", "crash")


@pytest.mark.parametrize("crash, devices, port", [
    ("panic", ["-device", "pvpanic", "-action", "panic=none"], "0x505 1"),
    ("watchdog", ["-device", "ib700", "-action", "watchdog=none"],
     "0x443 15")])
def test_other_crashes_stop_a_session(crash, devices, port):
    with Vm(X86_64, *devices) as vm:
        vm.start_session("instructions", stop_on_crash=True)
        vm.start_session("instructions", id="other")
        vm.hmp(f"o /b {port}")
        wait_until(lambda: vm.session().get("crash") == crash, crash)
        assert vm.session("other")["state"] == "running"


def test_hmp(arch, tmp_path):
    file = tmp_path / "perf.data"
    with Vm(arch) as vm:
        assert not vm.hmp(f"vpmu_record {file} instructions:u 10007")
        assert "exists already" in vm.hmp(f"vpmu_record {file}")
        vm.guest("l", 1000)
        assert not vm.hmp("vpmu_stop")
        assert vm("query-vpmu-sessions") == []
        assert "no session 'hmp'" in vm.hmp("vpmu_stop")
        assert len(sampled_addresses(file)) == (302 * 1000 + 1) // 10007


def test_source_none_leaves_the_guest_as_it_is(arch):
    def probed(device):
        return bare.run(arch, bare.probe(arch), "-cpu",
                        DEFAULT_CPUS[arch.name], device=device)

    assert probed("vpmu,source=none") == probed(None) != probed("vpmu")


@pytest.mark.parametrize("device, events, options, complaint", [
    ("vpmu", [{"name": "cycles", "period": 1, "frequency": 1}], {}, "both"),
    ("vpmu", [{"name": "cycles", "frequency": 10001}], {}, "1 to 10000"),
    ("vpmu", [{"name": "cpu-clock", "period": 99}], {}, "nanoseconds"),
    ("vpmu", ["cpu-clock:p"], {}, "not a modifier"),
    ("vpmu", ["cpu-clock", "cpu-clock:u"], {}, "only once"),
    ("vpmu", ["cycles"], {"call_graph": True}, "needs samples"),
    ("vpmu", [], {"trace": True, "buffer_size": 4096}, "at least 262144"),
    ("vpmu", [], {"trace": True}, "needs a 'file'"),
    ("vpmu,source=none", ["cycles"], {}, "use cpu-clock"),
    ("vpmu,source=none", [], {"trace": True}, "needs source=tcg")])
def test_refusals(device, events, options, complaint):
    with Vm(X86_64, device=device, boot=False) as vm:
        with pytest.raises(QmpError, match=complaint):
            vm.start_session(*events, **options)
        assert vm("query-vpmu-sessions") == []


@pytest.mark.parametrize("properties, complaint", [
    ("record-trace=on", "need record=FILE"),
    ("record=/nowhere/perf.data", "/nowhere/perf.data"),
    ("source=none,follow-calls=on", "needs source=tcg"),
    ("source=none,counters=2", "no counters"),
    ("source=none,pt=on", "gives the guest no PMU")])
def test_bad_properties(properties, complaint):
    assert complaint in start_up_error(X86_64, "-device", f"vpmu,{properties}")


def test_kvm_is_passed_over_for_the_devices_sake():
    with Vm(X86_64, "-accel", "kvm", "-accel", "tcg",
            device="vpmu,source=tcg") as vm:
        assert not vm("query-kvm")["enabled"]
        assert "source=tcg cannot work under KVM" in vm.log
