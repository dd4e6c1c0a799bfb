# SPDX-License-Identifier: GPL-2.0-or-later
"""Calling scripts/run as a user does."""

import subprocess

from vpmu import paths

RUN = paths.SCRIPTS / "run"
# Ends a test that hangs; never reached by one that works.
SAFETY_NET = ("--timeout", "600")


def run(*arguments, cwd, stdin=b"", **options):
    return subprocess.run([RUN, *SAFETY_NET, *arguments], cwd=cwd, input=stdin,
                          capture_output=True, **options)


def output_of(*arguments, cwd, **options):
    """The stdout, as text, of a run that must succeed."""
    result = run(*arguments, cwd=cwd, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout.decode()


def start(*arguments, cwd, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([RUN, *SAFETY_NET, *arguments], cwd=cwd,
                            **{**pipes, **options})
