# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a test runs, and what it may expect there."""

from contextlib import contextmanager

import pytest
from vpmu.nested.hosts import Equipment

EMULATED_X86 = ["emulated-x86_64"]
EMULATED_ARM = ["emulated-aarch64"]
X86 = [*EMULATED_X86, "direct-x86_64"]
ARM = [*EMULATED_ARM, "direct-aarch64"]

PARANOIA = "/proc/sys/kernel/perf_event_paranoid"
# Still the owner of /dev/kvm, but with no capability.
UNPRIVILEGED = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")

needs_root = pytest.mark.needs_root
# An emulated host is slow, so its other tests are left to scripts/test --all.
essential = pytest.mark.essential


def _marks(place, group=None):
    """Any worker may boot an x86 host, but only one boots the Arm host.

    On this machine the tests share the counters, so they run one at a time.
    """
    if place not in EMULATED_X86:
        group = place
    return [pytest.mark.xdist_group(group)] if group else []


def on(places, equipment=None):
    """Run a test with a `host` in each place.

    An emulated host with other `equipment` is booted by only one worker.
    """
    if equipment:
        return pytest.mark.parametrize("place, equipment", [
            pytest.param(place, equipment, id=place, marks=_marks(place)
                         if place.startswith("direct") else
                         pytest.mark.xdist_group(f"{place}-{equipment.cpu}"))
            for place in places])
    return pytest.mark.parametrize("place", [
        pytest.param(place, marks=_marks(place)) for place in places])


def under_kvm(places, group=None):
    """The same, with each `source` that the place's KVM allows.

    One worker runs all the tests of a `group` that have the same source.
    """
    return pytest.mark.parametrize("place, source", [
        pytest.param(place, source,
                     marks=_marks(place, group and f"{group}-{source}"))
        for place in places for source in ("host", "kvm")
        if source == "kvm" or place in X86])


# It has no KVM, but Intel's PMU, and a model that libpfm4 4.13 does not know.
INTEL_HOST = Equipment(cpu="GraniteRapids", device=())


def needs_linux(host, version, lack):
    if host.linux_version < version:
        pytest.skip("before Linux {}.{}, {}".format(*version, lack))


def needs_overflows_in_user_mode(host):
    if host.vendor == "arm" and host.linux_version >= (7, 0):
        pytest.skip("under Linux 7.2, KVM's own PMU on Arm loses this guest's "
                    "overflows in EL0, with or without the device")


def counted(host, expected):
    """Real counters add a little for each interrupt. Zero stays zero."""
    return expected if host.is_emulated else pytest.approx(expected, rel=0.02)


@contextmanager
def setting(host, path, value):
    """Change one of an emulated host's kernel settings for a while."""
    assert host.is_emulated
    old = host.shell.run(f"cat {path}").strip()
    host.shell.run(f"echo {value} >{path}")
    try:
        yield
    finally:
        host.shell.run(f"echo {old} >{path}")


@contextmanager
def altered(host, change, undo):
    assert host.is_emulated
    host.shell.run(change)
    try:
        yield
    finally:
        host.shell.run(undo)
