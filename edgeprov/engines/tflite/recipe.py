"""The runtime with its GPU delegate: built for Linux, or taken from Google's AARs for Android."""

import functools
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field

from edgeprov.builds import cmake
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.builds.toolchain import Toolchain
from edgeprov.builds.upstream import Edit, Upstream, require
from edgeprov.engines.base import CmakeFlags, Patchable
from edgeprov.engines.tflite import corrections
from edgeprov.platforms.arch import ANDROID_ABIS, Arch
from edgeprov.platforms.prerequisites import CMAKE, MAKE, Prerequisite
from edgeprov.sources.alternatives import FileSources, TreeSources
from edgeprov.sources.base import Source
from edgeprov.sources.debian import DebianSource
from edgeprov.sources.trees import GitSource
from edgeprov.util import file_types
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.fields import AnyCase, Text, unknown_name

VERSION = "2.14.1"
SOURCES: list[Source] = [
    DebianSource(
        debian="tensorflow",
        name=f"tensorflow_{VERSION}+dfsg.orig.tar.xz",
        sha256="9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93",
        sha1="94bfee3774ef7729528c554e484870df42508e32",
    ),
    GitSource(
        git="https://github.com/tensorflow/tensorflow.git",
        commit="99d80a9e254c9df7940b2902b14d15914dbbbcd9",
    ),
]
AARS = {"runtime_aar": "tensorflow-lite", "delegate_aar": "tensorflow-lite-gpu"}
"""Each option that gives an AAR, with that AAR's name on Maven Central."""
LIBRARIES = {
    "linux": ["tensorflowlite"],
    "android": ["tensorflowlite_jni", "tensorflowlite_gpu_jni"],
}

_HERE = Path(__file__).parent
_TITLE = "TensorFlow Lite"
_LICENSE = "Apache-2.0"
_SETTING = "edgeprov_tflite_sources"
_VERSION_FILE = "tensorflow/core/public/version.h"
_SAME_RELEASE = ["#define TF_MAJOR_VERSION 2\n", "#define TF_MINOR_VERSION 14\n"]
_NOT_API = {"examples", "java", "micro", "objc", "python", "testing", "toco", "tools"}

_FOR_XNNPACK = ("cpuinfo", "xnnpack")
_PYTHON = Prerequisite("python3", "python3")
"""XNNPACK's build lists its kernels with a script."""
_XNNPACK = "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.cc"
_CMAKE = "tensorflow/lite/CMakeLists.txt"
_OPENCL = "tensorflow/lite/delegates/gpu/cl"

_MEAN_END = "data[0]],\n              /*flags=*/{});"
_SUM_END = "data[0]], {});\n          break;"
FOR_XNNPACK = [
    Edit(_XNNPACK, _MEAN_END.format("0"), _MEAN_END.format("XNN_FLAG_KEEP_DIMS")),
    Edit(_XNNPACK, _SUM_END.format("flags"), _SUM_END.format("XNN_FLAG_KEEP_DIMS")),
]
"""Debian's XNNPACK is newer than this TensorFlow. Its reductions drop their axes unless they get a
flag, and the delegate passes on only the MEAN and SUM operators that keep their axes."""

_PROFILING_QUEUE = "CL_QUEUE_PROFILING_ENABLE, &error_code);\n"
_PLAIN_QUEUE = """\
  if (!queue) {
    queue = clCreateCommandQueue(context.context(), device.id(), 0, &error_code);
  }
"""
_TUNING = "  TuningType tuning_type = TuningType::kExhaustive;\n"
_FAST_TUNING = """\
  cl_command_queue_properties granted = 0;
  clGetCommandQueueInfo(env->profiling_queue()->queue(), CL_QUEUE_PROPERTIES,
                        sizeof(granted), &granted, nullptr);
  if (!(granted & CL_QUEUE_PROFILING_ENABLE)) {
    tuning_type = TuningType::kFast;
  }
"""
WITHOUT_PROFILING = [
    Edit(f"{_OPENCL}/cl_command_queue.cc", _PROFILING_QUEUE, _PROFILING_QUEUE + _PLAIN_QUEUE),
    Edit(f"{_OPENCL}/inference_context.cc", _TUNING, _TUNING + _FAST_TUNING),
]
"""The delegate always asks for a queue that times kernels, and Panfrost refuses that before Linux
6.13. The delegate then takes a plain queue, and uses the fast tuning, which reads no times."""

_GLOB = 'file(${GLOB_OP} FOUND_SOURCES "${SOURCE_DIR}/*.*")'
_RELATIVE_GLOB = 'file(${GLOB_OP} FOUND_SOURCES RELATIVE "${SOURCE_DIR}" "${SOURCE_DIR}/*.*")'
_APPEND = "  list(APPEND ${SOURCES_VAR} ${FOUND_SOURCES})\n"
_ABSOLUTE_AGAIN = '  list(TRANSFORM FOUND_SOURCES PREPEND "${SOURCE_DIR}/")\n'
IN_ANY_FOLDER = [
    Edit(_CMAKE, _GLOB, _RELATIVE_GLOB),
    Edit(_CMAKE, _APPEND, _ABSOLUTE_AGAIN + _APPEND),
]
"""The build leaves out each file whose whole path has a word such as `test_` or `sse`. So it could
not link in a cache below /home/jesse. It now looks only at the path within the source."""


@functools.cache
def dependencies() -> dict[str, dict[str, Any]]:
    return dict(yaml.safe_load((_HERE / "dependencies.yml").read_bytes()))


