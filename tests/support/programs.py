# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiling programs for a guest."""

import subprocess


def compile_c(arch, output, *arguments):
    """Run the architecture's gcc on sources and flags, and return `output`."""
    subprocess.run([f"{arch.triplet}-gcc", "-O2", "-o", output, *arguments],
                   check=True)
    return output
