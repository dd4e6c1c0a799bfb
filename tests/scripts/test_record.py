# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/record, and bare-metal images, as a user meets them."""

import re
import signal
import subprocess
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest

from support import bare, nested_calls, profile, scripts
from support.programs import compile_c
from support.qmp import wait_until
from support.vm import DEFAULT_CPUS, Vm
from vpmu.arch import AARCH64, X86_64
from vpmu.cli import record as record_command
from vpmu.image import kernel
from vpmu.record.monitor import SocketMonitor
from vpmu.util import paths

RECORD = paths.SCRIPTS / "record"
SVG = "{http://www.w3.org/2000/svg}"
BUSY_IN_MODULE = """echo ready
    while :; do
        find /run/vpmu/debian >/dev/null; echo 3 >/proc/sys/vm/drop_caches
    done"""
BOARD = {X86_64: [], AARCH64: ["--qemu-args", "-machine gic-version=2"]}


def record(*arguments, cwd, status=0):
    result = subprocess.run([RECORD, *arguments], cwd=cwd, text=True,
                            stdin=subprocess.DEVNULL, capture_output=True,
                            timeout=900)
    assert result.returncode == status, result.stderr
    return result


def paths_in(graph):
    """Each box's path from the root, as "NAME in OBJECT;..."."""
    boxes = [(int(box.find(f"{SVG}rect").get("y")),
              int(box.get("data-start")), int(box.get("data-cost")),
              box.find(f"{SVG}title").text.rpartition(": ")[0])
             for box in ElementTree.parse(graph).iter(f"{SVG}g")]
    found, ancestors = set(), []
    for y, _, _, name in boxes:
        ancestors = [each for each in ancestors if each[0] < y] + [(y, name)]
        found.add(";".join(name for _, name in ancestors[1:]))
    return found


def has_path(graph, pattern):
    return any(re.search(pattern, path) for path in paths_in(graph))


def test_linux_boot(arch, tmp_path):
    """A position-independent program in it gets its names too."""
    program = compile_c(arch, tmp_path / "callers", "-static-pie", "-pthread",
                        "-fno-optimize-sibling-calls",
                        paths.ROOT / "tests/guest/linux/callers.c")
    record("-g", "-e", "instructions", "-c", "100003", "-s", program, "--",
           scripts.RUN, "--arch", arch.name, *scripts.SAFETY_NET, "--", "sh",
           "-c", "sleep 1; ./callers", cwd=tmp_path)
    graph = tmp_path / "perf.svg"
    assert has_path(graph, r";start_kernel in \[kernel\];")
    assert has_path(graph, r";kernel_init in .*;do_one_initcall in ")
    assert has_path(graph, r"^callers;_start in callers;.*;main in callers;"
                    "plain in callers;inner in callers;in_plain in callers$")
    report = subprocess.check_output(
        [paths.SCRIPTS / "perf", "report", "--stdio", "-g", "none",
         "--kallsyms=perf.kallsyms"], cwd=tmp_path, text=True)
    assert re.search(r" callers .* in_plain$", report, re.M)
    assert re.search(r"\[k\] do_one_initcall$", report, re.M)


@contextmanager
def busy_linux(arch, folder):
    """As Debian boots it: x86 has KASLR only from its compressed image."""
    debian = kernel.debian_kernel(arch)
    [image] = debian.image.parent.glob("boot/vmlinuz-*")
    with scripts.start(
            "--arch", arch.name, "--kernel", image, "--modules",
            debian.modules, "--qmp", folder / "qmp", "--host-files", "none",
            "--", "sh", "-c", f"cat /proc/kallsyms >kallsyms; "
            f"{BUSY_IN_MODULE}", cwd=folder) as guest:
        try:
            assert guest.stdout.readline() == b"ready\n"
            yield
        finally:
            guest.terminate()


def test_running_linux_that_is_busy_in_a_module(arch, tmp_path):
    in_module = (r"^find;.*_sys_\w+ in \[kernel\];.*;"
                 r"squashfs_\w+ in \[squashfs\]")
    with busy_linux(arch, tmp_path):
        shown = record("--qmp", "qmp", "-g", "--top", "--duration", "4",
                       cwd=tmp_path).stdout
        assert has_path(tmp_path / "perf.svg", in_module)
        assert re.search(r"^ *[\d.]+%  find +\[\w+\] +\w+", shown, re.M)

        # The list of another boot, in which one function has another name.
        (tmp_path / "earlier").write_text(re.sub(
            r"^ffff[0-9a-f]{12}",
            lambda found: f"{int(found[0], 16) - 0x600000:x}",
            (tmp_path / "kallsyms").read_text().replace(
                " iterate_dir\n", " renamed\n"), flags=re.M))
        record("--qmp", "qmp", "-g", "-e", "cpu-clock", "--kallsyms",
               "earlier", "-o", "moved.data", "--", "sleep", "3", cwd=tmp_path)
        assert has_path(tmp_path / "moved.svg",
                        r"^find;.*;renamed in .*;squashfs_readdir in ")


