# SPDX-License-Identifier: GPL-2.0-or-later
"""Many vCPUs, long runs and short periods.

The sanitizers hold on to freed memory, so what measures memory is without.
"""

import re
from pathlib import Path

import machines
from machines import CheckedVm, every_cpu_firmware, on
from support.qmp import wait_until
from support.vm import INSTRUCTIONS, Vm, instructions
from vpmu.arch import AARCH64

MIB = 1 << 20
SAMPLE_SIZE = 32
# A tenth of this is written before the first measurement.
LONG_RUN = 10 * MIB


@on(machines.INTEL, machines.AMD, machines.TRBE)
def test_64_cpus_count(machine):
    board = ["-machine", "gic-version=3"] if machine.arch == AARCH64 else []
    expected = [2 * (machines.PASSES + cpu) + 2 for cpu in range(64)]

    def counts():
        return [cpu["counters"][0]["value"]
                for cpu in vm("query-vpmu-counters")
                if cpu["counters"][0]["state"] == "stopped"]

    with CheckedVm(machine, "-smp", "64", *board, boot=False,
                   bios=every_cpu_firmware(machine)) as vm:
        vm.start_session("instructions")
        vm("cont")
        wait_until(lambda: sum(map(bool, counts())) == 64, "all vCPUs")
        assert counts() == expected
        [event] = vm.stop_session()["events"]
        assert all(cpu["value"] > least for cpu, least
                   in zip(event["cpus"], expected, strict=True))


def private_memory(vm):
    status = Path(f"/proc/{vm.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+) kB", status)[1]) * 1024


def check_memory_is_flat(vm, produced):
    """If QEMU kept a tenth of the bytes that are `produced`, this fails."""
    vm("cont")
    wait_until(lambda: produced() >= LONG_RUN // 10, "the short run")
    vm("stop")
    short_run, before = produced(), private_memory(vm)
    vm("cont")
    wait_until(lambda: produced() >= 10 * short_run, "the long run")
    growth = private_memory(vm) - before
    print(f"{short_run} bytes, then {produced()}: {growth} more in memory")
    assert growth < 0.9 * short_run


def spinning(machine):
    return CheckedVm(
        machine, "-smp", "1", boot=False, sanitized=False,
        bios=every_cpu_firmware(machine, buffer=machines.RAM[machine.arch]))


@on(machines.INTEL, machines.TRBE, machines.SPE_AND_ETR)
def test_memory_is_flat_in_a_trace(machine):
    with spinning(machine) as vm:
        check_memory_is_flat(vm, lambda: min(
            trace["written"] for trace in vm.traces().values()))


@on(machines.AMD, machines.ARM_PLAIN)
def test_memory_is_flat_in_a_session(machine):
    with spinning(machine) as vm:
        for name, overwrite in [("file", False), ("recorder", True)]:
            vm.start_session({"name": "cycles", "period": 101}, id=name,
                             file=str(vm.scratch / name), overwrite=overwrite,
                             buffer_size=MIB // 4)
        check_memory_is_flat(vm, lambda: SAMPLE_SIZE * min(
            session["events"][0]["samples"]
            for session in vm("query-vpmu-sessions")))


@on(machines.AMD, machines.ARM_PLAIN)
def test_memory_is_flat_with_callers_and_a_trace(machine):
    with spinning(machine) as vm:
        file = vm.scratch / "perf.data"
        vm.start_session({"name": "cycles", "period": 101}, file=str(file),
                         call_graph=True, trace=True, buffer_size=MIB // 4)
        check_memory_is_flat(vm, lambda: file.stat().st_size)


def translations(vm):
    report = vm.hmp("info jit")
    return [int(re.search(rf"{name}\s+(\d+)", report)[1])
            for name in ("TB count", "TB flush count")]


def test_short_periods_do_not_flood_the_translation_cache(arch):
    """The loop is one block, which these periods cut at every place."""
    def run(periods):
        for period in periods:
            assert (vm.guest("o", period, period) ==
                    instructions(period) // period)

    with Vm(arch) as vm:
        blocks, flushes = translations(vm)
        run(range(1, 32))
        short_run = translations(vm)[0] - blocks
        run(range(32, 320))
        long_run, long_flushes = translations(vm)
    print(f"{short_run} blocks, then {long_run - blocks}")
    # At each instruction starts the rest, and a piece for each power of two.
    assert INSTRUCTIONS < short_run
    assert long_run - blocks < INSTRUCTIONS * (1 + INSTRUCTIONS.bit_length())
    assert long_flushes == flushes
