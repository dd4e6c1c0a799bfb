# SPDX-License-Identifier: GPL-2.0-or-later
"""A Linux guest that is steered over QMP, and that can migrate."""

import shlex
from dataclasses import replace

from linux_guest import LinuxGuest
from support.qmp import Qmp, wait_until
from vpmu.guest import Guest


def _monitor(socket):
    return "-qmp", f"unix:{socket},server=on,wait=off"


class OperatedGuest(LinuxGuest):
    """A guest of a test's own, with a monitor."""

    def __init__(self, model, folder, *qemu_args):
        super().__init__(model.but("operated", qemu_args=(
            *qemu_args, *_monitor(folder / "qmp"))), folder)
        self.qmp = Qmp(folder / "qmp").execute

    def finish_with(self, command):
        """The last command, for a machine that will lose its stdin."""
        self._tell(f"exec sh -c {shlex.quote(command)} </dev/null")

    def last_output(self):
        output = self._guest.stdout.read().decode()
        assert self._guest.wait() == 0
        return output

    def migrate(self):
        """Go on in a new QEMU."""
        config, socket = self._guest.config, self.folder / "target"
        target = Guest(replace(config, qemu_args=(
            *config.qemu_args[:-2], *_monitor(socket), "-incoming", "defer")))
        with self._guest:
            self._guest = target
            source, self.qmp = self.qmp, Qmp(socket).execute
            uri = {"uri": f"unix:{self.folder}/migration"}
            self.qmp("migrate-incoming", uri)
            source("migrate-set-parameters", {"max-bandwidth": 1 << 40})
            source("migrate", uri)
            wait_until(lambda: self.qmp("query-migrate").get("status") ==
                       "completed", "the migration")

    def start_session(self, name, *events, **options):
        self.qmp("vpmu-session-create", {"id": name, "events": events,
                                         **options})
        self.qmp("vpmu-session-start", {"id": name})

    def first_event(self, name):
        return next(session["events"][0]
                    for session in self.qmp("query-vpmu-sessions")
                    if session["id"] == name)

    def stop_session(self, name):
        self.qmp("vpmu-session-stop", {"id": name})
        return self.first_event(name)
