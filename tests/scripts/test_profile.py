# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/profile counts exactly, and names what it counts."""

import re
import signal
import subprocess

import pytest

from support import profile as tool
from support.profile import SOURCES, callers_of, functions_in, profile_of
from support.programs import compile_c
from vpmu.arch import AARCH64, X86_64, default_arch

# These tests share their saved boots.
pytestmark = pytest.mark.xdist_group("profile")

# Calls, own instructions and inclusive ones, from the source of counted.S
COUNTED = {
    "leaf": (200, 200 * 3, 200 * 3),
    "tail": (100, 100 * 2, 100 * (2 + 3)),
    "outer": (100, 100 * 4, 100 * (4 + 3 + 2 + 3)),
    "down": (10, 9 * 6 + 5, 9 * 6 + 5),
    "ping": (6, 5 * 2 + 3, 5 * 3 + 3),
    "pong": (5, 5, 5),
    "runs_on": (1, 1, 1 + 2),
    "run_into": (1, 2, 2),
    "faults": (1, 5, 5),
    "_start": (1, 310, 310 + 1200 + 59 + 18 + 3 + 5),
}
NO_TAIL_CALLS = "-fno-optimize-sibling-calls"


def build_counted(arch, folder):
    source = SOURCES / ("x86" if arch is X86_64 else "aarch64") / "counted.S"
    compile_c(arch, folder / "counted", "-nostdlib", "-static",
              f"-I{SOURCES}", source)


def counts_in(profile, place):
    return {name: (each["calls"], each["self"]["instructions"],
                   each["inclusive"]["instructions"])
            for name, each in functions_in(profile, place).items()}


def test_counts_equal_those_made_by_hand(arch, tmp_path):
    build_counted(arch, tmp_path)
    profile = profile_of("--arch", arch.name, "--no-timing", "--user", "--",
                         "./counted", cwd=tmp_path)
    assert counts_in(profile, "counted") == COUNTED
    assert profile["totals"] == {"instructions": COUNTED["_start"][2]}
    assert callers_of(profile, "leaf", "counted") == {"outer", "outer tail"}


