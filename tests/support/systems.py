"""Virtual boards with other systems on them. Most functions give the host's variables."""

import shlex
import shutil
import subprocess
from pathlib import Path

from edgeprov.util.hashing import file_sha256
from edgeprov.virtual.board import USER, USER_ID
from edgeprov.virtual.hardware import write_tree
from support.lab import copy_while_in_use

SUDO_PASSWORD = "pa$$ 'word'"
# A small build's: no stat, timeout, find, awk or base64.
APPLETS = """basename cat chmod chown cp date df dirname env grep head id ln ls mkdir mktemp
mv od readlink rm rmdir sed sh sha256sum sleep sync tail tar touch tr uname wc zcat""".split()  # noqa: SIM905


def reached_by(virtual, server_command):
    """As any other machine is reached: through the inventory's own ssh settings."""
    config = virtual.folder / "own_ssh_config"
    config.write_text(virtual.ssh_config(server_command))
    ssh_args = shlex.join(["-F", str(config), "-o", "ControlPath=none"])
    return {"ansible_host": "board", "ansible_ssh_common_args": ssh_args}


def with_variable(virtual, assignment):
    """Every command on it has this in its environment."""
    command = virtual.server_command()
    command.insert(command.index("-i") + 1, assignment)
    return reached_by(virtual, [*command, "-e"])


def busybox(virtual, *more_applets):
    """BusyBox and Dropbear. Of the controller's programs it has only the linker, for PoCL."""
    links = {f"usr/bin/{applet}": "busybox" for applet in (*APPLETS, *more_applets)}
    write_tree(virtual.root, {}, links)
    shutil.copy(shutil.which("busybox"), virtual.root / "usr/bin/busybox")
    passwd = virtual.root / "etc/passwd"
    passwd.write_text(passwd.read_text().replace("/bin/bash", "/bin/sh"))
    shared = ("usr/lib", "usr/lib64", "usr/share/pocl", "usr/bin/ld", "usr/sbin/dropbear")
    command = virtual.server_command(shared)
    at = command.index("--dev")
    command[at:at] = ["--tmpfs", "/usr/lib/openssh"]  # This machine may have an SFTP server.
    return reached_by(virtual, command)


def with_systemd(virtual):
    """Looks as if systemd had booted it. systemctl is the real one, told that no manager runs."""
    (virtual.root / "run/systemd/system").mkdir(parents=True)
    return with_variable(virtual, "SYSTEMD_OFFLINE=1")


def with_sudo(virtual):
    return reached_by(virtual, openssh(virtual))


def give_sudo(virtual):
    """Give the board a root, and a user who owns nothing but a home and has a password."""
    root = virtual.root
    hashed = subprocess.check_output(["openssl", "passwd", "-6", SUDO_PASSWORD], text=True).strip()
    files = {
        "etc/passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:99:99::/run/sshd:/bin/false\n"
        f"{USER}:x:{USER_ID}:{USER_ID}::/home/{USER}:/bin/sh\n",
        "etc/shadow": f"root:*:::::::\n{USER}:{hashed}:::::::\n",
        "etc/sudoers": f"Defaults !fqdn, timestamp_timeout=0\n{USER} ALL=(ALL) ALL\n",
        "etc/pam.d/sudo": "auth required pam_unix.so nodelay\naccount required pam_permit.so\n"
        "session required pam_permit.so\n",
    }
    write_tree(root, files, {})
    copy_while_in_use(virtual.kernel_cache, root / "var/cache/pocl")
    subprocess.run(["chown", "-R", str(USER_ID), root / "home" / USER, root / "var/cache/pocl"])


def openssh(virtual):
    """OpenSSH, PAM and sudo. Only root can start it."""
    root = virtual.root
    # Unpacked, since installing the server would start it on this machine.
    subprocess.run(["apt-get", "-qq", "download", "openssh-server", "libwrap0"], cwd=virtual.folder)
    for package in virtual.folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, root / "var/lib/openssh"], check=True)
    unpacked = (root / "var/lib/openssh/usr").rglob("*")  # Its etc/ has an sshd too.
    inside = {path.name: f"/{path.relative_to(root)}" for path in unpacked if path.is_file()}
    helpers = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / "etc/host_key"])
    (virtual.folder / "known_hosts").write_text(
        f"virtual {(root / 'etc/host_key.pub').read_text()}"
    )
    sshd_config = [
        "HostKey /etc/host_key",
        "UsePAM yes",
        *(f"{option} {inside[name]}" for option, name in helpers.items() if name in inside),
    ]
    files = {
        "etc/pam.d/sshd": "auth required pam_permit.so\naccount required pam_permit.so\n"
        "session required pam_env.so\n",
        "etc/security/pam_env.conf": "",
        "etc/environment": 'LD_LIBRARY_PATH="/vendor/lib"\nVENDOR=kept',
        "etc/sshd_config": "\n".join(sshd_config) + "\n",
        "run/sshd/.keep": "",
    }
    write_tree(root, files, {})
    give_sudo(virtual)
    return [
        *("unshare", "--mount", "--net", "--pid", "--fork"),
        *("sh", str(Path(__file__).with_name("enter.sh")), str(root)),
        *("env", f"LD_LIBRARY_PATH={Path(inside['libwrap.so.0']).parent}"),
        *(inside["sshd"], "-i", "-f", "/etc/sshd_config"),
    ]


def driver_package(folder, icd, name="test-opencl-driver", files=()):
    """A Debian package that registers PoCL, as a vendor's package registers its driver."""
    tree = folder / "package"
    control = (
        f"Package: {name}\nVersion: 1\nArchitecture: all\n"
        "Maintainer: Tests <tests@example.invalid>\nDescription: registers PoCL\n"
    )
    write_tree(tree, {"DEBIAN/control": control, "etc/OpenCL/vendors/vendor.icd": icd}, {})
    write_tree(tree, dict.fromkeys(files, ""), {})
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", tree], check=True)
    package = folder / "driver.deb"
    subprocess.run(["dpkg-deb", "--build", tree, package], check=True, capture_output=True)
    return package, control


def apt_repository(root, package, control):
    """Give a board an empty dpkg database, and a repository that lists what `control` says."""
    index = f"{control}Filename: driver.deb\nSize: {package.stat().st_size}\n"
    index += f"SHA256: {file_sha256(package)}\n"
    folders = ("lib/apt/lists/partial", "cache/apt/archives/partial", "log/apt", "lib/dpkg/info")
    files = {f"var/{folder}/.keep": "" for folder in folders} | {
        "var/lib/dpkg/status": "",
        "var/repository/Packages": index if control else "",
        "etc/apt/sources.list": "deb [trusted=yes] file:/var/repository ./\n",
    }
    write_tree(root, files, {})
    shutil.copy(package, root / "var/repository")


def wrap(root, tool, script):
    """Run a script ahead of each call of one of the board's tools."""
    wrapper = root / "sbin" / tool
    write_tree(wrapper.parent, {tool: f'#!/bin/sh\n{script}\nexec /usr/bin/{tool} "$@"\n'}, {})
    wrapper.chmod(0o755)
    with (root / "home/edgeprov/.bashrc").open("a") as bashrc:
        bashrc.write("PATH=/sbin:$PATH\n")
