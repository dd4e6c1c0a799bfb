# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual builds, and its examples run as they stand."""

import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from support import scripts
from support.manual import PAGES, example, examples, qmp_requests
from support.programs import compile_c
from support.qmp import Qmp
from vpmu.apt import host_packages
from vpmu.arch import AARCH64, ARCHES, X86_64
from vpmu.build import project
from vpmu.dist import manual
from vpmu.util import paths
from vpmu.util.report import Error

PROGRAM = """
static volatile char table[1 << 20];

__attribute__((noinline)) void touch(unsigned i)
{
    table[i * 4099 % sizeof(table)]++;
}

int main(void)
{
    for (unsigned i = 0; i < PASSES; i++) {
        touch(i);
    }
}
"""
# Their examples need a PMU, more packages, or minutes.
PAGES_LEFT_OUT = ("host-trace", "performance", "tools")
# The linux suite covers the features that the other pages show.
FIRST_PAGES = ("README", "files", "running")
SCHEMA = paths.ROOT / "qapi/vpmu.json"
_FAILURE = re.compile(
    r"\b(?:not supported|not counted|has no samples|failed|errors?)\b",
    re.IGNORECASE)


def build_program(arch, path, passes):
    source = path.with_name("program.c")
    source.write_text(PROGRAM)
    compile_c(arch, path, f"-DPASSES={passes}", "-no-pie", source)


