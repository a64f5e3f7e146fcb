"""The guest's two systems: their packages, and the files that package scripts would write."""

from dataclasses import dataclass, field

from edgeprov.builds.chroot import SHELL_PACKAGES

USER, USER_ID = "tester", 1000
HOME = f"/home/{USER}"

PACKAGES = (
    *SHELL_PACKAGES,
    *("base-files", "gzip", "libc-bin", "libstdc++6", "mount", "tar", "util-linux"),
    *("libpam-modules", "ocl-icd-libopencl1", "openssh-server", "sudo"),
)
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/bash\nsshd:x:100:65534::/run/sshd:/bin/false\n"
    f"{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash\n",
    "etc/group": f"root:x:0:\n{USER}:x:{USER_ID}:\nnogroup:x:65534:\n",
    "etc/shadow": f"root:*:::::::\nsshd:*:::::::\n{USER}:*:::::::\n",
    "etc/hostname": "guest\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
    "etc/environment": "VENDOR=kept\n",
    "etc/default/locale": "LANG=C\n",
    "etc/sudoers.d/tester": f"{USER} ALL=(ALL) NOPASSWD: ALL\n",
    "etc/ssh/sshd_config": "HostKey /etc/ssh/host_key\nUsePAM yes\nPasswordAuthentication no\n"
    "KbdInteractiveAuthentication no\nSubsystem sftp internal-sftp\n",
    "etc/pam.d/common-auth": "auth required pam_unix.so\n",
    "etc/pam.d/common-account": "account required pam_unix.so\n",
    "etc/pam.d/common-password": "password required pam_unix.so\n",
    "etc/pam.d/common-session": "session required pam_unix.so\n",
    "etc/pam.d/common-session-noninteractive": "session required pam_unix.so\n",
    "etc/OpenCL/vendors/standin.icd": "/var/standin-driver.so\n",
}


@dataclass(frozen=True)
class Flavour:
    name: str
    packages: tuple[str, ...]
    files: dict[str, str]
    """Files of the root disk, by path. One that starts with `#!` is executable."""
    links: dict[str, str] = field(default_factory=dict)
    usr_links: dict[str, str] = field(default_factory=dict)
    """Links to add to the disk that holds /usr."""


_START_SCRIPT = """\
#!/bin/sh
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o mode=755 run /run
mount -t tmpfs tmp /tmp
mkdir /dev/pts /run/sshd
mount -t devpts pts /dev/pts
ln -s /proc/self/fd /dev/fd
for script in /etc/init.d/S??*; do [ ! -x "$script" ] || "$script" start; done
/usr/sbin/sshd
"""

SMALL = Flavour(
    "small",
    packages=("busybox-static",),
    files={
        "etc/inittab": "::sysinit:/etc/init.d/rcS\n::shutdown:/bin/mount -o remount,ro /\n",
        "etc/init.d/rcS": _START_SCRIPT,
    },
    usr_links={f"sbin/{name}": "../bin/busybox" for name in ("init", "reboot", "poweroff")},
)
"""BusyBox init, with /tmp in memory."""

_UNITS = "etc/systemd/system"
_MASKED = ("getty.target", "ldconfig.service", "systemd-firstboot.service")

SYSTEMD = Flavour(
    "systemd",
    packages=("dbus", "systemd", "systemd-sysv"),
    files={"etc/machine-id": f"{'1' * 32}\n"},
    links={f"{_UNITS}/multi-user.target.wants/ssh.service": "/lib/systemd/system/ssh.service"}
    | {f"{_UNITS}/{unit}": "/dev/null" for unit in _MASKED},
)
"""systemd and D-Bus, without udev."""
