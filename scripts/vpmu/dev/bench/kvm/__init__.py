# SPDX-License-Identifier: GPL-2.0-or-later
"""source=host beside KVM's own PMU, in two Linux guests of one x86 host."""

from ....arch import X86_64
from ....nested.hosts import EmulatedHost, ThisMachine
from ....nested.linux import Linux
from ....util.report import say
from .. import workloads
from . import costs, crowding, overhead
from .rivals import Rivals


def print_tables(rounds: int) -> None:
    obstacle = ThisMachine.obstacle(X86_64) or (
        None if ThisMachine.is_root else "taking counters needs root")
    if obstacle and (reason := EmulatedHost.obstacle(X86_64)):
        say(f"leaving out the tables for KVM: {obstacle}, and {reason}")
        return

    with EmulatedHost(X86_64) if obstacle else ThisMachine() as host:
        workloads.build("text", X86_64, host.folder)
        programs = [host.folder / workloads.PROGRAM, host.program("ping-pong")]
        with (Linux(host, None, programs) as kvm,
              Linux(host, "host", programs) as ours):
            say("booting two guests under KVM")
            kvm.boot()
            ours.boot()
            print("x86_64 under KVM, on " + (
                f"an emulated host, not on hardware: {obstacle}" if obstacle
                else "this machine"), end="\n\n")
            rivals = Rivals(host, kvm, ours)
            for table in (overhead.table(rivals, rounds), costs.table(rivals),
                          crowding.table(rivals)):
                print(*table, "", sep="\n", flush=True)
