# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run --timing, and scripts/calibrate"""

import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import scripts
from support.vm import Vm
from vpmu.arch import AARCH64, X86_64, default_arch
from vpmu.calibration import host, parameters
from vpmu.util import paths

HINT = b"need --timing"
# Small caches make for a short run.
CACHES = {"l1d-size": 8 << 10, "l1d-ways": 8, "l2-size": 128 << 10,
          "l2-ways": 8, "llc-size": 2 << 20, "llc-ways": 16}
CHOSEN = {"frequency": 2000, "width": 3, "window": 192, "l1-latency": 6,
          "l2-latency": 20, "llc-latency": 50, "memory-latency": 300,
          "mispredict-penalty": 25, "memory-bandwidth": 8000}


@pytest.mark.parametrize("arch", [
    AARCH64, pytest.param(X86_64, marks=pytest.mark.extended)],
    ids=lambda arch: arch.name)
def test_times_repeat(arch, tmp_path):
    """The two runs disturb each other as much as a busy host would."""
    def run_in(folder):
        folder.mkdir()
        return scripts.output_of(
            "--arch", arch.name, "--timing", "--deterministic", "--", "sh",
            "-c", "perf stat -a -d -e cycles:u,cycles:k,branch-misses sh -c "
            "'seq 20000 | sort -r | gzip | cksum; sleep 0.01' 2>&1; "
            "date +%s.%N", cwd=folder)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run_in, [tmp_path / "a", tmp_path / "b"])
    assert first == second and "cycles:u" in first


def test_calibration_by_the_guests_clock_finds_the_parameters(tmp_path):
    parameters.build(X86_64, tmp_path)
    device = ",".join(f"{k}={v}" for k, v in {**CHOSEN, **CACHES}.items())
    found = parameters.parse(scripts.output_of(
        "--arch", "x86_64", "--timing", "--deterministic", "--device", device,
        "--", f"./{parameters.PROGRAM}", *parameters.arguments(CACHES),
        cwd=tmp_path))
    assert {name: found[name] for name in CHOSEN} == pytest.approx(CHOSEN,
                                                                   rel=0.17)
    assert found["frequency"] == pytest.approx(CHOSEN["frequency"], rel=0.01)


def test_the_device_takes_what_calibration_prints():
    printed = subprocess.check_output([paths.SCRIPTS / "calibrate"], text=True)
    settings = dict(word.split("=") for word in printed.strip().split(","))
    with Vm(default_arch(), cpu=host.CPU_MODELS[host.core()], boot=False,
            device=f"vpmu,{printed.strip()}") as vm:
        model = vm("query-vpmu")["timing-model"]
    assert {name: str(model[name]) for name in ("core", *CHOSEN)}.items() <= (
        settings.items())


@pytest.mark.parametrize("line, core", [
    ("flags\t: sse4a avx2", "zen2"), ("flags\t: sse4a vaes", "zen3"),
    ("flags\t: sse4a vaes avx512f", "zen4"),
    ("flags\t: sse4a vaes avx512f avx_vnni", "zen5"),
    ("flags\t: avx512f", "skylake"), ("flags\t: vaes", "sapphire-rapids"),
    ("Features\t: fp asimd", "cortex-a57"),
    ("Features\t: fp asimd atomics", "neoverse-n1"),
    ("Features\t: fp asimd atomics sve", "neoverse-v1"),
])
def test_a_hosts_core_is_told_by_its_features(line, core):
    assert host.nearest_core(f"processor\t: 0\n{line}\n") == core


def stderr_on_a_terminal(*options, cwd):
    ours, theirs = pty.openpty()
    with scripts.start("--arch", "x86_64", *options, "--", "sh", "-c",
                       "perf stat -o log true; perf stat -o log true; "
                       "echo done >&2", cwd=cwd, stderr=theirs) as run:
        assert run.wait() == 0
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return shown


def test_a_terminal_hears_once_that_top_down_needs_timing(tmp_path):
    assert stderr_on_a_terminal(cwd=tmp_path).count(HINT) == 1
    assert HINT not in stderr_on_a_terminal("--timing", cwd=tmp_path)


def test_timing_needs_the_device(tmp_path):
    result = scripts.run("--timing", "--no-device", "--", "true", cwd=tmp_path)
    assert result.returncode == 125 and b"--timing needs" in result.stderr
