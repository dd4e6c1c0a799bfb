# SPDX-License-Identifier: GPL-2.0-or-later
"""Each argument of each command, with values that make no sense."""

import copy
import random

import machines
import pytest
from machines import EFFORT, SEED, CheckedVm, on
from support.qmp import QmpError

NONSENSE = [
    None, True, 0.5, {}, [], [None], [[]], [0, 0], [-1], [1 << 31], [""],
    ["+"], ["@"], ["cycles"] * 300, [{"name": "cycles"}] * 65,
    -1, 0, 1, 4095, (1 << 31) - 1, 1 << 31, 1 << 32, (1 << 63) - 1, -(1 << 63),
    (1 << 64) - 1, 1 << 64,
    "", " ", "%s%n", "é" * 40, "a\nb", "x" * 4096, "r" + "f" * 17, "cpu//",
    "cpu/event=-1/", ":", "/dev/fdset/", "/dev/fdset/-1",
]
VALID = {
    "vpmu-session-create": {
        "id": "s", "file": "s.data", "cpus": [0], "buffer-size": 4096,
        "overwrite": False, "address-space": 0, "branch-stack": False,
        "call-graph": False, "trace": False, "stop-on-crash": False,
        "x-tasks": False,
        "events": [{"name": "cycles", "period": 1000, "time-base": True},
                   {"name": "cycles:u"}]},
    "vpmu-session-start": {"id": "kept"},
    "vpmu-session-stop": {"id": "kept"},
    "vpmu-session-delete": {"id": "kept"},
    "vpmu-set-policy": {"allow-events": ["@core"], "deny-events": ["cycles"]},
    "x-vpmu-inject": {"cpu-index": 0, "fault": "overflow", "unit": "pt"},
    "x-vpmu-read-memory": {"address": 0x100000, "size": 16},
    "x-vpmu-session-set-tasks": {
        "id": "kept", "current": [0x100000], "pid": 0, "tid": 4, "name": 8,
        "memory": 24, "code-start": 0, "code-end": 8},
    "query-vpmu": {},
    "query-vpmu-counters": {},
    "query-vpmu-events": {},
    "query-vpmu-sessions": {},
}
MISSING = object()


def places(value, path=()):
    """The way to each member and element, and to one that is not there."""
    if isinstance(value, dict):
        yield *path, "unknown"
    for key in (value if isinstance(value, dict) else
                range(len(value)) if isinstance(value, list) else ()):
        yield *path, key
        yield from places(value[key], (*path, key))


def changed(arguments, path, value):
    result = holder = copy.deepcopy(arguments)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    if value is MISSING:
        del holder[path[-1]]
    return result


def variants(arguments, chance):
    for path in places(arguments):
        for value in ([1] if path[-1] == "unknown" else [MISSING, *NONSENSE]):
            yield changed(arguments, path, value)
    # A wrong type gets no further than QAPI, so these keep theirs.
    scalars = [key for key, value in arguments.items()
               if type(value) in (int, bool)]
    numbers = [value for value in NONSENSE if type(value) is int]
    for _ in range(20 * EFFORT * len(scalars)):
        yield {**arguments, **{
            key: chance.choice([False, True] if type(arguments[key]) is bool
                               else numbers)
            for key in chance.sample(scalars, min(2, len(scalars)))}}


def settings(vm):
    return vm("query-vpmu"), vm("query-vpmu-sessions")


def use_and_undo(vm, command, arguments):
    if command == "vpmu-session-create":
        vm("vpmu-session-start", id=arguments["id"])
        vm.guest("l", 100)
        vm.hmp("info vpmu")
        vm("vpmu-session-stop", id=arguments["id"])
        vm("vpmu-session-delete", id=arguments["id"])
    elif command == "vpmu-set-policy":
        # It gives back what it took.
        assert all(vm("query-vpmu").get(name) == arguments.get(name)
                   for name in VALID[command])
        vm("vpmu-set-policy")


def test_no_command_is_left_out():
    with CheckedVm(machines.INTEL, boot=False) as vm:
        assert set(VALID) == {command["name"] for command
                              in vm("query-commands")
                              if "vpmu" in command["name"]}


@on(machines.TRBE, machines.X86_HOST)
def test_each_argument(machine):
    chance = random.Random(SEED)
    with CheckedVm(machine) as vm:
        vm.guest("e")
        vm("vpmu-session-create", id="kept", events=[{"name": "cycles"}])
        before = settings(vm)
        taken = 0
        for command, valid in VALID.items():
            for arguments in variants(valid, chance):
                try:
                    vm.qmp.execute(command, arguments)
                except QmpError as error:
                    assert "closed the connection" not in str(error), arguments
                else:
                    assert "unknown" not in arguments
                    use_and_undo(vm, command, arguments)
                    taken += 1
                assert settings(vm) == before, (command, arguments)
        assert taken


@pytest.mark.parametrize("names", [[""], ["cycles", " "], ["cycles+branches"]])
def test_each_entry_of_a_policy_is_one_name(names):
    with CheckedVm(machines.INTEL, boot=False) as vm:
        with pytest.raises(QmpError, match="allow-events"):
            vm("vpmu-set-policy", allow_events=names)
