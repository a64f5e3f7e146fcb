"""The steps of conventional.yml, for pyinfra."""

from pathlib import Path

from pyinfra import host
from pyinfra.facts.files import File
from pyinfra.facts.server import Arch, Command, Home
from pyinfra.operations import files, server

ROOT = "/opt/edgeprov/current"
GOVERNOR_FILE = "/sys/class/devfreq/ff9a0000.gpu/governor"
TEMPLATES = Path(__file__).with_name("templates")

for name, archive in host.data.archives.items():
    if not host.get_fact(File, f"{ROOT}/{name}/.sha256"):
        files.put(archive, sent := f"/tmp/{name}.tar.gz")
        server.shell([f"mkdir -p {ROOT}/{name}", f"tar -xf {sent} -C {ROOT}/{name}", f"rm {sent}"])

loader = f"/usr/lib/{host.get_fact(Arch)}-linux-gnu/libOpenCL.so.1"
files.link(f"{ROOT}/opencl/libedgeprov-driver.so", target=loader)
files.template(str(TEMPLATES / "env.sh.j2"), "/etc/profile.d/acl.sh", mode="644", root=ROOT)
files.line(f"{host.get_fact(Home)}/.bashrc", ". /etc/profile.d/acl.sh")
script = "/etc/init.d/S99governor"
files.template(str(TEMPLATES / "governor.j2"), script, mode="755", governor_file=GOVERNOR_FILE)
if host.get_fact(Command, f"cat {GOVERNOR_FILE}") != "performance":
    server.shell(script)
