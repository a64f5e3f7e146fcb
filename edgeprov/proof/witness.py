"""The witness's build, and the reading of its testimony. witness.c says how it works."""

from dataclasses import dataclass
from pathlib import Path

from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain

DRIVER = "libedgeprov-opencl.so"
"""The name under which the witness finds the real OpenCL library."""

_SOURCE = Path(__file__).with_name("witness.c")
_DEVICE_TYPES = {4: "gpu", 2: "cpu", 8: "accelerator"}


@dataclass(frozen=True)
class Device:
    """An OpenCL device on which kernels were enqueued."""

    name: str
    type: str
    driver: str
    kernels: int


def build(toolchain: Toolchain) -> Build:
    shared = (toolchain.cc, "-shared", "-fPIC")
    commands = (
        # An empty library to link against, so that the witness comes to depend on its name.
        Command((*shared, "-x", "c", "/dev/null", "-o", DRIVER)),
        Command(
            (
                *(*shared, "-O2", f'-DDRIVER="{DRIVER}"', _SOURCE.name, "-o", "out/libOpenCL.so"),
                "-Wl,-soname,libOpenCL.so",  # Or Android's linker would next find the driver by it.
                *("-Wl,--no-as-needed", "-L.", f"-l:{DRIVER}", "-ldl", "-pthread"),
            )
        ),
    )
    return Build.compiled("witness", "the OpenCL witness", (_SOURCE,), commands, toolchain)


def device_type(bits: int) -> str:
    return next((kind for bit, kind in _DEVICE_TYPES.items() if bits & bit), "other")


def read(testimony: list[str]) -> list[Device]:
    devices = []
    for line in testimony:
        match line.split("\t", 3):
            case [kernels, bits, driver, name] if kernels.isdecimal() and bits.isdecimal():
                devices.append(Device(name.strip(), device_type(int(bits)), driver, int(kernels)))
    return devices
