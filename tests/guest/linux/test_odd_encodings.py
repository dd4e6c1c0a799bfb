# SPDX-License-Identifier: GPL-2.0-or-later
"""Encodings that no compiler emits end as the manuals say, and QEMU lives."""

import signal

import pytest

from machines import ARM_MAX, N1, SAPPHIRE, on
from support.programs import compile_c

SIGILL = 128 + signal.SIGILL


def status_of(guest, code):
    """Plain perf stat turns the branch predictor on."""
    source = guest.folder / f"odd-{code.hex()}.c"
    source.write_text('int main(void) { asm(".byte %s"); }'
                      % ",".join(map(str, code)))
    program = guest.install(compile_c(guest.machine.arch,
                                      source.with_suffix(""), source))
    status = guest.attempt(f"perf stat sh -c '{program}; exit $?'").returncode
    guest.new_log()
    return status


@pytest.mark.parametrize("code, status", [
    pytest.param("c5f8c4c800", SIGILL, id="pinsrw-mmx-with-vex"),
    pytest.param("c5f8fcc1", SIGILL, id="paddb-mmx-with-vex"),
    pytest.param("c4e37d0ac000", 0, id="vroundss-ignores-l"),
    pytest.param("c4e37d0bc000", 0, id="vroundsd-ignores-l"),
    pytest.param("c5fe58c0", 0, id="vaddss-ignores-l"),
])
@on(SAPPHIRE)
def test_vex_fields(guest, code, status):
    assert status_of(guest, bytes.fromhex(code)) == status


@on(N1, ARM_MAX, always=[N1])
def test_branch_that_needs_feat_hbc(guest, machine):
    bc_ne_to_next = 0x54000031
    assert status_of(guest, bc_ne_to_next.to_bytes(4, "little")) == (
        0 if machine == ARM_MAX else SIGILL)
