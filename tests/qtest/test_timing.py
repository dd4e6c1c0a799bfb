# SPDX-License-Identifier: GPL-2.0-or-later
"""timing=model, as the operator sees it."""

import pytest
from support import migration
from support.qmp import QmpError
from support.vm import (LOADS, Vm, instructions, load_error, sampled_addresses,
                        start_up_error, totals)
from vpmu.arch import AARCH64, X86_64

TIMED = "vpmu,timing=model"
PASSES = 10000


def model(vm):
    return vm("query-vpmu")["timing-model"]


def running(vm):
    return set(vm("query-vpmu-counters")[0].get("models", []))


@pytest.mark.parametrize("arch, cpu, core", [
    (X86_64, "Skylake-Server", "skylake"), (X86_64, "Haswell", "skylake"),
    (X86_64, "SapphireRapids", "sapphire-rapids"),
    (X86_64, "Icelake-Server-v4", "sapphire-rapids"),
    (X86_64, "qemu64", "zen2"), (X86_64, "EPYC-Rome", "zen2"),
    (X86_64, "EPYC-Milan", "zen3"), (X86_64, "EPYC-Genoa", "zen4"),
    (AARCH64, "cortex-a57", "cortex-a57"),
    (AARCH64, "cortex-a76", "neoverse-n1"),
    (AARCH64, "neoverse-n1", "neoverse-n1"),
    (AARCH64, "neoverse-v1", "neoverse-v1"), (AARCH64, "max", "neoverse-v1"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_cpu_gets_the_nearest_core(arch, cpu, core):
    with Vm(arch, cpu=cpu, device=TIMED, boot=False) as vm:
        assert model(vm)["core"] == core
        assert f"modelled, as of {core}" in vm.hmp("info vpmu")


def test_parameters_can_be_chosen(arch):
    chosen = {"core": "zen5", "frequency": 1234, "width": 7, "window": 99,
              "l1-latency": 3, "l2-latency": 9, "llc-latency": 33,
              "memory-latency": 222, "walk-latency": 44,
              "mispredict-penalty": 13, "memory-bandwidth": 5000, "detail": 50}
    device = ",".join([TIMED, *(f"{k}={v}" for k, v in chosen.items())])
    with Vm(arch, device=device, boot=False) as vm:
        assert model(vm) == {**chosen, "drives-clock": False}


@pytest.mark.parametrize("properties, words", [
    ("timing=exact", "ideal"),
    ("timing=model,core=zen9", "zen5"),
    ("width=4", "width is a parameter of the timing model; add timing=model"),
    ("core=zen3", "core is a parameter of the timing model"),
    ("timing=model,width=17", "width=17 is out of range; it takes 1 to 16"),
    ("timing=model,frequency=3000000000", "it takes 100 to 10000 MHz"),
    ("timing=model,l2-latency=2", "is more than l2-latency=2"),
    ("timing=model,source=host", "timing=model needs source=tcg"),
])
def test_bad_properties_are_named(properties, words):
    assert words in start_up_error(X86_64, "-device", f"vpmu,{properties}")


@pytest.mark.parametrize("timing, quality", [("ideal", "exact"),
                                             ("model", "modelled")])
def test_what_is_modelled_says_so(arch, timing, quality):
    timed = ["cycles", "ref-cycles", "slots", "stalled-cycles-backend"]
    with Vm(arch, device=f"vpmu,timing={timing}", boot=False) as vm:
        assert vm("query-vpmu")["timing"] == timing
        assert [event["quality"] for event in vm(
            "query-vpmu-events", names=[*timed, "instructions", "branches"])
        ] == [*[quality] * len(timed), "exact", "exact"]


def test_masks_that_the_model_cannot_honour_are_refused():
    with Vm(X86_64, device=TIMED) as vm:
        for name in ("cpu/instructions,cmask=2/", "cpu/slots,edge/"):
            with pytest.raises(QmpError, match="not supported"):
                vm.start_session(name)
        vm.start_session("cycles:u", "cpu/instructions,cmask=16,inv/u",
                         "cpu/uops_retired.slots,cmask=1/u",
                         "cpu/uops_retired.slots,cmask=1,inv/u")
        vm.guest("l", PASSES)
        cycles, all_cycles, retiring, stalled = totals(vm.stop_session())
        assert cycles == all_cycles == pytest.approx(retiring + stalled, abs=9)


def loop_cycles(vm, *more):
    vm.start_session("cycles:u", *more)
    vm.guest("l", PASSES)
    return totals(vm.stop_session())


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_loop_of_nops_and_loads_is_bound_by_the_width(arch, width):
    with Vm(arch, device=f"{TIMED},width={width}") as vm:
        cycles, retired, loads = loop_cycles(vm, "instructions:u",
                                             "L1-dcache-loads:u")
        assert (retired, loads) == (instructions(PASSES), LOADS * PASSES)
        assert cycles == pytest.approx(retired / width, rel=0.03)


def test_a_session_samples_cycles(arch, tmp_path):
    with Vm(arch, device=TIMED) as vm:
        vm.start_session({"name": "cycles:u", "period": 1009},
                         file=f"{tmp_path}/perf.data")
        vm.guest("l", PASSES)
        [cycles] = totals(vm.stop_session())
        addresses = sampled_addresses(tmp_path / "perf.data")
        # The first fetch and the first load miss, for more than a period.
        assert cycles // 1009 - 4 <= len(addresses) <= cycles // 1009
        assert set(addresses) <= set(vm.user_loop)
        assert len(set(addresses)) > 10


def test_it_runs_only_while_needed(arch):
    with Vm(arch, device=TIMED) as vm:
        vm.start_session("instructions", "branches", id="exact")
        vm.guest("l", 10)
        assert not running(vm)
        loop_cycles(vm)
        assert "timing" in running(vm)
        # 120 million instructions
        vm.guest("l", 400_000)
        assert not running(vm)


@pytest.mark.parametrize("live", [False, True])
def test_it_goes_on_after_a_migration(arch, tmp_path, live):
    device = f"{TIMED},width=2"
    with (Vm(arch, device=device) as source,
          migration.receiver(arch, device=device) as target):
        migration.migrate(source, target, tmp_path, live)
        assert loop_cycles(target) == [
            pytest.approx(instructions(PASSES) / 2, rel=0.03)]


@pytest.mark.parametrize("saved, ours, words", [
    (TIMED, "vpmu", "timing=model, but this device has timing=ideal"),
    ("vpmu", TIMED, "timing=ideal, but this device has timing=model"),
    (f"{TIMED},core=zen2", f"{TIMED},core=zen3", "with core=zen2, but"),
    (f"{TIMED},window=64", TIMED, "with window=64, but"),
])
def test_a_state_of_another_timing_is_refused(tmp_path, saved, ours, words):
    with Vm(X86_64, device=saved, boot=False) as vm:
        vm.migrate(f"file:{tmp_path}/state")
    assert words in load_error(X86_64, tmp_path / "state", device=ours)
