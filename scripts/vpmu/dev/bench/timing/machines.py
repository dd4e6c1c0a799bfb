# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests whose modelled time is judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....arch import X86_64, Arch
from ....calibration import host, parameters
from ....config import GuestConfig
from ....guest import run
from ....util.report import Error, last_lines, say

NEAREST, CALIBRATED = "nearest", "calibrated"

_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")


@dataclass(frozen=True)
class Machine:
    name: str
    cpu: str
    device: Sequence[str] = ("timing=model",)
    arch: Arch = X86_64

    def run(self, script: str, folder: Path) -> str:
        """Run a shell script in `folder`, and return what it prints."""
        # A guest with other pages than the host's would walk more, or less.
        huge_pages = _HUGE_PAGES.read_text().partition("[")[2].partition("]")
        result = run(GuestConfig(
            ["sh", "-ec", f"echo {huge_pages[0]} >{_HUGE_PAGES}\n{script}"],
            arch=self.arch, cpu=self.cpu, device=self.device, cwd=folder))
        if result.returncode:
            raise Error(f"the guest failed on {self.name}:\n"
                        f"{last_lines(result.stderr.decode())}")
        return result.stdout.decode()


def named(name: str) -> Machine:
    """NEAREST, CALIBRATED, or a CPU model with the core that it gets."""
    core = host.core()
    if name == NEAREST:
        return Machine(core, host.CPU_MODELS[core],
                       ("timing=model", f"core={core}"))
    if name == CALIBRATED:
        device = parameters.measure()
        say(f"calibrated: {','.join(device)}")
        return Machine(name, host.CPU_MODELS[core], device)
    return Machine(name, name)
