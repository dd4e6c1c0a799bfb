# SPDX-License-Identifier: GPL-2.0-or-later
"""Gives each test a host, which stays up for all the tests of a worker."""

import sys
from contextlib import ExitStack

import pytest
from vpmu.arch import ARCHES
from vpmu.nested import variants
from vpmu.nested.hosts import EmulatedHost, Equipment, ThisMachine
from vpmu.util import paths

sys.path.append(str(paths.ROOT / "tests/guest/linux"))
pytest.register_assert_rewrite("inner")


def pytest_collection_modifyitems(items):
    """Groups take longest, so they start first."""
    def group(item):
        mark = item.get_closest_marker("xdist_group")
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return (not mark, mark.args if mark else (), item.path,
                params.get("source", ""))

    items.sort(key=group)
    for item in items:
        if ("emulated" in item.name and
                not item.get_closest_marker("essential")):
            item.add_marker(pytest.mark.extended)


@pytest.fixture(scope="session")
def host_at():
    live = {}

    def host_at(place, equipment=Equipment()):
        kind, _, name = place.partition("-")
        arch = ARCHES[name]
        emulated = kind == "emulated"
        if reason := (EmulatedHost.obstacle(arch) if emulated
                      else ThisMachine.obstacle(arch, equipment)):
            pytest.skip(reason)
        key = place, equipment
        if key not in live or not live[key].shell.is_idle:
            live[key] = hosts.enter_context(
                EmulatedHost(arch, variants.as_chosen(arch, equipment))
                if emulated else ThisMachine())
        return live[key]

    with ExitStack() as hosts:
        yield host_at


@pytest.fixture
def equipment():
    """on() can ask for another."""
    return Equipment()


@pytest.fixture
def host(host_at, place, equipment, request):
    host = host_at(place, equipment)
    if request.node.get_closest_marker("needs_root") and not host.is_root:
        pytest.skip("taking counters and tracing need root")
    yield host
    if host.is_emulated:
        warnings = host.guest.console.warnings[:]
        host.guest.console.warnings.clear()
        assert not warnings, "the host's kernel complained"
