# SPDX-License-Identifier: GPL-2.0-or-later
"""Every way in which a run can end badly is told, and leaves no QEMU."""

import signal
from pathlib import Path

import pytest

from support import scripts
from support.qmp import Qmp, wait_until


def qemu_of(run):
    [pid] = [pid for path in Path(f"/proc/{run.pid}/task").glob("*/children")
             for pid in path.read_text().split()]
    return pid


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM,
                                    signal.SIGKILL], ids=lambda n: n.name)
def test_signal_leaves_no_qemu(number, tmp_path):
    # A test run in the background inherits an ignored SIGINT.
    with scripts.start(
            "--qmp", "qmp", "--qemu-args", "-S", "--", "true", cwd=tmp_path,
            preexec_fn=lambda: signal.signal(signal.SIGINT,
                                             signal.SIG_DFL)) as run:
        with Qmp(tmp_path / "qmp"):
            qemu = qemu_of(run)
            run.send_signal(number)
            assert run.wait() in (-number, 128 + number)
            wait_until(lambda: is_gone(qemu), "QEMU to end")
        assert run.stderr.read() == b""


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
    (["--timeout", "-1"], "positive"),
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
])
def test_bad_input_names_its_cause(arguments, cause, tmp_path):
    result = scripts.run(*arguments, "--", "true", cwd=tmp_path)
    assert result.returncode == 125
    assert cause in result.stderr.decode()
    assert b"Traceback" not in result.stderr
    assert result.stdout == b""
