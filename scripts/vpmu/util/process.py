# SPDX-License-Identifier: GPL-2.0-or-later
"""Running set-up tools, away from the stdin and stdout of the guest."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .report import Error, last_lines

Command = Sequence[str | Path]


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    # A user's PATH lacks the sbin folders, where depmod is.
    path = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    return {**os.environ, "PATH": path, **(extra or {})}


def capture(command: Command, failure: str, cwd: Path | None = None,
            env: Mapping[str, str] | None = None, stdin: str = "") -> str:
    """Return a tool's stdout, or raise `failure` with the tool's words."""
    result = subprocess.run(command, cwd=cwd, env=environment(env),
                            input=stdin, capture_output=True, text=True,
                            errors="replace")
    if result.returncode:
        raise Error(f"{failure}:\n{last_lines(result.stdout + result.stderr)}")
    return result.stdout


def show(command: Command, cwd: Path | None = None,
         env: Mapping[str, str] | None = None) -> bool:
    """Run a tool with its output on stderr, and tell if it succeeded."""
    return subprocess.run(command, cwd=cwd, env=environment(env),
                          stdin=subprocess.DEVNULL,
                          stdout=sys.stderr).returncode == 0


def in_thread(function: Callable[..., None],
              *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