def test_the_total_is_that_of_perf_stat(tmp_path):
    build_counted(default_arch(), tmp_path)
    result = tool.run("--no-timing", "--", "perf", "stat", "-x,", "-e",
                      "instructions:u", "./counted", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert sum(own for _, own, _ in counts_in(
        tool.read(tmp_path / "vpmu-profile"), "counted").values()) == int(
            re.search(r"(\d+),,instructions:u", result.stderr)[1])


def test_one_function_and_its_callees(tmp_path):
    build_counted(default_arch(), tmp_path)
    profile = profile_of("--no-timing", "--user", "--function", "ta?l", "--",
                         "./counted", cwd=tmp_path)
    assert profile["totals"] == {"instructions": COUNTED["tail"][2]}
    assert counts_in(profile, "counted")["leaf"] == (100, 300, 300)

    result = tool.run("--no-timing", "--function", "tial", "--", "./counted",
                      cwd=tmp_path)
    assert result.returncode == 125
    assert "no function called tial" in result.stderr


@pytest.mark.parametrize("machine", [
    ("x86_64", "--no-timing"), ("aarch64", "--no-timing"),
    *(pytest.param((arch, *more), marks=pytest.mark.extended)
      for arch in ("x86_64", "aarch64")
      for more in (["--timing"], ["--no-timing", "--vcpus=3"]))], ids=" ".join)
def test_callers_through_jumps_signals_threads_and_exec(machine, tmp_path):
    compile_c(X86_64 if machine[0] == "x86_64" else AARCH64, tmp_path / "app",
              NO_TAIL_CALLS, SOURCES / "detours.c")
    profile = profile_of("--arch", *machine, "--", "./app", cwd=tmp_path)
    assert callers_of(profile, "work", "app") == {
        "main", "thread", "main with_longjmp leap", "main with_exec in_child",
        *(f"main with_{way}" for way in ("longjmp", "signal", "signal_stack",
                                         "timer", "threads", "exec")),
        *(f"main with_{way} handler"
          for way in ("signal", "signal_stack", "timer"))}
    counts = counts_in(profile, "app")
    assert [counts[name][0] for name in ("main", "thread", "handler", "work")
            ] == [2, 3, 1 + 1 + 5, 2 + 2 + 2 + 6 + 7 + 2 + 2]

    # Both execs and the fork are the kernel's work for the command.
    kernel = functions_in(profile, "[kernel]")
    assert kernel["wake_up_new_task"]["calls"] == 3 + 1
    assert kernel["do_exit"]["calls"] == 3 + 2
    # x86's entry code returns from this with its stack moved.
    faults = callers_of(profile, "handle_mm_fault", "[kernel]")
    assert faults and not any("error_entry" in path for path in faults)
    for event, total in profile["totals"].items():
        assert sum(each["self"][event]
                   for each in profile["functions"]) == total
        assert all(each["self"][event] <= each["inclusive"][event] <= total
                   for each in profile["functions"])


def test_exceptions_and_demangled_names(tmp_path):
    subprocess.run(["g++", "-O2", NO_TAIL_CALLS, "-o", tmp_path / "app",
                    "-fno-reorder-blocks-and-partition",
                    SOURCES / "throws.cc"], check=True)
    profile = profile_of("--no-timing", "--", "./app", cwd=tmp_path)
    outer, inner = (f"void game::fall<{depth}>()" for depth in (1, 0))
    assert callers_of(profile, "game::work()", "app") == {
        "main", f"main {outer} game::Guard::~Guard()",
        f"main {outer} {inner} game::Guard::~Guard()"}


LIBRARY = """\
void spin(int rounds)
{
    for (volatile int i = 0; i < rounds; i++) {
    }
}
"""
USES_LIBRARY = "void spin(int); int main(void) { spin(12345); spin(1); }"


def test_a_library_with_a_separate_debug_file_has_lines(tmp_path):
    (tmp_path / "spin.c").write_text(LIBRARY)
    (tmp_path / "app.c").write_text(USES_LIBRARY)
    subprocess.run("""
        gcc -g -shared -fPIC -o libspin.so spin.c
        objcopy --only-keep-debug libspin.so spin.debug
        objcopy --strip-all --add-gnu-debuglink=spin.debug libspin.so
        gcc -o app app.c -L. -lspin -Wl,-rpath,$PWD,-z,lazy
    """, shell=True, check=True, cwd=tmp_path)
    profile = profile_of("--no-timing", "--user", "--", "./app", cwd=tmp_path)
    spin = functions_in(profile, "libspin.so")["spin"]
    assert (spin["calls"], spin["file"], spin["line"]) == (
        2, str(tmp_path / "spin.c"), 2)

    report = subprocess.check_output(
        ["callgrind_annotate", "--tree=caller", "--show-percs=no",
         "callgrind.out"], cwd=tmp_path / "vpmu-profile", text=True)
    assert re.search(rf"{profile['totals']['instructions']:,} +PROGRAM TOT",
                     report)
    # The first call has come through the dynamic linker's resolver.
    assert re.search(rf"< \?\?\?:main \(2x\).*\n *"
                     rf"{spin['self']['instructions']:,} +\* +/\S+:spin ",
                     report)
    [loop] = re.findall(r"([\d,]+) +for \(volatile", report)
    assert 0 < spin["self"]["instructions"] - int(loop.replace(",", "")) < 20


JIT = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char name[40];

    memcpy(code, "\x90\x90\xc3", 3);
    sprintf(name, "/tmp/perf-%d.map", getpid());
    fprintf(fopen(name, "w"), "%lx 3 JS:*<b>&\"\x1b[0m|x\n", (long)code);
    for (int i = 0; i < 7000; i++) {
        ((void (*)(void))code)();
    }
}
"""


@pytest.mark.skipif(not X86_64.is_native, reason="the JIT writes x86 code")
def test_a_jit_and_a_program_that_only_the_guest_has(tmp_path):
    (tmp_path / "jit.c").write_text(JIT)
    compile_c(X86_64, tmp_path / "jit", tmp_path / "jit.c")
    profile = profile_of("--no-timing", "--", "sh", "-c",
                         "cp jit /tmp/copy && /tmp/copy", cwd=tmp_path)
    [(name, made)] = functions_in(profile, "[jit]").items()
    assert name == 'JS:*<b>&"\\x1b[0m|x'
    assert (made["calls"], made["self"]["instructions"]) == (7000, 3 * 7000)
    assert functions_in(profile, "copy")["main"]["calls"] == 1


def test_deep_recursion_keeps_its_own_counts_and_warns(tmp_path):
    (tmp_path / "deep.c").write_text(
        "void down(int n) { if (n) down(n - 1); } "
        "int main(void) { down(300000); }")
    compile_c(default_arch(), tmp_path / "deep", "-O0", tmp_path / "deep.c")
    result = tool.run("--no-timing", "--user", "--", "sh", "-c",
                      "ulimit -s 65536; ./deep", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "more than 262,144 frames" in result.stderr
    counts = counts_in(tool.read(tmp_path / "vpmu-profile"), "deep")
    assert counts["down"][0] == 300001
    assert counts["main"][2] == counts["main"][1] + counts["down"][1]


CHASE = """
#include <stdlib.h>
#define N (1 << 22)
static unsigned next[N];
__attribute__((noipa)) unsigned walk(unsigned step)
{
    unsigned at = 0;
    for (int i = 0; i < 20000; i++) at = (at * step + 12345 + next[at]) % N;
    return at;
}
__attribute__((noipa)) unsigned scattered(void) { return walk(1664525) + 1; }
__attribute__((noipa)) unsigned in_place(void) { return walk(0) + 1; }
int main(void)
{
    for (int i = 0; i < N; i += 1024) next[i] = 0;
    return !(scattered() + in_place());
}
"""


def test_cycles_and_misses_go_to_the_function_that_has_them(tmp_path):
    (tmp_path / "app.c").write_text(CHASE)
    compile_c(default_arch(), tmp_path / "app", tmp_path / "app.c")
    profile = profile_of("--user", "--", "./app", cwd=tmp_path)
    slow, fast = (functions_in(profile, "app")[name]["inclusive"]
                  for name in ("scattered", "in_place"))
    assert abs(slow["instructions"] - fast["instructions"]) < 3
    assert slow["L1-dcache-load-misses"] > 19000 and (
        fast["L1-dcache-load-misses"] < 100)
    assert slow["cycles"] > 3 * fast["cycles"]
    assert profile["quality"]["cycles"] == "modelled"


GATED = """
__attribute__((noipa)) void steady(void) { for (volatile int i = 0; i < 99000;
                                                i++); }
