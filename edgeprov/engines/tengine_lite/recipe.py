"""Tengine Lite's builds, by upstream's CMake files. This project has never run them."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from edgeprov.builds import cmake
from edgeprov.builds.command import Command
from edgeprov.builds.context import SOURCE
from edgeprov.builds.recipe import Build
from edgeprov.builds.toolchain import Controller, Toolchain, ToolVersions
from edgeprov.builds.upstream import Edit, Upstream
from edgeprov.engines.acl import recipe as acl_recipe
from edgeprov.engines.acl.releases import AclRelease
from edgeprov.engines.base import CmakeFlags, Patchable
from edgeprov.platforms.arch import TRIPLES
from edgeprov.platforms.prerequisites import CMAKE, MAKE, PROTOBUF, PROTOC
from edgeprov.sources.alternatives import FileSources, TreeSources
from edgeprov.sources.base import PinnedFile
from edgeprov.sources.trees import GitSource
from edgeprov.util.fields import AnyCase

Backend = Literal["acl", "opencl"]

EXAMPLE = "tm_mobilenet_ssd"

OLDEST_TOOLS = ToolVersions(cmake=(3, 13))
_SETTING = "edgeprov_tengine_lite_sources"
_SOURCES = [
    GitSource(
        git="https://github.com/OAID/Tengine.git",
        commit="5ec1c383c8adb0078c025b9fec6fa3dea254034a",
    )
]
_ACL = AclRelease("20.05")
_ERRORS_SINCE_GCC_14 = (
    "implicit-function-declaration",
    "incompatible-pointer-types",
    "int-conversion",
    "implicit-int",
)
_COMMON = {
    "CMAKE_BUILD_TYPE": "Release",
    "CMAKE_C_FLAGS": " ".join(f"-Wno-error={name}" for name in _ERRORS_SINCE_GCC_14),
    "CMAKE_CXX_FLAGS": " ".join(_ACL.forced_includes),
    "CMAKE_DISABLE_FIND_PACKAGE_OpenCV": "ON",
    "TENGINE_BUILD_BENCHMARK": "OFF",
}

_GRAPH = 'graph_t graph = create_graph(NULL, "tengine", model_file);'
# The back end reads its options without checking for any, and their header is not valid C.
_GRAPH_ON_OPENCL = """context_t context = NULL;
#ifdef ON_OPENCL
    struct { const char* name; int precision; const char* cache; char load, store; } ocl =
        {"OCL", 0, "", 0, 0};
    context = create_context("ocl", 1);
    if (set_context_device(context, "OCL", &ocl, sizeof ocl) < 0) return -1;
#endif
    graph_t graph = create_graph(context, "tengine", model_file);"""
_EDITS: dict[Backend, list[Edit]] = {
    # Neither back end can concatenate as a detector's heads need it, so that stays on the CPU.
    "acl": [Edit("source/device/acl/acl_limit.hpp", "OP_CONCAT,", "", required=False)],
    "opencl": [
        Edit("source/device/opencl/ocl_limit.hpp", "OP_CONCAT,", "", required=False),
        # No example runs a detector on this back end: the CPU's is built a second time, for it.
        Edit(f"examples/{EXAMPLE}.c", _GRAPH, _GRAPH_ON_OPENCL),
        Edit(
            "examples/CMakeLists.txt",
            "# add examples with opencv",
            f"TENGINE_EXAMPLE ({EXAMPLE}_opencl {EXAMPLE}.c)\n"
            f"TARGET_COMPILE_DEFINITIONS ({EXAMPLE}_opencl PRIVATE ON_OPENCL)",
        ),
    ],
}
_BLOBS = "blob_size = 2 + train_layer_param->blobs_size();"
# Without BatchNorm's third blob, the folded weights are wrong.
_KEEP_BATCH_NORM_FACTOR = Edit(
    "tools/convert_tool/caffe/caffe2tengine.cpp",
    _BLOBS,
    f"{_BLOBS} if (blob_size > 4) ((struct batchnorm_param*)ir_node->op.param_mem)"
    "->rescale_factor = train_layer_param->blobs(2).data(0);",
    required=False,
)


class BuildOptions(Patchable):
    backend: Annotated[Backend, AnyCase] = "acl"
    """The GPU back end. `acl` uses a private Compute Library 20.05, and is for Arm only. `opencl`
    uses Tengine's own kernels, and needs an OpenCL device of the GPU type."""
    sources: TreeSources | None = None
    """Where to get the source. The default is upstream's git, at a commit of `tengine-lite`."""
    acl_sources: TreeSources | None = None
    """Where to get the source of Compute Library 20.05, which the `acl` back end links."""
    cmake: FileSources | None = None
    """A wheel of PyPI's `cmake`, as `url` or `file` sources. By default, builds for Ubuntu 18.04
    download one, and other builds use their release's CMake."""
    build_flags: CmakeFlags = Field(default=[])
    """More CMake definitions, such as `-DTENGINE_DEBUG_TIME=ON`."""

    def cmake_wheels(self, toolchain: Toolchain) -> Sequence[PinnedFile]:
        """Return the user's CMake, or PyPI's for the machine if the toolchain's own is too old."""
        wheel = cmake.WHEELS.get((toolchain.host or toolchain.controller).arch)
        return self.cmake or ([wheel] if wheel and OLDEST_TOOLS.lack_in(toolchain) else [])


