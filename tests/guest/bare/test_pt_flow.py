# SPDX-License-Identifier: GPL-2.0-or-later
"""libipt finds the path that ran in the traces of a bare machine."""

from collections import Counter

import pytest
from support import bare, libipt, pt_guest, x86_program
from support.bare import TCG_MODES, loop_names
from support.pt_guest import (BRANCHES, CR3_FILTER, CYC, ERROR, FILTER, JOB,
                              KERNEL, NO_RETURN_COMPRESSION, PASSES, RAM, STOP,
                              STOPPED, TIMED, TSC, USER, WAIT_AT)
from support.qmp import QmpError, wait_until
from support.vm import Vm
from vpmu.arch import X86_64

LENGTH = 60000
# libipt wants a packet from each INTO, but one that does not trap has none.
UNDECODABLE = "overflow_trap"
WRMSR = b"\x0f\x30"


class Traced(Vm):
    """A machine whose RAM is a file, which holds its job and its trace."""

    def __init__(self, folder, *arguments):
        folder.mkdir(exist_ok=True)
        self._ram = folder / "ram"
        # Of the line that the guest is printing.
        self._begun = ""
        super().__init__(
            X86_64, "-object", f"memory-backend-file,id=ram,size={RAM},"
            f"mem-path={self._ram},share=on", "-machine", "memory-backend=ram",
            *arguments, boot=False, kernel=pt_guest.kernel())

    def read(self, address, size):
        with self._ram.open("rb") as ram:
            ram.seek(address)
            return ram.read(size)

    def _write(self, address, data):
        with self._ram.open("r+b") as ram:
            ram.seek(address)
            ram.write(data)

    def start(self, program, ctl, **options):
        self._write(JOB, pt_guest.job(program, ctl, **options))
        if program:
            self._write(x86_program.CODE, program.file.read_bytes())
        self("cont")

    def wait_for_halt(self):
        self._begun = self._serial.readline().removesuffix("0\n")

    def take_over(self, source):
        self._begun = source._begun
        self("cont")

    def traces(self):
        self._write(WAIT_AT, bytes(8))
        lines = bare.passed(self._begun + self.last_words())
        self.wait_for_exit()
        return {name: pt_guest.decode(self._ram, *map(int, numbers))
                for name, *numbers in map(str.split, lines)
                if name != UNDECODABLE}

    def unit(self):
        [unit] = self("query-vpmu-counters")[0]["traces"]
        return unit


def random_program(folder, seed):
    return x86_program.build(folder, seed, LENGTH, bare=True)


def traces_of(folder, program, ctl, *arguments, **job):
    with Traced(folder, *arguments) as vm:
        vm.start(program, ctl, **job)
        return vm.traces()


def trace_of(*arguments, **job):
    return traces_of(*arguments, **job)["program"]


def check_count(trace, ctl, breakpoints=0):
    """In the kernel, the counter runs between the inner two of four WRMSRs.

    INT3 is counted, but shows in a trace as an exception.
    """
    if not ctl & KERNEL:
        assert len(trace.path) + breakpoints == trace.counted
        return
    first, *_, last, _ = [position for position, address in
                          enumerate(trace.path) if address == trace.path[-1]]
    assert last - first + breakpoints == trace.counted


@pytest.mark.parametrize("seed, ctl", enumerate([
    USER, USER | TSC, USER | TIMED, USER | NO_RETURN_COMPRESSION,
    USER | TIMED | CYC, USER | KERNEL, USER | KERNEL | TIMED,
    USER | KERNEL | TIMED | CYC | 4 << 19, USER | KERNEL | 5 << 24,
    USER | KERNEL | NO_RETURN_COMPRESSION | CYC]))
def test_random_program(tmp_path, seed, ctl):
    program = random_program(tmp_path, seed)
    trace = trace_of(tmp_path, program, ctl | BRANCHES)
    assert trace.in_program == program.path
    check_count(trace, ctl)


@pytest.mark.parametrize("mode", TCG_MODES)
@pytest.mark.parametrize("ctl, period", [(USER, 0), (USER | KERNEL, 7)],
                         ids=["user", "all-sampled"])
def test_each_way_out_of_a_block(tmp_path, mode, ctl, period):
    traces = traces_of(tmp_path, None, ctl | BRANCHES, *TCG_MODES[mode],
                       period=period)
    assert set(traces) == loop_names(X86_64) - {UNDECODABLE}
    for name, trace in traces.items():
        print(name)
        check_count(trace, ctl, PASSES * (name == "software_interrupts"))


def test_kernel_alone(tmp_path):
    trace = trace_of(tmp_path, random_program(tmp_path, 10), KERNEL | BRANCHES)
    assert not trace.in_program
    check_count(trace, KERNEL)


@pytest.mark.parametrize("seed, ctl", [(11, USER), (12, USER | KERNEL)])
def test_address_filters(tmp_path, seed, ctl):
    program = random_program(tmp_path, seed)
    ranges = program.functions[2::3]
    trace = trace_of(tmp_path, program, ctl | BRANCHES,
                     ranges=[(FILTER, *ends) for ends in ranges])
    assert trace.path and trace.path == [
        address for address in program.path
        if any(first <= address <= last for first, last in ranges)]


def test_stop_at_an_address(tmp_path):
    program = random_program(tmp_path, 13)
    first, last = program.functions[-1]
    trace = trace_of(tmp_path, program, USER | BRANCHES,
                     ranges=[(STOP, first, last)])
    assert trace.path == program.path[:program.path.index(first)]
    assert trace.events[-1].name == "stop" and trace.failures == STOPPED


