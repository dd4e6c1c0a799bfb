# SPDX-License-Identifier: GPL-2.0-or-later
"""SPE with source=host: the host's records, mapped back to a guest of TCG.

Walker.sort() checks the addresses, level and context of every record.
"""

import base64
import re
from dataclasses import replace

import pytest
import workloads
from inner import migrate
from places import (ARM, EMULATED_ARM, PARANOIA, UNPRIVILEGED, essential,
                    needs_linux, on, setting)
from spe_walker import (ACCESSES, CX, EL0, EL1, INTERVAL, JITTER, KERNEL, LOAD,
                        LOAD_ACQUIRE, RAM, RECORD, STORE, Walk, Walker)
from support.qmp import wait_until
from vpmu.check.trial import Refusal
from vpmu.nested.hosts import Equipment
from vpmu.nested.linux import Linux

WITH_SPE = Equipment(device=("spe-units=2", "coresight=off"), vcpus=2,
                     machine="gic-version=3", kvm=False, trace_pmu="arm_spe_*")
with_spe = on(ARM, WITH_SPE)
with_emulated_spe = on(EMULATED_ARM, WITH_SPE)

# PMSFCR_EL1
BY_EVENT, BY_TYPE, BY_LATENCY = 1, 2, 4
BRANCHES, LOADS, STORES = 1 << 16, 1 << 17, 1 << 18
# PMBSR_EL1
FULL, COLLISION, SERVICE = 1, 1 << 16, 1 << 17
RETIRED, L1D_ACCESS, L1D_REFILL, TLB_ACCESS = 2, 4, 8, 16

FIRST, SECOND = Walk(), Walk(half=1)


@pytest.fixture(scope="module")
def walkers():
    live = {}
    yield live
    for walker in live.values():
        walker.close()


@pytest.fixture
def vm(host, walkers, request):
    """Tests share it for as long as they pass."""
    failures = request.session.testsfailed
    if host not in walkers:
        walkers[host] = Walker(host)
    yield walkers[host]
    if request.session.testsfailed > failures:
        walkers.pop(host).close()


def about(accesses, interval=INTERVAL):
    """Each is one operation of the host. Jitter adds 128 on average.

    The margin is five standard deviations.
    """
    mean = accesses / (interval + 128)
    return pytest.approx(mean, abs=5 * mean ** 0.5)


def long_interval(host):
    """So long that the buffer lasts, however fast the host."""
    return INTERVAL << (2 if host.is_emulated else 9) | JITTER


def operations(records):
    return {record.operation for record in records}


@with_spe
def test_thread_moves_between_the_units(host):
    """A unit samples only its own CPUs, so each must add records."""
    cpus = host.shell.run(
        "cat /sys/bus/event_source/devices/arm_spe_*/cpumask").split()
    assert len(cpus) == 2 or not host.is_emulated
    with Walker(host) as vm:
        assert len(vm.feature("spe")["host"]["pmus"]) == len(cpus)
        thread = vm("query-cpus-fast")[0]["thread-id"]
        vm.set(pmsirr=long_interval(host))
        vm.guest("u", FIRST)
        for unit in 2 * cpus:
            host.shell.run(f"taskset -pc {unit} {thread}")
            before = vm.trace()["written"]
            wait_until(lambda: vm.trace()["written"] > before + 30 * RECORD,
                       f"records from CPUs {unit}")
        [records] = vm.sort(vm.go_on(), FIRST)
        trace = vm.trace()
    assert operations(records) == {LOAD, LOAD_ACQUIRE, STORE}
    assert trace["written"] == len(records) * RECORD
    assert trace["lost"] == trace["host"]["gaps"] == 0


@essential
@with_spe
def test_each_access_is_sampled_at_the_guests_interval(vm):
    for interval in (INTERVAL, 4 * INTERVAL):
        first, second = vm.profile(pmsirr=interval | JITTER, rounds=2)
        assert len(first + second) == about(4 * 3 * ACCESSES, interval)
    assert vm.fact("pmbsr") == 0


@with_spe
def test_qmp_counts_what_is_dropped(vm):
    before = vm.trace()
    first, second = vm.profile()
    after = vm.trace()
    read, dropped = (after["host"][name] - before["host"][name]
                     for name in ("read", "dropped"))
    assert after["written"] - before["written"] == len(first + second) * RECORD
    # Before each access, translated code reads TCG's TLB three times.
    assert dropped > 2 * len(first + second) > 0
    if vm.host.is_emulated:
        # The guest's C code adds a few that are neither kept nor dropped.
        assert 0 <= read // RECORD - dropped - len(first + second) < 5


@with_emulated_spe
def test_measurements_are_the_hosts(vm):
    """Those of docs/spe.rst. The region fits the host's L2 but not its L1."""
    vm.profile()
    records, _ = vm.profile()
    hit = RETIRED | TLB_ACCESS | L1D_ACCESS
    expected = {LOAD: (48, hit | L1D_REFILL | 1 << 8, 0x8),
                LOAD_ACQUIRE: (32, hit, 0x0), STORE: (32, hit, None)}
    for operation, values in expected.items():
        found = [(record.latency, record.events, record.source)
                 for record in records if record.operation == operation]
        # The first in each page also misses the TLB.
        assert found.count(values) > 0.7 * len(found) > 0


