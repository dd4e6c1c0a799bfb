# SPDX-License-Identifier: GPL-2.0-or-later
"""perf's own tests. A skip is a failure, unless it is listed here."""

import re

import pytest

import workloads
from machines import BRBE, GENOA, ICOUNT, SAPPHIRE, SKYLAKE, SMP, on
from perf_selftests import SCRIPTS, check_verdicts, run_script, stand_in
from perf_selftests import no_kernel_symbols  # noqa: F401

_ALL = ("intel", "amd", "arm")

# The start of perf's line, the vendors on which it skips, and why.
_SKIPS = [
    ("Event groups", _ALL, "it needs an uncore PMU, and there is none"),
    ("Topdown event group test", ("amd", "arm"), "it names events of Intel's"),
    ("Topdown weak groups test", _ALL, "perf 6.12 refuses its --no-merge"),
    ("Register capture test", ("amd", "arm"), "it names an event of Intel's"),
    ("branch counter feature", _ALL, "it needs LBR event logging"),
]


def _skips(guest):
    return [(start, reason) for start, vendors, reason in _SKIPS
            if guest.machine.vendor in vendors]


def _run_suite(guest, title, cases, options=""):
    # By number, since a title would select only those cases that repeat it.
    listing = guest.run(f"perf test list '{title}'")
    number = re.search(rf"(\d+): {title}$", listing, re.MULTILINE)[1]
    output = guest.run(f"perf test {options} {number}")
    verdicts = re.findall(rf"^ *{number}[.\d]*: (.*?) *: (?!Running)(\w+)",
                          output, re.MULTILINE)
    assert len(verdicts) == cases
    check_verdicts(verdicts, _skips(guest))
    return output


@pytest.mark.parametrize("title, cases", [
    ("mmap interface tests", 3), ("Event groups", 1), ("Event times", 1),
], ids=["mmap", "groups", "times"])
@on(*SMP)
def test_built_in(guest, title, cases):
    _run_suite(guest, title, cases)


# It runs objdump for each of 500 samples a second. Under -icount, the seconds
# are fewer, and do not grow with the host's load.
@on(*ICOUNT)
def test_object_code_reading(guest):
    output = _run_suite(guest, "Object code reading", 1, "-vv")
    assert "Parsing event 'cycles" in output
    assert "Parsing event 'cpu-clock" not in output
    assert "Bytes read match" in output


@on(*SMP)
def test_stat_sh(guest):
    run_script(guest, "stat.sh", 8, _skips(guest))


@on(*SMP)
def test_record_sh(guest):
    guest.run("mount -t cgroup2 none /sys/fs/cgroup")
    run_script(guest, "record.sh", 6, _skips(guest), stand_in(guest))


@pytest.mark.usefixtures("no_kernel_symbols")
@on(SKYLAKE, GENOA, BRBE)
def test_brstack_sh(guest):
    environment = stand_in(guest)
    if guest.machine == BRBE:
        guest.run(f"cp {workloads.c_program(guest, 'aarch64/traploop')} "
                  "stand-in/traploop")
    output = guest.run(f"RECORD_PERIOD=1000003 {environment} "
                       f"{SCRIPTS}/test_brstack.sh")
    assert output.count("Testing branch stack filtering [Passed]") == 7
    assert "[Failed" not in output
    assert ("[Skipped" in output) == (guest.machine != BRBE)


# It allows few empty stacks, and each context switch leaves one. So its two
# threads get a vCPU each, and seconds that do not shrink with the host's load.
@pytest.mark.extended
@pytest.mark.usefixtures("no_kernel_symbols")
@on(SAPPHIRE.but("slow-smp", vcpus=2, qemu_args=("-icount", "shift=4")))
def test_record_lbr_sh(guest):
    run_script(guest, "record_lbr.sh", 19,
               environment=f"RECORD_PERIOD=200003 {stand_in(guest)}")
