# SPDX-License-Identifier: GPL-2.0-or-later
"""--debian: guests of other suites than the default."""

import re

import pytest

from support import scripts
from support.programs import compile_c
from vpmu.arch import AARCH64, X86_64

ROUNDS = 20_000
PROGRAM = f"""
__attribute__((noinline)) void leaf(void)
{{
    asm volatile("");
}}

int main(void)
{{
    for (int i = 0; i < {ROUNDS}; i++) {{
        leaf();
    }}
}}
"""
NEWER = pytest.mark.parametrize("suite", ["sid", "trixie-backports"])


@pytest.fixture
def run(tmp_path):
    def in_guest(suite, arch, script, *options):
        (tmp_path / "calls.c").write_text(PROGRAM)
        compile_c(arch, tmp_path / "calls", tmp_path / "calls.c")
        return scripts.output_of(
            "--debian", suite, "--arch", arch.name, "--host-files", "none",
            *options, "--", "sh", "-ec", script, cwd=tmp_path)

    return in_guest


def check_counting(run, suite, arch):
    output = run(suite, arch, "perf stat -x, -e branches:u ./calls 2>&1; "
                 "uname -r; perf version; cat /etc/debian_version")
    [count] = re.findall(r"^(\d+),,branches:u,", output, re.MULTILINE)
    # A call, a return and the loop's branch; then the C library's start
    assert 3 * ROUNDS < int(count) < 3 * ROUNDS + 30_000
    return output.splitlines()[-3:]


@pytest.mark.extended
def test_debian_12_is_the_guest_of_the_first_release(run, arch):
    linux, perf, debian = check_counting(run, "bookworm", arch)
    assert linux.startswith("6.12.") and "deb12" in linux
    assert perf.startswith("perf version 6.12.")
    assert debian.startswith("12.")


@pytest.mark.extended
@NEWER
def test_counting(run, suite, arch):
    linux, perf, _ = check_counting(run, suite, arch)
    assert [int(part) for part in linux.split(".")[:2]] > [6, 12]
    assert perf.split()[2].split(".")[:2] == linux.split(".")[:2]


@pytest.mark.extended
@NEWER
@pytest.mark.parametrize("machine, event", [
    (X86_64, "intel_pt//u"), (AARCH64, "cs_etm//u")], ids=["pt", "coresight"])
def test_a_trace_has_every_call(run, suite, machine, event):
    output = run(suite, machine, f"""
        perf record -q -m,4M -e {event} ./calls
        perf script --itrace=b -F ip,sym,addr""")
    assert len(re.findall(r" main => +\w+ leaf$", output, re.M)) == ROUNDS


@pytest.mark.extended
@NEWER
def test_lbr(run, suite):
    output = run(suite, X86_64, """
        perf record -q -j any_call,u -e branches:u -c 1009 ./calls
        perf script -F brstacksym""")
    # All but the first and last few samples have 32 of these calls.
    calls = re.findall(r"main\+\w+/leaf\+0x0/", output)
    assert abs(len(calls) / 32 - 3 * ROUNDS / 1009) < 2


@pytest.mark.extended
@NEWER
def test_spe(run, suite):
    output = run(suite, AARCH64, """
        perf record -q -e arm_spe/jitter=0/u -c 1031 ./calls
        perf script --itrace=i1i -F event,ip,sym""")
    # A round has five instructions, of which one is in leaf().
    samples = re.findall(r"instructions:.* leaf$", output, re.MULTILINE)
    assert abs(len(samples) - ROUNDS / 1031) < 2
