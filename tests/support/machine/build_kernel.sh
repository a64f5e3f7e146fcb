#!/bin/sh
# build_kernel VERSION: make initramfs.cpio in the current folder, which holds gpu_devfreq.c and
# initramfs/init. This runs in a chroot that has Debian's kernel, its headers and its source.
set -eu
version=$1
PATH=$PATH:/usr/sbin

# Debian's kernel for amd64 has only one of these governors, so all are built from its source.
governors='governor_simpleondemand governor_performance governor_powersave governor_userspace'
members='*/drivers/devfreq/governor.h' objects=''
for name in $governors; do members="$members */drivers/devfreq/$name.c"; done
for name in $governors gpu_devfreq; do objects="$objects $name.o"; done
mkdir modules
mv gpu_devfreq.c modules
source=$(echo /usr/src/linux-source-*.tar.xz)
# shellcheck disable=SC2086 # One word for each member.
(set -f && tar -xf "$source" -C modules --strip-components=3 --occurrence --wildcards $members)
echo "obj-m :=$objects" >modules/Kbuild
make -s -C "/usr/src/linux-headers-$version" M="$PWD/modules" modules

# depmod writes beside the modules, and /usr is read-only.
mkdir -p "index/lib/modules/$version"
ln -s "/usr/lib/modules/$version"/kernel "/usr/lib/modules/$version"/modules.* "index/lib/modules/$version"
depmod -b index "$version"
modprobe -d "$PWD/index" -S "$version" --show-depends --all \
    virtio_pci virtio_blk virtio_net virtio_rng crc32c_generic ext4 >needed
for name in $governors gpu_devfreq; do echo "insmod modules/$name.ko"; done >>needed

mkdir initramfs/modules initramfs/bin
awk '$1 == "insmod" && !seen[$2]++ { print $2 }' needed | while read -r module; do
    cp "$module" initramfs/modules
    basename "$module"
done >initramfs/modules/order
cp /usr/bin/busybox initramfs/bin
(cd initramfs && find . | busybox cpio -o -H newc -R 0:0) >initramfs.cpio
