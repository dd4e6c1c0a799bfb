# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run --deterministic"""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import scripts
from support.programs import compile_c
from vpmu.arch import default_arch

# Files, input, sleep, entropy and time: all that could let the host in.
WORK = """
    ls -lR >listing
    sort - data/* | gzip >sorted.gz
    sleep 0.05
    od -N16 -x /dev/urandom
    date +%s.%N
"""
SCRIPT = f"""
    perf stat -a -d -x, -o counts -e instructions:k,branch-misses \
        sh -c '{WORK}'
    rm doomed
    echo more >>data/b
    echo one >/dev/stderr
    echo two >/dev/stderr
    exit 7
"""
FILES = {"data/a": "3\n1\n", "data/b": "2\n", "doomed": ""}


def make_folder(folder, names, mode, time):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(FILES.get(name, name))
        (folder / name).chmod(mode)
        os.utime(folder / name, (time, time))
    return folder


def test_counts_repeat_in_another_folder(arch, tmp_path):
    folders = [
        make_folder(tmp_path / "a", FILES, 0o644, 10**9),
        make_folder(tmp_path / "another one/deeper",
                    [".git/index", *reversed(FILES)], 0o600, 2 * 10**9)]

    def run_in(folder):
        return scripts.run("--arch", arch.name, "--deterministic", "--", "sh",
                           "-c", SCRIPT, cwd=folder, stdin=b"4\n")

    # Each is the other's load.
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(run_in, folders)

    for result, folder in zip((first, second), folders):
        assert (result.returncode, result.stderr) == (7, b"one\ntwo\n")
        assert subprocess.check_output(
            ["zcat", folder / "sorted.gz"]) == b"1\n2\n3\n4\n"
        assert (folder / "data/b").read_text() == "2\nmore\n"
        assert not (folder / "doomed").exists()
    assert first.stdout and first.stdout == second.stdout
    counts = [(folder / "counts").read_text() for folder in folders]
    assert counts[0] == counts[1]
    for event in ("instructions:k", "branch-misses", "L1-dcache-load-misses"):
        assert re.search(rf"^[1-9]\d*,,{event},", counts[0], re.MULTILINE)


def test_program_finds_its_library_by_an_absolute_path(tmp_path):
    """The guest has a library of that name too."""
    (tmp_path / "library.c").write_text(
        'const char *zlibVersion(void) { return "ours"; }')
    (tmp_path / "main.c").write_text(
        "#include <stdio.h>\nconst char *zlibVersion(void);"
        "int main(void) { puts(zlibVersion()); }")
    compile_c(default_arch(), tmp_path / "libz.so.1", "-shared", "-fPIC",
              "-Wl,-soname,libz.so.1", tmp_path / "library.c")
    compile_c(default_arch(), tmp_path / "program", tmp_path / "main.c",
              tmp_path / "libz.so.1", f"-Wl,-rpath,{tmp_path}")
    assert scripts.output_of(
        "--deterministic", "--", "sh", "-c", './program >"$0/out"; cat out',
        tmp_path, cwd=tmp_path) == "ours\n"
    assert (tmp_path / "out").read_text() == "ours\n"


def test_full_disk_keeps_the_old_file_and_names_the_new(tmp_path):
    work = tmp_path / "work"
    make_folder(work, FILES, 0o644, 0)
    result = scripts.run_on_small_disk(
        "--deterministic", "--", "sh", "-c", "seq 200000 >data/a; rm doomed",
        cwd=work, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert result.returncode == 125
    assert {str(path.relative_to(work)): path.read_text()
            for path in work.rglob("*") if path.is_file()} == FILES
    [rescued] = tmp_path.glob("vpmu-from-guest-*")
    assert f"versions are in {rescued}" in result.stderr.decode()
    assert (rescued / "data/a").read_text().split() == [
        *map(str, range(1, 200001))]


@pytest.mark.parametrize("arguments, cause", [
    (["--accel", "kvm"], "--accel kvm"),
    (["--device", "counters=2,source=host"], "the host's counters"),
    (["--gdb", "socket"], "--gdb"),
    (["--share", "."], "--share"),
    (["--qemu-args", "-icount shift=auto"], "-icount"),
    (["--memory", "256M"], "no room for the guest's own programs"),
])
def test_refusal_names_its_cause(arguments, cause, tmp_path):
    result = scripts.run("--deterministic", *arguments, "--", "true",
                         cwd=tmp_path)
    assert result.returncode == 125
    assert result.stderr.startswith(b"vpmu: --deterministic ")
    assert cause in result.stderr.decode()


def test_folder_that_is_too_big(tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(1 << 40)
    result = scripts.run("--deterministic", "--", "true", cwd=tmp_path)
    assert result.returncode == 125
    assert f"no room for the files in {tmp_path}" in result.stderr.decode()


def test_time_out_covers_an_input_that_never_ends(tmp_path):
    with scripts.start("--deterministic", "--timeout", "0.1", "--", "true",
                       cwd=tmp_path) as run:
        assert run.wait() == 124
        assert b"waiting for the end of stdin" in run.stderr.read()
