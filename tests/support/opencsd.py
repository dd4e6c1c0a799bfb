# SPDX-License-Identifier: GPL-2.0-or-later
"""Decoding a CoreSight trace with OpenCSD; see tests/unit/coresight."""

import functools
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from vpmu.util import paths

INSN, EXCEPTION, RETURN, GAP, OVERFLOW, TIME, ERROR = "ixrgote"

_UNIT_TESTS = paths.ROOT / "tests/unit"
_OUTPUT = tempfile.TemporaryDirectory(prefix="vpmu-opencsd-")


class Step(NamedTuple):
    kind: str
    value: int
    type: int
    level: int
    context_id: int
    vmid: int = 0


@functools.cache
def _decoder():
    program = Path(_OUTPUT.name, "decode-trace")
    glib = subprocess.check_output(
        ["pkgconf", "--cflags", "--libs", "glib-2.0"], text=True).split()
    subprocess.run(["gcc", "-O1", "-o", program, f"-I{_UNIT_TESTS}/include",
                    _UNIT_TESTS / "coresight/decode-trace.c",
                    _UNIT_TESTS / "coresight/opencsd.c", *glib,
                    "-lopencsd_c_api"], check=True)
    return program


def decode(trace, image, address, trace_id=None):
    """Of two files. The trace is in frames if it has a `trace_id`."""
    output = subprocess.check_output(
        [_decoder(), "etm" if trace_id else "ete", str(trace_id or 0), trace,
         image, str(address)], text=True)
    steps = [Step(kind, *map(int, numbers))
             for kind, *numbers in map(str.split, output.splitlines())]
    assert not [step for step in steps if step.kind == ERROR]
    return steps
