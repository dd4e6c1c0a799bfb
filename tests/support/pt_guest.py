# SPDX-License-Identifier: GPL-2.0-or-later
"""The jobs of tests/guest/bare/x86/pt-flow.c, and the traces that it makes."""

import struct
from dataclasses import dataclass

from vpmu.arch import X86_64

from . import bare, libipt, x86_program

# IA32_RTIT_CTL
CYC, KERNEL, USER, CR3_FILTER = 1 << 1, 1 << 2, 1 << 3, 1 << 7
MTC, TSC, NO_RETURN_COMPRESSION, BRANCHES = 1 << 9, 1 << 10, 1 << 11, 1 << 13
TOPA = 1 << 8
MTC_PERIOD = 3
TIMED = TSC | MTC | MTC_PERIOD << 14
FILTER, STOP = 1, 2
# IA32_RTIT_STATUS
ERROR, STOPPED = 1 << 4, 1 << 5

# As pt-flow.c has them.
JOB, WAIT_AT, BUFFER, RAM = 0x700000, 0x700058, 0x2000000, 0x8000000
SIZE = 0x2000000
PASSES = 5
REGION, REGIONS_PER_PMI = 4096, 4


@dataclass(frozen=True)
class Trace:
    data: bytes
    path: list
    events: list
    times: range
    counted: int
    failures: int

    @property
    def in_program(self):
        return [address for address in self.path
                if address >= x86_program.CODE]

    def positions_of(self, name):
        return [event.position for event in self.events if event.name == name]


def kernel(timer_hz=None):
    return bare.build(X86_64, "pt-flow.c", "loop-bodies.S", "loop-support.c",
                      timer_hz=timer_hz)


def job(program, ctl, ranges=(), period=0, wait_at=0, size=SIZE):
    """`ranges` are rows of a use, a first and a last address."""
    addresses = [address for _, *ends in ranges for address in ends]
    for number, (use, *_) in enumerate(ranges):
        ctl |= use << 32 + 4 * number
    return struct.pack("<13Q", x86_program.CODE if program else 0, ctl,
                       *(addresses + [0] * 8)[:8], period, wait_at, size)


def decode(ram, start, began, end, ended, counted, failures):
    """`ram` is a file of the guest's memory. The rest is what it printed."""
    with ram.open("rb") as file:
        file.seek(BUFFER + start)
        data = file.read(end - start)
    # One loop runs a jump in each of two pages that come and go.
    jump = ram.with_name("jump")
    jump.write_bytes(b"\xff\xe5")
    image = [(ram, 0, BUFFER, 0), (jump, 0, 2, 0x40000800),
             (jump, 0, 2, 0x40001800)]
    return Trace(data, *libipt.flow(data, image, crystal=(1, 128),
                                    mtc_period=MTC_PERIOD),
                 range(began, ended), counted, failures)
