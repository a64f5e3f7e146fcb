"""A running guest. It is emulated in software, and its only way in or out is SSH on loopback."""

import shlex
import subprocess
import time

from support.loopback import free_port
from support.machine import target
from support.machine.flavours import USER
from support.machine.image import Image
from support.machine.kernel import Kernel

_BOOT_SECONDS = 600
# With fixed addresses, QEMU translates each program once, and not at each start.
_KERNEL_OPTIONS = f"console={target.CONSOLE} quiet panic=0 mitigations=off nokaslr norandmaps"


class Guest:
    def __init__(self, folder, cache, flavour):
        """Make a guest with a new disk. It is off until `start`."""
        self.folder, self.port, self._qemu = folder, free_port(), None
        self._kernel = cache.unpacked(Kernel(cache))
        self._image = cache.unpacked(Image(cache, flavour))
        self.disk, self.console = folder / "root.img", folder / "console.log"
        self.ssh_config = folder / "ssh_config"
        folder.mkdir(parents=True)
        copy_disk(self._image / "root.img", self.disk)
        (folder / "known_hosts").write_text(f"guest {(self._image / 'host_key.pub').read_text()}")
        settings = {
            "HostName": "127.0.0.1",
            "Port": self.port,
            "User": USER,
            "IdentityFile": self._image / "login_key",
            "IdentitiesOnly": "yes",
            "HostKeyAlias": "guest",
            "UserKnownHostsFile": folder / "known_hosts",
            "BatchMode": "yes",
            "KexAlgorithms": "curve25519-sha256",  # The default one takes seconds to emulate.
        }
        self.ssh_config.write_text("".join(f'{k} "{v}"\n' for k, v in settings.items()))

    @property
    def variables(self):
        """The guest's inventory variables. Ansible shares connections by address and port."""
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_ssh_common_args": shlex.join(["-F", str(self.ssh_config)]),
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self, mount_options="rw", write_log=None):
        """Boot, and wait for SSH. QEMU records the root disk's writes in the file `write_log`."""
        assert not self._qemu, "The guest is already running."
        command = [
            *("setpriv", "--pdeathsig", "KILL"),  # QEMU must not outlive a pytest that was killed.
            *(target.QEMU.require(), *target.QEMU_MACHINE, "-accel", "tcg", "-smp", "1"),
            *("-m", "512", "-nodefaults", "-display", "none", "-serial", f"file:{self.console}"),
            *("-kernel", self._kernel / "vmlinuz", "-initrd", self._kernel / "initramfs.cpio"),
            *("-append", f"{_KERNEL_OPTIONS} mount_options={mount_options}"),
            *self._disk_options(write_log),
            *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"),
            *("-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"),
        ]
        self.console.unlink(missing_ok=True)  # It may end with the last boot's panic.
        self._qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        self.wait_for_ssh()

    def _disk_options(self, write_log):
        def file(name, path, *more):  # The controller's own disk need not be flushed.
            options = ["driver=file", f"node-name={name}", f"filename={path}", "cache.no-flush=on"]
            return ["-blockdev", ",".join([*options, *more])]

        options = file("root", self.disk) + file("usr", self._image / "usr.img", "read-only=on")
        root = "root"
        if write_log:
            write_log.write_bytes(b"")
            root = "recorded"
            options += file("log", write_log)
            options += ["-blockdev", f"driver=blklogwrites,node-name={root},file=root,log=log"]
        for drive in (root, "usr"):
            options += ["-device", f"virtio-blk-pci,drive={drive},discard=off,write-zeroes=off"]
        return options

    def wait_for_ssh(self):
        deadline = time.monotonic() + _BOOT_SECONDS
        while self.run("true", "-o", "ConnectTimeout=5").returncode:
            assert self._qemu.poll() is None, "QEMU has ended."
            console = self.console.read_text(errors="replace") if self.console.exists() else ""
            assert "Kernel panic" not in console, console
            assert time.monotonic() < deadline, console
            time.sleep(0.3)

    def kill(self):
        """End QEMU at once. The guest loses all that it has not yet sent to its disk."""
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._qemu = None

    def run(self, command, *ssh_options, stdin=""):
        """Run a command as the login user, in a new connection. Returns the finished process."""
        argv = ["ssh", "-F", self.ssh_config, *ssh_options, "guest", command]
        return subprocess.run(argv, input=stdin, capture_output=True, text=True)

    def ssh(self, command, stdin=""):
        """Run a command that must succeed, and return its output."""
        done = self.run(command, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def sudo(self, script):
        """Run a shell script as root. It must succeed. Returns its output."""
        return self.ssh(shlex.join(["sudo", "sh", "-ec", script]))


def copy_disk(source, destination):
    subprocess.run(["cp", "--sparse=always", source, destination], check=True)
