# SPDX-License-Identifier: GPL-2.0-or-later
"""perf mem and perf c2c, by PEBS, IBS and SPE."""

import re
from collections import Counter

import pytest

import perf_tool
import workloads
from machines import GENOA, SAPPHIRE, SKYLAKE, SMP, V1, on
from perf_selftests import no_kernel_symbols  # noqa: F401

_QUICK = "--no-buildid --no-buildid-cache --no-bpf-event"
# The program's cold variable is twice as large.
_DEVICE = ("l2-size=1M", "llc-size=4M", "llc-ways=16")
# One thread runs both vCPUs, so that each round of the program is a turn.
_MACHINES = [machine.but("turns", vcpus=2, packages=(), device=_DEVICE,
                         qemu_args=("-icount", "shift=0"))
             for machine in (SAPPHIRE, GENOA, V1, SKYLAKE)]
on_each = on(*_MACHINES, always=_MACHINES[:3])
_ROUNDS = 100000


def _address_of(guest, program, symbol):
    return int(guest.run(f"nm {program} | grep -w {symbol}").split()[0], 16)


@pytest.mark.usefixtures("no_kernel_symbols")
@on_each
def test_perf_mem_names_variables_and_levels(guest, machine):
    program = workloads.c_program(guest, "variable-walks")
    # By default, Intel's leaves out the loads that hit.
    options = "--ldlat 3" if machine.vendor == "intel" else ""
    guest.run(f"perf mem record {options} -- {_QUICK} -c 20011 {program}")
    levels = {"hot": Counter(), "cold": Counter()}
    for count, name, level in re.findall(
            r"(?m)^ *[\d.]+% +(\d+) +\[\.\] (hot|cold)\+\S+ +(.*?)  ",
            guest.run("perf mem report --stdio -q -s symbol_daddr,mem")):
        levels[name][level] += int(count)
    for name, level in ("hot", "L1 hit"), ("cold", "RAM hit"):
        [(commonest, count)] = levels[name].most_common(1)
        assert level in commonest and count > 0.9 * levels[name].total() > 50


def _fights(guest, program, layout):
    """For each line of the report, the offsets and functions that fight."""
    period = {"intel": 101, "amd": 4096, "arm": 4096}[guest.machine.vendor]
    guest.run(f"perf c2c record -- {_QUICK} -c {period} {program} {layout}")
    report = guest.run("perf c2c report --stdio --full-symbols --no-source")
    fights = {}
    for part in re.split(r"-+\n +\d+[ \d]+(?=0x)", report)[1:]:
        fights[int(part.split()[0], 16)] = {
            (int(offset, 16), function) for offset, function in re.findall(
                r"% +(0x\w+) .*\[.\] (\w+)", part)}
    return fights


@pytest.mark.usefixtures("no_kernel_symbols")
@on_each
def test_perf_c2c_finds_false_sharing(guest):
    program = workloads.c_program(guest, "false-sharing")
    line = _address_of(guest, program, "counts")
    [(worst, places), *_] = _fights(guest, program, "shared").items()
    assert worst == line
    assert places == {(0x8, "count_apples"), (0x18, "count_pears")}
    assert not {line, line + 128} & set(_fights(guest, program, "padded"))


_HITM = "mem_load_l3_hit_retired.xsnp_fwd:u"


@on(_MACHINES[0])
def test_each_turn_is_one_hitm(guest):
    program = workloads.c_program(guest, "false-sharing")
    [shared], [padded] = (perf_tool.values(guest, _HITM, f"{program} {layout}")
                          for layout in ("shared", "padded"))
    assert shared == pytest.approx(2 * _ROUNDS, rel=0.02)
    assert padded < 100


@on(SMP[0])
def test_lines_bounce_between_host_threads(guest):
    """How often depends on the host, but a line has one writer at a time."""
    program = workloads.c_program(guest, "false-sharing")
    hitms, loads = perf_tool.values(
        guest, f"{_HITM},mem_inst_retired.all_loads:u", program)
    assert 0 < hitms < loads


_TIMED = _MACHINES[0].but("timed", device=("timing=model",))


@on(_TIMED)
def test_a_bounce_takes_time(guest):
    program = workloads.c_program(guest, "false-sharing")
    [shared], [padded] = (
        perf_tool.values(guest, "cycles:u", f"{program} {layout}")
        for layout in ("shared", "padded"))
    assert shared - padded > 2 * _ROUNDS * 30