def library(options: BuildOptions, toolchain: Toolchain) -> Build:
    backend = options.backend
    settings = _COMMON | {f"TENGINE_ENABLE_{backend.upper()}": "ON"}
    relies_on: dict[str, list[str]] = {f"examples/{EXAMPLE}.c": ["detect result num"]}
    programs = [EXAMPLE, f"{EXAMPLE}_{backend}"]
    products = {
        f"{SOURCE}/build/source/libtengine-lite.so": "lib",
        f"{SOURCE}/source/api/c_api.h": "include/tengine",
        f"{SOURCE}/build/source/defines.h": "include/tengine",
        **{f"{SOURCE}/build/examples/{name}": "bin" for name in programs},
    }
    if not toolchain.native:
        file = f"toolchains/{TRIPLES[toolchain.arch]}.toolchain.cmake"
        settings["CMAKE_TOOLCHAIN_FILE"] = f"$WORK/{SOURCE}/{file}"
        relies_on[file] = []

    needs = []
    first = []
    if backend == "acl":
        setting = "edgeprov_tengine_lite_acl_sources"
        acl = acl_recipe.private_copy(_ACL, options.acl_sources, toolchain, setting)
        needs.append(acl)
        first.append(Command(("mkdir", "-p", f"{SOURCE}/3rdparty/acl")))
        first.append(Command(("cp", "-R", f"{acl.name}/.", f"{SOURCE}/3rdparty/acl")))
        relies_on["source/device/acl/CMakeLists.txt"] = ["3rdparty/acl"]
        relies_on["examples/CMakeLists.txt"] = [f"{EXAMPLE}_acl"]
        products |= acl_recipe.private_products(acl)
    else:
        # This back end links OpenCL. Linking an empty library makes it depend on the name
        # libOpenCL.so, which a generation gives to the board's driver and to the witness.
        empty = (toolchain.cc, "-shared", "-x", "c", "/dev/null", "-Wl,-soname,libOpenCL.so")
        first.append(Command((*empty, "-o", "libOpenCL.so")))
        settings["OpenCL_LIBRARY"] = "$WORK/libOpenCL.so"
        settings["OpenCL_INCLUDE_DIR"] = f"$WORK/{SOURCE}/source/device/opencl/include"
        settings["CMAKE_SHARED_LINKER_FLAGS"] = "-Wl,--no-as-needed"
        settings["CMAKE_EXE_LINKER_FLAGS"] = "-Wl,--allow-shlib-undefined"

    env = {}
    if wheels := options.cmake_wheels(toolchain):
        needs.append(cmake.build(wheels, "edgeprov_tengine_lite_cmake"))
        env["PATH"] = f"$WORK/{cmake.FOLDER}:$PATH"
    return Upstream(
        sources=options.sources or _SOURCES,
        setting=_SETTING,
        relies_on=relies_on | _declared(settings),
        edits=_EDITS[backend],
        commands=[*first, *_configure_and_make(settings, programs, env, options.build_flags)],
        products=products,
        runtime=["libgomp.so.1"],
        patch_files=options.patches,
        cmake_flags=options.build_flags,
        license="Apache-2.0",
    ).build("tengine_lite", "Tengine Lite", toolchain.with_packages(CMAKE, MAKE), tuple(needs))


def converter(options: BuildOptions, controller: Controller) -> Build:
    """Describe the converter's build. It runs on the controller, and serves every board."""
    settings = _COMMON | {"TENGINE_BUILD_CONVERT_TOOL": "ON", "TENGINE_BUILD_EXAMPLES": "OFF"}
    own = Toolchain(controller.arch, controller=controller)
    toolchain = own.with_packages(CMAKE, MAKE, PROTOC, libraries=(PROTOBUF,))
    return Upstream(
        sources=options.sources or _SOURCES,
        setting=_SETTING,
        relies_on=_declared(settings) | {_KEEP_BATCH_NORM_FACTOR.file: []},
        edits=[_KEEP_BATCH_NORM_FACTOR],
        commands=_configure_and_make(settings, ["convert_tool"], {}),
        products={f"{SOURCE}/build/tools/convert_tool/convert_tool": "bin"},
        runtime=["libprotobuf.so"],
        patch_files=options.patches,
        license="Apache-2.0",
    ).build("tengine_lite-converter", "Tengine Lite's converter", toolchain)


def _declared(settings: dict[str, str]) -> dict[str, list[str]]:
    """Require that the source knows each option. CMake only warns about an unknown one."""
    return {"CMakeLists.txt": [name for name in settings if name.startswith("TENGINE_")]}


def _configure_and_make(
    settings: dict[str, str], targets: list[str], env: dict[str, str], flags: Sequence[str] = ()
) -> list[Command]:
    """Return the commands that build only these targets. `make install` would build much more."""
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    return [
        Command(("cmake", "-S", ".", "-B", "build", *definitions, *flags), env, SOURCE),
        Command(("make", "-C", "build", "-j$JOBS", *targets), cwd=SOURCE),
    ]
