# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest under KVM gets its PT from the host's, and libipt finds its path.

TCG has no VMX, so the emulated host is an AMD one with x-pt-on-amd.
"""

import secrets
import shutil

import pytest
from inner import Vm, migration_uri, refusal
from places import (EMULATED_X86, PARANOIA, UNPRIVILEGED, X86, altered,
                    essential, on, setting)
from support import bare, libipt, pt_guest, x86_program
from support.pt_guest import (BRANCHES, BUFFER, CR3_FILTER, FILTER, JOB,
                              KERNEL, REGION, REGIONS_PER_PMI, TOPA, TSC, USER)
from support.programs import compile_c
from support.qmp import wait_until
from support.vm import Operated
from vpmu.nested import linux
from vpmu.nested.hosts import Equipment
from vpmu.util import paths

PT_HOST = Equipment(device=("x-pt-on-amd=on", "pt=on"), trace_pmu="intel_pt")
ALL = USER | KERNEL | BRANCHES
LENGTH = 60000
# The guest, the program and the trace each fit in a part.
IMAGE, PART = 0x100000, 0x40000
# With it, the timer interrupts each run several times.
TIMER_HZ = 20000


def properties(host, pt="on"):
    return f"pt={pt}" + ",x-pt-on-amd=on" * host.is_emulated


def cpu(host):
    off = "svm=off" if host.is_emulated else "vmx=off,sgx=off"
    return f"{host.guest_cpu},{off}"


class Traced(Vm):
    def __init__(self, host, program, ctl, *arguments, wrapper=(), more="",
                 **job):
        self._folder = host.folder / secrets.token_hex(8)
        self._folder.mkdir()
        (self._folder / "job").write_bytes(pt_guest.job(program, ctl, **job))
        shutil.copy(program.file, self._folder / "code")
        super().__init__(
            host, properties(host) + more, "-no-shutdown", *arguments,
            "-device", f"loader,file={self._folder}/job,addr={JOB},"
            "force-raw=on",
            "-device", f"loader,file={self._folder}/code,force-raw=on,"
            f"addr={x86_program.CODE}",
            cpu=cpu(host), kernel=pt_guest.kernel(TIMER_HZ), boot=False,
            wrapper=wrapper)
        self.printed = ""

    def wait_for_halt(self):
        self("cont")
        self.printed = self._serial.readline().removesuffix("0\n")

    def finish(self):
        """The numbers on each line that the guest prints."""
        self("cont")
        self._serial.write("\n")
        self._serial.flush()
        while "done " not in self.printed:
            line = self._serial.readline()
            assert line, f"QEMU has ended, after:\n{self.printed}"
            self.printed += line
        lines = {name: [*map(int, numbers)] for name, *numbers
                 in map(str.split, bare.passed(self.printed))}
        self._save_ram()
        return lines

    def _save_ram(self):
        self.ram = self._folder / "ram"
        with self.ram.open("wb") as ram:
            for address in (IMAGE, x86_program.CODE, BUFFER):
                part = self._folder / str(address)
                self("pmemsave", val=address, size=PART, filename=str(part))
                ram.seek(address)
                ram.write(part.read_bytes())

    def trace(self, name="program"):
        self.lines = self.finish()
        return pt_guest.decode(self.ram, *self.lines[name])

    def unit(self):
        [unit] = self("query-vpmu-counters")[0]["traces"]
        return unit


def random_program(folder, seed, length=LENGTH):
    return x86_program.build(folder, seed, length, bare=True)


def check_whole(vm, trace):
    assert not trace.failures and not trace.positions_of("overflow")
    unit = vm.unit()
    assert unit["lost"] == unit["host"]["gaps"] == 0
    assert "trace-lost" not in vm.degradations()


@on(X86, PT_HOST)
@pytest.mark.parametrize("seed", [1, 2])
def test_trace_is_the_path_that_ran(host, tmp_path, seed):
    program = random_program(tmp_path, seed)
    with Traced(host, program, ALL | TSC) as vm:
        trace = vm.trace()
        check_whole(vm, trace)
        unit = vm.unit()
    assert trace.in_program == program.path
    assert unit["written"] == len(trace.data) < unit["host"]["read"]
    # The guest was interrupted, and never left the trace until the end.
    assert trace.positions_of("async_branch")
    assert trace.positions_of("enabled") == [0]

    packets = libipt.packets(trace.data)
    assert {name for name, _ in packets} - {"long_tnt"} == {
        "psb", "psbend", "tsc", "pip", "mode", "pge", "tnt", "tip", "fup",
        "pgd"}
    # Its one page table is in its image.
    [table] = {value for name, value in packets if name == "pip"}
    assert IMAGE <= table < JOB
    times = [value for name, value in packets if name == "tsc"]
    assert times == sorted(times) and len(set(times)) > 2
    assert times[0] in trace.times and times[-1] in trace.times


@on(X86, PT_HOST)
def test_trace_of_address_ranges(host, tmp_path):
    program = random_program(tmp_path, 3)
    ranges = program.functions[2:6:3]
    with Traced(host, program, ALL, more=",pt-host-ranges=on",
                ranges=[(FILTER, *ends) for ends in ranges]) as vm:
        trace = vm.trace()
        check_whole(vm, trace)
    assert trace.path and trace.path == [
        address for address in program.path
        if any(first <= address <= last for first, last in ranges)]


@on(X86, PT_HOST)
def test_trace_has_no_ranges_by_default(host, tmp_path):
    program = random_program(tmp_path, 3, LENGTH // 10)
    with Traced(host, program, ALL, "-d", "guest_errors", "-D",
                log := host.folder / secrets.token_hex(8),
                ranges=[(FILTER, *program.functions[2])]) as vm:
        vm("cont")
        wait_until(lambda: "invalid WRMSR, ECX=0x570" in log.read_text(),
                   "the refusal of a control that uses a range")


@on(X86, PT_HOST)
def test_trace_of_one_address_space(host, tmp_path):
    program = random_program(tmp_path, 4)
    with Traced(host, program, ALL | CR3_FILTER) as vm:
        trace = vm.trace()
        assert not pt_guest.decode(vm.ram, *vm.lines["elsewhere"]).path
    assert trace.in_program == program.path


@essential
@on(X86, PT_HOST)
def test_trace_through_a_table_interrupts(host, tmp_path):
    program = random_program(tmp_path, 5, 4 * LENGTH)
    with Traced(host, program, ALL | TOPA) as vm:
        trace = vm.trace()
        check_whole(vm, trace)
    assert trace.in_program == program.path
    [pmis] = vm.lines["pmis"]
    assert 1 <= pmis <= len(trace.data) // (REGION * REGIONS_PER_PMI)


@on(X86, PT_HOST)
def test_snapshot_holds_the_end_of_the_trace(host, tmp_path):
    size = 2 * REGION
    program = random_program(tmp_path, 6, 2 * LENGTH)
    with Traced(host, program, ALL, size=size) as vm:
        _, began, head, *rest = vm.finish()["program"]
        assert vm.unit()["written"] > 2 * size
        with vm.ram.open("r+b") as ram:
            ram.seek(BUFFER)
            ring = ram.read(size)
            ram.seek(BUFFER)
            ram.write(ring[head:] + ring[:head])
        path = pt_guest.decode(vm.ram, 0, began, size, *rest).in_program
    assert len(path) > 1000 and path == program.path[-len(path):]


def halting_midway(host, program, *arguments):
    return Traced(host, program, ALL | TSC, *arguments,
                  wait_at=len(program.halts) // 2 + 1)


@on(X86, PT_HOST)
def test_trace_across_a_migration(host, tmp_path):
    program = random_program(tmp_path, 7)
    with (halting_midway(host, program, "-m", "64M") as source,
          halting_midway(host, program, "-m", "64M",
                         "-incoming", "defer") as target):
        source.wait_for_halt()
        uri = migration_uri()
        target("migrate-incoming", uri=uri)
        source.migrate(uri)
        target.wait_for_state()
        assert target.unit()["written"] == source.unit()["written"]
        target.printed = source.printed
        trace = target.trace()
        check_whole(target, trace)
    assert trace.in_program == program.path


@on(X86, PT_HOST)
def test_lost_trace_is_reported(host, tmp_path):
    program = random_program(tmp_path, 8)
    done = program.halts[len(program.halts) // 2]
    with halting_midway(host, program) as vm:
        vm.wait_for_halt()
        vm("x-vpmu-inject", cpu_index=0, fault="overflow")
        vm.wait_for_degradation("trace-lost")
        trace = vm.trace()
        assert vm.unit()["host"]["gaps"] == 1
    [gap] = trace.positions_of("overflow")
    assert [address for address in trace.path[gap:]
            if address >= x86_program.CODE] == program.path[done:]


@on(X86, PT_HOST)
def test_reset_in_mid_trace_gives_all_back(host, tmp_path):
    def rings():
        return host.shell.run(f"cat /proc/{vm.pid}/maps").count("perf_event")

    with halting_midway(host, random_program(tmp_path, 9)) as vm:
        vm.wait_for_halt()
        vm("stop")
        before = rings()
        vm("system_reset")
        wait_until(lambda: vm.unit()["state"] == "off", "the reset")
        # That of the records, and that of the trace
        assert rings() == before - 2


@on(X86, PT_HOST)
def test_trace_is_called_experimental(host):
    with Vm(host, properties(host), cpu=cpu(host), boot=False) as vm:
        assert vm("query-vpmu")["source"] == "host"
        backing = vm.feature("pt")["host"]
    assert backing["pmus"] == ["intel_pt"]
    assert "emulated hosts only" in backing["caveat"]


def check_refused(host, cause, prefix="source=host", **options):
    """With `on` it does not start, and with `auto` it tells why."""
    options = {"cpu": cpu(host), **options}
    assert cause in refusal(host, f"{prefix},{properties(host)}", **options)
    with Vm(host, f"{prefix},{properties(host, 'auto')}", boot=False,
            **options) as vm:
        pt = vm.feature("pt")
    assert not pt["enabled"] and cause in pt["reason"]


@on(EMULATED_X86, PT_HOST)
def test_trace_is_refused_with_the_cause(host):
    check_refused(host, "would trace the emulator", accel="tcg")
    check_refused(host, "source=host for the host's own PT", "source=kvm")
    check_refused(host, "svm=off", cpu=f"{host.guest_cpu},+svm")
    check_refused(host, "sgx=off", cpu=f"{cpu(host)},+sgx,x-force-features=on")
    with setting(host, "/proc/sys/kernel/perf_event_mlock_kb", 4):
        check_refused(host, "ulimit -l",
                      wrapper=("prlimit", "--memlock=65536"))
    folder = "/sys/module/kvm_amd/parameters"
    with altered(host, f"mount -t tmpfs mock {folder} && echo N >{folder}/npt",
                 f"umount {folder}"):
        check_refused(host, "nested paging")
    folder = "/sys/module/kvm_intel/parameters"
    with altered(host, f"mount -t tmpfs mock /sys/module && mkdir -p {folder} "
                 f"&& echo 1 >{folder}/pt_mode", "umount /sys/module"):
        check_refused(host, "pt_mode=0")
    with setting(host, PARANOIA, 2):
        assert "perf_event_paranoid" in refusal(
            host, properties(host), cpu=cpu(host), wrapper=UNPRIVILEGED)


@on(EMULATED_X86, PT_HOST)
def test_trace_counts_toward_the_descriptors(host):
    limits = {}
    for setting_of_pt in ("off", "on"):
        with Vm(host, f"source=host,{properties(host, setting_of_pt)}",
                cpu=cpu(host), boot=False) as vm:
            limits[setting_of_pt] = vm("query-vpmu")["host"]["max-descriptors"]
    assert limits["on"] == limits["off"] + 1


@on(EMULATED_X86)
def test_trace_needs_the_hardware(host):
    check_refused(host, "the host has no intel_pt PMU")


@on(EMULATED_X86, PT_HOST)
def test_trace_rings_fit_the_locked_memory(host, tmp_path):
    limit = 700 * 1024
    with (setting(host, PARANOIA, 1),
          setting(host, "/proc/sys/kernel/perf_event_mlock_kb", 4)):
        program = random_program(tmp_path, 10, LENGTH // 10)
        with Traced(host, program, ALL, wrapper=(
                "prlimit", f"--memlock={limit}", *UNPRIVILEGED)) as vm:
            assert vm.feature("pt")["host"]["ring-size"] < limit
            trace = vm.trace()
            check_whole(vm, trace)
    assert trace.in_program == program.path


class Linux(Operated, linux.Linux):
    pass


@on(X86, PT_HOST)
def test_trace_of_a_linux_process(host, tmp_path):
    program = x86_program.build(tmp_path, 11, LENGTH)
    recorder = compile_c(host.arch, tmp_path / "record-pt", "-static",
                         paths.ROOT / "tests/guest/linux/x86/record-pt.c")
    with Linux(host, f"host,{properties(host)}", [program.file, recorder],
               ["-cpu", cpu(host)]) as vm:
        vm.boot()
        trace = bytes.fromhex(vm.shell.run(
            "./record-pt $(cat /sys/bus/event_source/devices/intel_pt/type) "
            f"./{program.file.name}"))
        assert "trace-lost" not in vm.degradations()
    # The code begins at the file's second page.
    path, _ = libipt.flow(trace,
                          [(program.file, 4096, PART, x86_program.CODE)])
    assert path == program.path
