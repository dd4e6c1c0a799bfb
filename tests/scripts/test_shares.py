# SPDX-License-Identifier: GPL-2.0-or-later
"""A shared folder behaves as a local one does, also towards the host."""

import fcntl
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import scripts
from support.programs import compile_c
from vpmu.arch import default_arch
from vpmu.build import project

LOCKER = """
import fcntl, sys
file = open("lock", "r+")
for line in sys.stdin:
    try:
        getattr(fcntl, sys.argv[1])(file, int(line))
        print("granted", flush=True)
    except BlockingIOError:
        print("refused", flush=True)
"""
INSERT = """
import sqlite3
try:
    sqlite3.connect("db", timeout=0, isolation_level=None).execute(
        "insert into rows values ('guest')")
except sqlite3.OperationalError as error:
    print(error)
"""
FILL_MAPPING = """
import mmap
with open("file", "w+b") as file:
    file.truncate(1 << 20)
    mmap.mmap(file.fileno(), 0).write(b"x" * (1 << 20))
"""
# Debian's, which the host and the guest both have
PYTHON = "/usr/bin/python3"


def test_operations_do_as_in_the_guests_own_folder(arch, tmp_path):
    shutil.copy(Path(__file__).with_name("file_operations.py"), tmp_path)
    shared, local = scripts.output_of(
        "--arch", arch.name, "--host-files", "none", "--", "sh", "-ec",
        'ours=$PWD; for place in . /tmp; do cd $place; echo ==;'
        'python3 "$ours/file_operations.py"; done',
        cwd=tmp_path).split("==\n")[1:]
    assert shared == local
    assert shared.count("(b'new file', '0o100644', 1, False)") == 16
    assert (tmp_path / "file").read_text() == "new file"
    assert (tmp_path / "one").read_text() == "THROUGH one"


@pytest.mark.parametrize("command, status, cause", [
    (["sh", "-c", "seq 1000000 >file"], 1, "No space left on device"),
    # No program hears of a page that cannot be written back.
    ([PYTHON, "-c", FILL_MAPPING], 125, "/file': No space left on device"),
    (["perf", "record", "-e", "instructions", "-c", "2000", "sh", "-c",
      "seq 1000000 >/dev/null"], 1, "No space left on device"),
], ids=["write", "mapping", "perf"])
def test_full_disk_fails_the_run(command, status, cause, tmp_path):
    result = scripts.run_on_small_disk("--", *command, cwd=tmp_path)
    assert result.returncode == status
    assert cause in result.stderr.decode()


@pytest.mark.parametrize("kind", ["flock", "lockf"])
def test_locks_hold_between_host_and_guest(kind, tmp_path):
    def ask(operation):
        guest.stdin.write(b"%d\n" % operation)
        guest.stdin.flush()

    lock = getattr(fcntl, kind)
    with (open(tmp_path / "lock", "w+") as file,
          scripts.start("--", PYTHON, "-c", LOCKER, kind,
                        cwd=tmp_path) as guest):
        lock(file, fcntl.LOCK_SH)
        ask(fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert guest.stdout.readline() == b"refused\n"
        ask(fcntl.LOCK_SH | fcntl.LOCK_NB)
        assert guest.stdout.readline() == b"granted\n"

        ask(fcntl.LOCK_EX)
        lock(file, fcntl.LOCK_UN)
        assert guest.stdout.readline() == b"granted\n"
        with pytest.raises(BlockingIOError):
            lock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)

        assert guest.communicate() == (b"", b"")
        lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_sqlite_loses_no_committed_row(journal, tmp_path):
    def insert():
        return scripts.output_of("--", PYTHON, "-c", INSERT, cwd=tmp_path)

    def connect():
        return closing(sqlite3.connect(tmp_path / "db", isolation_level=None))

    with connect() as database:
        database.executescript(
            f"pragma journal_mode={journal}; create table rows (writer);"
            "begin immediate; insert into rows values ('host')")
        assert insert() == "database is locked\n"
        database.execute("commit")
    assert insert() == ""
    with connect() as database:
        assert database.execute("select * from rows").fetchall() == [
            ("host",), ("guest",)]


def test_perf_ends_though_it_records_its_own_context_switches(tmp_path):
    assert "SWITCH_CPU_WIDE" in scripts.output_of(
        "--arch", "x86_64", "--", "sh", "-ec",
        "perf record -q -e intel_pt//u true;"
        "perf script --no-itrace --show-switch-events", cwd=tmp_path)


def test_the_hosts_changes_show_at_once(tmp_path):
    """Rebuilt code may land in pages that QEMU has translated before."""
    (tmp_path / "main.c").write_text("int main(void) { return STATUS; }")
    with scripts.start("--", "sh", "-c",
                       "while read -r _; do ./program; echo $?; done",
                       cwd=tmp_path) as guest:
        for status in range(4):
            compile_c(default_arch(), tmp_path / "program",
                      f"-DSTATUS={status}", tmp_path / "main.c")
            guest.stdin.write(b"\n")
            guest.stdin.flush()
            assert guest.stdout.readline() == b"%d\n" % status
        guest.communicate()


def test_more_files_than_the_host_allows_descriptors(tmp_path):
    assert scripts.output_of(
        "--", "sh", "-ec", "for n in $(seq 600); do echo $n >$n; done;"
        "cat * | wc -l", cwd=tmp_path,
        wrapper=["prlimit", "--nofile=200"]) == "600\n"


def test_emulator_without_virtiofs_shares_over_9p_and_says_so(tmp_path):
    (tmp_path / "qemu").write_text(
        '#!/bin/sh\n[ "$2" = help ] ||'
        f' exec "{project.emulator(default_arch())}" "$@"')
    (tmp_path / "qemu").chmod(0o755)
    result = scripts.run("--qemu", "qemu", "--", "sh", "-c", "echo kept >file",
                         cwd=tmp_path)
    assert result.returncode == 0
    assert b"the folders are shared over 9p" in result.stderr
    assert (tmp_path / "file").read_text() == "kept\n"
