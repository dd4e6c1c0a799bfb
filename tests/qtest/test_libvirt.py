# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's libvirt, with its QEMU driver embedded in virsh: no daemon."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from support.manual import example
from support.qmp import wait_until
from vpmu.util import paths

# For root, libvirt wants accounts that only its system daemon's package makes.
AS_USER = [] if os.getuid() else ["unshare", "--map-user=nobody",
                                  "--map-group=nogroup"]
SETTINGS = """
stdio_handler = "file"
seccomp_sandbox = 1
"""
INSTALLED = "/usr/local/bin/vpmu-qemu-system-x86_64"
PERIOD = 1009


def test_session_on_a_passed_descriptor(tmp_path):
    # The path of a socket is short.
    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name)

    def virsh(*words, **options):
        return subprocess.run(
            [*AS_USER, "virsh", "-q", "-c", f"qemu:///embed?root={root}",
             *words],
            check=True, text=True, stdout=subprocess.PIPE, timeout=300,
            env={**os.environ, "HOME": str(root)}, **options).stdout

    def qmp(command, arguments, *flags, **options):
        reply = json.loads(virsh(
            "qemu-monitor-command", "guest", *flags,
            json.dumps({"execute": command, "arguments": arguments}),
            **options))
        return reply["return"]

    (root / "etc").mkdir()
    (root / "etc/qemu.conf").write_text(SETTINGS)
    (root / "domain.xml").write_text(example("vms", "<domain").replace(
        INSTALLED, str(paths.build_dir() / "bin/qemu-system-x86_64")))
    data = tmp_path / "perf.data"

    virsh("create", "--paused", root / "domain.xml")
    pid = int((root / "run/qemu/guest.pid").read_text())
    try:
        assert b"-sandbox\0on" in Path(f"/proc/{pid}/cmdline").read_bytes()
        with data.open("wb") as file:
            qmp("add-fd", {"fdset-id": 99}, "--pass-fds", str(file.fileno()),
                pass_fds=[file.fileno()])
        qmp("vpmu-session-create", {
            "id": "s", "file": "/dev/fdset/99", "buffer-size": 1 << 26,
            "events": [{"name": "instructions", "period": PERIOD}]})
        qmp("vpmu-session-start", {"id": "s"})
        virsh("resume", "guest")
        wait_until(lambda: qmp("query-vpmu-sessions", {})[0]["events"][0]
                   ["samples"], "the firmware to run")
        qmp("vpmu-session-stop", {"id": "s"})
        [session] = qmp("query-vpmu-sessions", {})

        qmp("vpmu-session-delete", {"id": "s"})
        subprocess.run(
            [*AS_USER, paths.SCRIPTS / "record", "--domain", "guest",
             "--connect", f"qemu:///embed?root={root}", "-e", "cpu-clock",
             "--duration", "1", "-o", root / "record.data"], check=True,
            timeout=300, env={**os.environ, "HOME": str(root)})
        assert "<svg" in (root / "record.svg").read_text()
        assert qmp("query-vpmu-sessions", {}) == []
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        folder.cleanup()

    samples = subprocess.check_output(
        ["perf", "script", "-i", data, "-F", "ip"])
    assert len(samples.split()) == session["events"][0]["total"] // PERIOD
