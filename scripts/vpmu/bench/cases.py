# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows of the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .. import paths
from ..arch import AARCH64, X86_64, Arch
from . import evidence


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    # For the guest's shell, with the workload in "$@".
    script: str = '"$@"'
    device: Sequence[str] | None = None
    qemu_args: Sequence[str] = ()
    check: Callable[[str, int], str] = evidence.none_needed
    # With no guest, and so only for the host's own architecture.
    on_host: bool = False
    only_on: Arch | None = None

    def suits(self, arch: Arch) -> bool:
        return (self.only_on in (None, arch) and
                (arch.is_native or not self.on_host))


def _tracing(name: str, event: str, arch: Arch) -> Case:
    """A rare sample tells how many instructions the trace stands for."""
    return Case(
        name, f"perf record -e {event}", device=(), only_on=arch,
        script=f"perf record -BN -o /tmp/perf.data -e {event} "
               f'-e instructions/period={evidence.TRACE_PERIOD}/u "$@" && '
               "perf report -i /tmp/perf.data --stats && "
               # Unlike that, this warns of a loss; and it decodes nothing.
               "perf buildid-list -i /tmp/perf.data --with-hits && "
               "stat -c '%s bytes' /tmp/perf.data",
        check=evidence.traced)


def _discarding(name: str, event: str, arch: Arch) -> Case:
    """Without the guest's work of storing the trace."""
    return Case(
        name, f"{event}, to /dev/null", device=(), only_on=arch,
        script=f'perf record -BN -o /dev/null -e {event} "$@"',
        check=evidence.drained)


_INSN_PLUGIN = str(paths.build_dir() / "plugins/libinsn.so").replace(",", ",,")

BASELINE = Case("none", "no device (A/A)")

CASES = {case.name: case for case in (
    BASELINE,
    Case("idle", "device, idle", device=(),
         script='"$@" && perf stat -e instructions true',
         check=evidence.device_found),
    Case("count", "perf stat -e instructions,cycles", device=(),
         script='perf stat -e instructions,cycles "$@"',
         check=evidence.counted),
    Case("stat", "perf stat", device=(), script='perf stat "$@"',
         check=evidence.counted_branches),
    # With fewer counters, a model would run for only part of the time.
    Case("caches", "perf stat -d", device=("counters=8",),
         script='perf stat -d "$@"', check=evidence.counted_misses),
    Case("record", "perf record", device=(),
         script='perf record -o /tmp/perf.data "$@" && perf report '
                '-i /tmp/perf.data --stdio --fields sample,comm',
         check=evidence.sampled),
    Case("lbr", "perf record -b", device=(), only_on=X86_64,
         script='perf record -b -o /tmp/perf.data "$@" && perf report '
                '-i /tmp/perf.data --stdio --no-branch-stack '
                '--fields sample,comm',
         check=evidence.sampled),
    _tracing("pt", "intel_pt//u", X86_64),
    _discarding("pt-null", "intel_pt//u", X86_64),
    _tracing("ete", "cs_etm//u", AARCH64),
    _discarding("ete-null", "cs_etm//u", AARCH64),
    _tracing("spe", "arm_spe//u", AARCH64),
    Case("icount", "no device, -icount shift=0",
         qemu_args=("-icount", "shift=0")),
    Case("plugin", "no device, insn plugin (inline)",
         qemu_args=("-plugin", f"{_INSN_PLUGIN},inline=on", "-d", "plugin"),
         check=evidence.plugin_counted),
    Case("cachegrind", "Cachegrind, on the host", on_host=True,
         script='exec valgrind --tool=cachegrind --cache-sim=yes '
                '--branch-sim=yes --cachegrind-out-file=/dev/null "$@"',
         check=evidence.simulated),
)}
