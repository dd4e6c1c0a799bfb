# SPDX-License-Identifier: GPL-2.0-or-later
"""Keeps one guest alive for as long as the tests ask for the same machine."""

import pytest

from kernel_log import complaints
from linux_guest import LinuxGuest


def pytest_collection_modifyitems(items):
    def machine_name(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return getattr(params.get("machine"), "name", "")

    items.sort(key=machine_name)


@pytest.fixture(scope="session")
def boot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    live = []

    def guest_for(machine):
        if live and not (live[0].machine == machine and live[0].is_alive):
            live.pop().close()
        if not live:
            live.append(LinuxGuest(machine, folder))
        return live[0]

    yield guest_for
    for guest in live:
        guest.close()


@pytest.fixture
def guest(boot, machine):
    guest = boot(machine)
    yield guest
    if guest.is_alive:
        assert not complaints(guest.new_log())