def material(name: str, own: Mapping[str, Sequence[Source]], arch: Arch) -> Material:
    """Describe one of the dependencies. `own` has the user's sources, by name."""
    entry = dependencies()[name]
    file = entry["by_arch"][arch] if "by_arch" in entry else entry
    usual = DebianSource(
        debian=entry["debian"],
        name=file["name"],
        sha256=file["sha256"],
        sha1=file["sha1"],
    )
    return Material(name, entry["license"], sources=own.get(name) or [usual])


def _dependency(name: str) -> str:
    if name not in dependencies():
        raise ValueError(unknown_name("dependency", name, dependencies()))
    return name


_Dependency = Annotated[Text, AnyCase, AfterValidator(_dependency)]


class BuildOptions(Patchable):
    sources: TreeSources | None = None
    """Where to get the source of TensorFlow 2.14. The default is Debian's tarball, and then
    upstream's git."""
    dependencies: dict[_Dependency, TreeSources] = Field(default={})
    """Other sources for the dependencies in edgeprov/engines/tflite/dependencies.yml. By default
    they come from Debian's archive."""
    build_flags: CmakeFlags = Field(default=[])
    """More CMake definitions, such as `-DTFLITE_ENABLE_RUY=ON`."""
    xnnpack: bool = True
    """Build XNNPACK, the fast CPU back end. It runs what the GPU delegate leaves, and the test on
    the CPU alone. It does not apply to Android's libraries."""
    runtime_aar: FileSources | None = None
    """Maven Central's tensorflow-lite-2.14.0.aar, as `url` or `file` sources. Android needs it.
    You must give its hash, because this project has never had the file."""
    delegate_aar: FileSources | None = None
    """Maven Central's tensorflow-lite-gpu-2.14.0.aar, in the same form. Android needs it."""


def build(options: BuildOptions, toolchain: Toolchain) -> Build:
    if toolchain.system == "android":
        return _from_aars(options, toolchain)

    def finish(ctx: BuildContext) -> None:
        _install_headers(ctx)
        shutil.copytree(ctx.folder / "flatbuffers/include", ctx.out / "include", dirs_exist_ok=True)

    xnnpack = options.xnnpack
    switches = {"TFLITE_ENABLE_GPU": "ON", "TFLITE_ENABLE_XNNPACK": "ON" if xnnpack else "OFF"}
    names = [name for name in dependencies() if xnnpack or name not in _FOR_XNNPACK]
    tools = (CMAKE, MAKE, _PYTHON) if xnnpack else (CMAKE, MAKE)
    return Upstream(
        sources=options.sources or SOURCES,
        setting=_SETTING,
        relies_on={
            _VERSION_FILE: _SAME_RELEASE,
            "tensorflow/lite/CMakeLists.txt": ["TFLITE_ENABLE_GPU"],
        },
        edits=[
            *IN_ANY_FOLDER,
            *WITHOUT_PROFILING,
            *corrections.EDITS,
            *(FOR_XNNPACK if xnnpack else []),
        ],
        commands=cmake.commands(toolchain, "tensorflowlite", switches, options.build_flags),
        products={"build/libtensorflowlite.so": "lib"},
        files={name: (_HERE / name).read_text() for name in ("CMakeLists.txt", "ruy_support.cc")},
        dependencies=[material(name, options.dependencies, toolchain.arch) for name in names],
        finish=finish,
        patch_files=options.patches,
        cmake_flags=options.build_flags,
        license=_LICENSE,
    ).build("tflite", f"{_TITLE} {VERSION}", toolchain.with_packages(*tools))


def _from_aars(options: BuildOptions, toolchain: Toolchain) -> Build:
    """Take the libraries from AARs, and the headers from the source. The AARs' are incomplete."""
    sources = options.sources or SOURCES
    aars = {f"edgeprov_tflite_{option}": getattr(options, option) for option in AARS}
    abi = ANDROID_ABIS[toolchain.arch]

    def fetch_sources(ctx: BuildContext) -> list[Path]:
        ctx.checkout(sources, _SETTING, lambda tree: require(tree, _VERSION_FILE, _SAME_RELEASE))
        return [ctx.fetch(files, setting) for setting, files in aars.items()]

    def make(ctx: BuildContext) -> None:
        (ctx.out / "lib").mkdir()
        for setting, aar, name in zip(aars, fetch_sources(ctx), LIBRARIES["android"], strict=True):
            member = f"jni/{abi}/lib{name}.so"
            try:
                with zipfile.ZipFile(aar) as archive:
                    (ctx.out / f"lib/lib{name}.so").write_bytes(archive.read(member))
            except (zipfile.BadZipFile, KeyError) as error:
                raise EdgeprovError(
                    f"{setting} must be an AAR that holds {member}. {file_types.explain(aar)}"
                ) from error
        _install_headers(ctx)

    materials = (
        Material(f"{_TITLE}'s headers", _LICENSE, VERSION, sources),
        *(
            Material(f"lib{name}.so", _LICENSE, sources=files)
            for name, files in zip(LIBRARIES["android"], aars.values(), strict=True)
        ),
    )
    title = f"{_TITLE} for {toolchain.target}, prebuilt"
    inputs = {"revision": 1, "abi": abi}
    return Build("tflite", title, inputs, make, fetch_sources=fetch_sources, materials=materials)


def _install_headers(ctx: BuildContext) -> None:
    lite = ctx.source / "tensorflow/lite"
    wanted = [h for h in lite.rglob("*.h") if h.relative_to(lite).parts[0] not in _NOT_API]
    for header in (*wanted, ctx.source / _VERSION_FILE):
        copy = ctx.out / "include" / header.relative_to(ctx.source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(header, copy)
