# SPDX-License-Identifier: GPL-2.0-or-later
"""CoreSight's registers, buffers and faults."""

import pytest
from support import bare
from vpmu.arch import AARCH64


def run(source, sink, *arguments):
    # A buffer in the UART would show as further lines.
    assert not bare.run(AARCH64, bare.build(AARCH64, source), *arguments,
                        device=f"vpmu,coresight={sink}")


@pytest.mark.parametrize("sink", ["trbe", "etr"])
@pytest.mark.parametrize("arguments", [
    ("-cpu", "max"), ("-cpu", "cortex-a57", "-icount", "shift=0")],
    ids=["max", "cortex-a57-icount"])
def test_el1(sink, arguments):
    run(f"coresight-{sink}.c", sink, *arguments)


def test_el2():
    run("coresight-el2.c", "trbe", "-cpu", "max", "-machine",
        "virtualization=on")
