# SPDX-License-Identifier: GPL-2.0-or-later
"""Proof that a case did the job whose cost it shows.

Each check gets what the guest and QEMU printed, and the number of steps that
the workload took. It returns a remark for the table, or raises Error.
"""

import re

from ..report import Error, last_lines
from .workloads import PROGRAM

TRACE_PERIOD = 10_000_019


def _number(pattern: str, output: str, floor: int, what: str) -> int:
    found = re.search(pattern, output, re.MULTILINE)
    if not found or int(found[1]) < floor:
        raise Error(f"expected at least {floor} {what}, but the output was:\n"
                    f"{last_lines(output)}")
    return int(found[1])


def _count(event: str, output: str, floor: int) -> int:
    # An event that had to take turns has a percentage in brackets.
    return _number(rf"^ *(\d+) +{event}\b[^(\n]*$", output, floor,
                   f"{event}, counted all the time")


def none_needed(output: str, steps: int) -> str:
    return ""


def device_found(output: str, steps: int) -> str:
    _count("instructions", output, 1)
    return ""


def counted(output: str, steps: int) -> str:
    _count("cycles", output, steps)
    return f"{_count('instructions', output, steps) / 1e6:.0f} M instructions"


def counted_branches(output: str, steps: int) -> str:
    _count("cycles", output, steps)
    _count("branch-misses", output, 1)
    spacing = (_count("instructions", output, steps) /
               _count("branches", output, steps))
    return f"a branch every {spacing:.1f} instructions"


def counted_misses(output: str, steps: int) -> str:
    counted_branches(output, steps)
    _count("LLC-loads", output, 1)
    share = (_count("L1-dcache-load-misses", output, 1) /
             _count("L1-dcache-loads", output, steps))
    return f"{share:.1%} of L1 loads miss"


def simulated(output: str, steps: int) -> str:
    output = output.replace(",", "")
    _number(r"Mispredicts: +(\d+)", output, 1, "mispredictions")
    share = (_number(r"D1  misses: +(\d+)", output, 1, "misses") /
             _number(r"D +refs: +(\d+)", output, steps, "accesses"))
    return f"{share:.1%} of L1 accesses miss"


def sampled(output: str, steps: int) -> str:
    # Without a PMU, perf would sample a timer instead.
    _number(r"of event '[^']*cycles.*\n# Event count \(approx.\): (\d+)",
            output, steps, "cycles sampled")
    samples = _number(rf"^ *(\d+) +{PROGRAM} *$", output, 1, "samples")
    return f"{samples} samples"


def traced(output: str, steps: int) -> str:
    if "AUX data lost" in output:
        raise Error(f"some of the trace was lost:\n{last_lines(output)}")
    instructions = TRACE_PERIOD * _number(r"SAMPLE events: +(\d+)", output, 1,
                                          "samples")
    # The samples alone are far smaller than this.
    size = _number(r"^(\d+) bytes$", output, instructions // 1000, "bytes")
    return f"{size / instructions:.3f} bytes an instruction"


def drained(output: str, steps: int) -> str:
    # With no trace, perf would wake only at the end.
    times = _number(r"Woken up (\d+) times", output, 3, "wake-ups")
    return f"drained {times} times"


def plugin_counted(output: str, steps: int) -> str:
    _number(r"^total insns: (\d+)", output, steps, "instructions")
    return ""