@pytest.fixture
def shell(tmp_path):
    """Runs a script where the names in the examples lead somewhere."""
    def run(script, stdin=""):
        result = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, input=stdin, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=3000,
            env={**os.environ, "PYTHONPATH": str(paths.SCRIPTS),
                 "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
        assert result.returncode == 0, result.stdout[-4000:]
        return result.stdout

    if not X86_64.is_native:
        pytest.skip("the examples are written for an x86 host")
    (tmp_path / "scripts").symlink_to(paths.SCRIPTS)
    (tmp_path / "bin").mkdir()
    for name in ("run", "profile", "perf"):
        (tmp_path / f"bin/vpmu-{name}").symlink_to(paths.SCRIPTS / name)
    return run


def test_it_builds_with_each_command_of_the_schema(tmp_path):
    manual.build(tmp_path / "html")
    page = (tmp_path / "html/qmp.html").read_text()
    defined = re.findall(r"^{ '(?:command|event)': '([\w-]+)'",
                         SCHEMA.read_text(), re.MULTILINE)
    assert "query-vpmu" in defined
    assert re.findall(r'id="(?:command|event)-vpmu\.([\w-]+)"',
                      page) == defined
    front = (tmp_path / "html/index.html").read_text()
    assert '.rst"' not in front
    listed = re.findall(r"^`<docs/(.*)\.rst>`_  ", PAGES["README"].read_text(),
                        re.MULTILINE)
    assert {"README", *listed} == set(PAGES)


def test_a_link_to_no_page_is_an_error(tmp_path):
    shutil.copytree(paths.ROOT / "docs", tmp_path / "docs",
                    ignore=shutil.ignore_patterns("*.rst"))
    (tmp_path / "docs/index.rst").write_text("Top\n===\n\n`<gone.rst>`_\n")
    with pytest.raises(Error, match="unknown document.*gone"):
        manual.build(tmp_path / "html", tmp_path / "docs")


def _guest_examples():
    for page in PAGES.keys() - PAGES_LEFT_OUT:
        for index, text in enumerate(examples(page)):
            if text.startswith("scripts/run"):
                is_slow = page not in FIRST_PAGES
                yield pytest.param(text, id=f"{page}-{index}",
                                   marks=[pytest.mark.extended] * is_slow)


@pytest.mark.parametrize(
    "text", sorted(_guest_examples(), key=lambda param: param.id))
def test_guest_example(text, shell, tmp_path):
    is_for_arm = text.startswith("scripts/run --arch aarch64")
    build_program(AARCH64 if is_for_arm else X86_64, tmp_path / "program",
                  20_000)
    build_program(AARCH64, tmp_path / "program.arm64", 20_000)
    # The tour and the other scripts have tests of their own.
    text = re.sub(r"^scripts/(?!run +-).*", "", text, flags=re.MULTILINE)
    # What follows --shell is typed into the guest.
    outside, has_shell, inside = text.partition(" --shell")
    if has_shell:
        outside += f" -- sh -ec {shlex.quote(inside)}"
    assert not _FAILURE.findall(shell(outside))


def test_the_first_screen_shows_what_is_printed(shell, tmp_path):
    def words(text):
        """The counts depend on the machine's own wc and C library."""
        return re.sub(r"\d+(?= +\w+:u)", "COUNT", text).split()

    shutil.copy(paths.ROOT / "COPYING", tmp_path)
    command, shown = example("README", "$ scripts/run").split("\n", 1)
    shown = words(shown.removesuffix("..."))
    # The two streams reach the host apart.
    printed = shell(f"{command.removeprefix('$ ')} 2>counts; cat counts")
    assert words(printed)[:len(shown)] == shown


def test_the_gate_passes_only_a_program_within_its_limit(shell, tmp_path):
    gate = example("repeatable", "mkdir gate")
    build_program(X86_64, tmp_path / "program", 20_000)
    shell(gate)
    # Each pass takes a call, a return and more.
    verdict = gate[gate.index("awk"):].replace("125000000", "40000")
    shell(f"cd gate; ! {verdict}")


def test_the_gate_fails_a_program_that_a_signal_kills(shell, tmp_path):
    (tmp_path / "crash.c").write_text("int main(void) { __builtin_trap(); }")
    compile_c(X86_64, tmp_path / "program", tmp_path / "crash.c")
    gate = example("repeatable", "mkdir gate")
    assert shell(f"set +e\n{gate}\necho status $?").endswith(
        f"status {128 + signal.SIGILL}\n")


@pytest.mark.extended
def test_the_cookbooks_gate_and_region(shell, tmp_path):
    build_program(X86_64, tmp_path / "program", 20_000)
    shell(example("cookbook", "-o baseline"))
    gate = example("cookbook", "--baseline")
    assert "within the limit" in shell(gate)
    assert " 20,000  touch" in shell(example("cookbook", "--function"))
    build_program(X86_64, tmp_path / "program", 21_000)
    assert shell(f"set +e\n{gate}\necho $?").endswith("\n123\n")


@pytest.mark.extended
def test_the_cookbooks_servers(shell, tmp_path):
    (tmp_path / "program").write_text("a page")
    shell(example("cookbook", "wget"))
    assert '"inet_accept"' in (
        tmp_path / "vpmu-profile/profile.json").read_text()
    assert "_PyEval_EvalFrameDefault" in shell(example("cookbook", "curl"))


@pytest.mark.extended
def test_the_cookbooks_jit(shell, tmp_path):
    host_packages.require("cookbook")
    (tmp_path / "app.js").write_text(
        "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
        "console.log(fib(33));")
    assert re.search(r"\*fib .* \[jit]", shell(example("cookbook", "app.js")))


@pytest.mark.extended
@pytest.mark.parametrize("event", ["br_inst_retired", "cs_etm"])
def test_the_cookbooks_autofdo(event, shell, tmp_path):
    host_packages.require("cookbook")
    (tmp_path / "program.c").write_text(f"#define PASSES 99000\n{PROGRAM}")
    shell(example("cookbook", event))
    assert re.search(r"^touch:[1-9]", (tmp_path / "tuned.prof").read_text(),
                     re.MULTILINE)


@pytest.mark.extended
@pytest.mark.parametrize("guest, compiler", [
    ("EPYC-Genoa", "clang"), ("sid", "clang --target=aarch64-linux-gnu")])
def test_the_cookbooks_autofdo_on_amd_and_arm(guest, compiler, shell,
                                              tmp_path):
    host_packages.require("cookbook")
    (tmp_path / "program.c").write_text(f"#define PASSES 99000\n{PROGRAM}")
    recipe = example("cookbook", "br_inst_retired").replace("clang", compiler)
    shell(re.sub("vpmu-run .*\n.*", example("cookbook", guest), recipe))
    assert re.search(r"^touch:[1-9]", (tmp_path / "tuned.prof").read_text(),
                     re.MULTILINE)


def test_the_setting_for_a_vm_keeps_every_sample(shell, tmp_path):
    """In a guest that boots with Linux's own limit."""
    build_program(X86_64, tmp_path / "program", 2_000_000)
    script = (f"{example('vms', 'sysctl kernel')} >/dev/null;"
              "perf record -q -e branches:u -c 1000 ./program;"
              "perf script -F ip | wc -l")
    samples = shell(
        "scripts/run --kernel-args 'sysctl.kernel.perf_cpu_time_max_percent=25"
        " sysctl.kernel.perf_event_max_sample_rate=100000' "
        f"-- sh -ec {shlex.quote(script)}")
    # Each pass takes a call, a return and the loop's branch.
    assert 6000 <= int(samples) < 6100


def test_python_example(shell):
    assert shell(paths.PYTHON, example("running", "import AARCH64")) == (
        "b'aarch64\\n'\nb'2\\n'\n")


@pytest.mark.extended
def test_nested_python_example(shell):
    printed = shell(paths.PYTHON, example("building", "EmulatedHost"))
    assert "Performance counter stats" in printed
    assert "'cpu-index': 0" in printed


def test_emulator_command_lines():
    [policy, *_] = example("operating", "allow-events=").splitlines()
    for line in (*example("vms", "qemu-system-aarch64").splitlines(),
                 *(f"qemu-system-x86_64 -nographic -cpu Skylake-Server {words}"
                   for words in (policy, example("device", "driver")
                                 .splitlines()[1]))):
        name, *words = shlex.split(line)
        arch = ARCHES[name.removeprefix("qemu-system-")]
        # Ctrl-A c leads to the monitor.
        printed = subprocess.check_output(
            [project.emulator(arch), "-S", *words], text=True, timeout=600,
            input="\x01cinfo vpmu\nquit\n")
        assert "source tcg" in printed


def test_operating_examples(shell, tmp_path):
    def send(request):
        if request["execute"] == "vpmu-session-stop":
            guest.stdin.write(b"\n")
            guest.stdin.flush()
            assert guest.stdout.readline() == b"ran\n"
        qmp.execute(request["execute"], request.get("arguments"))

    build_program(X86_64, tmp_path / "program", 200_000)
    with scripts.start(
            "--arch", "x86_64", "--qmp", "qmp", "--", "perf", "record", "-qa",
            "-o", "/dev/null", "-e", "intel_pt//u", "--", "sh", "-c",
            "cat /proc/kallsyms >kallsyms; echo ready;"
            "while read -r _; do ./program; cksum /proc/kallsyms >/dev/null;"
            "echo ran; done",
            cwd=tmp_path) as guest:
        assert guest.stdout.readline() == b"ready\n"
        with Qmp(tmp_path / "qmp") as qmp:
            for request in qmp_requests(SCHEMA.read_text().replace("#", "")):
                send(request)
            qmp("vpmu-session-delete", id="s")
            for request in qmp_requests("".join(examples("operating"))):
                send(request)
            for verb in ("start", "stop"):
                send({"execute": f"vpmu-session-{verb}",
                      "arguments": {"id": "b"}})
        guest.communicate()

    report = shell(example("operating", "perf report -i s"))
    assert re.search(r"\[k\] [a-z_]", report)
    shell(example("operating", "scripts/record"))
    assert " in [kernel]: " in (tmp_path / "s.svg").read_text()
    shell(example("operating", "nm -S").replace("/tmp/perf-PID", "program"))
    [touch] = re.findall(r"(\w+) \w+ touch",
                         (tmp_path / "program.map").read_text())
    branches = example("operating", "brstack").partition("\n\n")[2]
    assert f"/{int(touch, 16):#x}/" in shell(branches)


@pytest.mark.parametrize("text", examples("extending"),
                         ids=lambda text: text[:20])
def test_code_example_is_in_the_source(text):
    assert any(
        " ".join(text.split()) in " ".join(path.read_text().split())
        for folder in ("hw", "target")
        for path in (paths.ROOT / folder).rglob("*.c"))
