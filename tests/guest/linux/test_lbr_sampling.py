# SPDX-License-Identifier: GPL-2.0-or-later
"""Branch stacks and call graphs, through Linux's LBR and BRBE drivers."""

import re

import pytest

import perf_tool
import workloads
from machines import BRBE, GENOA, ICELAKE, SAPPHIRE, SKYLAKE, Machine, on
from perf_selftests import no_kernel_symbols  # noqa: F401

pytestmark = pytest.mark.usefixtures("no_kernel_symbols")

HASWELL = Machine("haswell", "intel", "Haswell", 4)
PENRYN = Machine("penryn", "intel", "Penryn", 2)
_DEPTHS = {PENRYN: 4, HASWELL: 16, SKYLAKE: 32, ICELAKE: 32, SAPPHIRE: 32,
           GENOA: 16, BRBE: 32}

_PERIOD = 10007
_KERNEL = 1 << 63
# From the listing's classes to perf's types.
_TYPES = {"taken": "COND", "jump": "UNCOND", "indirect_jump": "IND",
          "call": "CALL", "indirect_call": "IND_CALL", "return": "RET"}
_FILTERS = {
    "any": set(_TYPES.values()), "any_call": {"CALL", "IND_CALL"},
    "any_ret": {"RET"}, "call": {"CALL"}, "ind_call": {"IND_CALL"},
    "ind_jmp": {"IND"}, "cond": {"COND"}}


def _stacks(guest):
    """Each sample's address, and the fields of its branches."""
    return [(int(ip, 16), [
        (int(source, 16), int(target, 16), type, flag, int(cycles))
        for source, target, flag, _, _, cycles, type, *_ in
        (entry.split("/") for entry in entries)])
        for ip, *entries in perf_tool.script(guest, "ip,brstack")]


def _known_stacks(loop, types, depth):
    """At the end of each period: the next instruction, and the branches."""
    trace = list(loop.listing.trace())
    addresses = [loop.addresses[each.number] for each, _ in trace]
    stack = []
    for count, (_, classes) in enumerate(trace[:-1], 1):
        stack += [(addresses[count - 1], addresses[count], _TYPES[name])
                  for name in classes if _TYPES.get(name) in types]
        if count % _PERIOD == 0:
            yield addresses[count], stack[:-depth - 1:-1]


def _check_filter(guest, name):
    depth = _DEPTHS[guest.machine]
    loop = workloads.loop(guest, "mix", 1000)
    perf_tool.record(guest, f"-e instructions:u -c {_PERIOD} "
                     f"-j {name},u,save_type", loop.path)
    found = _stacks(guest)
    known = list(_known_stacks(loop, _FILTERS[name], depth))
    assert [ip for ip, _ in found] == [ip for ip, _ in known]

    # A return from an interrupt takes a place, and a context switch all.
    own = [[branch[:3] for branch in stack if branch[0] < _KERNEL]
           for _, stack in found]
    assert own == [stack[:len(mine)] for mine, (_, stack) in zip(own, known)]
    assert depth in map(len, own)


@on(*(machine for machine in _DEPTHS if machine != BRBE))
def test_driver_finds_it(guest, machine):
    assert f"{_DEPTHS[machine]}-deep LBR" in guest.boot_log
    assert ("Architectural LBR" in guest.boot_log) == (machine == SAPPHIRE)


@pytest.mark.parametrize("name", _FILTERS)
@on(SKYLAKE, SAPPHIRE, GENOA, BRBE)
def test_filter(guest, name):
    _check_filter(guest, name)


@on(PENRYN, HASWELL, ICELAKE, GENOA, BRBE, always=(GENOA, BRBE))
def test_other_models(guest):
    _check_filter(guest, "any")


@on(HASWELL, SKYLAKE, SAPPHIRE, GENOA)
def test_a_sample_of_a_miss_ends_in_it(guest):
    # No call leads to these returns, so each is mispredicted.
    loop = workloads.loop(guest, "mix", 1000)
    perf_tool.record(guest, "-e branch-misses:u -c 1009 -j any,u,save_type",
                     loop.path)
    found = _stacks(guest)
    assert len(found) >= 1000 * 8 // 1009
    newest = [stack[0] for ip, stack in found if stack and stack[0][1] == ip]
    assert {flag for _, _, _, flag, _ in newest} == {"M"}
    assert {flag for _, stack in found for _, _, type, flag, _ in stack
            if type in ("UNCOND", "CALL")} == {"P"}


@on(HASWELL, SKYLAKE, SAPPHIRE)
def test_the_kernels_stack_is_frozen_at_the_sample(guest):
    perf_tool.record(guest, "-e br_inst_retired.near_call:k -c 5003 -b",
                     "dd if=/dev/zero of=/dev/null count=3000")
    found = _stacks(guest)
    assert len(found) >= 6000 // 5003
    # The call that completed the period leads to where the sample is.
    assert [stack[0][1] for _, stack in found] == [ip for ip, _ in found]


@on(HASWELL, SKYLAKE, SAPPHIRE)
def test_call_graph(guest):
    program = workloads.c_program(guest, "lbr-calls")
    perf_tool.record(guest, "-e instructions:u -c 50021 --call-graph lbr",
                     program)
    chains = {}
    for sample in guest.run("perf script -F pid,ip,sym").strip().split("\n\n"):
        names = re.findall(r"(?m)^\t\s*[0-9a-f]+ (\S+)", sample)
        if names[0] == "spin":
            chains.setdefault(sample.split()[0], set()).add(
                tuple(names[:names.index("main")]))
    assert sorted(map(list, chains.values())) == [
        [("spin", "inner")], [("spin", "inner", "outer")]]
