# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian packages that must be installed on the host."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from ..util import files, paths, process
from ..util.report import Error, say
from . import host_system, mirrors


def packages_of(groups: Sequence[str]) -> list[str]:
    wanted = {*groups, *(f"{group}:{host}" for group in groups
                         for host in (os.uname().machine,
                                      *host_system.names()))}
    table = (paths.SCRIPTS / "host-packages.txt").read_text()
    rows = [line.split() for line in table.splitlines()]
    return sorted({package for row in rows if row and row[0] in wanted
                   for package in row[1:]})


def missing(packages: Sequence[str]) -> list[str]:
    if not shutil.which("dpkg-query"):
        return list(packages)
    listing = subprocess.run(
        ["dpkg-query", "--show", "--showformat",
         "${Package} ${db:Status-Status}\n", *packages],
        capture_output=True, text=True).stdout.splitlines()
    return [name for name in packages if f"{name} installed" not in listing]


def _become_root() -> list[str] | None:
    if os.geteuid() == 0:
        return []
    if shutil.which("sudo") and subprocess.run(
            ["sudo", "-n", "true"], capture_output=True).returncode == 0:
        return ["sudo", "-n"]
    return None


def install(packages: Sequence[str]) -> None:
    """Install those that are missing, or name the command that will."""
    if not missing(packages):
        return
    # Nothing is installed for a set-up that could not go on.
    host_system.check()
    mirrors.main()
    with files.locked(paths.cache_dir() / "host.lock", "installing packages"):
        if not (absent := missing(packages)):
            return
        command = ("apt-get update && apt-get install -y "
                   f"--no-install-recommends {' '.join(absent)}")
        if (prefix := _become_root()) is not None:
            say(f"installing {' '.join(absent)}")
            # One unreachable third-party source fails the whole update.
            process.show([*prefix, "env", "DEBIAN_FRONTEND=noninteractive",
                          "sh", "-c", command.replace(" &&", ";")])
        if missing(packages):
            raise Error("packages are missing. Install them with:\n"
                        f"  sudo sh -c '{command}'")


def require(*groups: str) -> None:
    install(packages_of(groups))
