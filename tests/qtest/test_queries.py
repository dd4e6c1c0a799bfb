# SPDX-License-Identifier: GPL-2.0-or-later
"""Looking at the guest's PMU."""

import pytest
from support.qmp import QmpError, wait_until
from support.vm import Vm, instructions, totals
from vpmu.arch import AARCH64, X86_64

COMMANDS = {
    "query-vpmu": {},
    "query-vpmu-events": {},
    "query-vpmu-counters": {},
    "query-vpmu-sessions": {},
    "vpmu-set-policy": {},
    "vpmu-session-create": {"id": "s", "events": [{"name": "cycles"}]},
    "vpmu-session-start": {"id": "s"},
    "vpmu-session-stop": {"id": "s"},
    "vpmu-session-delete": {"id": "s"},
    "x-vpmu-inject": {"cpu-index": 0, "fault": "overflow"},
    "x-vpmu-read-memory": {"address": 0, "size": 1},
    "x-vpmu-session-set-tasks": {
        "id": "s", "current": [0], "pid": 0, "tid": 0, "name": 0, "memory": 0,
        "code-start": 0, "code-end": 0},
}
INSTRUCTIONS = {"x86_64": 0xc0, "aarch64": 0x08}


def test_without_the_device(arch):
    with Vm(arch, device=None, boot=False) as vm:
        for command, arguments in COMMANDS.items():
            with pytest.raises(QmpError, match="start it with -device vpmu"):
                vm(command, **arguments)
        assert "start it with -device vpmu" in vm.hmp("info vpmu")
        assert vm("query-stats", target="vcpu") == []


def test_schema(arch):
    with Vm(arch, boot=False) as vm:
        schema = {entry["name"]: entry for entry in vm("query-qmp-schema")}
    assert {name for name in schema if "vpmu" in name.lower()} == {
        *COMMANDS, "VPMU_DEGRADED", "VPMU_SESSION_STOPPED"}

    def members(type_name):
        return {member["name"]: member
                for member in schema[type_name]["members"]}

    def required(fields):
        return {name for name in fields if "default" not in fields[name]}

    create = members(schema["vpmu-session-create"]["arg-type"])
    event = members(schema[create["events"]["type"]]["element-type"])
    assert set(create) == {"id", "events", "file", "cpus", "buffer-size",
                           "overwrite", "address-space", "branch-stack",
                           "call-graph", "trace", "stop-on-crash", "x-tasks"}
    assert set(event) == {"name", "period", "frequency", "time-base"}
    assert (required(create), required(event)) == ({"id"}, {"name"})


@pytest.mark.parametrize("arch, cpu, shape, features", [
    (X86_64, "Skylake-Server", ("intel", 4, 4, 48, 3), {"lbr", "pt"}),
    (X86_64, "EPYC-Rome", ("amd", 2, 6, 48, 0), set()),
    (AARCH64, "cortex-a57", ("pmuv3", 1, 6, 32, 1), {"spe", "coresight"}),
    (AARCH64, "max", ("pmuv3", 6, 6, 64, 1), {"spe", "coresight"}),
])
def test_description(arch, cpu, shape, features):
    with Vm(arch, cpu=cpu, boot=False) as vm:
        info = vm("query-vpmu")
    assert (info["arch"], info["source"]) == (arch.name, "tcg")
    assert shape == tuple(info[key] for key in (
        "kind", "version", "counters", "counter-width", "fixed-counters"))
    assert {feature["name"]: (feature["enabled"], "reason" in feature)
            for feature in info["features"]} == {
                name: (name in features, name not in features)
                for name in ("lbr", "pt", "spe", "coresight", "pebs", "ibs",
                             "coherence", "cpuid-faulting", "brbe")}


