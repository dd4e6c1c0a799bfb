# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether a result is right. Each judge yields what is wrong with it."""

import re
from collections.abc import Iterator

from ..arch import AARCH64, X86_64
from . import firmware
from .trial import Result

# A real counter adds a little for each of the host's interrupts.
_COUNT_MARGIN = 0.02
# Skid lengthens each period.
_INTERRUPT_MARGIN = 0.25

# The device's own packets that have no outcomes, and then the two that do.
_PT_PACKET = re.compile(
    rb"\x02[\x82\x23]|\x02\x43.{6}|\x99.|\x19.{7}|[\x01\x0d\x11\x1d]|"
    rb"[\x21\x2d\x31\x3d].{2}|[\x41\x4d\x51\x5d].{4}|[\x61\x6d\x71\x7d].{6}|"
    rb"\x02\xa3(.{6})|([%s])" % re.escape(bytes(range(4, 256, 2))), re.DOTALL)
_SPE_RECORD_SIZE = 64
_SPE_ADDRESS = b"\xb2"


def _compare(what: str, got: int, expected: float,
             margin: float) -> Iterator[str]:
    if abs(got - expected) > margin * expected:
        yield f"{got:,} {what} in the place of {expected:,.0f}"


def _interrupts(result: Result) -> Iterator[str]:
    return _compare("overflow interrupts", result.interrupts,
                    result.instructions / firmware.PERIOD, _INTERRUPT_MARGIN)


def guest_counts(result: Result) -> Iterator[str]:
    yield from _compare("instructions", result.instructions,
                        2 * firmware.PASSES, _COUNT_MARGIN)
    yield from _compare("branches", result.branches, firmware.PASSES,
                        _COUNT_MARGIN)
    yield from _interrupts(result)


def emulator_counts(result: Result) -> Iterator[str]:
    """The host needs a few instructions for each of the guest's."""
    for what, got, least in (
            ("instructions", result.instructions, 2 * firmware.PASSES),
            ("branches", result.branches, firmware.PASSES)):
        if not least <= got <= 100 * least:
            yield f"{got:,} {what} of the host's for {least:,} of the guest's"
    yield from _interrupts(result)


def session(result: Result) -> Iterator[str]:
    """The guest runs its loop three times."""
    return _compare("instructions", result.session_total or 0,
                    3 * 2 * firmware.PASSES, _COUNT_MARGIN)


def pt(result: Result) -> Iterator[str]:
    taken = sum(int.from_bytes(long or short, "little").bit_count() - 1
                for long, short in _PT_PACKET.findall(result.trace)
                if long or short)
    return _compare("taken branches in the trace", taken,
                    firmware.TRACED_PASSES[X86_64] - 1, 0)


def spe(result: Result) -> Iterator[str]:
    """Jitter lengthens the interval, and collisions take some samples."""
    records = len(result.trace) // _SPE_RECORD_SIZE
    right = result.trace.count(_SPE_ADDRESS +
                               firmware.LOADED.to_bytes(8, "little"))
    yield from _compare("samples of the load", right,
                        firmware.TRACED_PASSES[AARCH64] / firmware.INTERVAL,
                        0.6)
    yield from _compare("records with its address", right, records, 0.05)
