# SPDX-License-Identifier: GPL-2.0-or-later
"""The suites, each with the set-up that it needs."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...arch import ARCHES
from ...build import build_tools, project
from ...build.qemu_build import QemuBuild
from ...image import kernel, userland
from ...nested import cross_build, variants
from ...util import paths
from . import debug_tcg, lint, sanitizers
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
_OTHER_HOSTS = {f"nested-{name}": name for name in variants.VARIANTS}
_C_TEST = "vpmu-test"
_BOOT_LINUX = ("linux", "nested", "scripts")


def available(extended: bool) -> list[str]:
    """In the order of running, the quickest first."""
    return ["lint", "unit", "libqtest", *_PYTEST_FOLDERS,
            *(["debug-tcg", *_OTHER_HOSTS] if extended else [])]


def run(name: str, pytest_arguments: Sequence[str], tally: Tally) -> None:
    if name == "unit":
        project.build(["build.ninja"])
        _run_meson(name, paths.build_dir(), ["--suite", "unit"], tally)
        return
    _set_up("nested" if name in _OTHER_HOSTS else name)
    if name == "lint":
        lint.run(tally)
    elif name == "libqtest":
        _run_meson(name, QemuBuild(paths.build_dir()).objects, [
            "--no-rebuild", "--timeout-multiplier=10",
            *(f"qtest-{arch}/{_C_TEST}" for arch in ARCHES)], tally)
    elif name == "debug-tcg":
        _run_pytest(name, _PYTEST_FOLDERS["bare"], pytest_arguments, tally,
                    {debug_tcg.VARIABLE: "1"})
    elif name in _OTHER_HOSTS:
        _run_pytest(name, _PYTEST_FOLDERS["nested"],
                    ["-k", "emulated", *pytest_arguments], tally,
                    {variants.VARIABLE: _OTHER_HOSTS[name]})
    else:
        _run_pytest(name, _PYTEST_FOLDERS[name], pytest_arguments, tally, {})


def _set_up(name: str) -> None:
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
    if name == "libqtest":
        QemuBuild(paths.build_dir()).compile([f"tests/qtest/{_C_TEST}"])
    if name == "debug-tcg":
        debug_tcg.build()


def _run_meson(name: str, folder: Path, arguments: Sequence[str],
               tally: Tally) -> None:
    report = folder / "meson-logs/testlog.junit.xml"
    report.unlink(missing_ok=True)
    status = subprocess.call([*build_tools.meson(), "test", *arguments,
                              "--print-errorlogs"], cwd=folder)
    tally.add_report(name, report, status == 0)


def _run_pytest(name: str, folder: str, arguments: Sequence[str], tally: Tally,
                variables: Mapping[str, str]) -> None:
    report = paths.build_dir() / f"test-reports/{name}.xml"
    report.unlink(missing_ok=True)
    status = subprocess.call(
        [paths.PYTHON, "-m", "pytest", f"--junit-xml={report}",
         f"--numprocesses={len(os.sched_getaffinity(0))}", "--dist=loadgroup",
         *arguments, folder], cwd=paths.ROOT, env={**os.environ, **variables})
    tally.add_report(name, report, status == 0)