def test_cr3_filter(tmp_path):
    program = random_program(tmp_path, 14)
    traces = traces_of(tmp_path, program,
                       USER | KERNEL | CR3_FILTER | BRANCHES)
    assert not traces["elsewhere"].path
    # Two NOPs, and the write that leaves.
    assert len(traces["switching"].path) == 3
    assert traces["program"].in_program == program.path


@pytest.mark.parametrize("ctl, packets", [
    (USER, set()),
    (USER | TSC, {"tsc"}),
    (KERNEL | TIMED | CYC, {"pip", "tsc", "tma", "mtc", "cyc"}),
    (USER | BRANCHES, {"mode", "pge", "tnt", "tip", "fup", "pgd"}),
])
def test_packets_are_those_asked_for(tmp_path, ctl, packets):
    trace = trace_of(tmp_path, random_program(tmp_path, 15), ctl,
                     *TCG_MODES["icount"])
    assert {name for name, _ in libipt.packets(trace.data)} == {
        "psb", "cbr", "psbend", *packets}


def test_returns_are_compressed(tmp_path):
    def targets(ctl):
        trace = trace_of(tmp_path / str(ctl), program, ctl | 5 << 24,
                         *TCG_MODES["icount"])
        return Counter(name for name, _ in libipt.packets(trace.data))["tip"]

    program = random_program(tmp_path, 16)
    saved = (targets(USER | BRANCHES | NO_RETURN_COMPRESSION) -
             targets(USER | BRANCHES))
    assert 0.5 < saved / len(program.branches("return")) < 1


def test_time_is_the_guests(tmp_path):
    trace = trace_of(tmp_path, random_program(tmp_path, 17),
                     USER | KERNEL | TIMED | BRANCHES)
    times = [event.tsc for event in trace.events]
    assert times == sorted(times) and times[0] < times[-1]
    assert times[0] in trace.times and times[-1] in trace.times


def test_cycles_are_instructions(tmp_path):
    trace = trace_of(tmp_path, random_program(tmp_path, 18),
                     USER | KERNEL | CYC | BRANCHES)
    assert sum(value for name, value in libipt.packets(trace.data)
               if name == "cyc") == len(trace.path)


def start_and_wait(vm, program):
    """Returns how much of the path has run."""
    middle = len(program.halts) // 2
    vm.start(program, USER | KERNEL | TIMED | BRANCHES, wait_at=middle + 1)
    vm.wait_for_halt()
    return program.halts[middle]


def test_migration(tmp_path):
    program = random_program(tmp_path, 19)
    with (Traced(tmp_path / "source") as source,
          Traced(tmp_path / "target", "-incoming", "defer") as target):
        start_and_wait(source, program)
        target("migrate-incoming", uri=f"unix:{tmp_path}/socket")
        source.migrate(f"unix:{tmp_path}/socket")
        target.wait_for_state()
        assert target.unit() == source.unit()
        target.take_over(source)
        trace = target.traces()["program"]
    assert trace.in_program == program.path
    check_count(trace, KERNEL)


def test_injected_overflow(tmp_path):
    program = random_program(tmp_path, 20)
    with Traced(tmp_path) as vm:
        done = start_and_wait(vm, program)
        vm("x-vpmu-inject", cpu_index=0, fault="overflow")
        vm.wait_for_degradation("trace-lost")
        assert vm.unit()["state"] == "tracing"
        trace = vm.traces()["program"]

    [gap] = trace.positions_of("overflow")
    after = [address for address in trace.path[gap:]
             if address >= x86_program.CODE]
    before = trace.in_program[:-len(after)]
    assert after == program.path[done:]
    assert before and before == program.path[:len(before)]


def test_injected_buffer_error(tmp_path):
    program = random_program(tmp_path, 21)
    with Traced(tmp_path) as vm:
        done = start_and_wait(vm, program)
        with pytest.raises(QmpError, match="pt has no fault 'collision'"):
            vm("x-vpmu-inject", cpu_index=0, fault="collision")
        with pytest.raises(QmpError, match="there is no vCPU 1"):
            vm("x-vpmu-inject", cpu_index=1, fault="overflow")
        assert vm.unit()["lost"] == 0

        vm("x-vpmu-inject", cpu_index=0, fault="buffer-error")
        written = vm.unit()["written"]
        wait_until(lambda: vm.unit()["lost"], "a loss")
        vm.wait_for_degradation("trace-lost")
        assert vm.unit()["state"] == "error"
        with pytest.raises(QmpError, match="vCPU 0 is not tracing"):
            vm("x-vpmu-inject", cpu_index=0, fault="overflow")
        trace = vm.traces()["program"]
    assert trace.failures == ERROR and len(trace.data) == written
    assert trace.in_program == program.path[:done]


def test_buffer_error_comes_after_each_branch_so_far(tmp_path):
    with Traced(tmp_path) as vm:
        start_and_wait(vm, random_program(tmp_path, 22))
        vm("stop")
        counted = vm.counters()[1]["value"]
        vm("x-vpmu-inject", cpu_index=0, fault="buffer-error")
        vm("cont")
        path = vm.traces()["program"].path
        first = next(position for position, address in enumerate(path)
                     if vm.read(address, len(WRMSR)) == WRMSR)
    # The decoder runs on to the next branch that needs the trace.
    assert len(path[first:]) >= counted > LENGTH / 4
