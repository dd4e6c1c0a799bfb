# SPDX-License-Identifier: GPL-2.0-or-later
"""The user's own programs and files in the guest."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import scripts
from support.programs import compile_c
from vpmu.arch import ARCHES, default_arch
from vpmu.build import project
from vpmu.image import kernel, userland
from vpmu.util import paths

NATIVE = default_arch()
[FOREIGN] = [arch for arch in ARCHES.values() if arch != NATIVE]

LIBRARY = """
long spin_in_library(void)
{
    volatile long sum = 0;
    for (long i = 0; i < 30000000; i++) {
        sum += 2;
    }
    return sum;
}
"""
MAIN = """
#include <stdio.h>
long spin_in_library(void);
int main(void)
{
    printf("sum %ld\\n", spin_in_library());
}
"""
SUM = "sum 60000000"


@pytest.fixture
def work(tmp_path):
    """The current folder. Programs go beside it, so outside the share."""
    (tmp_path / "library.c").write_text(LIBRARY)
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def link_dynamically(arch, top, library_folder, *flags):
    compile_c(arch, library_folder / "libspin.so", "-shared", "-fPIC",
              top / "library.c")
    compile_c(arch, top / "dynamic", top / "main.c", f"-L{library_folder}",
              "-lspin", *flags)


def test_host_programs_run_and_perf_names_their_functions(work):
    top = work.parent
    link_dynamically(NATIVE, top, top, f"-Wl,-rpath,{top}")
    (top / "shared").mkdir()
    script = """
        set -e
        perf --version
        /usr/bin/perf --version
        gcc --version
        perf record -q -e cpu-clock dynamic
        perf report --stdio -q --sort dso,symbol
        echo lost >../outside
        echo kept >../shared/file
    """
    lines = scripts.output_of(
        "--share", "../shared", "--", "sh", "-c", script, cwd=work,
        env={**os.environ, "PATH": f"{top}:{os.environ['PATH']}"}).splitlines()

    assert lines[0] == lines[1] and lines[0].startswith("perf version 6.12.")
    assert lines[2] == subprocess.getoutput("gcc --version").splitlines()[0]
    assert SUM in lines
    assert any("libspin.so" in line and "spin_in_library" in line
               for line in lines)
    assert (work / "perf.data").read_bytes().startswith(b"PERFILE2")
    assert not (top / "outside").exists()
    assert (top / "shared/file").read_text() == "kept\n"


def test_foreign_programs_static_and_from_a_sysroot(work):
    top = work.parent
    compile_c(FOREIGN, top / "static", "-static", top / "main.c",
              top / "library.c")
    root = top / "sys, root"
    (root / "usr/lib").mkdir(parents=True)
    (root / "lib").symlink_to("/usr/lib")
    for name in ("libc.so.6", Path(FOREIGN.loader).name):
        shutil.copy(f"/usr/{FOREIGN.triplet}/lib/{name}", root / "usr/lib")
    link_dynamically(FOREIGN, top, root / "usr/lib")

    output = scripts.output_of(
        "--arch", FOREIGN.name, "--sysroot", root, "--", "sh", "-ec",
        "uname -m; ../static; ../dynamic; LD_TRACE_LOADED_OBJECTS=1 ../dynamic"
        "; perf --version; ! command -v gcc", cwd=work)

    assert output.splitlines()[:3] == [FOREIGN.name, SUM, SUM]
    assert "libc.so.6 => /sysroot/usr/lib/libc.so.6" in output
    assert "perf version 6.12." in output

    refused = scripts.run("--", "../static", cwd=work)
    assert refused.returncode == 125
    assert f"--arch {FOREIGN.name}".encode() in refused.stderr


@pytest.fixture
def user_home():
    """A copy of the product that an ordinary user can reach."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        shutil.copytree(paths.SCRIPTS, home / "scripts")
        shutil.copy(project.emulator(NATIVE), home / "qemu")
        shutil.copytree(project.emulator(NATIVE).resolve().parent /
                        "qemu-bundle/usr/local/share/qemu-firmware",
                        home / "qemu-bundle/usr/local/share/qemu-firmware")
        cache = home / ".cache/vpmu/guest"
        cache.mkdir(parents=True)
        subprocess.run(["cp", "-a", kernel.debian_kernel(NATIVE).image.parent,
                        userland.debian_userland(NATIVE).home, cache],
                       check=True)
        yield home


def test_output_belongs_to_a_user_who_is_not_root(user_home):
    user = os.geteuid() or 12345
    become = {}
    if os.geteuid() == 0:
        subprocess.run(["chown", "-hR", str(user), user_home], check=True)
        become = {"user": user, "group": user, "extra_groups": []}

    result = subprocess.run(
        ["scripts/run", *scripts.SAFETY_NET, "--qemu", "qemu", "--", "sh",
         "-ec", "id -u; mkdir folder; perf record -q -e cpu-clock true;"
         "stat -c %u perf.data"],
        cwd=user_home, env={"HOME": str(user_home), "PATH": os.defpath},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, **become)

    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == ["0", "0"]
    for name in ("folder", "perf.data"):
        assert (user_home / name).stat().st_uid == user


def test_pythons_first_run_compiles_nothing(arch, tmp_path):
    log = scripts.output_of(
        "--arch", arch.name, "--host-files", "none", "--", "sh", "-c",
        "python3 -v -c 'import argparse, json' 2>&1", cwd=tmp_path)
    loaded = re.findall(r"^# code object from '?([^']*)'?$", log, re.MULTILINE)
    assert any("argparse" in name for name in loaded)
    assert all(name.endswith(".pyc") for name in loaded)


def test_tour_counts_profiles_and_traces(arch, tmp_path):
    output = scripts.output_of("--arch", arch.name, cwd=tmp_path)
    rows = [line.split() for line in output.splitlines()]
    [count] = [row[0] for row in rows if row[1:2] == ["instructions"]]
    assert int(count) > 1_000_000
    assert any(row[0].endswith("%") and row[1] == "gawk"
               for row in rows if len(row) > 1)
    assert [row[2:3] for row in rows].count(["=>"]) == 8
    assert not list(tmp_path.iterdir())
