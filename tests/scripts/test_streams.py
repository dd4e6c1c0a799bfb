# SPDX-License-Identifier: GPL-2.0-or-later
"""The command's streams, arguments and status are the script's own."""

import os
import pty
import random
import signal
import termios

from support import scripts
from vpmu.config import GuestConfig
from vpmu.guest import Guest


def test_bytes_arguments_and_status_pass_unchanged(arch, tmp_path):
    folder = tmp_path / "a b,c 'd' \"é\" $x\\"
    folder.mkdir()
    data = random.Random(1).randbytes(3_000_000)
    words = ["", "a b", "'\"", "$HOME *", "two\nlines", "ünï", "--help",
             os.fsdecode(b"\xff\xfe")]
    script = """
        tee copy </dev/stdin >/dev/stdout
        printf '%s\\0' "$PWD" "$SET" "$PASSED" "${UNSET-none}" "$(id -u)" \\
            "$@" >/dev/stderr
        sleep 1000 &
        exit 42
    """
    result = scripts.run(
        "--arch", arch.name, "-e", "SET=a='b' c", "-e", "PASSED", "--",
        "sh", "-c", script, "sh", *words, cwd=folder, stdin=data,
        env={**os.environ, "PASSED": "é\n", "UNSET": "leak"})

    assert os.fsdecode(result.stderr).split("\0") == [
        str(folder), "a='b' c", "é\n", "none", "0", *words, ""]
    assert result.returncode == 42
    assert result.stdout == data
    assert (folder / "copy").read_bytes() == data


def test_closing_stdout_gives_the_command_sigpipe(tmp_path):
    with scripts.start("--", "yes", cwd=tmp_path) as run:
        assert run.stdout.readline() == b"y\n"
        run.stdout.close()
        assert run.stderr.read() == b""
        assert run.wait() == 128 + signal.SIGPIPE


def test_unknown_command_from_the_root_folder():
    result = scripts.run("--", "no-such-program", cwd="/")
    assert result.returncode == 127
    assert b"no-such-program: not found" in result.stderr


def test_shell_has_the_terminal(tmp_path):
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (31, 97))
    settings = termios.tcgetattr(terminal)

    def expect(text):
        seen = b""
        while text not in seen:
            seen += os.read(keyboard, 4096)
            assert b"vpmu: timed out" not in seen, seen

    with scripts.start("--shell", cwd=tmp_path, stdin=terminal,
                       stdout=terminal, stderr=terminal) as run:
        expect(b"# ")
        os.write(keyboard, b"sh -c 'stty size; exec sleep 1000'\r")
        expect(b"31 97")
        os.write(keyboard, b"\x03")
        expect(b"# ")
        os.write(keyboard, b"exit $(($? - 100))\r")
        assert run.wait() == 128 + signal.SIGINT - 100
    assert termios.tcgetattr(terminal) == settings
    os.close(keyboard)
    os.close(terminal)


def test_two_guests_hold_a_dialogue(tmp_path):
    def ask(guest, line):
        guest.stdin.write(line + b"\n")
        guest.stdin.flush()
        return guest.stdout.readline()

    def shell(vcpus):
        return Guest(GuestConfig(["sh"], cwd=tmp_path, vcpus=vcpus,
                                 device=None, timeout=600))

    with shell(1) as one, shell(2) as two:
        for _ in range(3):
            assert ask(one, b"nproc") == b"1\n"
            assert ask(two, b"nproc") == b"2\n"
        one.stdin.close()
        assert one.wait() == 0
    assert not os.path.exists(f"/proc/{two.pid}")
