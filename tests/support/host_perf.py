# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading a session's file with this machine's perf."""

import subprocess


def perf(*arguments):
    result = subprocess.run(["perf", *arguments], capture_output=True,
                            text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def script(file, fields, *options):
    return [line.split() for line in
            perf("script", "-i", file, "-F", fields, *options).splitlines()]
