# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs of one run: busybox, boot modules and the job to do."""

import os
import shlex
from collections.abc import Sequence

from ..config import GuestConfig
from ..image import userland
from ..image.kernel import Kernel
from ..util import paths
from . import cpio, network, trace_drivers
from .folders import sysroot
from .folders.payload import Payload
from .folders.shares import Share, guest_cwd, links_made_by_guest

_FOLDERS = ("dev", "proc", "modules", "drivers", "image", "host", "scratch",
            "root", "packages", "links", "sys", "results")
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SHELL = f"{userland.DEBIAN}/usr/bin/dash"

# In place of the job, for a boot that is saved.
JOB_COMES_LATER = b"job_comes_later=true deterministic=false in_place=false\n"
JOB_IN_FOLDER = b"job_comes_later=false deterministic=true in_place=true\n"


def make(config: GuestConfig, kernel: Kernel, disk: userland.Userland,
         job: bytes, payload: Payload | None) -> bytes:
    archive = cpio.Archive()
    for folder in _FOLDERS:
        archive.add_folder(folder)
    archive.add_char_device("dev/console", 5, 1)
    archive.add_file("busybox", disk.busybox.read_bytes())
    archive.add_file("init",
                     (paths.GUEST_SCRIPTS / "mount-root.sh").read_bytes())
    archive.add_file("job", job)
    if config.works_in_place:
        archive.add_file("profile-agent", disk.profile_agent.read_bytes())
    modules = kernel.boot_modules(config.deterministic)
    if config.ports:
        modules += [module for module in kernel.load_order(["virtio_net"])
                    if module not in modules]
    for index, module in enumerate(modules):
        archive.add_file(f"modules/{index:02}.ko", module)
    for index, module in enumerate(
            kernel.load_order(trace_drivers.wanted_by(config))):
        archive.add_file(f"drivers/{index:02}.ko", module)
    if payload:
        payload.add_to(archive)
    return archive.finish()


def job_for(config: GuestConfig, shares: Sequence[Share]) -> bytes:
    """Shell definitions for mount-root.sh and run-job.sh."""
    def function(name: str, commands: Sequence[Sequence[str]]) -> str:
        body = "".join(f" && {shlex.join(words)}" for words in commands)
        return f"{name}() {{ :{body}; }}\n"

    loaders = (sysroot.loaders(config.sysroot, config.arch)
               if config.sysroot else {})
    variables = [f"{name}={value}"
                 for name, value in _environment(config).items()]
    return os.fsencode(
        "job_comes_later=false\n"
        f"host_files={config.visible_host_files}\n"
        f"deterministic={str(config.deterministic).lower()}\n"
        f"in_place={str(config.works_in_place).lower()}\n"
        f"has_packages={str(bool(config.packages)).lower()}\n" +
        function("mount_shares", [
            ["share" if share.writable or config.works_in_place
             else "share_read_only", share.tag, share.guest_path]
            for share in shares]) +
        function("open_ports", network.guest_commands(config.ports)) +
        function("link_cwd", [
            words for path in links_made_by_guest(config)
            for words in (["mkdir", "-p", str(path.parent)],
                          ["ln", "-s", guest_cwd(config), str(path)])]) +
        function("link_loaders", [
            ["ln", "-sf", target, name] for name, target in loaders.items()]) +
        function("run_command", [
            ["cd", guest_cwd(config)],
            ["exec", "setsid", "env", "-i", *variables, *_command(config)]]))


def _environment(config: GuestConfig) -> dict[str, str]:
    path = _SYSTEM_PATH
    if config.visible_host_files == "all":
        path = ":".join([f"{userland.IMAGE}/bin",
                         os.environ.get("PATH") or os.defpath, _SYSTEM_PATH])
    variables = {"PATH": path, "HOME": userland.HOME, "USER": "root",
                 "LANG": "C.UTF-8"}
    if config.terminal:
        variables["TERM"] = os.environ.get("TERM", "vt100")
    if config.works_in_place:
        # Or the second run would find what the first has compiled.
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
    variables.update(config.env)
    if config.sysroot:
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, [
            variables.get("LD_LIBRARY_PATH"),
            sysroot.library_path(config.sysroot, config.arch)]))
    return variables


def _command(config: GuestConfig) -> list[str]:
    if config.terminal:
        rows, columns = config.terminal
        return [f"{userland.DEBIAN}/usr/bin/script", "--quiet", "--return",
                "--echo", "always", "--command",
                f"stty rows {rows} cols {columns}; "
                f"exec {shlex.join(config.command)}", "/dev/null"]
    agent = []
    if config.profiler:
        agent = [userland.PROFILE_AGENT,
                 "user" if config.profiler.is_user_only else "all"]
    # Busybox would prefer its own applets to the programs on PATH.
    return [_SHELL, "-c", 'exec "$@"', "vpmu", *agent, *config.command]
