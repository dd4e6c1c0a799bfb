# SPDX-License-Identifier: GPL-2.0-or-later
"""The two guests that are compared."""

from dataclasses import dataclass

from ....nested.hosts import Host
from ....nested.linux import Linux
from ..workloads import PROGRAM

RECORD = "perf record --no-buildid --no-buildid-cache --no-bpf-event -m 256"


@dataclass(frozen=True)
class Rivals:
    host: Host
    kvm: Linux
    ours: Linux

    @property
    def by_name(self) -> dict[str, Linux]:
        return {"KVM's own": self.kvm, "source=host": self.ours}


def on_workload(tool: str, rounds: int) -> str:
    """A command in which `tool` watches some rounds of the workload."""
    return f"yes '' | head -n {rounds} | {tool} ./{PROGRAM} >/dev/null"
