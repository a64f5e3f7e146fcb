"""CMake: its commands for a toolchain, and a current release for a machine whose own is too old."""

import logging
import re
import shutil
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.builds.toolchain import Toolchain, ToolVersions
from edgeprov.platforms.arch import Arch
from edgeprov.sources.base import PinnedFile
from edgeprov.sources.files import UrlFile
from edgeprov.util import file_types
from edgeprov.util.errors import EdgeprovError

FOLDER = "cmake/bin"
"""CMake's programs, in the work folder of a build that needs them."""

_INDEX = "https://files.pythonhosted.org/packages"
WHEELS: dict[Arch, UrlFile] = {
    "x86_64": UrlFile(
        url=f"{_INDEX}/59/e8/096984b89133681533650b9078c5ed1c5c9b534e869b5487f22d4de1935c/"
        "cmake-3.31.6-py3-none-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
        sha256="1c8b05df0602365da91ee6a3336fe57525b137706c4ab5675498f662ae1dbcec",
    ),
    "arm64": UrlFile(
        url=f"{_INDEX}/1e/97/c950850b00daf4a79c38a9f2e463dc75581a43a9575186439cff43cf4740/"
        "cmake-3.31.6-py3-none-manylinux_2_17_aarch64.manylinux2014_aarch64.whl",
        sha256="42d9883b8958da285d53d5f69d40d9650c2d1bcf922d82b3ebdceb2b3a7d4521",
    ),
}
PROCESSORS: dict[Arch, str] = {"x86_64": "x86_64", "arm64": "aarch64", "armhf": "armv7l"}
_UNUSED = re.compile(
    r"Manually-specified variables were not used by the project:\n\n((?: +\w+\n)+)"
)
_FOR_ARMHF = " -march=armv7-a -mfpu=neon-vfpv4 -mfp16-format=ieee"
OLDEST_TOOLS = ToolVersions(gcc=8, cmake=(3, 16))
"""For `commands`, and for our CMakeLists.txt files. GCC 8 brought -ffile-prefix-map."""
logger = logging.getLogger(__name__)

_PROGRESS_STEPS = 20
_PROGRESS_MARK = re.compile(r"^\[ *([0-9]+)(?:%|/([1-9][0-9]*))\] ", re.MULTILINE)
"""Make starts a line with [ 45%], and Ninja with [12/300]."""
_TAIL_CHARACTERS = 4096


def commands(
    toolchain: Toolchain, target: str, options: Mapping[str, str], user_flags: Sequence[str]
) -> list[Command]:
    """Return the commands that build one target of the work folder's CMakeLists.txt, in build/."""
    flags = "-O2 -DNDEBUG -w -ffile-prefix-map=$WORK=."
    if toolchain.arch == "armhf":
        flags += _FOR_ARMHF
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": PROCESSORS[toolchain.arch],
        "CMAKE_C_COMPILER": toolchain.cc,
        "CMAKE_CXX_COMPILER": toolchain.cxx,
        "CMAKE_C_FLAGS_RELEASE": flags,
        "CMAKE_CXX_FLAGS_RELEASE": flags,
        **options,
    }
    return [
        Command(
            ("cmake", "-B", "build", *(f"-D{k}={v}" for k, v in settings.items()), *user_flags)
        ),
        Command(("cmake", "--build", "build", "-j$JOBS", "--target", target)),
    ]


def require_used(flags: Sequence[str], output: str, ctx: BuildContext) -> None:
    """Refuse the user's definitions that CMake reports as unused. CMake itself only warns."""
    found = _UNUSED.search(output)
    names = found[1].split() if found else []
    if unused := [flag for flag in flags if re.split("[:=]", flag)[0].removeprefix("-D") in names]:
        ctx.executor.clear()  # CMake would not warn again if the next run resumed this build.
        shutil.rmtree(ctx.folder)
        raise EdgeprovError(
            f"CMake did not use {' '.join(unused)}. Correct the name in the engine's build_flags."
        )


def build(wheels: Sequence[PinnedFile], setting: str) -> Build:
    def fetch(ctx: BuildContext) -> Path:
        return ctx.fetch(wheels, setting)

    def make(ctx: BuildContext) -> None:
        file = fetch(ctx)
        try:
            with zipfile.ZipFile(file) as archive:
                archive.extractall(ctx.folder)
            (ctx.folder / "cmake/data").replace(ctx.out)
        except (zipfile.BadZipFile, FileNotFoundError) as error:
            raise EdgeprovError(
                f"{setting} must be a wheel of PyPI's package cmake. {file_types.explain(file)}"
            ) from error
        (ctx.out / "bin/cmake").chmod(0o755)

    wheel = Material("CMake", "BSD-3-Clause", sources=wheels)
    return Build("cmake", "CMake", {"revision": 1}, make, fetch_sources=fetch, materials=(wheel,))


def progress() -> Callable[[str], None]:
    """Return a function that watches the output of CMake's build tools, and logs the progress."""
    step_shown = 0

    def watch(output: str) -> None:
        nonlocal step_shown
        if marks := _PROGRESS_MARK.findall(output[-_TAIL_CHARACTERS:]):
            done, total = marks[-1]
            percent = 100 * int(done) // int(total or 100)
            if (step := percent * _PROGRESS_STEPS // 100) != step_shown:
                step_shown = step
                logger.info("compiling, %d%% done", percent)

    return watch
