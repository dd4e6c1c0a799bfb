# SPDX-License-Identifier: GPL-2.0-or-later
"""The rows of the table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...arch import AARCH64, X86_64, Arch
from ...build.qemu_build import QemuBuild
from ...config import GuestConfig
from ...run.qemu_command import escape
from ...util import paths
from . import evidence
from .workloads import Workload

_BARE = '"$@"'


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    # For the guest's shell, with the workload in "$@".
    script: str = _BARE
    device: Sequence[str] | None = None
    qemu_args: Sequence[str] = ()
    check: Callable[[evidence.Run], str] = evidence.none_needed
    # A guest's perf cannot watch the boot. A session of these events does.
    session: Sequence[Mapping[str, object]] | None = None
    # That session has callers, and watches the rounds too.
    has_callers: bool = False
    # With no guest, and so only for the host's own architecture.
    on_host: bool = False
    only_on: Arch | None = None
    needs_one_vcpu: bool = False
    # The ratio is then the other way round: ours over it.
    is_upstream: bool = False
    # It gets only a few rounds, and no boot.
    is_slow: bool = False
    # Its baseline has these two as well.
    cpu: str | None = None
    debian: str | None = None

    def suits(self, arch: Arch, workload: Workload) -> bool:
        if self.only_on not in (None, arch):
            return False
        if self.on_host and (workload.qemu_args or not arch.is_native):
            return False
        if self.needs_one_vcpu and workload.vcpus > 1:
            return False
        return bool(workload.program or self.session is not None or
                    (self.script == _BARE and not self.is_slow))

    def applied_to(self, machine: GuestConfig) -> GuestConfig:
        build = QemuBuild(paths.build_dir())
        return replace(
            machine, device=self.device,
            qemu_args=[*machine.qemu_args, *self.qemu_args],
            qemu=(build.upstream_emulator(machine.arch) if self.is_upstream
                  else machine.qemu))


def _counting(*names: str) -> list[Mapping[str, object]]:
    return [{"name": name} for name in names]


def _tracing(name: str, event: str, arch: Arch, options: str = "") -> Case:
    return Case(
        name, f"perf record -e {event}", device=(), only_on=arch,
        script=f'perf record -BN {options} -o /tmp/perf.data -e {event} '
               '"$@" && '
               # This warns of a loss, and it decodes nothing.
               "perf buildid-list -i /tmp/perf.data --with-hits && "
               "stat -c '%s bytes' /tmp/perf.data",
        check=evidence.stored_trace)


def _discarding(name: str, event: str, arch: Arch) -> Case:
    """Without the guest's work of storing the trace."""
    return Case(
        name, f"{event}, to /dev/null", device=(), only_on=arch,
        script=f'perf record -BN -o /dev/null -e {event} "$@"',
        check=evidence.traced)


def _plugin(name: str, options: str = "") -> Sequence[str]:
    path = paths.build_dir() / f"plugins/lib{name}.so"
    return "-plugin", escape(path) + options, "-d", "plugin"


_STAT = ("instructions", "cycles", "branches", "branch-misses")
_DETAILS = ("L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads",
            "LLC-load-misses")
_RECORD = ('perf record -o /tmp/perf.data "$@" && perf report '
           '-i /tmp/perf.data --stdio --fields sample,comm')
# About as many samples a second as plain perf record takes.
_BOOT_PERIOD = 100_003

_LBR = Case("lbr", "perf record -b", device=(), only_on=X86_64,
            script='perf record -b -o /tmp/perf.data "$@" && perf report '
                   '-i /tmp/perf.data --stdio --no-branch-stack '
                   '--fields sample,comm',
            check=evidence.sampled)

CACHEGRIND = ("valgrind", "--tool=cachegrind", "--cache-sim=yes",
              "--branch-sim=yes", "--cachegrind-out-file=/dev/null")

BASELINE = Case("none", "no device (A/A)")

