# SPDX-License-Identifier: GPL-2.0-or-later
"""Each limit in docs/security.rst is reached, and one more is refused."""

import machines
import pytest
from machines import CheckedVm, on
from support.qmp import QmpError

CYCLES = {"name": "cycles"}


def cycles_spelled_in(length):
    return "cpu/event=0x" + "11/".rjust(length - len("cpu/event=0x"), "0")


def list_of(length):
    """Of names that have `length` characters once they are joined by '+'."""
    names, rest = divmod(length - 100, 101)
    return [cycles_spelled_in(100)] * names + [cycles_spelled_in(100 + rest)]


# The arguments for a size, the last size to be taken, and the first not to.
SESSION_LIMITS = [
    (lambda n: {"events": [CYCLES] * n}, 64, 65),
    (lambda n: {"events": [CYCLES] * n}, 1, 0),
    (lambda n: {"buffer_size": n}, 256 << 20, (256 << 20) + 1),
    (lambda n: {"buffer_size": n}, 4096, 4095),
    (lambda n: {"id": "s" * n}, 64, 65),
    (lambda n: {"events": [{"name": cycles_spelled_in(n)}]}, 255, 256),
]


@on(machines.TRBE)
def test_one_session(machine):
    with CheckedVm(machine) as vm:
        file = vm.scratch / "s.data"
        base = {"id": "s", "file": str(file),
                "events": [{**CYCLES, "period": 1000}]}
        for arguments, limit, beyond in SESSION_LIMITS:
            with pytest.raises(QmpError, match=rf"\b{limit}\b"):
                vm("vpmu-session-create", **base | arguments(beyond))
            assert not vm("query-vpmu-sessions") and not file.exists()

            config = base | arguments(limit)
            vm("vpmu-session-create", **config)
            vm("vpmu-session-start", id=config["id"])
            vm.guest("l", 100)
            assert all(event["total"] for event in
                       vm.stop_session(config["id"])["events"])
            vm("vpmu-session-delete", id=config["id"])
            file.unlink()


@on(machines.INTEL, machines.TRBE)
def test_sessions(machine):
    with CheckedVm(machine) as vm:
        for number in range(16):
            vm.start_session(*[CYCLES] * 64, id=f"s{number}")
        with pytest.raises(QmpError, match=r"\b16\b"):
            vm.start_session(CYCLES, id="more")
        vm.guest("l", 100)
        assert all(event["total"] for session in vm("query-vpmu-sessions")
                   for event in session["events"])
        vm("vpmu-session-stop", id="s0")
        vm("vpmu-session-delete", id="s0")
        vm.start_session(CYCLES, id="more")


@on(machines.TRBE)
@pytest.mark.parametrize("name", ["allow-events", "deny-events"])
def test_policy(machine, name):
    with CheckedVm(machine) as vm:
        vm("vpmu-set-policy", **{name: list_of(2047)})
        with pytest.raises(QmpError, match=rf"{name}.*\b2047\b"):
            vm("vpmu-set-policy", **{name: list_of(2048)})
        assert vm("query-vpmu")[name] == list_of(2047)
