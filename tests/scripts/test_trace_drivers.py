# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest is given the trace drivers that its device needs, and no others."""

import pytest
from vpmu.arch import AARCH64, X86_64
from vpmu.config import GuestConfig
from vpmu.run import trace_drivers


@pytest.mark.parametrize("options, modules", [
    ({}, "arm_spe_pmu coresight_etm4x coresight_trbe"),
    ({"device": ["spe=off,coresight=etr"]},
     "coresight_etm4x coresight_funnel coresight_tmc"),
    ({"device": ["coresight=etr", "coresight=off"]}, "arm_spe_pmu"),
    ({"device": None}, ""), ({"accel": "kvm"}, ""), ({"arch": X86_64}, ""),
], ids=str)
def test_choice(options, modules):
    config = GuestConfig(["true"], **{"arch": AARCH64, **options})
    assert trace_drivers.wanted_by(config) == modules.split()