CASES = {case.name: case for case in (
    BASELINE,
    Case("upstream", "no device, over unpatched QEMU", is_upstream=True),
    Case("idle", "device, idle", device=(),
         script='"$@" && perf stat -e instructions true',
         check=evidence.device_found, session=()),
    Case("count", "perf stat -e instructions,cycles", device=(),
         script='perf stat -e instructions,cycles "$@"',
         check=evidence.counted, session=_counting("instructions", "cycles")),
    Case("record", "perf record", device=(), script=_RECORD,
         check=evidence.sampled,
         session=[{"name": "cycles", "period": _BOOT_PERIOD}]),
    Case("callers", "a session with callers", device=(), has_callers=True,
         session=[{"name": "cycles", "frequency": 999}]),
    Case("stat", "perf stat", device=(), script='perf stat "$@"',
         check=evidence.counted_branches, session=_counting(*_STAT)),
    # With fewer counters, a model would run for only part of the time.
    Case("caches", "perf stat -d", device=("counters=8",),
         script='perf stat -d "$@"', check=evidence.counted_misses,
         session=_counting(*_STAT, *_DETAILS)),
    Case("timing", "perf stat, timing=model", device=("timing=model",),
         script='perf stat "$@"', check=evidence.counted_branches,
         session=_counting(*_STAT)),
    Case("timing-record", "perf record, timing=model",
         device=("timing=model",), script=_RECORD, check=evidence.sampled,
         session=[{"name": "cycles", "period": _BOOT_PERIOD}]),
    Case("flops", "perf stat, FLOPs", device=(), only_on=X86_64,
         script='perf stat -e instructions,fp_arith_inst_retired.scalar,'
                'fp_arith_inst_retired.vector "$@"',
         check=evidence.counted_flops),
    Case("arm-flops", "perf stat, FLOPs", device=(), only_on=AARCH64,
         script='perf stat -e instructions,r80c0,r80c1 "$@"',
         check=evidence.counted_flops),
    Case("precise", "perf record -e cycles:pp", device=(), only_on=X86_64,
         script=_RECORD.replace("record", "record -e cycles:pp"),
         check=evidence.sampled),
    Case("mem", "perf mem record", device=(), only_on=X86_64,
         script='perf mem record -o /tmp/perf.data "$@" && perf mem report '
                '-i /tmp/perf.data --stdio --sort comm',
         check=evidence.sampled_accesses),
    _tracing("pt", "intel_pt//", X86_64),
    _discarding("pt-null", "intel_pt//", X86_64),
    # With only its fair share of a vCPU, or two to serve, perf falls behind.
    replace(_tracing("ete", "cs_etm//", AARCH64, "--realtime=1"),
            needs_one_vcpu=True),
    _discarding("ete-null", "cs_etm//", AARCH64),
    _tracing("spe", "arm_spe//", AARCH64),
    _LBR,
    replace(_LBR, name="amd-lbr", title="perf record -b, AMD",
            cpu="EPYC-Genoa"),
    replace(_LBR, name="brbe", title="perf record -b, BRBE", only_on=AARCH64,
            debian="sid"),
    Case("icount", "no device, -icount shift=0",
         qemu_args=("-icount", "shift=0")),
    Case("plugin", "no device, insn plugin (inline)",
         qemu_args=_plugin("insn", ",inline=on"),
         check=evidence.plugin_counted),
    Case("cache-plugin", "no device, cache plugin", is_slow=True,
         qemu_args=_plugin("cache", ",limit=1"),
         check=evidence.plugin_simulated),
    Case("native", "on the host", on_host=True, needs_one_vcpu=True,
         script='exec "$@"'),
    Case("cachegrind", "Cachegrind, on the host", on_host=True,
         needs_one_vcpu=True,
         script=f'exec {" ".join(CACHEGRIND)} "$@"',
         check=evidence.simulated),
)}
