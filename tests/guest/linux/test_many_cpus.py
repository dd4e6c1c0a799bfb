# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux on 64 vCPUs. tests/safety has their exact counts, on bare metal."""

from contextlib import closing

import pytest

from machines import N1, SAPPHIRE
from vpmu.config import GuestConfig
from vpmu.guest import Guest

CPUS = 64
COMMAND = ("perf stat --log-fd 1 -a -A -x, -e instructions:u,branches:u sh -c "
           f"'for cpu in $(seq 0 {CPUS - 1}); do taskset -c $cpu true; done'")


@pytest.mark.extended
@pytest.mark.parametrize("model", [SAPPHIRE, N1], ids=lambda model: model.name)
def test_each_cpu_counts(model, tmp_path):
    with closing(Guest(GuestConfig(
            ["sh", "-c", COMMAND], arch=model.arch, cpu=model.cpu, vcpus=CPUS,
            cwd=tmp_path, host_files="none", timeout=900))) as guest:
        report = guest.stdout.read().decode()
    counts = {(cpu, event): int(count) for cpu, count, _, event, *_
              in (line.split(",") for line in report.splitlines())}
    assert len(counts) == 2 * CPUS, report
    for cpu in (f"CPU{number}" for number in range(CPUS)):
        assert counts[cpu, "instructions:u"] > counts[cpu, "branches:u"] > 0
