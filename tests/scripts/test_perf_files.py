# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/perf opens what a guest has recorded, and --port reaches one."""

import re
import shutil
import socket
import subprocess

import pytest

from support import scripts
from support.programs import compile_c
from vpmu.arch import ARCHES, X86_64
from vpmu.util import paths

PROGRAM = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noipa)) void NAME(void) { for (volatile int i = 9; i; i--); }
extern char __start_copied[], __stop_copied[];
__attribute__((section("copied"))) void model(void)
{
    for (volatile int i = 0; i < 9; i++);
}

int main(void)
{
    char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char name[40];

    memcpy(code, __start_copied, __stop_copied - __start_copied);
    __builtin___clear_cache(code, code + 4096);
    sprintf(name, "/tmp/perf-%d.map", getpid());
    fprintf(fopen(name, "w"), "%lx 100 from_jit\n", (long)code);
    for (int i = 0; i < 3000; i++) {
        NAME();
        ((void (*)(void))code)();
        getppid();
    }
}
"""


def build(arch, folder, name):
    (folder / "app.c").write_text(PROGRAM)
    compile_c(arch, folder / "app", f"-DNAME={name}", folder / "app.c")


def perf(*arguments, cwd):
    result = subprocess.run([paths.SCRIPTS / "perf", *arguments], cwd=cwd,
                            stdin=subprocess.DEVNULL, capture_output=True,
                            text=True)
    assert result.returncode == 0, result.stderr
    return result


def test_names_outlive_the_guest_and_a_rebuild(arch, tmp_path):
    for name in ("before", "after"):
        build(arch, tmp_path, name)
        scripts.output_of("--arch", arch.name, "--", "perf", "record", "-e",
                          "instructions", "-c", "1009", "./app", cwd=tmp_path)
        (tmp_path / "perf.data").rename(tmp_path / f"{name}.data")
    (tmp_path / "app").unlink()

    report = perf("report", "--stdio", "-i", "before.data", cwd=tmp_path)
    # These are long. A fixed period can step over a short function each time.
    for pattern in (r"\[\.\] before", r"\[\.\] from_jit",
                    r"\[k\] __task_pid_nr_ns"):
        assert re.search(pattern, report.stdout)
    assert " before" in perf("script", "--input=before.data",
                             cwd=tmp_path).stdout
    assert re.search(r"\bret\b", perf("annotate", "--stdio", "-i",
                                      "before.data", "before",
                                      cwd=tmp_path).stdout)
    difference = perf("diff", "before.data", "after.data", cwd=tmp_path).stdout
    assert "] before" in difference and "] after" in difference
    perf("inject", "-i", "before.data", "-o", "copy.data", cwd=tmp_path)
    assert "from_jit" in perf("script", "-icopy.data", cwd=tmp_path).stdout


def test_a_kernel_address_never_gets_a_name_of_the_hosts(tmp_path):
    """With no build id, perf takes any kernel for the one that is running."""
    build(X86_64, tmp_path, "spin")
    scripts.output_of("--arch", "x86_64", "--", "perf", "record", "-B", "-e",
                      "instructions:k", "-c", "1009", "./app", cwd=tmp_path)
    shutil.rmtree(tmp_path / ".vpmu-symbols")
    result = perf("script", "-F", "ip,sym", cwd=tmp_path)
    assert "no guest has kept symbols" in result.stderr
    assert set(re.findall(r"\bffff\w{12} (.*)", result.stdout)) == {
        "[unknown]"}


@pytest.mark.parametrize("arch_name, event, decoding", [
    ("x86_64", "intel_pt//u", "--itrace=bc"),
    ("aarch64", "cs_etm//u", "--itrace=bc"),
    ("aarch64", "arm_spe/min_latency=0/u", "--itrace=i1i"),
])
def test_traces_decode_on_the_host(arch_name, event, decoding, tmp_path):
    (tmp_path / "app.c").write_text(
        "__attribute__((noipa)) void spin(void) {"
        "for (volatile int i = 0; i < 9; i++); }"
        "int main(void) { for (int i = 0; i < 3000; i++) spin(); }")
    compile_c(ARCHES[arch_name], tmp_path / "app", tmp_path / "app.c")
    scripts.output_of("--arch", arch_name, "--", "perf", "record", "-e", event,
                      "./app", cwd=tmp_path)
    (tmp_path / "app").unlink()
    if "spe" in event:
        assert " spin" in perf("script", decoding, "-F", "ip,sym",
                               cwd=tmp_path).stdout
    else:
        calls = perf("script", decoding, "-F", "ip,sym,addr",
                     cwd=tmp_path).stdout
        assert len(re.findall(r" main => +\w+ spin$", calls, re.M)) == 3000


def test_a_port_reaches_a_server_on_the_guests_loopback(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        taken = scripts.run("--port", f"{port}:80", "--", "true", cwd=tmp_path)
    assert taken.returncode == 125 and b"cannot listen" in taken.stderr

    with scripts.start("--port", f"{port}:80", "--", paths.PYTHON, "-Suc", """
import socket
server = socket.create_server(("127.0.0.1", 80))
print("ready")
client, _ = server.accept()
client.sendall(client.recv(9).upper())
client.recv(1)
""", cwd=tmp_path) as guest:
        assert guest.stdout.readline() == b"ready\n"
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))
        with socket.create_connection(("127.0.0.1", port), 120) as client:
            client.sendall(b"hello")
            assert client.recv(9) == b"HELLO"
        guest.communicate()
    assert guest.returncode == 0


@pytest.mark.parametrize("text", ["80", "0:80", "80:65536", "host:80:80"])
def test_a_bad_port_is_refused(text, tmp_path):
    result = scripts.run("--port", text, "--", "true", cwd=tmp_path)
    assert result.returncode == 125 and b"HOST:GUEST" in result.stderr