__attribute__((noipa)) void parse(void) { for (volatile int i = 0; i < ROUNDS;
                                               i++); }
int main(int count, char **words)
{
    steady();
    parse();
    if (count > 1) __builtin_trap();
}
"""


def test_the_gate(tmp_path):
    def gate(rounds, *words):
        compile_c(default_arch(), tmp_path / "app", f"-DROUNDS={rounds}",
                  tmp_path / "app.c")
        return tool.run("--no-timing", "--user", "--baseline", "base",
                        "--limit", "instructions=0.5%", "--", "./app", *words,
                        cwd=tmp_path)

    (tmp_path / "app.c").write_text(GATED)
    compile_c(default_arch(), tmp_path / "app", "-DROUNDS=1000",
              tmp_path / "app.c")
    profile_of("--no-timing", "--user", "--", "./app", cwd=tmp_path,
               output="base")
    output = tmp_path / "vpmu-profile"

    same = gate(1000)
    assert same.returncode == 0 and "warning" not in same.stderr
    for name in ("profile.json", "callgrind.out", "flamegraph.svg"):
        assert (output / name).read_bytes() == (
            tmp_path / "base" / name).read_bytes()

    slower = gate(2500)
    assert slower.returncode == 123
    assert re.search(r"Grew in instructions\n.*\n.* parse +app\n\n",
                     slower.stderr)
    assert "failed" in (output / "summary.md").read_text().partition("\n")[0]
    assert (output / "flamegraph-diff.svg").exists()

    # It has done less than the baseline.
    crashed = gate(1, "crash")
    assert crashed.returncode > 128
    assert "the baseline has another command" in crashed.stderr


def test_a_signal_keeps_what_has_run(tmp_path):
    (tmp_path / "app.c").write_text(
        '#include <stdio.h>\n'
        'int main(void) { puts("on"); fflush(0); for (;;); }')
    compile_c(default_arch(), tmp_path / "app", tmp_path / "app.c")
    with subprocess.Popen([tool.PROFILE, "--no-timing", "--", "./app"],
                          cwd=tmp_path, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"on\n"
        running.terminate()
    profile = tool.read(tmp_path / "vpmu-profile")
    assert running.returncode == profile["status"] == 128 + signal.SIGTERM
    assert functions_in(profile, "app")["main"]["calls"] == 1


def test_a_command_that_does_not_exist(tmp_path):
    result = tool.run("--no-timing", "--", "./absent", cwd=tmp_path)
    assert result.returncode == 127
    assert "./absent: No such file" in result.stderr
    assert not (tmp_path / "vpmu-profile").exists()


@pytest.mark.parametrize("options, cause", [
    (["--limit", "instructions=1%"], "needs a --baseline"),
    (["--limit", "instructions=1"], "EVENT=N%"),
    (["--limit", "flops=1%"], "the events are"),
    (["--baseline", "absent"], "cannot read absent/profile.json"),
    (["--baseline", "./vpmu-profile/"], "would replace its baseline"),
    (["-o", "file/inside"], "file is no folder"),
    (["--accel", "kvm"], "--accel kvm"),
    (["--no-device"], "needs the device"),
    (["--port", "47123:80"], "--port"),
])
def test_refusals(options, cause, tmp_path):
    (tmp_path / "file").touch()
    result = tool.run(*options, "--", "true", cwd=tmp_path)
    assert result.returncode == 125 and cause in result.stderr


@pytest.mark.extended
def test_a_boot_of_its_own_gives_the_same_profile(arch, tmp_path):
    compile_c(arch, tmp_path / "app", SOURCES / "detours.c")
    first, second = (
        profile_of("--arch", arch.name, "--vcpus=2", *more, "--", "./app",
                   cwd=tmp_path) for more in ([], ["--cold-boot"]))
    assert first == second
