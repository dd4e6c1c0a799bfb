# SPDX-License-Identifier: GPL-2.0-or-later
"""Progress messages and errors. Both go to stderr: stdout is the guest's."""

import sys

# As timeout(1) and env(1) have them, to stay clear of a command's own.
TIMEOUT_STATUS = 124
FAILURE_STATUS = 125


class Error(Exception):
    """A failure to show to the user as it is, without a traceback."""

    status = FAILURE_STATUS


def say(message: str) -> None:
    # In one write, since threads may speak at once.
    print(f"vpmu: {message}\n", end="", file=sys.stderr, flush=True)


def last_lines(text: str, count: int = 30) -> str:
    """The end of a log, indented for quoting in a message."""
    return "\n".join(f"  {line}" for line in text.splitlines()[-count:])