@with_spe
def test_timestamps_are_the_guests_at_the_sample(vm):
    first, second = vm.profile()
    started, turned, ended = map(vm.fact, ("started", "turned", "ended"))
    margin = (ended - started) // 100
    assert all(started <= record.timestamp <= turned + margin
               for record in first)
    assert all(turned - margin <= record.timestamp <= ended
               for record in second)
    assert len({record.timestamp for record in first}) > len(first) / 2


@with_spe
def test_packets_that_the_guest_has_not_enabled(vm):
    records, _ = vm.profile(pmscr=EL0)
    assert {(record.physical, record.context, record.timestamp)
            for record in records} == {(None, None, None)}
    records, _ = vm.profile()
    assert not any(None in (record.physical, record.context, record.timestamp)
                   for record in records)


@with_spe
@pytest.mark.parametrize("second", [
    Walk(half=1, context=2),
    Walk(code_view=4, data_view=4, half=1, space=1),
], ids=["context", "address-space"])
def test_switch_between_sample_and_drain(vm, second):
    for records in vm.profile(FIRST, second, rounds=2):
        assert len(records) == about(2 * 3 * ACCESSES)


@with_spe
@pytest.mark.parametrize("second", [
    Walk(code_view=3, half=1), Walk(data_view=3, half=1),
], ids=["code", "data"])
def test_alias_is_never_guessed(vm, second):
    """A guess would give one walk the other's view, which sort() refuses."""
    records = vm.profile(FIRST, second, rounds=3)
    # With no signal from its ring, a host's batch spans both walks.
    assert all(records) if vm.host.linux_version >= (6, 10) else any(records)
    # Once it is out of use, it costs no more records.
    first, second = vm.profile()
    assert len(first + second) == about(2 * 3 * ACCESSES)


@with_spe
def test_filter_by_level(vm):
    kernel = Walk(code_view=KERNEL, data_view=KERNEL, half=1, context=2)
    user, none = vm.profile(FIRST, kernel, pmscr=EL0 | CX)
    assert len(user) == about(3 * ACCESSES) and not none
    none, records = vm.profile(replace(FIRST, context=2), kernel, pmscr=EL1)
    assert not none
    records, _ = vm.profile(kernel, replace(kernel, half=0), pmscr=EL1 | CX)
    assert len(records) == about(3 * ACCESSES)


@with_spe
@pytest.mark.parametrize("types, expected", [
    (LOADS, {LOAD, LOAD_ACQUIRE}), (STORES, {STORE}), (BRANCHES, set()),
], ids=["loads", "stores", "branches"])
def test_filter_by_type(vm, types, expected):
    first, second = vm.profile(pmsfcr=BY_TYPE | types)
    assert operations(first + second) == expected
    assert len(first + second) == about(2 * len(expected) * ACCESSES)


@with_spe
def test_filters_by_latency_and_event(vm):
    everything = sum(vm.profile(), [])
    least = min(record.latency for record in everything) + 1
    slow = sum(vm.profile(pmsfcr=BY_LATENCY, pmslatfr=least), [])
    assert min(record.latency for record in slow) >= least
    refills = sum(vm.profile(pmsfcr=BY_EVENT, pmsevfr=L1D_REFILL), [])
    assert all(record.events & L1D_REFILL for record in refills)
    if vm.host.is_emulated:
        # Only the first access to a line misses, unless an interrupt of the
        # host's evicts the line before the next.
        assert sum(record.operation != LOAD for record in refills) <= 2
        assert len(refills) == about(2 * ACCESSES)


@with_spe
@pytest.mark.parametrize("barrier", [1, 0], ids=["psb-csync", "pmblimitr"])
def test_records_are_in_memory_after(vm, barrier):
    vm.set()
    for _ in range(3):
        assert vm.guest("m", FIRST, barrier) == vm.guest("e") > 0


@with_spe
def test_host_signals_a_guest_that_spins(vm):
    needs_linux(vm.host, (6, 10), "an AUX ring sends no signal")
    gaps = vm.trace()["host"]["gaps"]
    vm.set(pmscr=EL1, size=1024 * RECORD)
    assert vm.guest("p") == 1024
    assert vm.trace()["host"]["gaps"] == gaps


@with_spe
def test_shortest_interval(vm):
    """The host allows nothing under its own least, which is 4096 at most."""
    least = int(vm.host.shell.run(
        "cat /sys/bus/event_source/devices/arm_spe_0/caps/min_interval"))
    first, second = vm.profile(pmsirr=JITTER)
    assert len(first + second) == about(2 * 3 * ACCESSES, least)
    # It offers an interval of 4096, and does not claim to pick instructions.
    assert vm.fact("pmsidr") & 0xf08 == 0x800


