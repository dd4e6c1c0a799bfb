# SPDX-License-Identifier: GPL-2.0-or-later
"""Every sample is taken, and at the instruction that arithmetic predicts."""

import pytest

import meanings
import perf_tool
import workloads
from machines import A57, ICOUNT, N1, QEMU64, SKYLAKE, SMP, VENDORS, on

_KERNEL = 1 << 63
_ROUNDS = 1009
# Primes, so that the samples visit every place in the loop.
_PERIODS = {"instructions": 997, "branches": 251, "loads": 131}


def _event(machine, kind):
    """The name and meaning of an event."""
    if kind == "loads":
        return next(iter(meanings.MEMORY[machine.vendor].items()))
    return kind, meanings.GENERIC[kind]


def _addresses_after(loop, event):
    """For each time the event occurs, where the next instruction is."""
    trace = list(loop.listing.trace())
    return [_KERNEL if instruction.mnemonic in ("syscall", "svc")
            else loop.addresses[trace[position + 1][0].number]
            for position, (instruction, classes) in enumerate(trace)
            if event(classes)]


def _samples(guest):
    """Each address, and if the process was switched out since the last."""
    switched = False
    for words in perf_tool.script(guest, "ip --show-switch-events"):
        if "PERF_RECORD_SWITCH" in words:
            switched = True
        else:
            yield min(int(words[0], 16), _KERNEL), switched
            switched = False


def _check_samples(guest, kind, name="mix", rounds=_ROUNDS, period=None):
    event_name, event = _event(guest.machine, kind)
    period = period or _PERIODS[kind]
    loop = workloads.loop(guest, name, rounds)
    # A counter for each CPU would split the period among them.
    perf_tool.record(guest, f"--per-thread --switch-events -e {event_name}:u "
                     f"-c {period}", loop.path)
    samples = list(_samples(guest))
    assert len(samples) == loop.listing.count(event) // period

    addresses = _addresses_after(loop, event)
    for number, (address, switched) in enumerate(samples, 1):
        due = number * period - 1
        # On x86, Linux loads a counter with at least 2. If it switches to
        # the process when one event is left, it asks for a late sample.
        slack = switched and guest.machine.vendor != "arm"
        assert address in addresses[due:due + 1 + slack], f"sample {number}"


@pytest.mark.parametrize("kind", _PERIODS)
@on(*VENDORS, *SMP, *ICOUNT, SKYLAKE, A57, N1)
def test_no_sample_is_lost_or_skids(guest, kind):
    _check_samples(guest, kind)


@pytest.mark.parametrize("kind", ["instructions", "branches"])
@on(QEMU64)
def test_no_sample_is_lost_or_skids_without_a_status_register(guest, kind):
    _check_samples(guest, kind)


@pytest.mark.parametrize("name", ["page-faults", "strings", "self-modifying"])
@on(*VENDORS)
def test_samples_among_instructions_that_restart(guest, name):
    _check_samples(guest, "instructions", name, rounds=100, period=37)


@on(*VENDORS)
def test_cache_misses_point_at_the_load(guest):
    loop = workloads.loop(guest, "missing-load", 100_000)
    [load] = [loop.addresses[each.number] for each in loop.listing.instructions
              if "misses" in each.marks]
    perf_tool.record(guest, "-e cache-misses", loop.path)
    samples = [int(words[0], 16) for words in perf_tool.script(guest, "ip")]
    in_user_mode = [address for address in samples if address < _KERNEL]
    # The other lines miss at first, and again if the kernel evicts them.
    assert in_user_mode.count(load) > 0.9 * len(in_user_mode)


@on(*VENDORS, QEMU64, SKYLAKE, N1)
def test_group_is_read_at_each_sample(guest):
    period = 4999
    events = meanings.GENERIC
    loop = workloads.loop(guest, "mix", _ROUNDS)
    perf_tool.record(guest, f"-e '{{{','.join(events)}}}:uS' -c {period}",
                     loop.path)

    trace = [classes for _, classes in loop.listing.trace()]
    assert [int(words[0]) for words in perf_tool.script(guest, "period")] == [
        sum(map(event, trace[end - period:end]))
        for end in range(period, len(trace) + 1, period)
        for event in events.values()]


@on(*VENDORS, *SMP)
def test_75_25_program_with_a_fixed_period(guest):
    program = workloads.c_program(guest, "split")
    perf_tool.record(guest, "-e instructions:u -c 20011", f"{program} 1000000")
    shares = perf_tool.shares(guest)
    # Of 1500 or more samples, each change of function may misplace one.
    both = shares["three_quarters"] + shares["one_quarter"]
    assert 100 * shares["three_quarters"] / both == pytest.approx(75, abs=0.5)
    # The rest is the start of a static program, which depends on the compiler.
    assert both > 98
