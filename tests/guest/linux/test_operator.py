# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions, migration, resets and CPU hotplug, under a Linux guest."""

import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import meanings
import perf_tool
import workloads
from kernel_log import complaints
from machines import ARM_MAX, ROME, SAPPHIRE, SKYLAKE
from operated_guest import OperatedGuest
from support import host_perf
from support.programs import compile_c
from support.qmp import Qmp, wait_until
from vpmu.config import GuestConfig
from vpmu.guest import Guest, GuestError
from vpmu.image import kernel

ONLINE = "/sys/devices/system/cpu/cpu1/online"


def on_models(*models):
    """Each test boots its own guest, so the default run takes one model."""
    return pytest.mark.parametrize("model", [
        pytest.param(model, id=model.name,
                     marks=[pytest.mark.extended] * (model != models[0]))
        for model in models])


each_vendor = on_models(SAPPHIRE, ROME, ARM_MAX)
each_arch = on_models(SKYLAKE, ARM_MAX)


def check_exact_loop(guest, cpu=0):
    loop = workloads.loop(guest, "mix", 10007)
    output = guest.run(f"taskset -c {cpu} perf stat -x';' -e instructions:u "
                       f"{loop.path}")
    assert int(output.split(";")[0]) == loop.listing.count(meanings.EVERYTHING)
    assert not complaints(guest.new_log())


@each_arch
def test_session_names_the_hot_kernel_function(model, tmp_path):
    data = str(tmp_path / "perf.data")
    with closing(OperatedGuest(model, tmp_path)) as guest:
        guest.run(f"cat /proc/kallsyms >{tmp_path}/kallsyms")
        guest.start_session("s", {"name": "instructions", "period": 100003},
                            file=data)
        # Linux makes random bytes with ChaCha.
        guest.run("dd if=/dev/urandom of=/dev/null bs=1M count=16")
        event = guest.stop_session("s")

    def hottest(*options):
        return host_perf.perf("report", "-i", data, "--stdio", "-q", "--sort",
                              "symbol", *options).split()[:3]

    share, _, symbol = hottest(f"--kallsyms={tmp_path}/kallsyms")
    assert symbol == "chacha_permute" and float(share.rstrip("%")) > 40
    # Without the guest's symbols, perf must not fall back on the host's.
    assert hottest()[2].startswith("0xffff")
    assert len(host_perf.script(data, "ip")) == event["total"] // 100003


