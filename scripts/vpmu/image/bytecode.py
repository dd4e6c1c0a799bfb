# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiling a guest's Python modules, as installing their packages would.

Otherwise a program's first run would count the compiler's work too.
"""

import os
from pathlib import Path

from ..apt import debian
from ..apt.suites import Suite
from ..arch import default_arch
from ..util import files, process

# No program imports these, and some are invalid on purpose.
_LEFT_OUT = "/(tests?|lib2to3)/"
# Unlike compileall's command, this succeeds if a package has invalid source.
# The image has no time stamps to check, and never changes.
_COMPILE = """
import compileall, py_compile, re, sys
left_out, root, *folders = sys.argv[1:]
for folder in folders:
    compileall.compile_dir(
        folder, quiet=2, rx=re.compile(left_out), stripdir=root,
        prependdir="/",
        invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
"""


def compile_in(root: Path, suite: Suite) -> None:
    """With the guest's version of Python, built for this machine."""
    folders = [*root.glob("usr/lib/python3*"),
               *root.glob("usr/libexec/perf-core/scripts/python"),
               *root.glob("usr/lib/perf-core/scripts/python")]
    if not folders:
        return
    for link in root.glob("usr/lib/python3*/*.py"):
        # Here such a link would lead to a file of the host.
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"),
                                            link.parent))
    arch = default_arch()
    with files.scratch_dir(root.with_name("python")) as python:
        debian.unpack(debian.packages(
            ["python3"], arch, suite, with_dependencies=True), python)
        libraries = [python / prefix / arch.triplet
                     for prefix in ("lib", "usr/lib")]
        loader = next(python.glob(f"**/{arch.triplet}/ld-linux-*"))
        process.capture(
            [loader, "--library-path", ":".join(map(str, libraries)),
             python / "usr/bin/python3", "-S", "-c", _COMPILE, _LEFT_OUT, root,
             *folders],
            "cannot compile the guest's Python modules",
            env={"PYTHONHOME": str(python / "usr"), "PYTHONPATH": "",
                 "PYTHONPYCACHEPREFIX": "", "PYTHONOPTIMIZE": "",
                 "PYTHONHASHSEED": "0"})
