# SPDX-License-Identifier: GPL-2.0-or-later
"""The options that shape the machine and its kernel."""

import re
import shutil
import struct
import subprocess

import pytest

from support import scripts
from support.qmp import Qmp, connect_unix
from vpmu.arch import AARCH64, X86_64
from vpmu.image import kernel


def has_device(qmp):
    return any(child["type"] == "child<vpmu>" for child in
               qmp.execute("qom-list", {"path": "/machine/peripheral-anon"}))


def test_machine_options(tmp_path):
    (tmp_path / "secret").touch()
    work = tmp_path / "work"
    work.mkdir()
    script = """
        nproc
        grep -m1 'model name' /proc/cpuinfo
        sysctl -n kernel.kptr_restrict kernel.perf_cpu_time_max_percent
        ls ..
        modprobe configfs && grep -c configfs /proc/filesystems
        read -r _
    """
    with scripts.start(
            "--arch", "x86_64", "--vcpus", "2", "--memory", "512M", "--cpu",
            "EPYC-Rome", "--qmp", "q,mp", "--qemu-args", "-name 'my guest'",
            "--host-files", "none", "--console-log", "console",
            "--kernel-args", "sysctl.kernel.kptr_restrict=1", "--", "sh", "-c",
            script, cwd=work) as run:
        with Qmp(work / "q,mp") as qmp:
            assert qmp.execute("query-vpmu")["revision"] == 2
            assert qmp.execute("query-name") == {"name": "my guest"}
            memory = qmp.execute("query-memory-size-summary")
            assert memory["base-memory"] == 512 << 20
        stdout, stderr = run.communicate(b"\n")

    assert (run.returncode, stderr) == (0, b"")
    assert stdout.decode().splitlines() == [
        "2", "model name\t: AMD EPYC-Rome Processor", "1", "0", "work", "1"]
    assert "Linux version 6.12." in (work / "console").read_text()


def test_own_kernel_under_gdb_with_no_device(tmp_path):
    debian = kernel.debian_kernel(X86_64)
    [bzimage] = debian.image.parent.glob("boot/vmlinuz-*")
    modules = tmp_path / "installed/lib/modules" / debian.modules.name
    shutil.copytree(debian.modules, modules)
    (modules / "mine").write_text("my modules\n")
    own = ["--arch", "x86_64", "--kernel", bzimage, "--modules", "installed"]

    with scripts.start(*own, "--gdb", "gdb", "--qmp", "qmp", "--no-device",
                       "--", "sh", "-c", "cat /lib/modules/$(uname -r)/mine",
                       cwd=tmp_path) as run:
        with Qmp(tmp_path / "qmp") as qmp:
            assert not has_device(qmp)
            assert not qmp.execute("query-status")["running"]
        with connect_unix(tmp_path / "gdb") as gdb:
            gdb.sendall(b"$c#63")
            stdout, stderr = run.communicate()

    assert (run.returncode, stdout) == (0, b"my modules\n")
    assert b"target remote gdb" in stderr
    versions = scripts.output_of(*own, "--version", cwd=tmp_path)
    assert f"Linux {debian.modules.name}\n" in versions


def zboot(payload):
    """The header of Linux's EFI decompressor, which never gets to run."""
    return struct.pack("<4s4sII8x40s", b"MZ", b"zimg", 64, len(payload),
                       b"zstd") + payload + bytes(100)


@pytest.mark.parametrize("wrap", [
    zboot, pytest.param(bytes, marks=pytest.mark.extended)])
def test_an_arm_kernel_packed_with_zstd(wrap, tmp_path):
    debian = kernel.debian_kernel(AARCH64)
    packed = wrap(subprocess.check_output(["zstd", "-1cf", debian.image]))
    own = ["--arch", "aarch64", "--kernel", "packed", "--modules",
           debian.modules]
    (tmp_path / "packed").write_bytes(packed)
    assert scripts.output_of(*own, "--", "uname", "-r",
                             cwd=tmp_path) == f"{debian.modules.name}\n"

    (tmp_path / "packed").write_bytes(packed[:1000])
    result = scripts.run(*own, "--", "true", cwd=tmp_path)
    assert result.returncode == 125 and b"cannot decompress" in result.stderr


def test_kernel_without_its_drivers_points_at_the_fragment(tmp_path):
    result = scripts.run("--arch", "x86_64", "--kernel",
                         kernel.debian_kernel(X86_64).image, "--", "true",
                         cwd=tmp_path)
    assert result.returncode == 125
    assert b"scripts/guest/kernel.config" in result.stderr


def test_icount(tmp_path):
    assert scripts.output_of("--arch", "aarch64", "--qemu-args",
                             "-icount shift=0", "--", "sysctl", "-n",
                             "kernel.perf_user_access", cwd=tmp_path) == "1\n"


def test_version(arch, tmp_path):
    versions = scripts.output_of("--arch", arch.name, "--version",
                                 cwd=tmp_path)
    assert re.fullmatch(r"vpmu \S+\nQEMU emulator version 10\.0\..*\n"
                        rf"Linux 6\.12\.\S+-{arch.debian}\nperf 6\.12\.\S+\n",
                        versions)
