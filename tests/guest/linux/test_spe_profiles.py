# SPDX-License-Identifier: GPL-2.0-or-later
"""SPE under Linux's driver and perf."""

import re
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

import meanings
import workloads
from machines import ACPI, ARM_MAX, N1, on
from perf_tool import RECORD
from support.qmp import Qmp, wait_until

PERIOD = 4096 + 1

_FOLDER = tempfile.TemporaryDirectory(prefix="vpmu-spe-")
MONITOR = Path(_FOLDER.name, "qmp")
TWO_UNITS = ARM_MAX.but(
    "two-spe-units", vcpus=4, device=("coresight=off", "spe-units=2"),
    qemu_args=("-qmp", f"unix:{MONITOR},server=on,wait=off"))


def _samples(guest, fields, kinds="i1i"):
    output = guest.run(f"perf script --itrace={kinds} -F {fields}")
    return [line.split() for line in output.splitlines()]


def _symbols(guest, program):
    rows = map(str.split, guest.run(f"nm -S {program}").splitlines())
    return {row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
            for row in rows if len(row) == 4}


@on(ACPI)
def test_each_record_is_where_the_interval_puts_it(guest):
    """The buffer fills at its half, which must lose nothing."""
    loop = workloads.loop(guest, "mix", 100_003)
    guest.run(f"taskset -c 0 {RECORD} -m 8,32 -e arm_spe_0//u {loop.path}")
    # The driver loads the counter, so the first sample comes one sooner.
    expected = [loop.addresses[instruction.number] for instruction, _ in
                islice(loop.listing.trace(), PERIOD - 2, None, PERIOD)]
    assert [int(ip, 16) for ip, in _samples(guest, "ip")] == expected


# perf knows the data sources of a Neoverse core, and not those of max.
@on(N1, ARM_MAX)
def test_perf_mem_names_variables_and_levels(guest):
    program = workloads.c_program(guest, "variable-walks")
    symbols = _symbols(guest, program)
    guest.run(f"perf mem record -p --all-user -- --no-buildid "
              f"--no-buildid-cache --no-bpf-event {program}")

    samples = _samples(guest, "addr,ip,phys_addr", "M")
    for name in "hot", "cold":
        found = [(int(address, 16), int(physical, 16))
                 for address, ip, physical in samples
                 if int(ip, 16) in symbols[f"walk_{name}"]]
        # A pass has one load, so this is its share, give or take a fifth.
        assert len(found) == pytest.approx((4 << 20) / PERIOD, rel=0.2)
        for address, physical in found:
            assert address in symbols[name]
            assert physical >= 1 << 30 and (physical - address) % 4096 == 0

    levels = {"hot": Counter(), "cold": Counter()}
    for count, name, level in re.findall(
            r"(?m)^ *[\d.]+% +(\d+) +\[\.\] (hot|cold)\+\S+ +(.*?)  ",
            guest.run("perf mem report --stdio -q -s symbol_daddr,mem")):
        levels[name][level] += int(count)
    missed = "RAM hit" if guest.machine is N1 else "L3 miss"
    for name, level in ("hot", "L1 hit"), ("cold", missed):
        [(commonest, count)] = levels[name].most_common(1)
        assert level in commonest and count > 0.95 * levels[name].total()


# With neither option, perf 6.12 fails once the second unit has records.
@pytest.mark.parametrize("mode", ["-a", "-Se"], ids=["whole", "snapshot"])
@on(TWO_UNITS)
def test_one_perf_takes_two_units(guest, mode):
    assert guest.run("cat /sys/bus/event_source/devices/arm_spe_*/cpumask"
                     ).split() == ["0-1", "2-3"]
    loop = workloads.loop(guest, "mix", 30_011)
    guest.run(f"{RECORD} {mode} -e arm_spe_0//u -e arm_spe_1//u -- sh -c "
              f"'for n in 0 1 2 3; do taskset -c $n {loop.path}; done'")
    found = Counter(cpu for cpu, ip in _samples(guest, "cpu,ip")
                    if int(ip, 16) in loop.addresses)
    each = loop.listing.count(meanings.GENERIC["instructions"]) / PERIOD
    assert found == {f"[00{n}]": pytest.approx(each, abs=1) for n in range(4)}


@on(TWO_UNITS)
def test_other_interrupts_survive_the_partitions(guest):
    """Those of PCI come from a map, and only a driver's probe looks there."""
    lines = guest.run("cat /proc/interrupts")
    for name, intid in ("arm-pmu", 23), ("arch_timer", 27), ("uart-pl011", 33):
        assert re.search(rf"GICv3 +{intid} Level +{name}", lines)
    numbers = guest.run("cd /sys/bus/pci/drivers/virtio-pci && cat 0*/irq")
    assert {guest.run(f"cat /sys/kernel/irq/{number}/hwirq").strip()
            for number in numbers.split()} == {"35", "36", "37", "38"}


def _record_with_faults(guest, cpu, *faults):
    """What perf has to say of the profile."""
    with Qmp(MONITOR) as qmp:
        def is_tracing():
            [trace] = qmp("query-vpmu-counters")[cpu]["traces"]
            return trace["state"] == "tracing"

        guest.run(f"mkfifo go end; ({RECORD} -C {cpu} -e arm_spe_{cpu // 2}//u"
                  f" cat go; echo >end) >/dev/null 2>&1 &")
        wait_until(is_tracing, "the driver")
        for fault in faults:
            qmp("x-vpmu-inject", cpu_index=cpu, fault=fault)
    guest.run("echo >go; cat end; rm go end")
    return guest.run("perf report --stdio --itrace=e")


@on(TWO_UNITS)
def test_collision_and_data_loss_reach_perf(guest):
    """The driver looks for a collision only once the buffer has stopped."""
    report = _record_with_faults(guest, 0, "collision", "data-loss")
    for words in "lost", "had gaps in it", "detected collision":
        assert re.search(f"AUX data {words} +1 times", report)


@on(TWO_UNITS)
def test_buffer_error_reaches_the_driver(guest):
    _record_with_faults(guest, 3, "buffer-error")
    assert re.search(r"Unexpected buffer fault on CPU 3 \[PMBSR=0x0+90060010",
                     guest.new_log())
