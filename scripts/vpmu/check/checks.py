# SPDX-License-Identifier: GPL-2.0-or-later
"""The paths to a host's hardware, and the verdict on each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ..arch import AARCH64, X86_64, Arch
from ..util.qmp import QmpError
from ..util.report import Error
from . import judges
from .trial import Refusal, Result, Runner

_OWN_GUESTS_OFF = "vmx=off,svm=off"
_REMEDIES = {
    "multiplexed": "stop other users of the host's counters, and try again",
    "unavailable": "stop other users of the host's counters, and try again",
    "throttled": "raise kernel.perf_event_max_sample_rate",
    "trace-lost": "stop other tracing, raise ulimit -l, and try again",
}
_LAST_REMEDY = "use source=tcg, and send us the report"
# How QEMU says that an option is the cause, and not a fault of its own.
_OF_OPTION = re.compile(r"-(?:device vpmu\S*|accel kvm): (.*)")
_PRIVATE_PATH = re.compile(r"(?<![\w/])/(?!dev/|proc/|sys/)[^\s:]+")


@dataclass(frozen=True)
class Check:
    name: str
    accel: str
    cpu: str
    properties: str
    judge: Callable[[Result], Iterator[str]]


@dataclass(frozen=True)
class Verdict:
    state: Literal["works", "absent", "wrong"]
    detail: str = ""


def checks_for(arch: Arch) -> list[Check]:
    emulated = "Skylake-Client" if arch is X86_64 else "max"
    no_units = "pt=off" if arch is X86_64 else "spe=off"
    own = {
        X86_64: [
            Check("source=host under KVM", "kvm", f"host,{_OWN_GUESTS_OFF}",
                  "source=host,pt=off", judges.guest_counts),
            Check("PT from the host", "kvm",
                  f"host,{_OWN_GUESTS_OFF},sgx=off,intel-pt=off", "pt=on",
                  judges.pt)],
        AARCH64: [
            Check("SPE from the host", "tcg", emulated, "source=host,spe=on",
                  judges.spe)]}
    return [
        Check("source=kvm", "kvm", "host", "source=kvm", judges.guest_counts),
        Check("sessions under KVM", "kvm", "host", "source=kvm",
              judges.session),
        Check("source=host under TCG", "tcg", emulated,
              f"source=host,{no_units}", judges.emulator_counts),
        *own[arch]]


def _verdict(runner: Runner, check: Check) -> Verdict:
    try:
        result = runner.run(check.accel, check.cpu, check.properties,
                            with_session=check.judge is judges.session)
    except Refusal as refusal:
        if found := _OF_OPTION.search(str(refusal)):
            return Verdict("absent", found[1])
        last = str(refusal).strip().rpartition("\n")[2]
        return Verdict("wrong", f"QEMU does not start: {last}; {_LAST_REMEDY}")
    except TimeoutError:
        return Verdict("wrong", f"the guest hangs; {_LAST_REMEDY}")
    except (Error, ConnectionError) as error:
        if isinstance(error, QmpError) and "sessions need" in str(error):
            return Verdict("absent", str(error))
        return Verdict("wrong", f"{error}; {_LAST_REMEDY}")
    if not (faults := list(check.judge(result))):
        return Verdict("works")
    remedies = sorted({_REMEDIES[reason] for reason in result.degradations
                       if reason in _REMEDIES})
    return Verdict("wrong", "; ".join(faults + (remedies or [_LAST_REMEDY])))


def verdict_on(runner: Runner, check: Check) -> Verdict:
    """Its text has no path that could name the user."""
    verdict = _verdict(runner, check)
    return Verdict(verdict.state, _PRIVATE_PATH.sub("PATH", verdict.detail))
