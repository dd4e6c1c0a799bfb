# SPDX-License-Identifier: GPL-2.0-or-later
"""A booted guest that runs one shell command after another."""

import subprocess

from vpmu.config import GuestConfig
from vpmu.guest import Guest

# Ends a machine that hangs; never reached by one that works.
_LIFETIME_SECONDS = 1800
_END = "end-of-command"


class LinuxGuest:
    def __init__(self, machine, folder):
        """Commands run in /tmp, and `folder` is shared."""
        self.machine = machine
        self.folder = folder
        self._installed = set()
        self._guest = Guest(GuestConfig(
            ["sh"], arch=machine.arch, cwd=folder, host_files="none",
            timeout=_LIFETIME_SECONDS, cpu=machine.cpu, vcpus=machine.vcpus,
            device=machine.device, kernel_args=machine.kernel_args,
            packages=machine.packages, qemu_args=machine.qemu_args,
            debian=machine.debian))
        self._tell("cd /tmp")
        self.boot_log = self.new_log()

    def close(self):
        self._guest.close()

    @property
    def is_alive(self):
        return not self._guest.stdin.closed

    def attempt(self, command):
        """Return the command's status, and both of its outputs as one."""
        self._tell(f"({command}) </dev/null 2>&1; printf '\\n{_END} %d\\n' $?")
        lines = []
        for line in self._guest.stdout:
            text = line.decode(errors="replace")
            if text.startswith(_END):
                output = "".join(lines)[:-1]
                print(f"$ {command}\n{output[-3000:]}")
                return subprocess.CompletedProcess(
                    command, int(text.split()[1]), output)
            lines.append(text)
        self._guest.stdin.close()
        self._guest.wait()
        raise EOFError(f"the guest's shell ended during: {command}")

    def run(self, command):
        """Return the output of a command that must succeed."""
        result = self.attempt(command)
        result.check_returncode()
        return result.stdout

    def new_log(self):
        """What the kernel has logged since the last call."""
        return self.run("dmesg --read-clear --notime")

    def install(self, program):
        """Copy a program from the shared folder, and return its new path."""
        if program not in self._installed:
            self.run(f"cp '{program}' /tmp")
            self._installed.add(program)
        return f"/tmp/{program.name}"

    def _tell(self, line):
        self._guest.stdin.write(f"{line}\n".encode())
        self._guest.stdin.flush()
