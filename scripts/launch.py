# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the command vpmu.cli.NAME: launch.py NAME ARGUMENT..."""

import importlib
import os
import signal
import sys


def main() -> int:
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    from vpmu.util.report import FAILURE_STATUS, Error, say

    command = importlib.import_module(f"vpmu.cli.{sys.argv[1]}")
    try:
        return int(command.main(sys.argv[2:]))
    except Error as error:
        say(str(error))
        return error.status
    except OSError as error:
        say(str(error))
        return FAILURE_STATUS
    except KeyboardInterrupt:
        # Dying of the signal tells a calling shell to stop as well.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
