# SPDX-License-Identifier: GPL-2.0-or-later
"""The models, as the operator sees them."""

import pytest
from support.qmp import QmpError
from support.vm import Vm, totals
from vpmu.arch import AARCH64, X86_64

KIB = 1 << 10
MIB = 1 << 20


def caches(vm):
    models = vm("query-vpmu")["models"]
    return [(models[f"{level}-size"], models[f"{level}-ways"])
            for level in ("l1i", "l1d", "l2", "llc")
            if models[f"{level}-size"]]


def running(vm):
    return set(vm("query-vpmu-counters")[0].get("models", []))


# As QEMU's CPU models define them.
@pytest.mark.parametrize("arch, cpu, expected", [
    (X86_64, "Skylake-Server",
     [(32 * KIB, 8), (32 * KIB, 8), (4 * MIB, 16), (16 * MIB, 16)]),
    (X86_64, "EPYC-Rome",
     [(32 * KIB, 8), (32 * KIB, 8), (512 * KIB, 8), (16 * MIB, 16)]),
    (X86_64, "qemu64,l3-cache=off",
     [(64 * KIB, 2), (64 * KIB, 2), (512 * KIB, 16)]),
    (AARCH64, "cortex-a57", [(48 * KIB, 3), (32 * KIB, 4), (2 * MIB, 16)]),
    (AARCH64, "neoverse-v1", [(64 * KIB, 4), (64 * KIB, 4), (MIB, 8)]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_sizes_are_the_cpus(arch, cpu, expected):
    with Vm(arch, cpu=cpu, boot=False) as vm:
        assert caches(vm) == expected


def test_every_cpu_has_sizes_that_work(arch):
    with Vm(arch, boot=False) as vm:
        names = {cpu["name"] for cpu in vm("query-cpu-definitions")}
    if arch is AARCH64:
        names = {name for name in names if name.startswith(
            ("a64fx", "neoverse", "cortex-a35", "cortex-a53", "cortex-a55",
             "cortex-a72", "cortex-a76", "cortex-a710"))}
    else:
        # These have caches of their own.
        names = {name for name in names
                 if name.startswith(("EPYC", "Dhyana")) and "-v" in name}
    assert len(names) > 5
    for name in names:
        with Vm(arch, cpu=name, boot=False) as vm:
            assert len(caches(vm)) >= 3


def test_sizes_can_be_chosen(arch):
    sizes = {"l1i-size": 12 * KIB, "l1i-ways": 3, "l1d-size": 8 * KIB,
             "l1d-ways": 1, "l2-size": 1280 * KIB, "l2-ways": 20,
             "llc-size": 33 * MIB, "llc-ways": 11, "cache-line": 128,
             "itlb-entries": 16, "dtlb-entries": 2048,
             "predictor-entries": 256, "indirect-entries": 8,
             "return-stack": 4}
    device = ",".join(["vpmu", *(f"{k}={v}" for k, v in sizes.items())])
    with Vm(arch, device=device, boot=False) as vm:
        assert vm("query-vpmu")["models"] == sizes


@pytest.mark.parametrize("event, models", [
    ("branches", set()),
    ("branch-misses", {"predictor"}),
    ("L1-icache-load-misses", {"l1i"}),
    ("iTLB-load-misses", {"itlb"}),
    ("L1-dcache-load-misses", {"l1d"}),
    ("dTLB-load-misses", {"dtlb"}),
    ("LLC-load-misses", {"l1i", "l1d", "outer"}),
])
def test_a_model_runs_only_while_needed(arch, event, models):
    with Vm(arch) as vm:
        vm.start_session(event)
        vm.guest("l", 10)
        assert running(vm) == models
        vm.stop_session()
        # 120 million instructions
        vm.guest("l", 400_000)
        assert not running(vm)


def test_sessions_count_and_sample_misses(arch):
    """The loop is 1200 bytes long, and begins a line."""
    with Vm(arch) as vm:
        vm.start_session({"name": "L1-icache-load-misses:u", "period": 2},
                         "L1-dcache-load-misses:u", "iTLB-load-misses:u")
        vm.guest("l", 1000)
        session = vm.stop_session()
        assert totals(session)[:2] == [19, 1]
        assert session["events"][0]["samples"] == 19 // 2


def test_misses_belong_to_no_cycle():
    with Vm(X86_64, boot=False) as vm:
        vm.start_session("cpu/branch-misses,cmask=1/")
        for terms in ("cmask=2", "edge", "cmask=1,inv"):
            with pytest.raises(QmpError, match="not supported"):
                vm.start_session(f"cpu/branch-misses,{terms}/", id="t")
