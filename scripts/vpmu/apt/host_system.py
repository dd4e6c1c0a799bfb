# SPDX-License-Identifier: GPL-2.0-or-later
"""Which distribution this is, and whether the scripts can set it up."""

import platform

from ..util.report import Error

# launch.sh has this list too.
_SUPPORTED = ("debian-12", "debian-13", "ubuntu-22.04", "ubuntu-24.04")


def _description() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {"ID": "linux", "PRETTY_NAME": "this Linux"}


def names() -> tuple[str, str]:
    """Such as debian and debian-13."""
    fields = _description()
    return fields["ID"], f"{fields['ID']}-{fields.get('VERSION_ID')}"


def check() -> None:
    if names()[1] not in _SUPPORTED:
        raise Error(
            f"cannot set up on {_description()['PRETTY_NAME']}, but only on "
            "Debian 12 or 13 and Ubuntu 22.04 or 24.04. The tarball that "
            "scripts/package makes there runs on any Linux: see "
            "docs/installing.rst")
