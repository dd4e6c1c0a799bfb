# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/profile beside Valgrind's Callgrind."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from ....apt import host_packages
from ..timing import workloads
from . import agreement, costs

# Memory comes first, since a child's peak starts from the size of its parent.
PARTS = {"memory": costs.print_memory, "counts": agreement.print_table,
         "time": costs.print_times}


def print_tables(parts: Sequence[str]) -> None:
    host_packages.require("guest", "accuracy")
    with tempfile.TemporaryDirectory(prefix="vpmu-bench-") as folder:
        workloads.write_inputs(Path(folder))
        for name, print_part in PARTS.items():
            if name in parts:
                print_part(Path(folder))
