"""liblite_shared.so: built by upstream's cross-build scripts, or taken from an archive."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from edgeprov.builds.command import Command
from edgeprov.builds.context import SOURCE, BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.builds.toolchain import Toolchain
from edgeprov.builds.upstream import Edit, Upstream
from edgeprov.engines.base import PLAIN_VALUE, Patchable, ShellWords
from edgeprov.platforms.arch import ANDROID_ABIS
from edgeprov.platforms.prerequisites import CMAKE, GIT, Prerequisite
from edgeprov.sources.alternatives import TreeSources
from edgeprov.sources.base import Source, SourceError, refuse_placeholder
from edgeprov.sources.trees import GitSource
from edgeprov.util.fields import AnyCase, Text, matching

Backend = Literal["mge", "rknn"]

NO_RKNN = (
    "The public source has no rknn back end: lite/src has only mge, although its documents name "
    "both."
)

# Release 1.13.0. The wheel in requirements.txt names this commit as its git_version.
_UPSTREAM = GitSource(
    git="https://github.com/MegEngine/MegEngine.git",
    commit="dffd8dd64eeaca26cb54082599ac2e77b815dd60",
    submodules=True,
)
_NAME = "megengine_lite"
_TITLE = "MegEngine Lite"
_LICENSE = "Apache-2.0"
_LIBRARY = "liblite_shared.so"
_SCRIPTS = "scripts/cmake-build"
_TOOLS = (
    CMAKE,
    GIT,
    Prerequisite("ninja-build", "ninja"),
    Prerequisite("python3", "python3"),
    Prerequisite("g++", "g++"),  # For flatc, which runs during the build.
)
_JOBS = Edit(
    f"{_SCRIPTS}/utils/utils.sh",
    "NINJA_MAX_JOBS = ${cpu_number} + 2",
    "NINJA_MAX_JOBS = JOBS",
    required=False,
)
_BuildFlag = Annotated[
    Text, matching(rf"-D\w+={PLAIN_VALUE}", "a CMake definition such as -DNAME=ON, with no space")
]


class BuildOptions(Patchable):
    backend: Annotated[Backend, AnyCase] = "mge"
    """`mge` runs on the CPU. `rknn` is for Android, and needs a source that has that back end."""
    sources: TreeSources | None = None
    """Where to get MegEngine's source, with its submodules. The default is upstream's git."""
    prebuilt: TreeSources | None = None
    """A folder or archive of a finished build's install/lite, to use in place of a source. An
    x86_64 board needs this."""
    build_flags: Annotated[list[_BuildFlag], ShellWords] = Field(default=[])
    """More CMake definitions, such as `-DMGE_ENABLE_LOGGING=OFF`. A value cannot hold a space."""


def build(options: BuildOptions, toolchain: Toolchain) -> Build:
    if options.prebuilt:
        return _prebuilt(options.backend, options.prebuilt, toolchain)
    script = f"{_SCRIPTS}/cross_build_{toolchain.system}_arm_inference.sh"
    abi = ANDROID_ABIS[toolchain.arch]
    env = {}
    flags = []
    if toolchain.ndk:
        flags.append("-DANDROID_NATIVE_API_LEVEL=24")
        if options.backend == "rknn":
            flags.append("-DLITE_BUILD_WITH_RKNPU=ON")
        env["NDK_ROOT"] = f"$WORK/{toolchain.ndk.link}"
    elif toolchain.arch == "armhf":
        abi += "-hardfp"
    if flags or options.build_flags:
        env["EXTRA_CMAKE_ARGS"] = " ".join([*flags, *options.build_flags])
    installed = f"{SOURCE}/build_dir/*/*/Release/install/lite"
    return Upstream(
        sources=options.sources or [_UPSTREAM],
        setting="edgeprov_megengine_lite_sources",
        relies_on={script: [abi, "EXTRA_CMAKE_ARGS"], "third_party/flatbuffers/CMakeLists.txt": []},
        edits=[_JOBS],
        commands=[Command(("bash", script, "-a", abi), env, SOURCE)],
        products={f"{installed}/include/*": "include", f"{installed}/lib/*/{_LIBRARY}": "lib"},
        check=lambda tree: _require(options.backend, tree / "lite/src", b"rknn_api.h"),
        patch_files=options.patches,
        cmake_flags=options.build_flags,
        license=_LICENSE,
    ).build(_NAME, _TITLE, toolchain.with_packages(*_TOOLS))


def _prebuilt(backend: Backend, archives: Sequence[Source], toolchain: Toolchain) -> Build:
    def find(tree: Path) -> Path:
        libraries = sorted(tree.glob(f"lib/**/{_LIBRARY}"))
        if len(libraries) != 1 or not (tree / "include/lite-c/network_c.h").is_file():
            raise SourceError(f"The source must have include/lite-c/, and one {_LIBRARY} in lib/.")
        refuse_placeholder(libraries[0], f"The source's {_LIBRARY}")
        _require(backend, libraries[0].parent, b"rknn_init")
        return libraries[0]

    def make(ctx: BuildContext) -> None:
        shutil.copytree(
            find(ctx.source).parent, ctx.out / "lib", ignore=shutil.ignore_patterns("*.a")
        )
        shutil.copytree(ctx.source / "include", ctx.out / "include")

    return Build(
        name=_NAME,
        title=f"{_TITLE} for {toolchain.target}, prebuilt",
        inputs={"revision": 1, "backend": backend},
        make=make,
        fetch_sources=lambda ctx: ctx.checkout(archives, "edgeprov_megengine_lite_prebuilt", find),
        materials=(Material(_TITLE, _LICENSE, sources=archives),),
    )


def _require(backend: Backend, folder: Path, sign: bytes) -> None:
    """Refuse a source without the back end. Upstream's CMake accepts the option even then."""
    files = (file for file in folder.rglob("*") if file.is_file())
    if backend == "rknn" and not any(sign in file.read_bytes() for file in files):
        raise SourceError(f"This source has no rknn back end. {NO_RKNN}")