@with_spe
def test_full_buffer(host):
    with Walker(host) as vm:
        first, second = vm.profile(size=4096)
        assert len(first + second) == 4096 // RECORD
        trace = vm.trace()
        assert trace["state"] == "stopped" and trace["written"] == 4096
        # The rest of the host's batch is lost, and the guest is told.
        assert vm.fact("pmbsr") == (SERVICE | FULL |
                                    (COLLISION if trace["lost"] else 0))
        assert vm.guest("i")
        assert len(sum(vm.profile(), [])) == about(2 * 3 * ACCESSES)
        assert not vm.guest("i")


@with_spe
def test_translated_code_is_flushed(host):
    with Walker(host, accel="tcg,tb-size=1") as vm:
        records, _ = vm.profile(FIRST, Walk(fills=True), rounds=2)
        assert int(re.search(r"TB flush count +(\d+)", vm.hmp("info jit"))[1])
        assert len(records) == about(2 * 3 * ACCESSES)


@with_spe
def test_migration_and_reset(host):
    with (Walker(host) as source,
          Walker(host, "-incoming", "defer", boot=False) as target):
        source.set(pmsirr=long_interval(host))
        source.guest("u", FIRST)
        wait_until(lambda: source.trace()["written"], "a record")
        migrate(source, target)
        before = source.trace()["written"]
        wait_until(lambda: target.trace()["written"] > before, "another")
        assert target.perf_events()
        [records] = target.sort(target.go_on(), FIRST)
        assert len(records) * RECORD == target.trace()["written"]

        target("system_reset")
        target.answer()
        assert not target.perf_events()
        assert target.trace() == {
            "unit": "spe", "state": "off", "written": 0, "lost": 0,
            "host": {"read": 0, "gaps": 0, "dropped": 0}}
        assert len(sum(target.profile(), [])) == about(2 * 3 * ACCESSES)


def check_perf_record(host, linux, program):
    """Each of the program's two walks makes 4 Mi loads from its variable."""
    linux.shell.run("perf record --no-buildid --no-buildid-cache -m 8,64 "
                    "--no-bpf-event -e arm_spe_0/jitter,pa_enable/ "
                    f"./{program.name}")
    (host.folder / "spe.data").write_bytes(
        base64.b64decode(linux.shell.run("/busybox base64 perf.data")))
    samples = [[int(word, 16) for word in line.split()]
               for line in host.shell.run(
                   "perf script -f -i spe.data --itrace=M "
                   "-F addr,ip,phys_addr 2>/dev/null").splitlines()]
    rows = re.findall(r"(\w+) (\w+) \w (\w+)",
                      host.shell.run(f"nm -S {program}"))
    symbols = {name: range(int(start, 16), int(start, 16) + int(size, 16))
               for start, size, name in rows}

    for name in "hot", "cold":
        found = [address for address, ip, _ in samples
                 if ip in symbols[f"walk_{name}"]]
        assert len(found) == about(4 << 20)
        assert all(address in symbols[name] for address in found)
    assert any(ip >> 63 for _, ip, _ in samples)
    for address, _, physical in samples:
        assert 0 <= physical - RAM < 256 << 20
        assert (physical - address) % 4096 == 0


@pytest.mark.extended
@with_spe
def test_linux_and_its_perf(host):
    program = workloads.build_c_program(host.arch, host.folder,
                                        "variable-walks")
    with Linux(host, "host,spe=on", [program]) as linux:
        linux.boot()
        check_perf_record(host, linux, program)


@with_emulated_spe
def test_no_privilege(host):
    with setting(host, PARANOIA, 3):
        with pytest.raises(Refusal, match="perf_event_paranoid"):
            Walker(host, wrapper=UNPRIVILEGED, boot=False).close()
    with (setting(host, PARANOIA, 2),
          Walker(host, wrapper=UNPRIVILEGED) as vm):
        with setting(host, PARANOIA, 3):
            assert vm.profile() == [[], []]
        assert vm.fact("pmbsr") == COLLISION and vm.trace()["host"]["gaps"]
        vm.wait_for_degradation("trace-lost")
        assert len(sum(vm.profile(), [])) == about(2 * 3 * ACCESSES)


def refuses(host, words, source, **options):
    with pytest.raises(Refusal, match=f"spe cannot be on: .*{words}"):
        Walker(host, properties=f"{source},spe=on", boot=False,
               **options).close()
    with Walker(host, properties=source, boot=False, **options) as vm:
        assert not vm.feature("spe")["enabled"]
        assert words in vm.feature("spe")["reason"]


@with_emulated_spe
def test_no_locked_memory(host):
    """There is enough for the counters."""
    with setting(host, "/proc/sys/kernel/perf_event_mlock_kb", 0):
        refuses(host, "raise ulimit -l", "source=host",
                wrapper=("prlimit", f"--memlock={128 << 10}", *UNPRIVILEGED))


@on(EMULATED_ARM)
def test_no_hardware(host):
    refuses(host, "the host has no arm_spe_", "source=host")


@on(ARM)
def test_under_kvm(host):
    refuses(host, "KVM hides guests from SPE", "source=auto", accel="kvm")
