# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests that start from one saved boot share that boot, and nothing else."""

import os
import time

import pytest

from support.programs import compile_c
from vpmu import guest
from vpmu.arch import AARCH64
from vpmu.config import GuestConfig
from vpmu.run import saved_boot
from vpmu.run.console import Console

# With their time stamps, no two boots log the same.
BOOT_LOG = "dmesg | sed '/Run .init/q' | md5sum"
YEAR = 365 * 86400
WITHOUT_RANDOM_NUMBERS = {"x86_64": "qemu64", "aarch64": "cortex-a57"}
VIEW = """
    env; pwd; ls /dev /sys/bus/event_source/devices
    cat /proc/cmdline /proc/mounts /proc/self/limits
    cut -d' ' -f1 /proc/modules | sort
    grep -iv 'mhz\\|bogomips' /proc/cpuinfo
    setarch -R perf stat -x, -e instructions:u,branches:u ./empty 2>&1 |
        cut -d, -f1-3
"""


@pytest.fixture
def boots(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_boot, "folder", lambda: tmp_path / "cache/boots")
    return saved_boot.folder()


def lines_of(script, cwd, **options):
    result = guest.run(GuestConfig(["sh", "-ec", script], cwd=cwd, timeout=600,
                                   **{"arch": AARCH64, **options}))
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode().splitlines()


def test_each_guest_has_its_own_job_time_and_random_numbers(
        arch, boots, tmp_path, monkeypatch):
    def run(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(f"{name}'s file\n")
        # The stack's address comes first: a read could stir the generator.
        stack, log, boot_id, random, date, *job = lines_of(
            f"grep stack /proc/$$/maps; {BOOT_LOG};"
            "cat /proc/sys/kernel/random/boot_id; od -An -N16 -x /dev/urandom;"
            "date +%s; cat file; echo $WORD", tmp_path / name, arch=arch,
            cpu=WITHOUT_RANDOM_NUMBERS[arch.name],
            env={"WORD": f"{name}'s word"})
        assert job == [f"{name}'s file", f"{name}'s word"]
        return log, int(date), stack, boot_id, random

    first = run("first")
    [saved] = boots.iterdir()
    assert b"first's" not in saved.read_bytes()

    later = int(time.time()) + YEAR
    monkeypatch.setattr(time, "time_ns", lambda: later * 10**9)
    logs, dates, *draws = zip(first, run("second"), run("third"))
    assert len(set(logs)) == 1
    assert later <= dates[1] < later + 600
    assert [len(set(draw)) for draw in draws] == [3, 3, 3]


def test_a_command_sees_and_counts_as_after_a_cold_boot(arch, boots, tmp_path):
    def look(**options):
        start = int(time.time())
        log, rtc, *view = lines_of(
            f"{BOOT_LOG}; cat /sys/class/rtc/rtc0/since_epoch; {VIEW}",
            tmp_path, arch=arch, **options)
        assert start - 1 <= int(rtc) <= time.time() + 1
        return log, view

    (tmp_path / "empty.c").write_text("int main(void) { return 0; }")
    compile_c(arch, tmp_path / "empty", "-static", tmp_path / "empty.c")
    [saved_log] = lines_of(BOOT_LOG, tmp_path, arch=arch)
    # Meanwhile the saved clock falls behind.
    cold_log, cold = look(cold_boot=True)
    resumed_log, resumed = look()
    assert cold_log != resumed_log == saved_log
    assert resumed == cold
    assert int(resumed[-1].split(",")[0]) > 0


def test_a_job_that_outgrows_the_ports_buffers_is_whole(boots, tmp_path):
    env = {f"LONG{index}": "x" * 100_000 for index in range(8)}
    for _ in range(2):
        assert lines_of("env | grep ^LONG | tr -cd x | wc -c", tmp_path,
                        env=env) == ["800000"]


def test_any_change_of_an_input_names_another_boot(boots, tmp_path):
    def name(command="qemu", initramfs=b"image"):
        return saved_boot.path_for([command], initramfs, [kernel])

    kernel = tmp_path / "kernel"
    kernel.write_text("old")
    before = name()
    assert name() == before
    assert before not in (name(command="other"), name(initramfs=b"other"))

    # As a copy that keeps time stamps would do it
    old = kernel.stat()
    while kernel.stat().st_ctime_ns == old.st_ctime_ns:
        kernel.write_text("new")
        os.utime(kernel, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert name() != before


def test_a_boot_that_warns_is_not_saved(boots, tmp_path, monkeypatch):
    console = Console()
    console.feed("WARNING: CPU: 0 PID: 1")
    console.feed("---[ end trace 0 ]---")
    monkeypatch.setattr(guest, "Console", lambda: console)
    assert lines_of("echo ran", tmp_path) == ["ran"]
    assert not os.listdir(boots)


def test_other_machines_boot_anew_and_old_boots_go(boots, tmp_path):
    boots.mkdir(parents=True)
    for age in range(saved_boot.KEPT):
        (boots / f"old-{age}").touch()
        os.utime(boots / f"old-{age}", (YEAR - age, YEAR - age))

    assert lines_of("nproc", tmp_path) == ["1"]
    assert lines_of("nproc", tmp_path, vcpus=2) == ["2"]
    assert len(os.listdir(boots)) == saved_boot.KEPT
    assert sorted(path.name for path in boots.glob("old-*")) == [
        f"old-{age}" for age in range(saved_boot.KEPT - 2)]


def test_a_damaged_boot_is_replaced(boots, tmp_path, capfd):
    first = lines_of(BOOT_LOG, tmp_path)
    [saved] = boots.iterdir()
    os.truncate(saved, saved.stat().st_size // 2)

    result = guest.run(GuestConfig(["sh", "-c", BOOT_LOG], AARCH64, tmp_path,
                                   timeout=600))
    second = result.stdout.decode().splitlines()
    assert result.returncode == 0 and second != first
    assert f"booting afresh, since {saved}" in capfd.readouterr().err
    assert lines_of(BOOT_LOG, tmp_path) == second


def test_a_cache_that_cannot_be_written_is_no_obstacle(boots, tmp_path):
    boots.parent.touch()
    assert lines_of("echo ran", tmp_path) == ["ran"]
