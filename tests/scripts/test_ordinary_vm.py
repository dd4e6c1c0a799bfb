# SPDX-License-Identifier: GPL-2.0-or-later
"""Without the device, the emulators are QEMU as usual."""

from support.qmp import ordinary_qemu as qemu
from support.qmp import wait_until
from vpmu.config import GuestConfig
from vpmu.guest import Guest
from vpmu.image import kernel, userland
from vpmu.util import paths


def create_qcow2(arch, path):
    path.touch()
    with qemu(arch, path.with_suffix(".qmp"), "-S", "-blockdev",
              f"file,node-name=file,filename={path}") as qmp:
        qmp.execute("blockdev-create", {"job-id": "create", "options": {
            "driver": "qcow2", "file": "file", "size": 1 << 30}})
        wait_until(lambda: qmp.execute("query-jobs")[0]["status"] ==
                   "concluded", "the image")
        assert "error" not in qmp.execute("query-jobs")[0]


def test_virtio_disk_on_qcow2_and_virtio_network(arch, tmp_path):
    disk = tmp_path / "disk.qcow2"
    create_qcow2(arch, disk)
    script = f"""
        echo on the disk | dd of=/dev/vdb bs=1M seek=900 conv=fsync status=none
        modprobe virtio_net
        {userland.IMAGE}/busybox ip link set eth0 up
        {userland.IMAGE}/busybox udhcpc -i eth0 -n -q -s /bin/true 2>&1
    """
    config = GuestConfig(
        ["sh", "-ec", script], arch=arch, cwd=tmp_path, device=None,
        timeout=600, qemu_args=[
            "-drive", f"if=none,id=disk,format=qcow2,file={disk}",
            "-device", "virtio-blk-pci,drive=disk",
            "-netdev", "user,id=net,restrict=on",
            "-device", "virtio-net-pci,netdev=net"])
    with Guest(config) as guest:
        assert b"lease of 10.0.2.15 obtained" in guest.stdout.read()
        assert guest.wait() == 0
    assert disk.stat().st_size < 10 << 20
    assert b"on the disk\n" in disk.read_bytes()


def test_a_booting_kernel_migrates(arch, tmp_path):
    def machine(name):
        return ["-cpu", "max", "-m", "512M", "-nic", "none", "-no-reboot",
                "-serial", f"file:{tmp_path}/{name}.log", "-kernel",
                kernel.debian_kernel(arch).image, "-append",
                f"console={arch.console}"]

    def log(name):
        return (tmp_path / f"{name}.log").read_bytes()

    def has_migrated():
        status = source.execute("query-migrate")["status"]
        assert status != "failed"
        return status == "completed"

    channel = f"unix:{tmp_path}/migration"
    with (qemu(arch, tmp_path / "a", *machine("source")) as source,
          qemu(arch, tmp_path / "b", *machine("target"), "-incoming",
               channel) as target):
        wait_until(lambda: b"Linux version" in log("source"), "the kernel")
        source.execute("stop")
        source.execute("migrate", {"uri": channel})
        wait_until(has_migrated, "the migration")
        # Or the state that is still being loaded would stop it again.
        wait_until(lambda: target.execute("query-status")["status"] ==
                   "paused", "the target")
        target.execute("cont")
        # With no disk, this is as far as a kernel gets.
        wait_until(lambda: b"Unable to mount root" in log("target"),
                   "the boot to go on")
    assert b"Linux version" not in log("target")


def test_kvm_is_built_in_and_the_insn_plugin_loads(arch, tmp_path):
    plugin = paths.build_dir() / "plugins/libinsn.so"
    with qemu(arch, tmp_path / "qmp", "-S", "-plugin", plugin) as qmp:
        assert qmp.execute("query-kvm")["present"] == arch.is_native
