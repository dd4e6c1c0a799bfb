# SPDX-License-Identifier: GPL-2.0-or-later
"""PEBS, BTS and IBS, under Linux's drivers and perf."""

import re
from collections import Counter

import pytest

import meanings
import perf_tool
import workloads
from machines import GENOA, ICELAKE, ROME, SAPPHIRE, SKYLAKE, Machine, on

# With Linux's names for their formats of record
_FORMATS = {
    SAPPHIRE: "fmt4+-baseline", ICELAKE: "fmt4+-baseline", SKYLAKE: "fmt3+",
    Machine("broadwell", "intel", "Broadwell", 4): "fmt2+"}
_ROUNDS = 1009
_KERNEL = 1 << 63


def _occurrences(loop, event):
    """For each time the event occurs, its address and the rounds left."""
    left = _ROUNDS
    for instruction, classes in loop.listing.trace():
        left -= instruction.mnemonic == "dec"
        if event(classes):
            yield loop.addresses[instruction.number], left


def _record(guest, options):
    """Nothing can take the CPU, after which Linux could be an event late."""
    loop = workloads.loop(guest, "mix", _ROUNDS)
    guest.run(f"chrt -f 1 {perf_tool.RECORD} -m 256 --per-thread {options} "
              f"{loop.path}")
    return loop


@on(*_FORMATS)
def test_driver_finds_the_format(guest, machine):
    assert f"PEBS {_FORMATS[machine]}," in guest.boot_log


@pytest.mark.parametrize("name, event, period", [
    ("instructions:upp", meanings.EVERYTHING, 997),
    # On Broadwell, Linux rounds this one's period to a multiple of 64.
    ("cycles:uppp", meanings.EVERYTHING, 1024),
    ("br_inst_retired.near_return:upp", meanings.RETURNS, 131),
    ("cpu/event=0xd0,umask=0x81/upp", meanings.LOADS, 131),
])
@on(*_FORMATS)
def test_each_sample_names_its_own_instruction(guest, name, event, period):
    loop = _record(guest, f"-e {name} -c {period}")
    due = list(_occurrences(loop, event))[period - 1::period]
    assert [int(ip, 16) for [ip] in perf_tool.script(guest, "ip")] == [
        address for address, _ in due]


@on(*_FORMATS)
def test_registers_are_those_after_the_instruction(guest):
    loop = _record(guest, "-e instructions:upp -c 997 --intr-regs=r12")
    due = list(_occurrences(loop, meanings.EVERYTHING))[996::997]
    assert [int(words[-1].removeprefix("R12:"), 16) for words in
            perf_tool.script(guest, "iregs")] == [left for _, left in due]


def _interrupts(guest):
    return sum(map(int, re.findall(r"\d+",
                                   guest.run("grep PMI /proc/interrupts"))))


@on(SAPPHIRE, SKYLAKE)
def test_large_pebs_takes_few_interrupts(guest):
    """The buffer must fill often, since a context switch empties it too."""
    before = _interrupts(guest)
    loop = _record(guest, "-e instructions:upp -c 3")
    samples = loop.listing.count(meanings.EVERYTHING) // 3
    assert len(perf_tool.script(guest, "ip")) == samples
    assert 0 < _interrupts(guest) - before < samples / 100


@on(SAPPHIRE, ICELAKE, SKYLAKE)
def test_newest_branch_record_is_the_sampled_branch(guest):
    """This is what AutoFDO records."""
    loop = _record(guest, "-b -e br_inst_retired.near_taken:upp -c 251")
    samples = perf_tool.script(guest, "ip,brstack")
    assert len(samples) == loop.listing.count(meanings.NEAR_TAKEN) // 251
    for ip, *stack in samples:
        # Linux takes out the branches of an interrupt.
        assert 16 < len(stack) <= 32
        assert int(stack[0].split("/")[0], 16) == int(ip, 16)


@on(SAPPHIRE, SKYLAKE)
def test_bts_has_every_taken_branch(guest):
    loop = _record(guest, "-e intel_bts//u -m ,1024")
    sources = [int(words[0], 16) for words in
               perf_tool.script(guest, "ip --itrace=b")]
    # A return from the kernel has its source hidden, as 0.
    assert [ip for ip in sources if 0 < ip < _KERNEL] == [
        loop.addresses[instruction.number]
        for instruction, classes in loop.listing.trace()
        if meanings.NEAR_TAKEN(classes)]


@pytest.mark.parametrize("event", ["cycles:p", "ibs_op/cnt_ctl=1/",
                                   "ibs_fetch/rand_en=1/"])
@on(ROME, GENOA)
def test_ibs_samples_each_instruction_alike(guest, event):
    loop = workloads.loop(guest, "mix", 100_003)
    perf_tool.record(guest, f"-a -e {event} -c 4096", loop.path)
    found = Counter(int(ip, 16) for comm, *_, ip in
                    perf_tool.script(guest, "comm,ip") if comm[:3] == "mix")
    places = [loop.addresses[each.number] for each in loop.listing.instructions
              if each.part == "each_round" and "never" not in each.marks]
    counts = [found.pop(place, 0) for place in places]
    # A period also runs on through the handler, which takes a share of it.
    assert 0.5 < sum(counts) / (len(places) * 100_003 / 4096) < 1.5
    assert sum(map(bool, counts)) == len(places)
    assert sum(ip < _KERNEL for ip in found.elements()) <= 1
