# SPDX-License-Identifier: GPL-2.0-or-later
"""The FUSE server behind the guest's virtiofs mounts.

QEMU's 9p server acts by path, so an open descriptor can reach another file,
and it grants every lock. virtiofsd keeps locks within the guest, and cannot
serve under TCG; see hw/vpmu/share/virtio-fs-relay.c.
"""
