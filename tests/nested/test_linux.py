# SPDX-License-Identifier: GPL-2.0-or-later
"""An unmodified Linux and its perf, under KVM on x86."""

import re
from contextlib import ExitStack
from pathlib import Path

import meanings
import perf_tool
import pytest
import workloads
from inner import migrate
from kernel_log import complaints
from places import X86, counted, needs_root, under_kvm
from support.qmp import wait_until
from support.vm import Operated
from vpmu.nested import linux, variants

_ROUNDS = {
    "mix": 300_007,
    "page-faults": 211,
    "system-calls": 10_007,
    "signals": 211,
    "strings": 101,
    "spin": 300_007,
    "until-told": 1,
}
# Four that differ, and that no fixed counter takes; from the manuals.
_FOUR = {
    "amd": {"rc0": meanings.EVERYTHING, "rc2": meanings.BRANCHES,
            "rd1": meanings.CONDITIONAL, "rc8": meanings.RETURNS},
    "intel": {"rc4": meanings.BRANCHES, "r20c4": meanings.TAKEN,
              "r81d0": meanings.LOADS, "r08c4": meanings.RETURNS},
}
_LONG_ROUNDS = 7_000_003

pytestmark = under_kvm(X86, group="linux")


class Vm(Operated, linux.Linux):
    pass


class Guest:
    """One Linux, in whichever QEMU has it now."""

    def __init__(self, host, source, resources):
        self._host, self._source, self._resources = host, source, resources
        self.loops = {name: self.build(name, rounds)
                      for name, rounds in _ROUNDS.items()}
        self.long_loop = self.build("mix", _LONG_ROUNDS)
        self._programs = [
            Path(loop.path) for loop in (*self.loops.values(), self.long_loop)]
        self._programs.append(
            workloads.build_c_program(host.arch, host.folder, "split"))
        self.vm = self.start_qemu()
        self.boot()

    @property
    def is_idle(self):
        """A test that fails may leave it otherwise."""
        return self.vm.shell.is_idle

    def build(self, name, rounds):
        return workloads.build_loop(self._host.arch, self._host.folder, name,
                                    rounds)

    def start_qemu(self, *arguments):
        return self._resources.enter_context(
            Vm(self._host, self._source, self._programs, arguments))

    def boot(self):
        self.vm.boot()
        self.boot_log = self.run("dmesg -c")

    def run(self, command):
        # perf colours what it prints to a terminal.
        output = re.sub(r"\033\[\d*m", "", self.vm.shell.run(command))
        print(f"$ {command}\n{output[-2000:]}")
        return output


@pytest.fixture(scope="module")
def boot():
    """Keeps one guest alive for as long as the tests ask for the same."""
    live = {}

    def guest_for(*key):
        if key not in live or not live[key].is_idle:
            live.clear()
            resources.close()
            live[key] = Guest(*key, resources)
        return live[key]

    with ExitStack() as resources:
        yield guest_for


@pytest.fixture
def guest(boot, host, source):
    guest = boot(host, source)
    yield guest
    if guest.is_idle:
        assert not complaints(guest.run("dmesg -c"))


def command(loop):
    return f"./{Path(loop.path).name}"


def known_events(host):
    if host.is_emulated:
        events = {**meanings.GENERIC, **meanings.MEMORY[host.vendor]}
        if variants.WATCHDOG in host.equipment.kernel_args:
            # They would need every counter.
            events.popitem()
        return events
    return {"instructions": meanings.EVERYTHING}


def expected(host, loop):
    return [counted(host, loop.listing.count(event))
            for event in known_events(host).values()]


def check_loop(host, guest, name):
    loop = guest.loops[name]
    assert perf_tool.values(guest, perf_tool.user_mode(known_events(host)),
                            command(loop)) == expected(host, loop)


def check_boot(guest):
    assert "PMU driver" in guest.boot_log
    assert not complaints(guest.boot_log)


def start_counting(host, guest):
    """Return once the guest's counters are running, as they will till told."""
    guest.vm.shell.begin(
        f"perf stat -x';' -e {perf_tool.user_mode(known_events(host))} "
        f"{command(guest.loops['until-told'])} 3>rounds; read -r _")
    wait_for_counts(guest.vm)


