"""The hosts of the group `builders`. They are declared, so that planning need not ask them."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from edgeprov.apt import Codename
from edgeprov.arch import Arch, System
from edgeprov.build.toolchain import Machine
from edgeprov.config.fields import AnyCase, Strict
from edgeprov.config.host import Reading
from edgeprov.host_keys import HostKey


class _Declared(Strict):
    arch: Annotated[Arch, AnyCase]
    system: Annotated[System, AnyCase] = "linux"
    release: Annotated[Codename, AnyCase] | None = None
    host_key: HostKey | None = None
    build_jobs: Annotated[int, Field(ge=1)] | None = None


def read(reading: Reading) -> Machine | None:
    if not (declared := reading.model(_Declared, "edgeprov_")):
        return None
    if declared.system == "android":
        reading.report("edgeprov_system", "a builder runs linux, macos or windows")
    if declared.system == "linux" and "edgeprov_release" not in reading.variables:
        reading.report("edgeprov_release", "a Linux builder must declare its release; add it")
    release = declared.release or "" if declared.system == "linux" else ""
    return Machine(
        reading.host.name,
        declared.arch,
        declared.system,
        release,
        jobs=declared.build_jobs,
        host_key=declared.host_key,
    )


def able(builders: Iterable[Machine], system: System, arch: Arch) -> list[Machine]:
    """Those that can build for it, with native ones first."""

    def crosses(builder: Machine) -> bool:
        return system == "linux" and arch != "x86_64" and builder.arch != "armhf"

    found = [b for b in builders if b.system == system and (b.arch == arch or crosses(b))]
    return sorted(found, key=lambda builder: (builder.arch != arch, builder.name))
