# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes `vpmu` (from scripts/) and `support` importable in every suite."""

import os
import signal
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
sys.path[:0] = [str(TESTS.parent / "scripts"), str(TESTS)]

from vpmu.arch import ARCHES  # noqa: E402
from vpmu.dev.testing import sanitizers  # noqa: E402

for name, options in sanitizers.OPTIONS.items():
    os.environ[name] = f"{options}:{os.environ.get(name, '')}"

# A background job ignores these, and so would each script that a test signals.
for number, handler in ((signal.SIGINT, signal.default_int_handler),
                        (signal.SIGHUP, signal.SIG_DFL)):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)


@pytest.fixture(scope="session", params=ARCHES.values(), ids=list(ARCHES))
def arch(request):
    """Runs the test once for each architecture."""
    return request.param