def test_path_to_a_kernel_crash(arch, tmp_path):
    said = record("--trace", "--overwrite", "--", scripts.RUN, "--arch",
                  arch.name, *scripts.SAFETY_NET, "--", "sh", "-c",
                  "echo c >/proc/sysrq-trigger", cwd=tmp_path,
                  status=125).stderr
    assert "sysrq triggered crash" in said
    lines = (tmp_path / "perf.branches").read_text().splitlines()
    assert len(lines) == 1_000_000
    assert all(" => " in line for line in lines)
    called = [line.split()[-1].removesuffix("+0x0") for line in lines
              if line.split()[1] in ("call", "jmp")]
    path = ["ksys_write", "vfs_write", "write_sysrq_trigger", "__handle_sysrq",
            "sysrq_handle_crash", "panic", "emergency_restart"]
    assert [name for name in called if name in path][-len(path):] == path


def test_bare_metal(arch, tmp_path):
    image, elf = nested_calls.image(arch), nested_calls.elf(arch)
    # x86's guest ends with isa-debug-exit's least status.
    status = int(arch is X86_64)
    options = ["--arch", arch.name, "--cpu", DEFAULT_CPUS[arch.name],
               *BOARD[arch], "--image", image]
    result = scripts.run(*options, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, b"done 1\n")

    assert profile.run(*options, "--symbols", elf,
                       cwd=tmp_path).returncode == status
    functions = profile.functions_in(profile.read(tmp_path / "vpmu-profile"),
                                     elf.name)
    assert [functions[name]["calls"] for name in nested_calls.CALLERS] == [
        nested_calls.ROUNDS] * 3 + [1]
    leaf = functions["leaf"]["self"]
    assert leaf["instructions"] % nested_calls.ROUNDS == 0
    assert leaf["instructions"] > 3 * nested_calls.ROUNDS * nested_calls.SPINS
    assert leaf["cycles"]

    record("-g", "-c", "10007", "-s", elf, "--", *bare.qemu_command(
        arch, "-cpu", DEFAULT_CPUS[arch.name], "-kernel", image),
        cwd=tmp_path, status=status)
    assert has_path(tmp_path / "perf.svg", ";".join(
        f"{name} in {elf.name}" for name in reversed(nested_calls.CALLERS)))


def test_guest_ends_before_qemu_has_answered(tmp_path, monkeypatch):
    """QEMU then drops its answer to the command that started the guest."""
    execute = SocketMonitor.execute

    def lose_answer(monitor, command, *arguments):
        answer = execute(monitor, command, *arguments)
        while command == "cont":
            execute(monitor, "query-status")
        return answer

    monkeypatch.setattr(SocketMonitor, "execute", lose_answer)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    elf = nested_calls.elf(AARCH64)
    assert record_command.main([str(each) for each in (
        "-c", 10007, "-s", elf, "--", *bare.qemu_command(
            AARCH64, "-cpu", DEFAULT_CPUS[AARCH64.name], "-kernel",
            nested_calls.image(AARCH64)))]) == 0
    assert has_path(tmp_path / "perf.svg", f"leaf in {elf.name}")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM,
                                    signal.SIGKILL])
def test_no_session_is_left(tmp_path, number):
    (tmp_path / "perf.data").write_text("earlier")
    with Vm(X86_64, "-qmp", f"unix:{tmp_path}/qmp,server=on,wait=off") as vm:
        with subprocess.Popen([RECORD, "--qmp", "qmp"],
                              cwd=tmp_path) as recorder:
            wait_until(lambda: any(
                each["events"][0]["name"] == "cycles" and
                each["events"][0]["samples"] > 100
                for each in vm("query-vpmu-sessions")), "samples")
            recorder.send_signal(number)
        assert recorder.returncode == (-number if number == signal.SIGKILL
                                       else 0)
        wait_until(lambda: not vm("query-vpmu-sessions") and
                   not vm("query-fdsets"), "the clean-up")
    assert (tmp_path / "perf.data.old").read_text() == "earlier"
    assert (tmp_path / "perf.svg").exists() == (number != signal.SIGKILL)


@pytest.mark.parametrize("arguments, complaint", [
    ([], "name a machine"),
    (["--qmp", "nowhere"], "cannot connect to nowhere"),
    (["--qmp", "qmp", "-e", "nonsense"], "nonsense"),
    (["--qmp", "qmp", "-F", "0"], "no positive number"),
    (["--qmp", "qmp", "-s", "perf.data"], "neither an ELF file"),
    (["--qmp", "qmp", "-o", "no/folder"], "cannot write no/folder"),
    (["--input", "perf.data"], "is no session's"),
    (["--", "true"], "must be QEMU")])
def test_bad_input_loses_nothing(tmp_path, arguments, complaint):
    (tmp_path / "perf.data").write_text("earlier")
    with Vm(X86_64, "-qmp", f"unix:{tmp_path}/qmp,server=on,wait=off",
            boot=False) as vm:
        assert complaint in record(*arguments, cwd=tmp_path, status=125).stderr
        assert not vm("query-vpmu-sessions")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["perf.data",
                                                                "qmp"]
    assert (tmp_path / "perf.data").read_text() == "earlier"
