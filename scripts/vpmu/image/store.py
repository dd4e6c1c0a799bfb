# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a kernel or a disk is kept."""

from pathlib import Path

from ..apt import lock
from ..apt.parts import Part
from ..util import files, paths


def folder_for(part: Part, recipe: object) -> Path:
    """An installed copy brings the default guests. All else is cached."""
    name = f"guest/{part.name}-{files.digest(lock.digest(part), recipe)}"
    if paths.IS_INSTALLED and (paths.ROOT / name).exists():
        return paths.ROOT / name
    return paths.cache_dir() / name
