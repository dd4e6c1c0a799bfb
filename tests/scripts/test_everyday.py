# SPDX-License-Identifier: GPL-2.0-or-later
"""What an existing VM asks of its emulator, beyond disks and a network."""

import json
import socket
import ssl
import subprocess

import pytest

from support import scripts
from support.qmp import ordinary_qemu, wait_until
from vpmu.arch import X86_64
from vpmu.build import project
from vpmu.image import kernel
from vpmu.util import paths

FIRMWARE = paths.build_dir() / "qemu/firmware"


def qemu_img(*arguments):
    project.emulator(X86_64)
    return subprocess.check_output(
        [paths.build_dir() / "bin/qemu-img", *arguments], text=True)


def test_a_guest_reads_each_kind_of_disk(tmp_path):
    kinds = {"vmdk": [], "vhdx": [], "vdi": [], "vpc": [],
             "qcow2": ["-c", "-o", "compression_type=zstd"]}
    drives = []
    for kind, options in kinds.items():
        (tmp_path / "raw").write_bytes(f"in {kind}\n".encode().ljust(1 << 20))
        qemu_img("convert", "-O", kind, *options, tmp_path / "raw",
                 tmp_path / kind)
        assert json.loads(qemu_img("info", "--output=json",
                                   tmp_path / kind))["format"] == kind
        drives += ["--qemu-args", f"-drive if=none,id={kind},file={kind} "
                   f"-device virtio-blk-pci,drive={kind}"]
    output = scripts.output_of(*drives, "--", "sh", "-c",
                               "head -qn1 /dev/vd[b-f]", cwd=tmp_path)
    assert output.splitlines() == [f"in {kind}" for kind in kinds]


def test_optional_parts_are_built_in(arch, tmp_path):
    with ordinary_qemu(arch, tmp_path / "qmp", "-S") as qmp:
        values = {value for entry in qmp.execute("query-qmp-schema")
                  for value in entry.get("values", ())}
        types = {entry["name"] for entry in qmp.execute("qom-list-types")}
    assert values >= {"io_uring", "native", "spicevmc", "vhost-vdpa"}
    assert types >= {"usb-host", "usb-redir"}


def test_no_display_is_served_unless_asked_for():
    output = subprocess.check_output(
        [project.emulator(X86_64), "-S", "-qmp", "stdio"], text=True,
        input="".join(json.dumps({"execute": name}) for name in
                      ("qmp_capabilities", "query-vnc-servers", "quit")))
    assert '{"return": []}' in output


def test_vnc_with_tls(tmp_path):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
         "/CN=vm", "-keyout", "server-key.pem", "-out", "server-cert.pem"],
        cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "ca-cert.pem").symlink_to("server-cert.pem")
    context = ssl.create_default_context(cafile=tmp_path / "ca-cert.pem")
    with (ordinary_qemu(
            X86_64, tmp_path / "qmp", "-object", "tls-creds-x509,id=tls,"
            f"endpoint=server,verify-peer=off,sanity-check=off,dir={tmp_path}",
            "-vnc", f"unix:{tmp_path}/vnc,tls-creds=tls"),
          socket.socket(socket.AF_UNIX) as client):
        client.connect(str(tmp_path / "vnc"))
        # RFB 3.8, then VeNCrypt 0.2, then its X509None
        for expected, answer in [(b"RFB 003.008\n", b"RFB 003.008\n"),
                                 (b"\1\x13", b"\x13"), (b"\0\2", b"\0\2"),
                                 (b"\0\1\0\0\1\4", b"\0\0\1\4"),
                                 (b"\1", b"")]:
            assert client.recv(len(expected), socket.MSG_WAITALL) == expected
            client.sendall(answer)
        with context.wrap_socket(client, server_hostname="vm") as secure:
            assert secure.recv(4) == bytes(4)


def test_uefi_and_a_tpm(tmp_path):
    with subprocess.Popen(
            ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={tmp_path}",
             "--ctrl", f"type=unixio,path={tmp_path}/tpm"]) as tpm:
        try:
            wait_until((tmp_path / "tpm").exists, "the TPM")
            [image] = kernel.debian_kernel(X86_64).image.parent.glob("boot/v*")
            output = scripts.output_of(
                "--kernel", image, "--modules", image.parents[1],
                "--qemu-args", "-bios OVMF.fd -chardev socket,id=tpm,path=tpm "
                "-tpmdev emulator,id=tpm,chardev=tpm "
                "-device tpm-tis,tpmdev=tpm", "--", "cat",
                "/sys/firmware/efi/fw_platform_size",
                "/sys/class/tpm/tpm0/tpm_version_major", cwd=tmp_path)
        finally:
            tpm.terminate()
    assert output == "64\n2\n"


@pytest.mark.parametrize("pattern, size", {
    "bios-256k.bin": 256, "efi-*.rom": 256, "pxe-*.rom": 128,
    "vgabios-bochs-display.bin": 32, "vgabios-[cqsv]*.bin": 64}.items())
def test_roms_take_the_room_that_saved_machines_have(pattern, size):
    """A ROM's size, rounded up to a power of two, is in their streams."""
    project.emulator(X86_64)
    assert {1 << (path.stat().st_size - 1).bit_length()
            for path in FIRMWARE.glob(pattern)} == {size << 10}
