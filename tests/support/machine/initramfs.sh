#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process. It loads the drivers, mounts the disks, and starts the real init.
# The kernel's command line sets mount_options.
set -eu
/bin/busybox --install -s /bin

mkdir -p /proc /dev /root
mount -t proc proc /proc
mount -t devtmpfs dev /dev
while read -r module; do
    # A module for a CPU feature refuses to load on a CPU that lacks the feature.
    insmod "/modules/$module" || true
done </modules/order

# QEMU's user network forwards the SSH port to this address.
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
hostname guest

mount -t ext4 -o "${mount_options:?}" /dev/vda /root
mount -t ext4 -o ro /dev/vdb /root/usr
mount -o move /dev /root/dev
umount /proc
exec switch_root /root /sbin/init
