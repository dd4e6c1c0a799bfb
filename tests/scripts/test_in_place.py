# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/run --deterministic on the host's own files, and with more vCPUs"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath

import pytest

from support import scripts
from support.profile import SOURCES
from support.programs import compile_c
from vpmu.run.folders import exclusions

IN_PLACE = ("--deterministic", "--host-files", "all")
WORK = """
    perf stat -a -x, -e instructions:k,instructions:u,cache-misses sh -ec '
        ls -lis --full-time . data; stat -f .; sort - data/a ../beside >sorted
        ls -l --full-time sorted; rm sorted; /usr/bin/python3 -c "import json"
        date +%s.%N; od -N16 -x /dev/urandom' 2>&1
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/data").mkdir(parents=True)
    (tmp_path / "project/data/a").write_text("2\n")
    (tmp_path / "project/target").mkdir()
    (tmp_path / "beside").write_text("1\n")
    return tmp_path / "project"


def test_files_that_are_never_read_change_nothing(project):
    def output():
        return scripts.output_of(*IN_PLACE, "--exclude", "*.log", "--", "sh",
                                 "-c", WORK, cwd=project, stdin=b"3\n")

    first = output()
    assert ",instructions:k," in first
    (project / "target/deep").mkdir()
    with open(project / "target/deep/huge", "wb") as huge:
        huge.truncate(2 << 30)
    (project / "data/run.log").write_text("hidden")
    (project.parent / "another").touch()
    assert output() == first


def test_only_the_current_folder_can_change(project):
    (project / "secret").write_text("kept")
    result = scripts.run(*IN_PLACE, "--exclude=secret", "--", "sh", "-c", """
        echo new >made; mv data moved; echo changed >../beside
        echo lost >secret || echo refused; mv made secret || echo refused
        cat secret; touch first; touch second
        test second -nt first -a first -nt moved/a && echo in order; exit 7
    """, cwd=project)
    assert (result.returncode, result.stdout) == (
        7, b"refused\nrefused\nin order\n")
    assert sorted(os.listdir(project)) == [
        "first", "made", "moved", "second", "secret", "target"]
    assert (project / "secret").read_text() == "kept"
    assert (project.parent / "beside").read_text() == "1\n"


def test_a_copy_leaves_out_what_is_excluded(project):
    with open(project / "target/huge", "wb") as huge:
        huge.truncate(2 << 30)
    assert scripts.output_of("--deterministic", "--exclude", "target/", "--",
                             "ls", cwd=project) == "data\n"
    assert (project / "target/huge").exists()


@pytest.mark.parametrize("pattern, hidden", [
    ("*.o", {"a.o", "src/b.o", "src/c/d.o"}),
    ("src/*.o", {"src/b.o"}),
    ("./a.o", {"a.o"}),
    ("src/**/d.o", {"src/c/d.o"}),
    ("c/", {"src/c"}),
])
def test_patterns(pattern, hidden, tmp_path):
    root = tmp_path / "odd[name]"
    rules = exclusions.Exclusions(exclusions.anchored([pattern], root))
    assert {name for name in ("a.o", "src/b.o", "src/c", "src/c/d.o")
            if rules.hide(root / name)} == hidden
    assert not rules.hide(PurePath("/usr/lib/c/a.o"))


def test_several_vcpus_repeat(arch, tmp_path):
    folders = [tmp_path / name for name in "ab"]
    for folder in folders:
        folder.mkdir()
        compile_c(arch, folder / "app", SOURCES / "detours.c")

    def counts(folder):
        return scripts.output_of(
            "--arch", arch.name, "--deterministic", "--vcpus", "3", "--", "sh",
            "-c", "perf stat -aA -x, -e instructions,cache-misses sh -c "
            "'./app & ./app & ./app; wait' 2>&1", cwd=folder)

    # Each is the other's load.
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(counts, folders)
    assert first == second and "CPU2," in first
