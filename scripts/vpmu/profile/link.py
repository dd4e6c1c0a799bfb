# SPDX-License-Identifier: GPL-2.0-or-later
"""Our end of the socket to hw/vpmu/profile/link.c.

QEMU sends lines of decimal numbers, and waits for the answers that are shown
here. An answer's numbers have 64 bits each, in the host's byte order.

    records TASK BASE64     perf's records, written as that task ran
    fork PARENT CHILD
    exit TASK
    program TASK            -> a number for the program that it has begun
    progress INSTRUCTIONS   -> 0
    page TASK ADDRESS       -> the object, and the page's address in it; then
                               for each part of the page, its end, its role
                               with flags, and its function's entry

Task 0 is the kernel. At the end comes the report, where COSTS has a number for
each of EVENTS:

    instruction FUNCTION ADDRESS COSTS
    function FUNCTION OBJECT ENTRY CALLS COSTS COSTS    self, and inclusive
    arc CALLER ADDRESS CALLEE CALLS COSTS
    path PATH PARENT FUNCTION INSTRUCTIONS CYCLES       inclusive
    end COUNTED GUESTS_COUNT LACKS_PATHS LACKS_FRAMES HAS_GIVEN_UP  -> 0
"""

import array
import base64
import socket
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from .symbolizer import Symbolizer

# As VPMUCost has them, under perf's names
EVENTS = ("instructions", "cycles", "branch-misses", "cache-misses",
          "L1-dcache-load-misses", "L1-icache-load-misses", "dTLB-load-misses")

# The rows of each kind of line in it
Report = dict[str, list[list[int]]]


def serve(end: socket.socket, symbolizer: Symbolizer,
          show_progress: Callable[[int], None]) -> Report | None:
    """Return None if QEMU ends before it has sent a whole report."""
    def answer(numbers: Iterable[int]) -> None:
        end.sendall(array.array("Q", (each % 2**64 for each in numbers)))

    report: Report = defaultdict(list)
    with suppress(ConnectionError), end.makefile("r") as lines:
        for line in lines:
            if not line.endswith("\n"):
                break
            kind, *words = line.split()
            if kind == "records":
                symbolizer.processes.take_records(int(words[0]),
                                                  base64.b64decode(words[1]))
                continue
            numbers = list(map(int, words))
            if kind == "page":
                answer(symbolizer.describe_page(*numbers))
            elif kind == "fork":
                symbolizer.processes.fork(*numbers)
            elif kind == "exit":
                symbolizer.processes.exit(*numbers)
            elif kind == "program":
                answer([symbolizer.program(*numbers)])
            elif kind == "progress":
                answer([0])
                show_progress(*numbers)
            else:
                report[kind].append(numbers)
            if kind == "end":
                symbolizer.ask_for_missing_files()
                answer([0])
                return report
    return None
