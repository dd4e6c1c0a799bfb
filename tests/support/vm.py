# SPDX-License-Identifier: GPL-2.0-or-later
"""A machine with a QMP monitor, running tests/guest/bare/driven.c."""

import subprocess
import tempfile
from pathlib import Path

from . import bare, host_perf
from .qmp import PATIENCE, Qmp, connect_unix, wait_until

DEFAULT_CPUS = {"x86_64": "Icelake-Server-v4", "aarch64": "max"}

# Of one pass through the guest's loop. A run ends in one more instruction.
INSTRUCTIONS = 302
LOADS = 100
# In each run of the commands that go on until told.
BATCH_PASSES = 2000

# Where the guest's code lies, and how much higher it lies for user mode.
_IMAGE = {"x86_64": 0x100000, "aarch64": 0x40200000}
_IMAGE_SIZE = 0x10000
USER_OFFSET = {"x86_64": 0, "aarch64": 0x40000000}


def instructions(passes):
    return INSTRUCTIONS * passes + 1


def program(arch, timer_hz=None):
    return bare.build(arch, "driven.c", "driven-support.c", "loop-bodies.S",
                      "loop-support.c", timer_hz=timer_hz)


class Operated:
    """What an operator does, for a class that has a `qmp`."""

    def __call__(self, command, **arguments):
        return self.qmp(command, **arguments)

    def hmp(self, line):
        return self("human-monitor-command", command_line=line)

    def start_session(self, *events, id="s", **options):
        self("vpmu-session-create", id=id, **options, events=[
            {"name": event} if isinstance(event, str) else event
            for event in events])
        self("vpmu-session-start", id=id)

    def session(self, id="s"):
        [found] = [session for session in self("query-vpmu-sessions")
                   if session["id"] == id]
        return found

    def stop_session(self, id="s"):
        self("vpmu-session-stop", id=id)
        return self.session(id)

    def feature(self, name):
        [found] = [feature for feature in self("query-vpmu")["features"]
                   if feature["name"] == name]
        return found

    def counters(self, cpu=0):
        return self("query-vpmu-counters")[cpu]["counters"]

    def migrate(self, uri):
        self("migrate-set-parameters", max_bandwidth=1 << 40)
        self("migrate", uri=uri)
        wait_until(lambda: self("query-migrate")["status"] in
                   ("completed", "failed"), "the migration")

    def wait_for_state(self):
        """Of a migration to this machine."""
        wait_until(lambda: self("query-migrate").get("status") == "completed",
                   "the state")

    def degradations(self):
        """The reasons that VPMU_DEGRADED has given so far."""
        return {data["reason"]
                for data in self.qmp.events_named("VPMU_DEGRADED")}

    def wait_for_degradation(self, reason):
        wait_until(lambda: reason in self.degradations(), reason)


class Driven(Operated):
    """Talking to the guest, for a class that has its `_serial` port."""

    @property
    def user_loop(self):
        start = self.loop_address + USER_OFFSET[self.arch.name]
        return range(start, start + 4 * INSTRUCTIONS + 8)

    @property
    def code_addresses(self):
        start = _IMAGE[self.arch.name]
        return {*range(start, start + _IMAGE_SIZE), *self.user_loop}

    def answer(self):
        line = self._serial.readline()
        assert line.strip().isdigit(), line
        return int(line)

    def send(self, text):
        self._serial.write(text)
        self._serial.flush()

    def guest(self, command, first=0, second=0):
        self.send(f"{command}{first} {second}\n")
        return self.answer()

    def go_on(self):
        """End a guest command that waits, and return its answer."""
        self.send("\n")
        return self.answer()


class Vm(Driven):
    """With `boot`, the guest is running and ready when this returns."""

    def __init__(self, arch, *arguments, device="vpmu", cpu=None, boot=True,
                 bios=None, kernel=None, sanitized=None, **popen):
        self.arch = arch
        self._folder = tempfile.TemporaryDirectory(prefix="vpmu-vm-")
        self.monitor = Path(self._folder.name, "qmp")
        serial = Path(self._folder.name, "serial")
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(bare.qemu_command(
                arch, "-cpu", cpu or DEFAULT_CPUS[arch.name], "-S",
                *(["-bios", bios] if bios else
                  ["-kernel", kernel or program(arch)]),
                *(["-device", device] if device else []),
                "-qmp", f"unix:{self.monitor},server=on,wait=off",
                "-serial", f"unix:{serial},server=on,wait=off", *arguments,
                sanitized=sanitized),
                stdin=subprocess.DEVNULL, stderr=log, **popen)
        try:
            with connect_unix(serial) as connection:
                self._serial = connection.makefile("rw")
                self._serial_descriptor = connection.fileno()
            self.qmp = Qmp(self.monitor)
            if boot:
                self("cont")
                self.loop_address = self.answer()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.process.kill()
        self.process.wait()
        print(self.log)
        self._folder.cleanup()

    @property
    def log(self):
        return "".join(line for line in self._log.open()
                       if "TCG doesn't support" not in line)

    def last_words(self):
        """All that the guest prints until the machine is off."""
        return self._serial.read()

    def wait_for_exit(self):
        return self.process.wait(PATIENCE)


def start_up_error(arch, *arguments):
    cpu = [] if "-cpu" in arguments else ["-cpu", "max"]
    result = subprocess.run(bare.qemu_command(arch, "-S", *cpu, *arguments),
                            capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 1
    return result.stderr.splitlines()[-1]


def load_error(arch, state, *arguments, **options):
    """What a machine logs as it refuses the file `state`."""
    with Vm(arch, "-incoming", "defer", *arguments, boot=False,
            **options) as target:
        target("migrate-incoming", uri=f"file:{state}")
        assert target.wait_for_exit() == 1
        return target.log


def sampled_addresses(file):
    return [int(ip, 16) for [ip] in host_perf.script(file, "ip")]


def totals(session):
    return [event["total"] for event in session["events"]]
