# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run says what it cannot measure, and is silent otherwise."""

import re
import signal

import pytest

from support import scripts
from support.programs import compile_c
from vpmu.arch import AARCH64, X86_64

UNSUPPORTED = {
    "x86_64": "cycle_activity.stalls_l1d_miss",
    "aarch64": "r8074",
}
AVX512 = """
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf back;

static void go_back(int number)
{
    siglongjmp(back, number);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        signal(SIGILL, go_back);
    }
    if (!sigsetjmp(back, 1)) {
        asm("vpaddd %zmm1, %zmm2, %zmm3");
    }
}
"""


def test_perfs_defaults_bring_no_warning(arch, tmp_path):
    result = scripts.run(
        "--arch", arch.name, "--", "sh", "-ec",
        "exec 2>log; perf stat ls; perf stat -d ls; perf record ls",
        cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, b"")


def test_unsupported_event_is_named_once(arch, tmp_path):
    event = UNSUPPORTED[arch.name]
    result = scripts.run(
        "--arch", arch.name, "--", "sh", "-ec",
        f"for n in 1 2; do perf stat -o counts -e {event} true; done",
        cwd=tmp_path)
    assert result.returncode == 0
    [line] = result.stderr.decode().splitlines()
    assert line.startswith("vpmu: warning: event ") and event in line
    assert line.endswith("is not supported and counts zero")


@pytest.mark.parametrize("arch", [
    pytest.param(X86_64, marks=pytest.mark.extended), AARCH64],
    ids=lambda arch: arch.name)
def test_listed_events_count_without_a_warning(arch, tmp_path):
    qualities = dict(map(str.split, scripts.output_of(
        "--arch", arch.name, "--list-events", cwd=tmp_path).splitlines()))
    assert qualities["instructions"] == "exact"
    assert qualities["L1-dcache-load-misses"] == "modelled"
    assert UNSUPPORTED[arch.name] not in qualities

    # Top-down events open only in a group that the slots lead.
    names = [f"{{slots,{name}}}" if name.startswith("topdown-") else name
             for name in qualities]
    # perf would put all these in one group, which no core has room for.
    apart = [name for name in names if "topdown" in name or name == "slots"]
    result = scripts.run(
        "--arch", arch.name, "--", "sh", "-ec",
        'for events; do perf stat -ax, --append -o counts -e "$events" '
        'sleep 0.3; done', "sh", *apart,
        ",".join(name for name in names if name not in apart), cwd=tmp_path)
    assert result.returncode == 0 and b"vpmu" not in result.stderr
    assert "not supported" not in (tmp_path / "counts").read_text()


@pytest.mark.parametrize("command, status, warnings", [
    (["./program"], 128 + signal.SIGILL, 1),
    (["perf", "stat", "-o", "counts", "./program"], 0, 1),
    (["./program", "with a handler"], 0, 0),
], ids=["alone", "under-perf", "probing"])
def test_instruction_that_tcg_lacks_is_named(command, status, warnings,
                                             tmp_path):
    (tmp_path / "main.c").write_text(AVX512)
    compile_c(X86_64, tmp_path / "program", tmp_path / "main.c")
    result = scripts.run("--arch", "x86_64", "--", *command, cwd=tmp_path)
    assert result.returncode == status
    ours = re.findall(r"vpmu: .*", result.stderr.decode())
    assert len(ours) == warnings
    assert all("SIGILL for vpaddd (AVX-512)" in line for line in ours)
