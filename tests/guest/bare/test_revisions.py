# SPDX-License-Identifier: GPL-2.0-or-later
"""What a guest can probe under a released revision never changes.

revisions/N/MACHINE.txt has what the device adds to the machine, as the release
of revision N showed it. The rest is QEMU's, and may change with QEMU.
"""

import difflib
import subprocess
from pathlib import Path

import pytest
from support import bare
from vpmu.arch import AARCH64, X86_64

PINS = Path(__file__).with_name("revisions")
AT_EL2 = ["-machine", "virtualization=on"]
MACHINES = {
    "core2duo": (X86_64, ["-cpu", "core2duo"], ""),
    "skylake": (X86_64, ["-cpu", "Skylake-Server"], ""),
    "sapphire-rapids": (X86_64, ["-cpu", "SapphireRapids"], ""),
    "qemu64": (X86_64, ["-cpu", "qemu64"], ""),
    "rome": (X86_64, ["-cpu", "EPYC-Rome"], ""),
    "genoa": (X86_64, ["-cpu", "EPYC-Genoa"], ""),
    "cortex-a57": (AARCH64, ["-cpu", "cortex-a57"], ""),
    "neoverse-v1": (AARCH64, ["-cpu", "neoverse-v1"], ",coresight=etr"),
    "arm-max": (AARCH64, ["-cpu", "max", *AT_EL2], ""),
}


def facts(arch, arguments):
    return dict(line.split(":") for line in
                bare.run(arch, bare.probe(arch), *arguments, device=None))


def device_tree(arch, arguments, file):
    if arch != AARCH64:
        return []
    subprocess.run(bare.qemu_command(
        arch, *arguments, "-machine", f"dtb-randomness=off,dumpdtb={file}"),
        check=True)
    tree = subprocess.check_output(["dtc", "-q", "-s", "-Odts", file],
                                   text=True)
    # Versions of dtc differ in how they print a list of strings.
    return tree.replace('", "', r"\0").expandtabs(1).splitlines()


def change_of(name, old, new):
    """CPUID is given as the bits that differ, since QEMU sets the others."""
    if name.startswith("cpuid"):
        return "".join(f" ^{int(a, 16) ^ int(b, 16):x}"
                       for a, b in zip(old.split(), new.split()))
    return " as if unknown" if new is None else new or " traps"


def added_by_device(machine, folder):
    arch, arguments, own = MACHINES[machine]
    device = [*arguments, "-device", f"vpmu{own}"]
    old, new = facts(arch, arguments), facts(arch, device)
    lines = [f"{name}:{change_of(name, old.get(name), new.get(name))}"
             for name in {**new, **old} if old.get(name) != new.get(name)]
    trees = [device_tree(arch, words, folder / "tree")
             for words in (arguments, device)]
    return lines + [f"tree {line}" for line in difflib.ndiff(*trees)
                    if line[0] in "+-" and line[1:].strip()]


@pytest.mark.parametrize("machine", MACHINES)
def test_an_old_command_line_shows_revision_1(machine, tmp_path):
    lines = added_by_device(machine, tmp_path)
    assert lines == (PINS / f"1/{machine}.txt").read_text().splitlines()
