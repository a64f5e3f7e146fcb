"""Arm NN with its GPU back end and its TensorFlow Lite parser, on its own Compute Library."""

import shutil
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from edgeprov.builds import cmake, private_libraries
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.builds.toolchain import Toolchain
from edgeprov.builds.upstream import Edit, Upstream
from edgeprov.engines.acl import recipe as acl_recipe
from edgeprov.engines.acl.options import AclOptions
from edgeprov.engines.armnn import corrections
from edgeprov.engines.base import CmakeFlags, Patchable
from edgeprov.engines.tflite import recipe as tflite_recipe
from edgeprov.platforms.prerequisites import CMAKE, MAKE
from edgeprov.sources.alternatives import TreeSources
from edgeprov.sources.base import Source
from edgeprov.sources.debian import DebianSource
from edgeprov.sources.trees import GitSource
from edgeprov.util.fields import AnyCase

VERSION = "23.08"
_SOURCES: list[Source] = [
    DebianSource(
        debian="armnn",
        name=f"armnn_{VERSION}.orig.tar.xz",
        sha256="d5a0c4b3c39e201c7409e8b85c50e5e3b3850fd403db6aac26cbc85bce243a2e",
        sha1="39648b89979253c9713fe7f2d7f107eaec141ddc",
    ),
    GitSource(git="https://github.com/ARM-software/armnn.git", tag=f"v{VERSION}"),
]
LINK_FLAGS = ("-larmnnTfLiteParser", "-larmnn", "-pthread")


def _compiled_alone(file: str, before: str, sources: str) -> Edit:
    """Keep some files out of the unity build. CMake takes that setting only in their own folder."""
    setting = f"set_source_files_properties({sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)"
    return Edit(file, before, f"{setting}\n{before}")


_EDITS = [
    _compiled_alone("CMakeLists.txt", "add_library_ex(armnn SHARED", "src/armnn/Logging.cpp"),
    _compiled_alone(  # These and ClSubtractionWorkload.cpp define the same constant.
        "src/backends/cl/workloads/CMakeLists.txt",
        "add_library(armnnClBackendWorkloads",
        "ClAdditionWorkload.cpp ClCastWorkload.cpp ClConvertFp16ToFp32Workload.cpp "
        "ClConvertFp32ToFp16Workload.cpp",
    ),
]

_PKG_CONFIG = f"""\
prefix=${{pcfiledir}}/../..

Name: Arm NN
Description: Arm NN with its GPU back end and its TensorFlow Lite parser
Version: {VERSION}
Cflags: -I${{prefix}}/include -include cstdint
Libs: -L${{prefix}}/lib {" ".join(LINK_FLAGS)}
"""


_Dependency = Annotated[Literal["flatbuffers", "tensorflow"], AnyCase]


class BuildOptions(Patchable):
    sources: TreeSources | None = None
    """Where to get the source of Arm NN 23.08. The default is Debian's tarball, and then
    upstream's git."""
    acl_sources: TreeSources | None = None
    """Where to get the source of Compute Library 24.11, which Arm NN links."""
    dependencies: dict[_Dependency, TreeSources] = Field(default={})
    """Other sources for `flatbuffers` and `tensorflow`, whose headers describe a .tflite file. By
    default they come from Debian's archive."""
    build_flags: CmakeFlags = Field(default=[])
    """More CMake definitions, such as `-DCMAKE_CXX_FLAGS=-fstack-protector-strong`."""


def build(options: BuildOptions, toolchain: Toolchain) -> Build:
    own = {str(name): sources for name, sources in options.dependencies.items()}
    # These are the defaults of the engine `acl`, so a board with both needs only one such build.
    acl_options = AclOptions().model_copy(update={"sources": options.acl_sources})
    library = acl_recipe.build(acl_options, toolchain, "edgeprov_armnn_acl_sources")
    schema_sources = own.get("tensorflow") or tflite_recipe.SOURCES

    def finish(ctx: BuildContext) -> None:
        private = ctx.out / private_libraries.FOLDER
        private.mkdir(exist_ok=True)
        shutil.copy(ctx.folder / library.name / "lib/libarm_compute.so", private)
        shutil.copytree(ctx.folder / library.name / "licenses", ctx.out / "licenses" / library.name)
        shutil.copytree(ctx.source / "include", ctx.out / "include")
        (ctx.out / "lib/pkgconfig").mkdir()
        (ctx.out / "lib/pkgconfig/armnn.pc").write_text(_PKG_CONFIG)

    return Upstream(
        sources=options.sources or _SOURCES,
        setting="edgeprov_armnn_sources",
        relies_on={"include/armnn/Version.hpp": ["#define ARMNN_MAJOR_VERSION 33\n"]},
        edits=[*_EDITS, *corrections.EDITS],
        commands=cmake.commands(toolchain, "armnnTfLiteParser", {}, options.build_flags),
        products={"build/source/libarmnn*.so*": "lib"},
        files={"CMakeLists.txt": Path(__file__).with_name("CMakeLists.txt").read_text()},
        dependencies=[
            tflite_recipe.material("flatbuffers", own, toolchain.arch),
            Material("tensorflow", "Apache-2.0", tflite_recipe.VERSION, schema_sources),
        ],
        finish=finish,
        patch_files=options.patches,
        cmake_flags=options.build_flags,
        license="MIT",
    ).build("armnn", f"Arm NN {VERSION}", toolchain.with_packages(CMAKE, MAKE), needs=(library,))
