"""A worker behind a real SSH server on loopback. It has a user, a home and a cache of its own."""

import contextlib
import re
import shlex
import subprocess
import time

import psutil

from edgeprov.builds.bubblewrap import BWRAP
from edgeprov.builds.cache import Cache
from edgeprov.virtual.hardware import write_tree
from edgeprov.virtual.system import DROPBEAR
from support.lab import SCRIPTS
from support.loopback import free_port

_HOME = "/run/worker"  # It is short, because the paths of Ansible's sockets start with it.
_START_SECONDS = 60


class SshWorker:
    def __init__(self, folder):
        self.folder, self.home, self.port = folder, folder / "home", free_port()
        self.cache, self._server = Cache(self.home / "cache"), None
        folder.mkdir()
        _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        made = _run("dropbearkey", "-t", "ed25519", "-f", folder / "host_key")
        login = f"PATH={SCRIPTS}:/usr/bin:/bin:/usr/sbin LANG=C.UTF-8"
        files = {
            "passwd": f"worker:x:1000:1000::{_HOME}:/bin/bash\n",
            "known_hosts": f"worker {re.findall(r'ssh-ed25519 [^ ]+', made)[0]}\n",
            "ssh_config": f"HostName 127.0.0.1\nPort {self.port}\nUser worker\nBatchMode yes\n"
            f'IdentityFile "{folder}/key"\nIdentitiesOnly yes\n'
            f'HostKeyAlias worker\nUserKnownHostsFile "{folder}/known_hosts"\n',
            "home/.ssh/authorized_keys": (folder / "key.pub").read_text(),
            "home/.bashrc": f"export {login} EDGEPROV_CACHE=~/cache TMPDIR=~/tmp\n",
        }
        write_tree(folder, files, {})
        (self.home / "tmp").mkdir()
        _run("chmod", "-R", "go-w", self.home)

    @property
    def command(self):
        """The value for edgeprov_worker."""
        return shlex.join(["ssh", "-F", str(self.folder / "ssh_config"), "worker"])

    def __enter__(self):
        """Start the server. It sees this machine's files read-only, and can write to its home."""
        sandbox = [BWRAP.require(), "--unshare-user", "--uid", "1000", "--gid", "1000"]
        sandbox += ["--unshare-pid", "--die-with-parent", "--clearenv", "--ro-bind", "/", "/"]
        sandbox += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run"]
        sandbox += ["--bind", self.home, _HOME, "--ro-bind", self.folder / "passwd", "/etc/passwd"]
        server = [DROPBEAR.require(), "-F", "-E", "-s", "-j", "-k", "-P", "/run/dropbear.pid"]
        server += ["-r", self.folder / "host_key", "-p", f"127.0.0.1:{self.port}"]
        self._server = subprocess.Popen([*sandbox, *server], stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + _START_SECONDS
        while subprocess.run([*shlex.split(self.command), "true"], capture_output=True).returncode:
            assert self._server.poll() is None, "The SSH server has ended."
            assert time.monotonic() < deadline, "The SSH server does not let the user in."
            time.sleep(0.1)
        return self

    def __exit__(self, *error):
        self.stop()

    def stop(self):
        """Kill the server and all that it has started."""
        processes = self._processes()
        self._server.kill()
        self._server.wait()
        psutil.wait_procs(processes, _START_SECONDS)

    def _processes(self):
        if self._server.poll() is not None:
            return []
        return psutil.Process(self._server.pid).children(recursive=True)

    def runs(self, program):
        """Whether a process on the worker has this name in its command line."""
        for process in self._processes():
            with contextlib.suppress(psutil.Error):
                if program in " ".join(process.cmdline()):
                    return True
        return False


def _run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
