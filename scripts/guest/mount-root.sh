#!/busybox sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
#
# The guest's /init. It assembles the root file system, as /job describes it,
# and hands over to run-job.sh. Under emulation each process costs tens of
# milliseconds, so both scripts start few.

set -e
/busybox mount -t proc proc /proc
mount -t devtmpfs dev /dev
# shellcheck source=/dev/null
. /job

for module in /modules/*; do
    [ ! -e "$module" ] || insmod "$module"
done
# The guest is of use without these.
for module in /drivers/*; do
    [ ! -e "$module" ] || insmod "$module" || :
done

# mount_9p TAG FOLDER OPTIONS
mount_9p() {
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=131072,$3" "$1" "$2"
}

# mount_virtiofs TAG FOLDER PURPOSE: run-job.sh tells the host of a failure.
mount_virtiofs() {
    mount -t virtiofs "$1" "$2" 2>/dev/null && return
    export without_virtiofs="$3"
    return 1
}

# share TAG FOLDER: a host folder, at a path in the new root.
share() {
    [ -d "/root$2" ] || mkdir -p "/root$2"
    # "mmap" is the least caching with which 9p allows shared mappings.
    mount_virtiofs "$1" "/root$2" shares || mount_9p "$1" "/root$2" cache=mmap
}

share_read_only() {
    [ -d "/root$2" ] || mkdir -p "/root$2"
    mount_9p "$1" "/root$2" ro,cache=loose
}

# This is where the boot of such a guest is saved: see repeatable_boot.py.
if ${in_place:?}; then
    mount -t virtiofs results /results
    cat /proc/kallsyms >/results/kallsyms
    umount /results
    mount -t sysfs sys /sys
    /profile-agent pause
    mkdir /payload
    mount -t virtiofs payload /payload
    cp /payload/job /job
    # shellcheck source=/dev/null
    . /job
fi

# mount_disk NAME DEVICE
mount_disk() {
    if ${deterministic:?}; then
        mount -t squashfs -o ro,loop "/payload/$1" "/$1"
    else
        mount -t squashfs -o ro "$2" "/$1"
    fi
}

mount_disk image /dev/vda
debian=/image/debian

# A boot that is saved serves many jobs, so the real /job comes only now.
if ${job_comes_later:?}; then
    until set -- /dev/vport*p5 && [ -e "$1" ]; do
        usleep 1000
    done
    chroot "$debian" /usr/lib/await-job <>"$1" 3<>/dev/urandom >/job
    # shellcheck source=/dev/null
    . /job
fi

if ${has_packages:?}; then
    mount_disk packages /dev/vdb
    debian=$debian:/packages
fi
case ${host_files:?} in
    all) layers=/image/over-host:/host:/image/debian ;;
    data) layers=$debian:/image/mask-host:/host ;;
    none) layers=$debian ;;
esac
if $in_place; then
    [ "$host_files" = none ] || mount -t virtiofs -o ro host /host
elif $deterministic; then
    ! mount_virtiofs links /links links || layers=/links:$layers
elif [ "$host_files" != none ]; then
    mount_9p host /host ro,cache=loose,noxattr
fi

mount -t tmpfs -o mode=755 scratch /scratch
mkdir -p /scratch/upper /scratch/work /scratch/run/vpmu /scratch/run/home \
    /scratch/run/modules
mount -t overlay -o "lowerdir=$layers" \
    -o upperdir=/scratch/upper,workdir=/scratch/work root /root
mount -o bind /scratch/run /root/run
mount -o bind /image /root/run/vpmu
mount -t sysfs sys /root/sys
mount_shares
if $in_place; then
    mkdir /root/run/results
    mount -t virtiofs results /root/run/results
    : >/root/run/input
    mount -o bind /payload/input /root/run/input
elif $deterministic; then
    mount -o remount,size=100% /scratch
    mv /payload/cwd /payload/input /root/run
    [ ! -e /payload/sysroot ] || mv /payload/sysroot /root
fi

mount -o move /dev /root/dev
cp /job /root/run/job
mount -o move /proc /root/proc
exec /busybox switch_root /root /run/vpmu/busybox sh /run/vpmu/run-job.sh
