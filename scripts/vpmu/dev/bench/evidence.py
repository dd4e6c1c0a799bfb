# SPDX-License-Identifier: GPL-2.0-or-later
"""Proof that a case did the job whose cost it shows.

Each check returns a remark for the table, or raises Error.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...util.report import Error, last_lines
from .workloads import PROGRAM


@dataclass(frozen=True)
class Run:
    # What the guest and QEMU printed.
    output: str
    rounds: int
    # A floor for the branches that the workload took.
    steps: int
    # Of query-vpmu-counters, after the last round.
    traces: Sequence[Mapping[str, Any]] = ()


def _number(pattern: str, output: str, floor: int, what: str) -> int:
    found = re.search(pattern, output, re.MULTILINE)
    if not found or int(found[1]) < floor:
        raise Error(f"expected at least {floor} {what}, but the output was:\n"
                    f"{last_lines(output)}")
    return int(found[1])


def _count(event: str, run: Run, floor: int) -> int:
    # An event that had to take turns has a percentage in brackets.
    return _number(rf"^ *(\d+) +{event}\b[^(\n]*$", run.output, floor,
                   f"{event}, counted all the time")


def none_needed(run: Run) -> str:
    return ""


def device_found(run: Run) -> str:
    _count("instructions", run, 1)
    return ""


def counted(run: Run) -> str:
    _count("cycles", run, run.steps)
    return f"{_count('instructions', run, run.steps) / 1e6:.0f} M instructions"


def counted_branches(run: Run) -> str:
    _count("cycles", run, run.steps)
    _count("branch-misses", run, 1)
    spacing = (_count("instructions", run, run.steps) /
               _count("branches", run, run.steps))
    return f"a branch every {spacing:.1f} instructions"


def counted_misses(run: Run) -> str:
    counted_branches(run)
    _count("LLC-loads", run, 1)
    share = (_count("L1-dcache-load-misses", run, 1) /
             _count("L1-dcache-loads", run, run.steps))
    return f"{share:.1%} of L1 loads miss"


def counted_flops(run: Run) -> str:
    _count("instructions", run, run.steps)
    # Only one workload has any.
    flops = _count("(?:fp_arith_inst_retired.scalar|r80c1)", run, 0)
    return f"{flops / 1e6:.0f} M FLOPs"


def simulated(run: Run) -> str:
    output = run.output.replace(",", "")
    _number(r"Mispredicts: +(\d+)", output, 1, "mispredictions")
    share = (_number(r"D1  misses: +(\d+)", output, 1, "misses") /
             _number(r"D +refs: +(\d+)", output, run.steps, "accesses"))
    return f"{share:.1%} of L1 accesses miss"


def sampled(run: Run) -> str:
    # Without a PMU, perf would sample a timer instead.
    _number(r"of event '[^']*cycles.*\n# Event count \(approx.\): (\d+)",
            run.output, run.steps, "cycles sampled")
    samples = _number(rf"^ *(\d+) +{PROGRAM} *$", run.output, 1, "samples")
    return f"{samples} samples"


def sampled_accesses(run: Run) -> str:
    samples = _number(rf"^ *[\d.]+% +(\d+) +{PROGRAM} *$", run.output, 1,
                      "samples of accesses")
    return f"{samples} samples"


def _bytes_traced(run: Run) -> int:
    written = sum(int(unit["written"]) for unit in run.traces)
    lost = sum(int(unit["lost"]) for unit in run.traces)
    # SPE writes a record for thousands of instructions. A full TRBE loses
    # the trace of the kernel on its way to the interrupt, as silicon does.
    if written <= run.steps // 1000 or lost > written // 200:
        raise Error(f"expected a whole trace, but the units had {run.traces}")
    return written


def traced(run: Run) -> str:
    return f"{_bytes_traced(run) / run.rounds / 1e6:.2f} MB a round"


def stored_trace(run: Run) -> str:
    if "AUX data lost" in run.output:
        raise Error(f"some of the trace was lost:\n{last_lines(run.output)}")
    _number(r"^(\d+) bytes$", run.output, _bytes_traced(run), "bytes")
    return traced(run)


def plugin_counted(run: Run) -> str:
    _number(r"^total insns: (\d+)", run.output, run.steps, "instructions")
    return ""


def plugin_simulated(run: Run) -> str:
    _number(r"^core #.*\n0 +(\d+)", run.output, run.steps, "accesses")
    return ""


def watched(session: Mapping[str, Any]) -> str:
    """For an entry of query-vpmu-sessions."""
    if session["lost"] or not all(event["total"]
                                  for event in session["events"]):
        raise Error(f"expected every event and no loss, but got {session}")
    first = session["events"][0]
    return f"{first['total'] / 1e6:.0f} M {first['name']}"
