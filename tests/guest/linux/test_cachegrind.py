# SPDX-License-Identifier: GPL-2.0-or-later
"""User-mode counts against Cachegrind's, for the same binary and cache."""

import re
from collections import Counter

import pytest

import perf_tool
import workloads
from machines import CACHEGRIND, L1D, on

_L1D_MISSES = {"intel": "l1d.replacement", "arm": "l1d_cache_refill"}
# Branches that Cachegrind takes to be always predicted, and does not count.
_UNCOUNTED = re.compile(r"\s+((jmp|call|b|bl)\s+[^*]|ret|syscall)")


def _cachegrind(guest, program, assembly):
    # Chasing would merge pairs of conditional branches.
    guest.run("valgrind --tool=cachegrind --cache-sim=yes --branch-sim=yes "
              "--vex-guest-chase=no --cachegrind-out-file=profile "
              f"--D1={L1D['l1d-size']},{L1D['l1d-ways']},{L1D['cache-line']} "
              f"{program}")
    profile = guest.run("cat profile")
    events = re.search(r"^events: (.*)", profile, re.MULTILINE)[1].split()
    totals = Counter()
    for row in re.findall(r"^\d.*", profile, re.MULTILINE):
        line, *numbers = map(int, row.split())
        counts = dict(zip(events, numbers))
        totals.update(counts)
        if _UNCOUNTED.match(assembly[line - 1]):
            totals["uncounted"] += counts["Ir"]
    return totals


@pytest.mark.parametrize("pattern", ["pointer_chase", "stride", "matrix_ijk",
                                     "matrix_ikj", "heap_sort", "hash_table"])
@on(*CACHEGRIND)
def test_counts_agree(guest, machine, pattern):
    built, assembly = workloads.build_pattern(machine.arch, guest.folder,
                                              pattern)
    program = guest.install(built)
    theirs = _cachegrind(guest, program, assembly)
    their_branches = theirs["Bc"] + theirs["Bi"]
    their_misses = theirs["D1mr"] + theirs["D1mw"]
    instructions, branches, misses = perf_tool.values(
        guest, perf_tool.user_mode(
            ["instructions", "branches", _L1D_MISSES[machine.vendor]]),
        program)
    print(f"perf / Cachegrind on {machine.name}, {pattern}: "
          f"instructions {instructions} / {theirs['Ir']}, "
          f"branches {branches} / {their_branches} + {theirs['uncounted']}, "
          f"misses {misses} / {their_misses}")

    assert instructions == theirs["Ir"]
    assert branches == their_branches + theirs["uncounted"]
    assert misses == pytest.approx(their_misses, rel=0.05)
