# SPDX-License-Identifier: GPL-2.0-or-later
"""A first scripts/run, with nothing built or fetched."""

import os
import re

import pytest

from support import scripts
from support.mirror import serving
from vpmu.apt import mirrors
from vpmu.arch import ARCHES
from vpmu.build.progress import Progress
from vpmu.util import paths

JOB = """
    perf stat -x, -e instructions,branches,branch-misses,cycles ls / 2>&1
    cat /proc/iomem /proc/interrupts /sys/bus/pci/devices/*/modalias
    find /sys/firmware -name DSDT -o -name fdt | xargs md5sum
"""


@pytest.mark.xdist_group("first-run")
@pytest.mark.parametrize("name", [
    pytest.param(name, marks=() if arch.is_native else pytest.mark.extended)
    for name, arch in ARCHES.items()])
def test_the_small_emulator_counts_as_the_full_one(name, key, tmp_path):
    """The mirror has lost Debian 12, as it will one day."""
    real = mirrors.main()
    work, cache, build = (tmp_path / each for each in ("work", "cache", "b"))
    for folder in (work, cache):
        folder.mkdir()
    (cache / "ccache").symlink_to(paths.cache_dir() / "ccache")
    command = ["--arch", name, "--deterministic", "--", "sh", "-c", JOB]

    with serving(key) as mirror:
        mirror.refer = lambda path: not re.search("bookworm|bpo12",
                                                  path) and real
        small = scripts.output_of(*command, cwd=work, env={
            **os.environ, "VPMU_DEBIAN_MIRROR": mirror.address,
            "VPMU_CACHE_DIR": cache, "VPMU_BUILD_DIR": build})
    assert re.search(r"^\d{6,},,instructions,", small, re.MULTILINE)
    assert not (build / "qemu/obj").exists()
    assert small == scripts.output_of(
        "--qemu", paths.build_dir() / "bin" / ARCHES[name].emulator, *command,
        cwd=work, env={**os.environ, "VPMU_CACHE_DIR": cache})


def test_the_time_left_follows_from_the_recent_pace(capsys):
    """After 500 quick steps, two are done each second."""
    clock = iter([0, 10, 20, 25, 200])
    Progress(lambda: next(clock)).follow(
        ["[500/1000] a\n", "[520/1000] b\n", "a.c: warning\n",
         "[530/1000] c\n", "[880/1000] d\n"])
    assert capsys.readouterr().err.splitlines() == [
        "vpmu: compiling QEMU [500/1000]",
        "vpmu: compiling QEMU [520/1000], about 4 minutes left",
        "a.c: warning",
        "vpmu: compiling QEMU [880/1000], about 70 seconds left"]
