# SPDX-License-Identifier: GPL-2.0-or-later
"""Running a command under each of the two."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ....image import userland
from ....util import paths
from ....util.report import Error, last_lines

# As a guest has it. Without the last, Python's hashes are random.
_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8",
                "HOME": userland.HOME, "USER": "root",
                "PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": "0"}


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    # Of the largest process
    megabytes: float


def _measure(command: Sequence[str | Path], folder: Path,
             environment: dict[str, str]) -> Usage:
    start = time.monotonic()
    with subprocess.Popen(command, cwd=folder, env=environment, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as child:
        assert child.stderr
        messages = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status or "vpmu: warning" in messages:
        raise Error(f"{command[0]} has failed:\n{last_lines(messages)}")
    return Usage(time.monotonic() - start, usage.ru_utime + usage.ru_stime,
                 usage.ru_maxrss / 1024)


def vpmu(command: str, folder: Path, *options: str) -> tuple[Usage, Any]:
    """With its profile.json. The output would take the guest's time."""
    usage = _measure(
        [paths.SCRIPTS / "profile", *options, "-e", "PYTHONHASHSEED=0", "--",
         "sh", "-c", f"{command} >/dev/null"], folder, dict(os.environ))
    result = folder / "vpmu-profile/profile.json"
    return usage, json.loads(result.read_text())


def callgrind(command: str, folder: Path, *options: str) -> Usage:
    """It leaves callgrind/PID for each process."""
    (folder / "callgrind").mkdir(exist_ok=True)
    for old in (folder / "callgrind").iterdir():
        old.unlink()
    return _measure(
        ["valgrind", "--tool=callgrind", "--trace-children=yes", *options,
         "--callgrind-out-file=callgrind/%p", "sh", "-c", command], folder,
        _ENVIRONMENT)
