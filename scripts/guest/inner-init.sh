#!/busybox sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# The /init of a guest that runs in an emulated host: perf, and a shell on the
# virtio console. It shares no folder, so that it can migrate.

/busybox mount -t proc proc /proc
mount -t devtmpfs dev /dev
mount -t sysfs sys /sys
for module in /modules/*; do
    insmod "$module"
done
mount -t squashfs -o ro /dev/vda /run/vpmu

until [ -e /dev/hvc0 ] && (: </dev/hvc0) 2>/dev/null; do
    usleep 1000
done
exec </dev/hvc0 >/dev/hvc0
stty raw -echo

export PATH=/run/vpmu/bin HOME=/tmp PAGER=cat
cd /tmp || exit
echo ready
while read -r command; do
    eval "$command"
done
