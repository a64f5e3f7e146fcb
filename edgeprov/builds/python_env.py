"""A Python environment for a converter whose packages cannot live beside edgeprov's."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from edgeprov.platforms.arch import Arch, controller_arch
from edgeprov.util import http, masking
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import file_sha256


@dataclass(frozen=True)
class PythonEnvironment:
    name: str
    version: str
    requirements: Path
    """Every package, at an exact version and with its wheels' hashes."""
    arch: Arch | None = None
    """The only architecture whose wheels are pinned, if there is only one."""

    def __str__(self) -> str:
        return f"{self.name} and its packages, for Python {self.version}"

    @property
    def key(self) -> str:
        return f"{self.name}-{self.version}-{file_sha256(self.requirements)[:8]}"

    def unpack(self, folder: Path) -> None:
        """Create the environment. uv finds a Python of that version, or downloads one."""
        from uv import find_uv_bin

        if self.arch and controller_arch() != self.arch:
            raise EdgeprovError(
                f"{self.name} runs on {self.arch} only. Run `edgeprov models` on such a "
                "machine, and copy the builds folder of its cache into this machine's cache."
            )
        packages = ["--no-deps", "--only-binary=:all:", "--require-hashes"]
        packages.append(f"--requirements={self.requirements}")
        for arguments in (
            ["venv", "--no-project", f"--python={self.version}", str(folder)],
            ["pip", "install", f"--python={folder}", *packages],
        ):
            done = subprocess.run(
                [find_uv_bin(), "--quiet", *arguments],
                cwd=folder.parent,
                # pyenv hides all other versions.
                env=http.proxy_environment() | {"PYENV_VERSION": self.version},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
            if done.returncode:
                cause = masking.without_logins(" ".join(done.stderr.split()))
                raise EdgeprovError(
                    f"{self} could not be installed: {cause}\n"
                    f"Put python{self.version} on the PATH. If this machine has no network, run "
                    f"`pip download -r {self.requirements}` on another one. Then set "
                    "UV_FIND_LINKS to the folder with those files, and set UV_OFFLINE=1."
                )
