# SPDX-License-Identifier: GPL-2.0-or-later
"""Archives whose bytes depend only on the names and contents in them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..arch import default_arch
from ..build import project
from ..util import process

# Every file gets this time: the start of 2025. Some tools take 0 for an error.
_TIME = 1735689600
_MODES = "u+w,a+rX,go-w,a-s"
# gzip is the one format that any system can unpack.
_COMPRESSOR = "pigz -3 --no-name"

# It depends on nothing, since it brings its libraries.
_CONTROL = """\
Package: vpmu
Version: {version}
Architecture: {architecture}
Maintainer: vpmu's developers
Installed-Size: {kilobytes}
Section: devel
Priority: optional
Description: virtual performance-monitoring unit for QEMU guests
 Counts, profiles and traces programs exactly on any host, with a guest's own
 perf. It includes x86 and Arm emulators, and a Debian guest for each.
"""


def tarball(output: Path, folder: Path, names: Sequence[str],
            *options: str) -> None:
    process.capture(
        ["tar", "--create", "--file", output, "--format=gnu", "--sort=name",
         "--owner=0", "--group=0", "--numeric-owner", f"--mode={_MODES}",
         f"--mtime=@{_TIME}", f"--use-compress-program={_COMPRESSOR}",
         *options, *names], f"cannot write {output}", cwd=folder)


def deb(output: Path, root: Path) -> None:
    size = sum(path.lstat().st_size for path in root.rglob("*")
               if not path.is_dir())
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text(_CONTROL.format(
        version=project.version(), architecture=default_arch().debian,
        kilobytes=size >> 10))
    process.capture(["chmod", "-R", _MODES, root], "cannot set modes")
    for path in (root, *root.rglob("*")):
        os.utime(path, (_TIME, _TIME), follow_symlinks=False)
    process.capture(
        ["dpkg-deb", "--root-owner-group", "-Zgzip", "-z3", "--build", root,
         output], f"cannot write {output}",
        env={"SOURCE_DATE_EPOCH": str(_TIME)})
