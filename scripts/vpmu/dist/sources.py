# SPDX-License-Identifier: GPL-2.0-or-later
"""The licences of all that a package holds, and where its sources are."""

import shutil
from pathlib import Path

from ..apt import provenance
from ..build import project, qemu_source
from ..build.qemu_build import QemuBuild
from ..util import paths
from . import installation, packing

_OWN_FILES = (".ci", ".clang-tidy", ".containerignore", ".gitignore",
              "COPYING", "Containerfile", "README.rst", "action.yml", "docs",
              "hw", "include", "meson.build", "meson_options.txt", "patches",
              "qapi", "scripts", "target", "tests")
_OWN_SOURCE = "vpmu-source.tar.gz"
_QEMU_LICENCES = ("LICENSE", "COPYING", "COPYING.LIB")
# Debian's copyright files point here.
_COMMON_LICENCES = Path("/usr/share/common-licenses")

_PREAMBLE = """\
Sources and licences
====================

vpmu {version} is under GPL-2.0-or-later. Its complete source, with the
scripts that made this package, is in {own_source}.

The emulators are QEMU {qemu_version} with vpmu's files and patches. QEMU's
terms are in licenses/qemu. Its source is
{qemu_origin}.

All else comes from the packages below: Debian's, and in lib/vpmu itself those
of the system that made this. Some programs were relinked with patchelf; no
code was changed. Each package has its copyright file at
FOLDER/{notices}/PACKAGE, and licenses/common has the texts that those cite as
{common}. To get a source, say

  apt-get source SOURCE=VERSION

Debian's snapshot archive keeps the versions that its mirrors have dropped.
"""


def describe(top: Path, home: Path) -> None:
    """Fill `top`, for the installed copy in `home`."""
    qemu = QemuBuild(paths.build_dir())
    shutil.copytree(_COMMON_LICENCES, top / "licenses/common")
    (top / "licenses/qemu").mkdir()
    for name in _QEMU_LICENCES:
        shutil.copy(qemu.source / name, top / "licenses/qemu")
    packing.tarball(top / _OWN_SOURCE, paths.ROOT, _OWN_FILES,
                    "--exclude=__pycache__",
                    f"--transform=s,^,vpmu-{project.version()}/,S")

    text = _PREAMBLE.format(
        version=project.version(), own_source=_OWN_SOURCE,
        qemu_version=(qemu.source / "VERSION").read_text().strip(),
        qemu_origin=(
            "the upstream tarball in Debian's source package qemu of that "
            "version"
            if qemu_source.origin_of(qemu.source) == qemu_source.DEBIAN else
            "the tree that the maker of this package gave as --qemu-source"),
        notices=provenance.FOLDER, common=_COMMON_LICENCES)
    for folder in sorted(home.rglob(provenance.FOLDER)):
        text += f"\nIn {installation.HOME / folder.parent.relative_to(home)}:"
        text += "\n\n" + "".join(map(_row, sorted(folder.iterdir())))
    (top / "SOURCES").write_text(text)


def _row(notice: Path) -> str:
    fields = provenance.fields(notice.read_text(errors="replace"))
    row = f"  {fields['Package']:38} {fields['Source']}"
    if fields["Built-Using"]:
        row += f", with {fields['Built-Using']}"
    return f"{row}\n"