@each_vendor
def test_session_beside_the_guests_perf(model, tmp_path):
    """The session's count for one process is found among its samples."""
    data = str(tmp_path / "session.data")
    with closing(OperatedGuest(model, tmp_path)) as guest:
        loop = workloads.loop(guest, "mix", 10007)
        length = loop.listing.count(meanings.EVERYTHING)
        guest.start_session("s", {"name": "instructions:u", "period": 1009},
                            file=data, **{"buffer-size": 1 << 26})
        perf_tool.record(guest, "-e instructions:u -c 997", loop.path)
        guest.stop_session("s")
        assert len(perf_tool.script(guest, "ip")) == length // 997
        assert not complaints(guest.new_log())

    # Debian's programs are position-independent, and lie far above the loop.
    samples = host_perf.script(data, "comm,ip")
    spaces = [space for space, ip in samples if int(ip, 16) in loop.addresses]
    assert len(set(spaces)) == 1
    assert len(spaces) in (length // 1009, length // 1009 + 1)


@each_vendor
def test_migration_in_mid_loop(model, tmp_path):
    period = 10_000_019
    with closing(OperatedGuest(model, tmp_path)) as guest:
        loop = workloads.loop(guest, "spin", 500_000_000)
        length = loop.listing.count(meanings.EVERYTHING)
        # A mounted share blocks migration.
        guest.run("umount --all --lazy --types 9p,virtiofs")

        guest.start_session("s", {"name": "instructions:u"})
        # A perf that is preempted as it empties its buffer can write samples
        # twice. This one is never half full, so perf reads it only at the end.
        guest.finish_with(
            f"{perf_tool.RECORD} -q -m 256 -e instructions:u -c {period} "
            f"{loop.path} && echo $(perf script -F ip) && dmesg --notime")
        wait_until(lambda: guest.first_event("s")["total"] > length // 10,
                   "the loop")
        guest.qmp("stop")
        assert guest.first_event("s")["total"] < length
        guest.migrate()
        guest.qmp("cont")

        samples, *log = guest.last_output().splitlines()

    # One instruction too few or too many would shift all later samples.
    parts = [instruction.part for instruction in loop.listing.instructions]
    first, size = parts.index("each_round"), parts.count("each_round")
    before = sum("never" not in instruction.marks
                 for instruction in loop.listing.instructions[:first])
    assert [int(ip, 16) for ip in samples.split()] == [
        loop.addresses[first + (count - before) % size]
        for count in range(period, length, period)]
    assert not complaints("\n".join(log))


@each_vendor
def test_reset_during_perf_record(model, tmp_path):
    loop = workloads.loop(SimpleNamespace(machine=model, folder=tmp_path,
                                          install=str), "mix", 10007)
    config = GuestConfig(
        ["sh", "-c", "mkdir booted 2>/dev/null && "
         "perf record -a -o /tmp/data -c 100003 -e cycles,branches "
         "yes >/dev/null; "
         f"perf stat -x';' -e instructions:u {loop.path} 2>&1; dmesg -t"],
        arch=model.arch, cpu=model.cpu, cwd=tmp_path, host_files="none",
        timeout=600, qmp=tmp_path / "qmp",
        qemu_args=("-action", "reboot=reset"))
    with Guest(config) as guest:
        qmp = Qmp(config.qmp).execute
        wait_until(lambda: any(
            counter["overflows"] > 100 for counter in
            qmp("query-vpmu-counters")[0]["counters"]), "samples")
        qmp("system_reset")
        count, log = guest.stdout.read().decode().split("\n", 1)

    assert int(count.split(";")[0]) == loop.listing.count(meanings.EVERYTHING)
    assert "PMU driver" in log and not complaints(log)


@each_arch
def test_cpu_off_and_on(model, tmp_path):
    with closing(OperatedGuest(replace(model, vcpus=2), tmp_path)) as guest:
        guest.run(f"perf record -a -c 100003 sh -c "
                  f"'echo 0 >{ONLINE}; echo 1 >{ONLINE}'")
        check_exact_loop(guest, cpu=1)


def test_cpu_unplug_and_hotplug(tmp_path):
    def bring_online():
        return guest.attempt(f"echo 1 >{ONLINE}").returncode == 0

    def counters():
        return guest.qmp("query-vpmu-counters")

    # Under TCG, Linux takes only CPUs that were there when it booted.
    # And TCG uses up one of `maxcpus` for each CPU that is ever plugged.
    with closing(OperatedGuest(replace(ROME, vcpus=2), tmp_path,
                               "-smp", "maxcpus=4")) as guest:
        guest.start_session("s", {"name": "instructions", "period": 100003},
                            file=str(tmp_path / "perf.data"))
        totals = [0]
        for _ in range(2):
            check_exact_loop(guest, cpu=1)
            [slot] = [slot for slot in guest.qmp("query-hotpluggable-cpus")
                      if slot["props"]["core-id"] == 1]
            guest.qmp("device_del", {"id": slot["qom-path"]})
            wait_until(lambda: len(counters()) == 1, "the guest to eject it")
            totals.append(guest.first_event("s")["cpus"][1]["value"])

            guest.qmp("device_add", {"driver": slot["type"], **slot["props"]})
            assert {(counter["value"], counter["time-enabled"])
                    for counter in counters()[1]["counters"]} == {(0, 0)}
            wait_until(bring_online, "the guest to see it")
        assert totals[0] < totals[1] < totals[2]
        samples = guest.stop_session("s")["samples"]
    assert len(host_perf.script(tmp_path / "perf.data", "cpu")) == samples


# Debian's arm64 kernel lacks kexec_file_load.
@on_models(SAPPHIRE, ROME)
def test_kexec_during_perf_record(model, tmp_path):
    arch = model.arch
    [image] = kernel.debian_kernel(arch).image.parent.glob("boot/vmlinuz-*")
    shutil.copy(image, tmp_path / "kernel")
    compile_c(arch, tmp_path / "kexec", "-static",
              Path(__file__).with_name("kexec.c"))
    config = GuestConfig(
        ["perf", "record", "-a", "-c", "100003", "-o", "/tmp/perf.data",
         "./kexec", "kernel", f"console={arch.console} panic=-1 "
         "mitigations=off"],
        arch=arch, cpu=model.cpu, cwd=tmp_path, host_files="none", timeout=600,
        console_log=tmp_path / "console")
    # The second kernel has no root, but it sets up its PMU before it looks.
    with Guest(config) as guest, pytest.raises(GuestError, match="mount root"):
        guest.wait()

    _, _, second_boot = config.console_log.read_text().split("Linux version")
    second_boot = second_boot[:second_boot.index("Kernel panic")]
    assert "PMU driver" in second_boot
    assert not complaints(re.sub(r"(?m)^\[.*?\] ", "", second_boot))
