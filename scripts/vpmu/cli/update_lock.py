# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/update-lock"""

import argparse
import shutil
import tempfile
from pathlib import Path

from ..apt import debian, lock, parts
from ..util import files
from ..util.report import Error, say


def _update_keys() -> None:
    """Those that sign the main archive, from the base's keyring package."""
    with tempfile.TemporaryDirectory(prefix="vpmu-") as folder:
        debian.unpack(debian.packages(["debian-archive-keyring"]),
                      Path(folder))
        keys = [key for key in Path(folder).rglob("*-automatic.asc")
                if "security" not in key.name]
        if not keys:
            raise Error("debian-archive-keyring has no *-automatic.asc")
        for old in debian.KEYS.glob("*.asc"):
            files.remove(old)
        for key in keys:
            shutil.copyfile(key, debian.KEYS / key.name)


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser(
        prog="scripts/update-lock",
        description="Put the mirror's newest QEMU, Meson, firmware, kernels "
        "and perf into scripts/debian.lock, and renew Debian's keys. A part "
        "that cannot be looked up keeps its entry, and makes the status 1."
    ).parse_args(arguments)
    _update_keys()
    entries = {}
    status = 0
    for part in parts.every():
        try:
            entries[part.name] = sorted(part.newest(),
                                        key=lambda file: file.package)
        except Error as error:
            say(f"{part.name} stays as it is: {error}")
            entries[part.name] = lock.files_of(part)
            status = 1
        else:
            print(f"{part.name}: " + ", ".join(
                f"{file.package} {file.version}"
                for file in entries[part.name]))
    lock.write(entries)
    return status
