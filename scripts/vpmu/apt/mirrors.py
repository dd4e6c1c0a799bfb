# SPDX-License-Identifier: GPL-2.0-or-later
"""Where Debian's archive is. The project itself names no server."""

import os
import re
import tempfile
from pathlib import Path

from ..util import files, process
from ..util.report import Error
from . import downloads

SNAPSHOT_VARIABLE = "VPMU_DEBIAN_SNAPSHOT"

_MAIN_SUITES = ("bookworm", "trixie", "stable", "oldstable", "testing",
                "unstable", "sid")
# From python-apt-common, which Ubuntu's own tools depend on
_TEMPLATE = Path("/usr/share/python-apt/templates/Debian.info")


def main() -> str:
    mirror = (os.environ.get("VPMU_DEBIAN_MIRROR") or _in_apt_sources() or
              _in_template())
    if not mirror:
        raise Error("apt's sources name no Debian mirror; "
                    "set VPMU_DEBIAN_MIRROR to the address of one")
    return mirror.rstrip("/")


def snapshots() -> list[str]:
    """Mirrors that keep what the main one drops. Their lists may be old."""
    return [address.rstrip("/")
            for address in os.environ.get(SNAPSHOT_VARIABLE, "").split()]


def every() -> list[str]:
    return list(dict.fromkeys([main(), *snapshots()]))


def _in_apt_sources() -> str | None:
    for _, address in _sources("Origin: Debian", "Label: Debian"):
        return address
    # Origins are known only once the machine has fetched its lists. Third
    # parties name their suites after Debian's, so each has to be asked.
    unknown = [source for source in _sources("--no-release-info")
               if source[0] in _MAIN_SUITES and source not in _sources()]
    return next((address for suite, address in unknown
                 if _says_it_is_debian(address, suite)), None)


def _sources(*selection: str) -> list[tuple[str, str]]:
    """Each has a suite and an address."""
    listing = process.capture(
        ["apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)",
         *selection, "Component: main"], "cannot read apt's sources")
    return list(dict.fromkeys(
        re.findall(r"^(\S+) (?!cdrom:)(.*?)/?$", listing, re.MULTILINE)))


def _says_it_is_debian(address: str, suite: str) -> bool:
    """Whether that is true shows later, in the signatures."""
    with tempfile.TemporaryDirectory(prefix="vpmu-") as folder:
        release = Path(folder, "InRelease")
        downloads.transfer([f"{address}/dists/{suite}/InRelease", release])
        return release.exists() and {b"Origin: Debian", b"Label: Debian"} <= {
            *release.read_bytes().splitlines()}


def _in_template() -> str | None:
    found = re.search(r"^BaseURI: (\S+/debian)/?$",
                      files.read_stamp(_TEMPLATE) or "", re.MULTILINE)
    return found[1] if found else None
