# SPDX-License-Identifier: GPL-2.0-or-later
"""The licences of all that a package holds, and where its sources are."""

import shutil
import tarfile
from pathlib import Path

from ..apt import provenance
from ..build import project, qemu_source
from ..build.qemu_build import QemuBuild
from ..util import paths
from . import installation

_OWN_FILES = (".ci", ".clang-tidy", ".gitignore", "COPYING", "README.rst",
              "docs", "hw", "include", "meson.build", "meson_options.txt",
              "patches", "qapi", "scripts", "target", "tests")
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

All else comes from the Debian packages below. Some programs were relinked with
patchelf; no code was changed. Each has its copyright file at
FOLDER/{notices}/PACKAGE, and licenses/common has the texts that those cite as
{common}. To get a source, say

  apt-get source SOURCE=VERSION

Debian's snapshot archive keeps the versions that its mirrors have dropped.
"""


def describe(top: Path) -> None:
    qemu = QemuBuild(paths.build_dir())
    shutil.copytree(_COMMON_LICENCES, top / "licenses/common")
    (top / "licenses/qemu").mkdir()
    for name in _QEMU_LICENCES:
        shutil.copy(qemu.source / name, top / "licenses/qemu")
    _pack_own_source(top / _OWN_SOURCE)

    text = _PREAMBLE.format(
        version=project.version(), own_source=_OWN_SOURCE,
        qemu_version=(qemu.source / "VERSION").read_text().strip(),
        qemu_origin=(
            "the upstream tarball in Debian's source package qemu of that "
            "version" if qemu.origin == qemu_source.DEBIAN else
            "the tree that the maker of this package gave as --qemu-source"),
        notices=provenance.FOLDER, common=_COMMON_LICENCES)
    for folder in sorted((top / installation.HOME).rglob(provenance.FOLDER)):
        text += f"\nIn {folder.parent.relative_to(top)}:\n\n"
        text += "".join(map(_row, sorted(folder.iterdir())))
    (top / "SOURCES").write_text(text)


def _row(notice: Path) -> str:
    fields = provenance.fields(notice.read_text(errors="replace"))
    row = f"  {fields['Package']:38} {fields['Source']}"
    if fields["Built-Using"]:
        row += f", with {fields['Built-Using']}"
    return f"{row}\n"


def _pack_own_source(path: Path) -> None:
    def tidy(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return None if member.name.endswith("__pycache__") else member

    with tarfile.open(path, "w:gz") as archive:
        for name in _OWN_FILES:
            archive.add(paths.ROOT / name, f"vpmu-{project.version()}/{name}",
                        filter=tidy)
