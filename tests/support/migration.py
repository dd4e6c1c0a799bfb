# SPDX-License-Identifier: GPL-2.0-or-later
"""Moving the guest of one Vm to another."""

from .vm import Vm


def receiver(arch, *arguments, **options):
    return Vm(arch, "-incoming", "defer", *arguments, boot=False, **options)


def migrate(source, target, tmp_path, live):
    if live:
        target("migrate-incoming", uri=f"unix:{tmp_path}/socket")
        source.migrate(f"unix:{tmp_path}/socket")
    else:
        source.migrate(f"file:{tmp_path}/state")
        target("migrate-incoming", uri=f"file:{tmp_path}/state")
    target.wait_for_state()
    assert target("query-vpmu") == source("query-vpmu")
    assert target("query-vpmu-counters") == source("query-vpmu-counters")
    target("cont")
