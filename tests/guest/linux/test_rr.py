# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's rr, which finds each signal's place again by counting branches."""

import workloads
from machines import N1, ROME, SKYLAKE, on


@on(SKYLAKE, ROME, N1)
def test_replay_repeats_threads_and_signals(guest):
    program = workloads.c_program(guest, "racing-threads")
    recorded = guest.run(f"rr record {program}")
    lines = recorded.splitlines()
    # Three threads take five signals each. A warning would add lines.
    assert [line.split()[0] for line in lines] == 15 * ["signal"] + ["shared"]

    # Replay also compares the registers and the count at every event.
    assert guest.run("rr replay --autopilot") == recorded
    assert guest.run(program) != recorded


@on(SKYLAKE)
def test_cpuid_faulting_shows_a_program_another_cpu(guest):
    """rr refuses to hide a feature unless it can make CPUID fault."""
    avx2, probe = 1 << 5, "/lib64/ld-linux-x86-64.so.2 --help"
    level = "x86-64-v3 (supported"
    assert level in guest.run(probe)
    assert level not in guest.run(
        f"rr record --disable-cpuid-features-ext {avx2} {probe}")


# rr does this to run backwards to a watchpoint.
@on(SKYLAKE)
def test_step_over_a_watched_store_traps_once(guest):
    program = workloads.c_program(guest, "x86/watched-step")
    assert guest.run(program) == "0x4001\n"
