# SPDX-License-Identifier: GPL-2.0-or-later
"""Notices: which Debian package a file came from, and under what licence.

Whatever takes files from Debian leaves a notice for each package in FOLDER
beside them. It is written then, because the archive moves on.
"""

from collections.abc import Iterable
from pathlib import Path

from ..util import process
from ..util.report import Error

FOLDER = "notices"

_HEADER = ("Package: ${Package}\n"
           "Version: ${Version}\n"
           "Source: ${source:Package}=${source:Version}\n"
           "Built-Using: ${Built-Using}\n")


def note_unpacked(packages: Iterable[Path], root: Path, home: Path) -> None:
    """For package files that have been unpacked into `root`."""
    for package in packages:
        _write(process.capture(
            ["dpkg-deb", f"--showformat={_HEADER}", "--show", package],
            f"cannot read {package}"), root, home)


def note_installed(names: Iterable[str], home: Path) -> None:
    """For packages of this machine."""
    for name in names:
        _write(process.capture(
            ["dpkg-query", f"--showformat={_HEADER}", "--show", name],
            f"cannot read about {name}"), Path("/"), home)


def fields(notice: str) -> dict[str, str]:
    header = notice.partition("\n\n")[0]
    return {name: value.strip() for name, _, value in
            (line.partition(":") for line in header.splitlines())}


def _write(header: str, root: Path, home: Path) -> None:
    name = fields(header)["Package"]
    terms = root / "usr/share/doc" / name / "copyright"
    if not terms.is_file():
        raise Error(f"{terms} is missing, so {name} cannot be passed on")
    (home / FOLDER).mkdir(exist_ok=True)
    (home / FOLDER / name).write_bytes(f"{header}\n".encode() +
                                       terms.read_bytes())
