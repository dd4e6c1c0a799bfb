# SPDX-License-Identifier: GPL-2.0-or-later
"""The revision in a saved state. vpmu-test.c has the states that do load."""

import pytest
from support.vm import Vm, load_error

SUBSECTION = b"vpmu/description/revision"
# After its name come its version, the revision, and the number of features.
COUNT_OFFSET = len(SUBSECTION) + 4 + 1


@pytest.fixture
def state(arch, tmp_path):
    with Vm(arch, device="vpmu,revision=2", boot=False) as vm:
        vm.migrate(f"file:{tmp_path}/state")
    return tmp_path / "state"


def damage(state, offset, content):
    stream = bytearray(state.read_bytes())
    at = stream.index(SUBSECTION) + offset
    stream[at:at + len(content)] = content
    state.write_bytes(stream)


def test_another_revision_is_named(arch, state):
    assert "saved with revision=2, but this device has revision=1" in (
        load_error(arch, state))


def test_a_feature_of_a_later_version_is_named(arch, state):
    damage(state, COUNT_OFFSET + 1, b"telepathy\0")
    assert "saved with telepathy, which this QEMU lacks" in load_error(
        arch, state, device="vpmu,revision=2")


def test_too_many_features_are_refused(arch, state):
    damage(state, COUNT_OFFSET, b"\xff")
    assert "the features fit their list" in load_error(
        arch, state, device="vpmu,revision=2")