def wait_for_counts(vm):
    def values():
        return [counter["value"] for counter in vm.counters()
                if counter["state"] == "counting"]

    first = wait_until(values, "counters")
    wait_until(lambda: values() not in ([], first), "counts")


def test_driver_binds(guest):
    check_boot(guest)
    # Linux gives AMD's first version the number 0.
    version = int(re.search(r"version: +(\d+)", guest.boot_log.partition(
        "Performance Events")[2])[1])
    assert max(version, 1) == guest.vm("query-vpmu")["version"]


@pytest.mark.parametrize("name", ["mix", "page-faults", "system-calls",
                                  "signals", "strings"])
def test_loop_counts_exactly(host, guest, name):
    if name != "mix" and not host.is_emulated:
        pytest.skip("real counters differ on faults and system calls")
    check_loop(host, guest, name)


def test_privilege_levels(host, guest):
    loop = guest.loops["mix"]
    user, kernel, both = perf_tool.values(
        guest, "{instructions:u,instructions:k,instructions:uk}",
        command(loop))
    assert user == counted(host, loop.listing.count(meanings.EVERYTHING))
    assert 0 < kernel < user
    # The three are started and stopped one by one, in the kernel.
    assert user + kernel == pytest.approx(both, rel=0.01)


def test_perf_record_finds_the_hot_function(host, guest):
    perf_tool.record(guest, "-e instructions:u -c 200003",
                     f"./split-{host.arch.name} 3000000")
    shares = perf_tool.shares(guest)
    # Of 480 or more samples, each change of function may misplace one.
    margin = 2 if host.is_emulated else 10
    assert shares["three_quarters"] == pytest.approx(75, abs=margin)
    assert shares["one_quarter"] == pytest.approx(25, abs=margin)


def test_no_sample_is_lost(host, guest):
    period = 400_009
    loop = guest.loops["spin"]
    perf_tool.record(guest, f"-e instructions:u -c {period}", command(loop))
    assert len(perf_tool.script(guest, "ip")) == counted(
        host, loop.listing.count(meanings.EVERYTHING) // period)


@needs_root
def test_four_events_on_two_free_counters(host, guest, source):
    def count():
        counts = perf_tool.stat(guest, perf_tool.user_mode(events),
                                command(guest.long_loop))
        # The guest believes that it has all the counters that it needs.
        assert {each.percent_running for each in counts} == {100}
        return [each.value for each in counts]

    events = _FOUR[host.vendor]
    alone = count()
    assert alone == [counted(host, guest.long_loop.listing.count(event))
                     for event in events.values()]
    guest.vm.qmp.events.clear()
    with host.counters_left(2):
        crowded = count()
        guest.vm.wait_for_degradation(
            "multiplexed" if source == "host" else "too-few-counters")

    close = [value == pytest.approx(wanted, rel=0.1)
             for value, wanted in zip(crowded, alone)]
    # KVM's own PMU shows what the source "host" is for.
    assert sum(close) == 4 if source == "host" else sum(close) <= 2


def test_migration_in_mid_loop(host, guest):
    if host.is_emulated and host.linux_version >= (7, 0):
        pytest.skip("on this host a Linux guest stops answering once it has "
                    "migrated, with or without the device")
    start_counting(host, guest)
    target = guest.start_qemu("-incoming", "defer")
    migrate(guest.vm, target)
    guest.vm.close()
    guest.vm = target

    wait_for_counts(target)
    target.shell.tell()
    counts = [int(line.split(";")[0])
              for line in target.shell.finish().splitlines() if ";" in line]
    rounds = int(guest.run("od -An -td8 rounds"))
    assert counts == expected(host, guest.build("until-told", rounds))


def test_reset_in_mid_loop(host, guest):
    start_counting(host, guest)
    guest.vm("stop")
    guest.vm("system_reset")
    wait_until(lambda: guest.vm("query-status")["status"] == "prelaunch",
               "the reset")
    assert {(each["state"], each["value"])
            for each in guest.vm.counters()} == {("stopped", 0)}
    # Linux itself complains if it finds a counter enabled.
    guest.boot()
    check_boot(guest)
    check_loop(host, guest, "mix")
