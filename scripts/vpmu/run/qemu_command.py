# SPDX-License-Identifier: GPL-2.0-or-later
"""The emulator's command line for a guest."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..arch import AARCH64, X86_64, Arch
from ..config import GuestConfig
from . import network
from .fileserver.repeatable import EPOCH_DATE
from .folders import file_service
from .folders.shares import Share

# In the order in which run-job.sh numbers them.
PORTS = ("control", "stdin", "stdout", "stderr")
CONSOLE = "console"
# For a boot that is saved: the port after PORTS, and a monitor of our own.
JOB = "job"
MONITOR = "monitor"
# The control port's input, for a deterministic guest, whose channels are files
ORDERS = "orders"

# For each core. With more, vCPUs spin for others that wait for their turn.
_MOST_THREADS = 8
# q35 has the slot above it.
_LAST_PCI_SLOT = 0x1e
_FUNCTIONS_IN_SLOT = 8

_KERNEL_ARGS = [
    "panic=-1", "hostname=vpmu", "printk.devkmsg=on",
    # The watchdog would take a counter.
    "nmi_watchdog=0",
    # A fast host exceeds Linux's 100000. The next line would forbid this one.
    "sysctl.kernel.perf_event_max_sample_rate=1000000",
    # Emulated interrupt handlers are slow, and perf would throttle for it.
    "sysctl.kernel.perf_cpu_time_max_percent=0",
    "sysctl.kernel.kptr_restrict=0",
    # PAPI gives up at Debian's 3, even as root.
    "sysctl.kernel.perf_event_paranoid=2",
    # Time that a throwaway guest need not spend.
    "mitigations=off", "init_on_alloc=0", "cryptomgr.notests",
    "initcall_blacklist=jent_mod_init,crypto_kdf108_init,i8042_init",
]
_ARCH_KERNEL_ARGS = {
    # A busy host makes the timers disagree.
    X86_64: ["no_timer_check", "tsc=reliable"],
    # The drivers of SPE and TRBE refuse a kernel that EL0 runs without.
    AARCH64: ["sysctl.kernel.perf_user_access=1", "kpti=off"],
}

_DETERMINISTIC_QEMU_ARGS = [
    # Time is the number of instructions, and jumps over the guest's idling.
    "-icount", "shift=0,sleep=off", "-seed", "1",
    # The vCPU itself then does each write to a port, at once.
    "-global", "virtio-serial-pci.ioeventfd=off",
]
_DATE_OF_COPY = "2025-01-01"
_DETERMINISTIC_KERNEL_ARGS = [
    # These would repeat too, but any change of input would reshuffle them.
    "nokaslr", "norandmaps",
    # A tmpfs would be too small for the payload.
    "rootfstype=ramfs",
]


def escape(value: Path | str) -> str:
    return str(value).replace(",", ",,")


def kernel_args(arch: Arch) -> list[str]:
    return [*_KERNEL_ARGS, *_ARCH_KERNEL_ARGS[arch]]


def build(config: GuestConfig, *, emulator: Path, kernel: Path, initramfs: str,
          disks: Sequence[Path], shares: Sequence[Share],
          channels: Mapping[str, int],
          served: Mapping[str, int]) -> list[str]:
    """`channels` has a descriptor for CONSOLE and for each of PORTS.

    JOB and MONITOR are optional. All are sockets, but a deterministic guest's
    ports and console are files. `served` has the file server's socket for
    each tag.
    """
    return [
        str(emulator), "-nodefaults", "-no-user-config", "-no-reboot",
        "-display", "none", *_machine(config),
        "-kernel", str(kernel), "-initrd", initramfs,
        "-append", " ".join(_command_line(config)),
        *_channels(config, channels), *_storage(config, disks, shares),
        *network.qemu_args(config.ports), *_debugging(config),
        *config.qemu_args, *_virtiofs(config, served),
    ]


def for_bare_metal(config: GuestConfig, emulator: Path) -> list[str]:
    """It lacks only the image."""
    return [str(emulator), "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-serial", "stdio", *_machine(config),
            *_debugging(config), *config.qemu_args]


def _accelerator(config: GuestConfig) -> str:
    if (config.accel == "tcg" and config.device_property("source") != "host"
            and config.vcpus > _MOST_THREADS * len(os.sched_getaffinity(0))):
        return "tcg,thread=single"
    return config.accel


def _machine(config: GuestConfig) -> list[str]:
    arch = config.arch
    cpu = config.cpu or ("host" if config.accel == "kvm" else arch.default_cpu)
    words = ["-machine", arch.machine, "-accel", _accelerator(config),
             "-cpu", cpu, "-smp", str(config.vcpus), "-m", config.memory]
    if arch is X86_64 and config.accel == "tcg":
        # Every named model has features that TCG lacks; that is no news.
        words += ["-global", "x86_64-cpu.check=off"]
    if config.deterministic:
        date = EPOCH_DATE if config.works_in_place else _DATE_OF_COPY
        words += [*_DETERMINISTIC_QEMU_ARGS, "-rtc", f"base={date},clock=vm"]
        if config.vcpus > 1:
            words += ["-device", "x-fixed-turns"]
    if config.device is not None:
        words += ["-device", ",".join(["vpmu", *config.device])]
    return words


def _command_line(config: GuestConfig) -> list[str]:
    # The console is slow, so by default it gets only warnings and worse.
    level = 7 if config.console_log else 5
    return [f"console={config.arch.console}", f"loglevel={level}",
            *kernel_args(config.arch),
            *(_DETERMINISTIC_KERNEL_ARGS if config.deterministic else ()),
            *config.kernel_args]


def _channels(config: GuestConfig, channels: Mapping[str, int]) -> list[str]:
    words = []
    for name, descriptor in channels.items():
        if name == ORDERS:
            continue
        backend = (f"file,append=on,path=/proc/self/fd/{descriptor}"
                   if config.deterministic and name != MONITOR
                   else f"socket,fd={descriptor}")
        if name == "control" and ORDERS in channels:
            backend += f",input-path=/proc/self/fd/{channels[ORDERS]}"
        words += ["-chardev", f"{backend},id=vpmu-{name}"]
    if MONITOR in channels:
        words += ["-mon", f"vpmu-{MONITOR},mode=control"]
    ports = [name for name in (*PORTS, JOB) if name in channels]
    words += ["-serial", f"chardev:vpmu-{CONSOLE}", "-device",
              f"virtio-serial-pci,id=vpmu-ports,max_ports={len(ports) + 1}"]
    for number, name in enumerate(ports, 1):
        words += ["-device", f"virtserialport,bus=vpmu-ports.0,nr={number},"
                  f"chardev=vpmu-{name}"]
    return words


def _storage(config: GuestConfig, disks: Sequence[Path],
             shares: Sequence[Share]) -> list[str]:
    words: list[str] = []
    if config.deterministic:
        return words
    for number, disk in enumerate(disks):
        words += ["-blockdev", f"file,node-name=vpmu-disk{number},"
                  f"read-only=on,locking=off,filename={escape(disk)}",
                  "-device",
                  f"virtio-blk-pci,drive=vpmu-disk{number},num-queues=1"]
    if config.visible_host_files != "none":
        shares = [Share("host", Path("/"), "", False), *shares]
    # The writable ones are for a kernel or a QEMU that lacks our virtiofs.
    # In an order that their paths have no part in, for a saved boot's sake.
    for share in sorted(shares, key=lambda share: share.tag):
        words += [
            "-fsdev", f"local,id=vpmu-{share.tag},security_model=none,"
            f"multidevs=remap,readonly={'off' if share.writable else 'on'},"
            f"path={escape(share.host_path)}",
            "-device",
            f"virtio-9p-pci,fsdev=vpmu-{share.tag},mount_tag={share.tag}"]
    return words


def _virtiofs(config: GuestConfig, served: Mapping[str, int]) -> list[str]:
    """From the last slot down, so that they move no other device."""
    synchronous = "on" if config.deterministic else "off"
    words = []
    for index, (tag, descriptor) in enumerate(sorted(served.items())):
        slot, function = divmod(index, _FUNCTIONS_IN_SLOT)
        words += ["-device", f"{file_service.DEVICE},tag={tag},"
                  f"fd={descriptor},synchronous={synchronous},"
                  f"addr={_LAST_PCI_SLOT - slot:x}.{function},"
                  "multifunction=on"]
    return words


def profiler(config: GuestConfig, is_booting: bool) -> list[str]:
    """A guest that works in place needs it, if only to stop its boot."""
    device = "x-vpmu-profiler"
    if is_booting:
        device += ",may-pause=on"
    elif config.profiler:
        device += (f",fd={config.profiler.descriptor},"
                   f"focus={'on' if config.profiler.has_focus else 'off'}")
    return ["-device", device]


def _debugging(config: GuestConfig) -> list[str]:
    def listen(name: str, address: str) -> list[str]:
        return ["-chardev", f"socket,id={name},{address},server=on,wait=off"]

    words = []
    if config.qmp:
        words += [*listen("vpmu-qmp", f"path={escape(config.qmp)}"),
                  "-mon", "vpmu-qmp,mode=control"]
    if config.gdb:
        address = (f"host=127.0.0.1,port={config.gdb},nodelay=on"
                   if config.gdb.isdigit() else f"path={escape(config.gdb)}")
        words += [*listen("vpmu-gdb", address), "-gdb", "chardev:vpmu-gdb",
                  "-S"]
    return words
