# SPDX-License-Identifier: GPL-2.0-or-later
"""OpenCSD finds each instruction of random programs in their traces."""

import pytest
from support.coresight_guest import (NOT_EL0, NOT_EL1, SINKS, STOPPED, Traced,
                                     check_flow, flow_of, interrupts_in)
from support.coresight_program import INSN_DEBUG
from support.opencsd import EXCEPTION, GAP, INSN, RETURN, TIME

ICOUNT = ("-icount", "shift=0")
each_sink = pytest.mark.parametrize("sink", SINKS)


def blocks_of(steps):
    """Each ends in a branch or an exception, and says where it ran."""
    blocks = [[]]
    for step in steps:
        if step.kind == RETURN:
            blocks[-2].append(step)
            continue
        blocks[-1].append(step)
        if step.kind == EXCEPTION or step.type:
            blocks.append([])
    return [(block, [step.value for step in block if step.kind == INSN])
            for block in blocks if block]


def shown(steps, is_wanted):
    """An exception at the start of a block goes with the last one."""
    kept, is_shown = [], False
    for block, addresses in blocks_of(steps):
        is_shown = is_wanted(addresses) if addresses else is_shown
        kept += block if is_shown else []
    return kept


@each_sink
@pytest.mark.parametrize("seed, cpu", enumerate(
    ["max", "cortex-a57", "neoverse-n1", "neoverse-n2"]))
def test_two_cpus(tmp_path, sink, seed, cpu):
    traced = Traced(tmp_path, sink, seed, rounds=40, cpus=2).build()
    for index, decoded in enumerate(traced.run(cpu=cpu)):
        check_flow(flow_of(decoded), traced.expected(index))
        assert [step.kind for step in decoded].count(GAP) == 1
        times = [step.value for step in decoded if step.kind == TIME]
        assert times == sorted(times) and 0 < times[0] < times[-1]


@each_sink
def test_interrupts(tmp_path, sink):
    traced = Traced(tmp_path, sink, seed=10).build(ticks=97)
    [decoded] = traced.run(*ICOUNT)
    expected = traced.expected()
    check_flow(flow_of(decoded), expected)
    assert interrupts_in(decoded) > len(expected) / 97 / 4


def test_time_is_the_generic_timers(tmp_path):
    """Under -icount it ticks once an instruction, and counts none twice."""
    [decoded] = Traced(tmp_path, "trbe", seed=11).build().run(*ICOUNT)
    ran, offsets = 0, []
    for step in decoded:
        ran += step.kind == INSN
        # An instruction that faults takes time too.
        ran += step.kind == EXCEPTION and step.type != 2
        if step.kind == TIME:
            offsets.append(step.value - ran)
    # The first is read at the end of the block that it precedes.
    assert len(offsets) > 100
    assert max(offsets[1:]) - min(offsets[1:]) <= ran // 50


@pytest.mark.parametrize("arguments, settings", [
    (("-accel", "tcg,one-insn-per-tb=on"), {}), ((), {"counts": 1234})],
    ids=["single instructions", "a counter overflows"])
def test_blocks_cut_short(tmp_path, arguments, settings):
    traced = Traced(tmp_path, "trbe", seed=12).build(**settings)
    [decoded] = traced.run(*arguments)
    check_flow(flow_of(decoded), traced.expected())


def test_while_a_session_watches_branches(tmp_path):
    traced = Traced(tmp_path, "trbe", seed=13).build()
    with traced.machine() as vm:
        vm.start_session({"name": "instructions", "period": 101},
                         file=str(tmp_path / "data"), **{"branch-stack": True})
        vm("cont")
        assert vm.answer() == 0
        check_flow(flow_of(traced.decode(vm)), traced.expected())


def test_single_steps(tmp_path):
    def without_debug(steps):
        return [step for step in steps if step.level == 0 and
                (step.kind, step.type) != (EXCEPTION, INSN_DEBUG)]

    traced = Traced(tmp_path, "trbe", seed=14).build(steps=1, trfcr=1)
    [decoded] = traced.run()
    expected = without_debug(traced.expected())
    check_flow(without_debug(flow_of(decoded)), expected)
    assert len(flow_of(decoded)) > 1.9 * len(expected)


@each_sink
@pytest.mark.parametrize("level, settings", [
    (0, {"trfcr": 1}), (1, {"trfcr": 2}),
    (0, {"victlr": NOT_EL1}), (1, {"victlr": NOT_EL0})], ids=str)
def test_one_level(tmp_path, sink, level, settings):
    traced = Traced(tmp_path, sink, seed=15).build(**settings)
    [decoded] = traced.run()
    check_flow(flow_of(decoded),
               [step for step in traced.expected() if step.level == level])


def test_include_range(tmp_path):
    traced = Traced(tmp_path, "trbe", seed=16)
    first, last = traced.program.statements[50:201:150]
    [decoded] = traced.build(viiectlr=1, first_address=first,
                             second_address=last).run()
    check_flow(flow_of(decoded), shown(traced.expected(), lambda block: any(
        first <= address <= last for address in block)))


def test_exclude_range(tmp_path):
    traced = Traced(tmp_path, "trbe", seed=17)
    first, last = traced.program.statements[50:201:150]
    [decoded] = traced.build(viiectlr=1 << 16, first_address=first,
                             second_address=last).run()
    check_flow(flow_of(decoded), shown(traced.expected(), lambda block: any(
        not first <= address <= last for address in block)))


def test_start_and_stop(tmp_path):
    traced = Traced(tmp_path, "trbe", seed=18)
    expected = traced.expected()
    passed = [address for address in traced.program.statements
              if address in {step.value for step in expected
                             if step.kind == INSN}]
    start, stop = passed[len(passed) // 3], passed[2 * len(passed) // 3]
    is_started = False

    def is_wanted(addresses):
        nonlocal is_started
        wanted = is_started or start in addresses
        is_started = wanted and stop not in addresses
        return wanted

    [decoded] = traced.build(victlr=STOPPED, vissctlr=1 | 2 << 16,
                             first_address=start, second_address=stop).run()
    wanted = shown(expected, is_wanted)
    check_flow(flow_of(decoded), wanted)
    assert len(wanted) < len(expected)
