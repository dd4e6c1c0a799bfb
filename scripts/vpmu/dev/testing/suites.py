# SPDX-License-Identifier: GPL-2.0-or-later
"""The suites, each with the set-up that it needs."""

import os
import subprocess
from collections.abc import Sequence

from ...arch import ARCHES
from ...build import build_tools, project
from ...image import kernel, userland
from ...nested import cross_build
from ...util import paths
from . import lint, sanitizers
from .tally import Tally

_PYTEST_FOLDERS = {
    "fuzz": "tests/fuzz",
    "qtest": "tests/qtest",
    "bare": "tests/guest/bare",
    "safety": "tests/safety",
    "linux": "tests/guest/linux",
    "nested": "tests/nested",
    "scripts": "tests/scripts",
}
_BOOT_LINUX = ("linux", "nested", "scripts")


def available() -> list[str]:
    """In the order of running, the quickest first."""
    return ["lint", "unit", *_PYTEST_FOLDERS]


def run(name: str, pytest_arguments: Sequence[str], tally: Tally) -> None:
    if name == "unit":
        _run_unit(tally)
        return
    for arch in ARCHES.values() if name != "fuzz" else ():
        project.emulator(arch)
        if name in _BOOT_LINUX:
            kernel.debian_kernel(arch)
            userland.debian_userland(arch)
    if name in ("lint", "nested"):
        cross_build.build()
    if name == "safety" or (name in ("qtest", "bare") and
                            sanitizers.are_wanted()):
        sanitizers.build()
    if name == "lint":
        project.build(["build.ninja"])
        lint.run(tally)
    else:
        _run_pytest(name, pytest_arguments, tally)


def _run_unit(tally: Tally) -> None:
    project.build(["build.ninja"])
    report = paths.build_dir() / "meson-logs/testlog.junit.xml"
    report.unlink(missing_ok=True)
    status = subprocess.call([*build_tools.meson(), "test", "--suite", "unit",
                              "--print-errorlogs"], cwd=paths.build_dir())
    tally.add_report("unit", report, status == 0)


def _run_pytest(name: str, arguments: Sequence[str], tally: Tally) -> None:
    report = paths.build_dir() / f"test-reports/{name}.xml"
    report.unlink(missing_ok=True)
    status = subprocess.call(
        [paths.PYTHON, "-m", "pytest", f"--junit-xml={report}",
         f"--numprocesses={len(os.sched_getaffinity(0))}", "--dist=loadgroup",
         *arguments, _PYTEST_FOLDERS[name]], cwd=paths.ROOT)
    tally.add_report(name, report, status == 0)
