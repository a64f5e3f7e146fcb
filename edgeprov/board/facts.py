"""What the probe learns of a board."""

import re
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from edgeprov.arch import ANDROID_ABIS, Arch, elf_arch_of_dump
from edgeprov.board import records
from edgeprov.board.shell import Reply
from edgeprov.build.abi import Abi, newest
from edgeprov.engines.base import Npu
from edgeprov.errors import EdgeprovError

ClockKind = Literal["gpu", "cpu", "memory", "npu"]
CLOCK_NAMES: dict[ClockKind, str] = {"gpu": "GPU", "cpu": "CPU", "memory": "memory", "npu": "NPU"}

# Matched against a devfreq device's name and its driver's. Video codecs have nodes too.
_DEVFREQ_KINDS: dict[ClockKind, str] = {
    "gpu": r"\b(gpu|mali|bifrost|panfrost|panthor|kgsl-3d0|pvrsrvkm)\b",
    "npu": r"\bnpu\b",
    "memory": r"\b(dmc|memory-controller)\b",
}


class Clock(BaseModel):
    kind: ClockKind
    device: str
    governor: str
    frequency_hz: int | None

    def __str__(self) -> str:
        return f"the {CLOCK_NAMES[self.kind]} governor of {PurePosixPath(self.device).name}"


class Library(BaseModel):
    role: str
    """`chosen` by the user, named by an `icd` file, or just `found`."""
    path: str
    stamp: str
    """Its size and time, which change when the driver is replaced."""
    has_opencl: bool
    is_loader: bool


class Facts(Abi):
    """With only an architecture, these are the facts of a bare board."""

    privileged: bool = False
    """The login user needs no sudo."""
    android: bool = False
    androids_root: Literal["adbd", "su"] | None = None
    """What gives root there."""
    home: str = ""
    shell: str = ""
    kernel: str = ""
    boot: str = ""
    """It is new after each reboot."""
    compatible: list[str] = []
    free_bytes: int | None = None
    pam: bool = False
    """sshd reads /etc/environment."""
    vendor_env: dict[str, str] = {}
    """The search paths that /etc/environment already sets."""
    clocks: list[Clock] = []
    npus: list[Npu] = []
    libraries: list[Library] = []
    foreign_libraries: dict[str, str] = {}
    """Those of another architecture, each with which."""
    driver_digest: str = ""
    """The same on boards that have the same OpenCL driver. It is read only if tuning needs it."""
    paths: dict[str, str] = {}
    """The paths asked about that exist, each with edgeprov's text in it."""
    intact: list[str] = []
    """The store entries and generations that are unchanged, relative to the prefix."""
    damaged: dict[str, list[str]] = {}
    """The others, each with its files that are changed or gone."""
    changes: list[records.Change] | None = None
    """What edgeprov has changed outside its prefix. None if it has never written to the board."""
    live: str | None = None
    live_env: str = ""
    manifest: records.Manifest = records.Manifest()
    proofs: records.Proofs = records.Proofs()

    @property
    def abi(self) -> Abi:
        return Abi(**self.model_dump(include=set(Abi.model_fields)))


def parse(reply: Reply, preferred: Arch | None = None) -> Facts:
    """Android may run programs of several architectures."""
    abis, root = reply.text("abis").split(","), reply.text("root")
    offered = [arch for abi in abis for arch, name in ANDROID_ABIS.items() if name == abi]
    arch = next(iter(offered), None) or elf_arch_of_dump(reply.text("elf"))
    arch = preferred if preferred in offered else arch
    if arch is None:
        raise EdgeprovError("the board's /bin/sh is not an arm64, armhf or x86_64 program")
    free = re.search(r"(\d+)\s+\d+%\s", reply.text("df"))
    assignments = (line.partition("=") for line in reply.lines("vendor_env"))
    versions = (
        names for header, names in reply.rows("versions", 2) if elf_arch_of_dump(header) == arch
    )
    return Facts(
        arch=arch,
        privileged=bool(reply.lines("privileged")),
        android=bool(reply.lines("abis")),
        androids_root="su" if root == "su" else "adbd" if root else None,
        home=reply.text("home"),
        shell=reply.text("shell"),
        kernel=reply.text("kernel"),
        boot=reply.text("boot"),
        release=reply.text("release").strip("\"'"),
        compiler=reply.text("compiler"),
        symbol_versions=newest(" ".join(versions).split()),
        compatible=[*filter(None, reply.lines("compatible"))],
        free_bytes=int(free[1]) * 1024 if free else None,
        pam=reply.text("pam") == "true",
        vendor_env={name: value.strip("\"'") for name, _, value in assignments},
        clocks=_clocks(reply),
        npus=[
            Npu(device=device, driver=PurePosixPath(driver).name, version=version)
            for device, driver, version in reply.rows("npu", 3)
        ],
        libraries=[
            Library(
                role=role,
                path=path,
                stamp=stamp,
                has_opencl=has_opencl == "true",
                is_loader=is_loader == "true",
            )
            for role, path, header, stamp, has_opencl, is_loader in reply.rows("library", 6)
            if elf_arch_of_dump(header) == arch
        ],
        foreign_libraries={
            path: other
            for _, path, header, _ in reply.rows("library", 4)
            if (other := elf_arch_of_dump(header)) and other != arch
        },
        paths=_paths(reply),
        intact=reply.lines("intact"),
        damaged=reply.grouped("damaged"),
        changes=records.read_changes(reply.lines("changes")),
        live=reply.text("live") or None,
        live_env="".join(f"{line}\n" for line in reply.lines("env.sh")),
        manifest=records.read(records.Manifest, reply.text("manifest.json")),
        proofs=records.read(records.Proofs, reply.text("proofs")),
    )


def _clocks(reply: Reply) -> list[Clock]:
    def hertz(number: str, unit: int) -> int | None:
        return int(number) * unit if number.isdecimal() else None

    devfreq = [
        Clock(kind=kind, device=device, governor=governor, frequency_hz=hertz(frequency, 1))
        for device, driver, governor, frequency in reply.rows("devfreq", 4)
        for kind, pattern in _DEVFREQ_KINDS.items()
        if re.search(pattern, f"{PurePosixPath(device).name} {PurePosixPath(driver).name}")
    ]
    return devfreq + [
        Clock(kind="cpu", device=policy, governor=governor, frequency_hz=hertz(frequency, 1000))
        for policy, governor, frequency in reply.rows("cpufreq", 3)
    ]


def _paths(reply: Reply) -> dict[str, str]:
    texts = reply.grouped("text")
    return {
        path: "".join(f"{line}\n" for line in texts.get(path, [])) for path in reply.lines("exists")
    }
