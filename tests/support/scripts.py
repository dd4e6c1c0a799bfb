# SPDX-License-Identifier: GPL-2.0-or-later
"""Calling scripts/run as a user does."""

import subprocess

import pytest

from vpmu.util import paths

RUN = paths.SCRIPTS / "run"
# Ends a test that hangs; never reached by one that works.
SAFETY_NET = ("--timeout", "600")
_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def run(*arguments, cwd, stdin=b"", wrapper=(), **options):
    return subprocess.run([*wrapper, RUN, *SAFETY_NET, *arguments], cwd=cwd,
                          input=stdin, capture_output=True, **options)


def run_on_small_disk(*arguments, cwd, **options):
    """In a copy of `cwd` that has 256 KiB, and is copied back afterwards."""
    if subprocess.run([*_OWN_MOUNTS, "true"]).returncode:
        pytest.skip("mounting a small disk needs a user namespace")
    return run(*arguments, cwd=cwd, **options, wrapper=[
        *_OWN_MOUNTS, "sh", "-ec", """
            exec 3<.
            mount -t tmpfs -o size=256k small "$PWD"
            cd "$PWD"
            cp -a /proc/$$/fd/3/. .
            status=0
            "$@" 3<&- || status=$?
            rm -rf /proc/$$/fd/3/*
            cp -a . /proc/$$/fd/3/
            exit $status
        """, "sh"])


def output_of(*arguments, cwd, **options):
    """The stdout, as text, of a run that must succeed."""
    result = run(*arguments, cwd=cwd, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout.decode()


def start(*arguments, cwd, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([RUN, *SAFETY_NET, *arguments], cwd=cwd,
                            **{**pipes, **options})
