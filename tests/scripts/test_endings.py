# SPDX-License-Identifier: GPL-2.0-or-later
"""Every way in which a run can end badly is told, and leaves no QEMU."""

import signal
from pathlib import Path

import pytest

from support import scripts
from support.qmp import Qmp, wait_until
from vpmu.arch import default_arch
from vpmu.config import GuestConfig
from vpmu.guest import Guest, GuestTimeout


def children_of(run):
    """QEMU and the file server"""
    return [pid for path in Path(f"/proc/{run.pid}/task").glob("*/children")
            for pid in path.read_text().split()]


def start(*arguments, cwd):
    """A test run in the background inherits an ignored SIGINT."""
    return scripts.start(*arguments, cwd=cwd, preexec_fn=lambda: signal.signal(
        signal.SIGINT, signal.SIG_DFL))


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM,
                                    signal.SIGKILL], ids=lambda n: n.name)
def test_signal_leaves_no_qemu(number, tmp_path):
    with start("--qmp", "qmp", "--qemu-args", "-S", "--", "true",
               cwd=tmp_path) as run:
        with Qmp(tmp_path / "qmp"):
            children = children_of(run)
            assert len(children) == 2
            run.send_signal(number)
            assert run.wait() in (-number, 128 + number)
            wait_until(lambda: all(map(is_gone, children)), "QEMU to end")
        assert run.stderr.read() == b""


@pytest.mark.parametrize("number, options", [
    (signal.SIGINT, []), (signal.SIGTERM, []),
    (signal.SIGINT, ["--deterministic"])],
    ids=["INT", "TERM", "deterministic"])
def test_signal_lets_perf_finish_its_file(number, options, tmp_path):
    with start(*options, "--kill-after", "600", "--", "perf", "record", "-q",
               "-e", "instructions:u", "-c", "100000", "sh", "-c",
               "seq 99999 >/dev/null; echo ready; while :; do :; done",
               cwd=tmp_path) as run:
        run.stdin.close()
        assert run.stdout.readline() == b"ready\n"
        run.send_signal(number)
        assert run.wait() in (-number, 128 + number)
    assert "seq" in scripts.output_of("--", "perf", "script", "-F", "comm",
                                      cwd=tmp_path).split()


@pytest.mark.parametrize("grace, signals", [("0.5", 1), ("600", 2)],
                         ids=["ignored", "repeated"])
def test_stubborn_command_is_killed_and_keeps_its_writes(grace, signals,
                                                         tmp_path):
    with start("--kill-after", grace, "--", "sh", "-c",
               "exec 3>log;"
               "trap 'sleep 0.3; echo caught; echo caught >&3' INT;"
               "echo ready; while :; do sleep 0.1; done",
               cwd=tmp_path) as run:
        assert run.stdout.readline() == b"ready\n"
        run.send_signal(signal.SIGINT)
        if signals == 2:
            assert run.stdout.readline() == b"caught\n"
            run.send_signal(signal.SIGINT)
        assert run.wait(300) == -signal.SIGINT
        assert (b"was killed" in run.stderr.read()) == (signals == 1)
        if signals == 2:
            assert (tmp_path / "log").read_text() == "caught\n"


def test_time_out_reaches_the_command_and_loses_no_write(tmp_path):
    with Guest(GuestConfig(["sh", "-c", "exec 3>log;"
                            "trap 'echo TERM >&3; exit' TERM;"
                            "while :; do echo x >&3; echo x; done"],
                           default_arch(), tmp_path, timeout=600,
                           kill_after=600)) as guest:
        lines = [guest.stdout.readline()]
        # A real time-out could come before the boot has ended.
        guest._time_out()
        lines += guest.stdout
        with pytest.raises(GuestTimeout):
            guest.wait()
    log = (tmp_path / "log").read_bytes()
    assert log.endswith(b"".join(lines) + b"TERM\n")


def test_time_out(tmp_path):
    result = scripts.run("--timeout", "1.5", "--", "sleep", "1000",
                         cwd=tmp_path)
    assert result.returncode == 124
    assert b"timed out after 1.5 s" in result.stderr


def test_warning_is_shown_and_panic_fails(tmp_path):
    script = """
        echo '<4>mere chatter' >/dev/kmsg
        echo before
        sleep 1
        echo c >/proc/sysrq-trigger
    """
    # Linux warns about the writable code that these arguments leave.
    result = scripts.run("--arch", "x86_64", "--kernel-args",
                         "rodata=off mitigations=auto pti=on",
                         "--", "sh", "-c", script, cwd=tmp_path)
    assert result.returncode == 125
    assert result.stdout == b"before\n"
    assert b"WARNING: CPU: 0 PID: 1 at arch/x86/mm/" in result.stderr
    assert b"Call Trace:" in result.stderr
    assert b"chatter" not in result.stderr
    assert b"kernel panicked: sysrq triggered crash" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["--arch", "vax"], "vax"),
    (["--vcpus", "0"], "at least one vCPU"),
    (["--memory", "lots"], "'lots' is no memory size"),
    (["--memory", "0"], "--memory 0 is too little"),
    (["--memory", "4"], "did you mean 4G?"),
    (["--gdb", "99999"], "from 1 to 65535"),
    (["--timeout", "-1"], "positive"),
    (["--kill-after", "-1"], "--kill-after"),
    (["-e", "A-B=1"], "'A-B'"),
    (["-e", "NOT_SET_ANYWHERE"], "NOT_SET_ANYWHERE"),
    (["--sysroot", "absent"], "absent is not a folder"),
    (["--sysroot", "."], "no lib or usr/lib"),
    (["--share", "/usr"], "cannot share /usr"),
    (["--package", "A B"], "cannot name a Debian package"),
    (["--package", "rr", "--host-files", "all"], "choose one"),
    (["--kernel", "absent"], "absent is not a file"),
    (["--kernel", "/bin/sh", "--modules", "."], "modules.dep"),
    (["--modules", "."], "--kernel"),
    (["--console-log", "absent/log"], "absent/log"),
    (["--qemu-args", "'open"], "quotation"),
    (["--no-device", "--device", "counters=2"], "--no-device"),
    (["--device", "no-such-property=1"], "no-such-property"),
    (["--cpu", "no-such-cpu"], "no-such-cpu"),
    (["--arch", "x86_64", "--cpu", "saphirerapids"], "are SapphireRapids, "),
    (["--arch", "x86_64", "--cpu", "neoverse-n1"], "add --arch aarch64"),
])
def test_bad_input_names_its_cause(arguments, cause, tmp_path):
    result = scripts.run(*arguments, "--", "true", cwd=tmp_path)
    assert result.returncode == 125
    assert cause in result.stderr.decode()
    assert b"Traceback" not in result.stderr
    assert result.stdout == b""