@pytest.mark.parametrize("arch, cpu, name, encoding", [
    (X86_64, "Skylake-Server", "br_inst_retired.cond", "r01c4"),
    (X86_64, "SapphireRapids", "br_inst_retired.cond", "r11c4"),
    (X86_64, "EPYC-Rome", "branches", "r00c2"),
    (AARCH64, "neoverse-n1", "branches", "r0021"),
])
def test_events(arch, cpu, name, encoding):
    with Vm(arch, cpu=cpu, device="vpmu,deny-events=cycles", boot=False) as vm:
        listed = vm("query-vpmu-events")
    events = {event["name"]: event for event in listed}
    assert len(events) == len(listed)
    assert events[name] == {"name": name, "encoding": encoding,
                            "allowed": True, "quality": "exact"}
    assert not events["cpu-cycles"]["allowed"]
    assert events["cache-misses"]["quality"] == "modelled"
    assert events["node-stores"]["quality"] == "unsupported"


def test_counters(arch):
    with Vm(arch, "-smp", "2") as vm:
        assert vm.guest("c", INSTRUCTIONS[arch.name], 7) == instructions(7)
        first, *others = vm.counters()
        assert (first["state"], first["value"]) == ("stopped", instructions(7))
        assert first["time-enabled"] == first["time-running"] > 0
        assert {(counter["value"], counter["time-enabled"])
                for counter in others + vm.counters(1)} == {(0, 0)}
        assert [counter["index"] for counter in others
                if counter["fixed"]][0] == 0


def test_reading_disturbs_nothing(arch):
    period = 100003
    with Vm(arch) as vm:
        vm.guest("s", period)
        wait_until(lambda: vm.counters()[0]["overflows"], "an overflow")
        for _ in range(100):
            counter = vm.counters()[0]
            assert (counter["state"], counter["user"], counter["kernel"]) == (
                "counting", True, False)
        assert counter["event"].startswith("inst_retired")
        assert ":u, counting, value" in vm.hmp("info vpmu")

        vm("stop")
        assert vm.counters() == vm.counters()
        vm("cont")
        total = vm.go_on()
        assert vm.counters()[0]["overflows"] == total // period

        [stats] = vm("query-stats", target="vcpu")
        values = {stat["name"]: stat["value"] for stat in stats["stats"]}
        assert stats["provider"] == "vpmu"
        assert values["overflows"] == total // period
        assert values["register-writes"] > total // period
        [schema] = vm("query-stats-schemas", provider="vpmu")
        assert [stat["name"] for stat in schema["stats"]] == list(values)


def test_stats_filters(arch):
    with Vm(arch, "-smp", "2", boot=False) as vm:
        path = vm("query-cpus-fast")[1]["qom-path"]
        assert vm("query-stats", target="vcpu", vcpus=[path], providers=[
            {"provider": "vpmu", "names": ["overflows"]}]) == [
                {"provider": "vpmu", "qom-path": path,
                 "stats": [{"name": "overflows", "value": 0}]}]


def test_unsupported_event_shows():
    with Vm(X86_64) as vm:
        vm.guest("w", 0x186, 0x4377ee)
        counter = vm.counters()[0]
    assert (counter["state"], counter["encoding"]) == ("unsupported", "r77ee")
    assert "event" not in counter and counter["time-running"] == 0


def test_under_record(arch, tmp_path):
    with Vm(arch, "-icount", f"shift=2,rr=record,rrfile={tmp_path}/log") as vm:
        vm.start_session("instructions:k")
        wait_until(lambda: totals(vm.session())[0], "the guest to run")
        with pytest.raises(QmpError, match="record/replay"):
            vm("vpmu-set-policy")


@pytest.mark.parametrize("model, revision, counters", [
    (0x8c, 1, 4), (0x8c, 2, 8), (0x97, 2, 8)])
def test_newer_intel_models_need_revision_2(model, revision, counters):
    """They are Tiger Lake, and Alder Lake's large core."""
    with Vm(X86_64, cpu=f"Icelake-Server,model={model}", boot=False,
            device=f"vpmu,revision={revision}") as vm:
        assert vm("query-vpmu")["counters"] == counters
