# SPDX-License-Identifier: GPL-2.0-or-later
"""Calling scripts/profile as a user does, and reading what it leaves."""

import json
import subprocess

from support import scripts
from vpmu.util import paths

PROFILE = paths.SCRIPTS / "profile"
SOURCES = paths.ROOT / "tests/guest/profiled"


def run(*arguments, cwd, stdin=""):
    return subprocess.run([PROFILE, *scripts.SAFETY_NET, *arguments], cwd=cwd,
                          input=stdin, capture_output=True, text=True)


def read(folder):
    return json.loads((folder / "profile.json").read_text())


def profile_of(*arguments, cwd, output="vpmu-profile"):
    """Of a run that must succeed, and agree with the guest's own counter."""
    result = run("-o", output, *arguments, cwd=cwd)
    assert result.returncode == 0 and "warning" not in result.stderr, (
        result.stderr)
    return read(cwd / output)


def functions_in(profile, place):
    return {each["name"]: each for each in profile["functions"]
            if each["object"] == place}


def callers_of(profile, name, place):
    """Each call path to it, through the functions of `place` alone."""
    ancestors, found = [], set()
    for depth, *function in (row[:3] for row in profile["paths"]):
        ancestors[depth:] = [function]
        if function == [name, place]:
            found.add(" ".join(each for each, where in ancestors[:-1]
                               if where == place and each != "_start"))
    return found
