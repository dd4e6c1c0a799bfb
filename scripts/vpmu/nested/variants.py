# SPDX-License-Identifier: GPL-2.0-or-later
"""Emulated hosts that differ from the usual one as real hosts do."""

import os
from collections.abc import Callable
from dataclasses import replace

from ..apt.suites import OLDEST_HOST, SUITES
from ..arch import X86_64, Arch
from ..util.report import Error
from .hosts import Equipment

VARIABLE = "VPMU_HOST_VARIANT"

SKID = "x-skid=300"
WATCHDOG = "nmi_watchdog=1"
# The device's events that perf's tables do not list for the Neoverse N1
LACKED_BY_N1 = "x-lacked-events=" + "+".join("""
    6 7 c d e f 32 33 39 3a 3b 3c 3d 3e 3f 72 4005 4006 4009 8002 8005 8006
    80c0 80c1 8107 810e 811d 811e 817a 817c
    """.split())

# As on Alder Lake without its small cores
EMPTY_HYBRID_PMU = """pmus=/sys/bus/event_source/devices &&
    mkdir -p /tmp/pmus/cpu_core /tmp/pmus/cpu_atom &&
    for pmu in $pmus/*; do ln -s $(readlink -f $pmu) /tmp/pmus; done &&
    ln -s $(readlink -f $pmus/cpu)/* /tmp/pmus/cpu_core && rm /tmp/pmus/cpu &&
    cat /sys/devices/system/cpu/online >/tmp/pmus/cpu_core/cpus &&
    echo 99 >/tmp/pmus/cpu_atom/type && echo >/tmp/pmus/cpu_atom/cpus &&
    mount --bind /tmp/pmus $pmus"""


def _unkind(arch: Arch, usual: Equipment) -> Equipment:
    if arch is X86_64:
        return replace(usual, device=(*usual.device, SKID),
                       kernel_args=(WATCHDOG,), set_up=EMPTY_HYBRID_PMU)
    return replace(usual, device=(*usual.device, SKID, LACKED_BY_N1))


VARIANTS: dict[str, Callable[[Arch, Equipment], Equipment]] = {
    "linux-6.1": lambda _, usual: replace(usual, linux=OLDEST_HOST),
    "linux-newest": lambda _, usual: replace(usual, linux=SUITES["sid"]),
    "unkind": _unkind,
}


def as_chosen(arch: Arch, usual: Equipment) -> Equipment:
    if not (name := os.environ.get(VARIABLE)):
        return usual
    if name not in VARIANTS:
        raise Error(f"{VARIABLE} takes {', '.join(VARIANTS)}, not '{name}'")
    return VARIANTS[name](arch, usual)
