"""Paddle Lite's build on each system, from its own four scripts. None has ever been run."""

from dataclasses import dataclass, field

from edgeprov.build.recipe import Build, Command
from edgeprov.build.toolchain import Toolchain
from edgeprov.build.upstream import Edit, Upstream
from edgeprov.build.workshop import SOURCE
from edgeprov.engines.paddle_lite import demo
from edgeprov.engines.paddle_lite.options import VERSION, PaddleLiteOptions
from edgeprov.prerequisites import CMAKE, GIT, MAKE, Prerequisite
from edgeprov.sources.trees import GitSource

_UPSTREAM = "https://github.com/PaddlePaddle/Paddle-Lite.git"
_SWITCHES = ("with_extra", "with_log", "with_profile", "with_precision_profile")
_PYTHON = Prerequisite("python3", "/usr/bin/python3")
_HOST_COMPILER = Prerequisite("g++", "g++")  # Even a cross build that makes no use of it checks.

_FIRST_PATH = '"/usr/lib/aarch64-linux-gnu/libOpenCL.so",'
_COMPARISON = "bool operator ()(const FieldDescriptor* f1, const FieldDescriptor* f2) "
_EDITS = [
    # It opens OpenCL by absolute paths only. A bare name finds a generation's, and the witness.
    Edit("lite/backends/opencl/cl_wrapper.cc", _FIRST_PATH, f'"libOpenCL.so", {_FIRST_PATH}'),
    # It would ask git, and warn of every model that its opt is of another version.
    Edit("lite/core/version.h.in", "@PADDLE_LITE_TAG@", VERSION, required=False),
    # For GCC 13. A tiny build ignores CXXFLAGS.
    Edit("lite/api/paddle_place.h", "#include <set>", "#include <cstdint>\n#include <set>", False),
    # For GCC 11.
    Edit(
        "third-party/protobuf-host/src/google/protobuf/compiler/java/java_file.cc",
        _COMPARISON + "{",
        _COMPARISON + "const {",
        required=False,
    ),
]
_BATCH_FILE = "lite/tools/build_windows.bat"
_WINDOWS_EDITS = [
    # It would prompt for the compiler and for Python.
    Edit(_BATCH_FILE, "goto set_vcvarsall_dir", "echo"),
    Edit(
        _BATCH_FILE,
        "call:set_python_path",
        'set python_path=python.exe\nif defined VCVARSALL set "vcvarsall_dir=!VCVARSALL!"',
    ),
    Edit(_BATCH_FILE, "%number_of_processors%-2", "%JOBS%", required=False),
    # cmd misses labels in a file with the line ends that a checkout on Linux has.
    Edit(_BATCH_FILE, "\r\n", "\n", required=False),
    Edit(_BATCH_FILE, "\n", "\r\n"),
]


@dataclass(frozen=True)
class _Script:
    path: str
    words: list[str]
    output: str
    libraries: list[str]
    """Patterns in its output's cxx/lib."""
    env: dict[str, str] = field(default_factory=dict)


def build(options: PaddleLiteOptions, toolchain: Toolchain) -> Build:
    system, full = toolchain.system, options.is_full(toolchain.arch)
    script = {"linux": _linux, "android": _android, "macos": _macos, "windows": _windows}[system](
        options, toolchain
    )
    submodules = full or system == "macos"
    relies_on = {script.path: [_as_parsed(word, system) for word in script.words]}
    relies_on |= {"third-party/gflags/CMakeLists.txt": []} if submodules else {}
    # The checkout has them already, and the build may have neither a history nor a network.
    edits = [*_EDITS, Edit(script.path, "git submodule update --init --recursive", "echo", False)]
    published = f"{SOURCE}/{script.output}"
    products = {f"{published}/cxx/include/*": "include"}
    products |= {f"{published}/cxx/lib/{pattern}": "lib" for pattern in script.libraries}
    if toolchain.arch == "x86_64":
        products[f"{published}/third_party"] = "."
    if system in demo.SYSTEMS:
        edits += demo.EDITS
        relies_on |= demo.RELIES_ON
        products[f"{SOURCE}/{demo.SOURCE}"] = demo.KEPT_IN

    if system == "windows":
        files, env = {}, {"VCVARSALL": options.vcvarsall} if options.vcvarsall else {}
        argv = ("cmd", "/c", script.path.replace("/", "\\"), *script.words)
        command = Command(argv, env | {"MSYS_NO_PATHCONV": "1"}, SOURCE)
        edits, tools = edits + _WINDOWS_EDITS, [CMAKE, GIT, Prerequisite("python3", "python")]
    else:
        files = {"bin/python": f'#!/bin/sh\nexec {_PYTHON.provides} "$@"\n'}
        env = {"PATH": "$WORK/bin:$PATH", "LC_ALL": "C.UTF-8", "LITE_BUILD_THREADS": "$JOBS"}
        command = Command(("bash", f"./{script.path}", *script.words), env | script.env, SOURCE)
        tools = [CMAKE, MAKE, GIT, _PYTHON, _HOST_COMPILER]
    return Upstream(
        options.sources or [GitSource(git=_UPSTREAM, tag=VERSION, submodules=submodules)],
        "edgeprov_paddle_lite_sources",
        relies_on,
        edits,
        [command],
        products,
        files,
        runtime=["libgomp.so.1"] if system == "linux" else [],
        license="Apache-2.0",
    ).build("paddle_lite", f"Paddle Lite {VERSION}", toolchain.having(*tools))


def _as_parsed(word: str, system: str) -> str:
    """An argument as its script's parser has it. The help texts name some that are not parsed."""
    if system == "windows":
        return f'=="{word}"'
    return f"{word.partition('=')[0]}=*)" if "=" in word else f"{word})"


def _switches(options: PaddleLiteOptions) -> list[str]:
    chosen = [f"--{name}={'ON' if getattr(options, name) else 'OFF'}" for name in _SWITCHES]
    return ["--with_opencl=ON", *chosen]


def _libraries(full: bool, suffix: str) -> list[str]:
    return [f"libpaddle_{api}_api_shared.{suffix}" for api in ["light", *["full"] * full]]


def _linux(options: PaddleLiteOptions, toolchain: Toolchain) -> _Script:
    arch, full = "armv8" if toolchain.arch == "arm64" else "armv7hf", options.publish == "full"
    return _Script(
        "lite/tools/build_linux.sh",
        # The last word starts the build at once, so whatever followed it would be lost.
        [f"--arch={arch}", *_switches(options), *["full_publish"] * full],
        f"build.lite.linux.{arch}.gcc.opencl/inference_lite_lib.armlinux.{arch}.opencl",
        _libraries(full, "so"),
    )


def _android(options: PaddleLiteOptions, toolchain: Toolchain) -> _Script:
    assert toolchain.ndk
    arch, full = "armv8" if toolchain.arch == "arm64" else "armv7", options.publish == "full"
    fixed = ["--toolchain=clang", "--android_api_level=21", "--with_java=OFF"]
    return _Script(
        "lite/tools/build_android.sh",
        [f"--arch={arch}", *fixed, *_switches(options), *["full_publish"] * full],
        f"build.lite.android.{arch}.clang/inference_lite_lib.android.{arch}.opencl",
        _libraries(full, "so"),
        {"NDK_ROOT": f"$WORK/{toolchain.ndk.link}"},
    )


def _macos(options: PaddleLiteOptions, toolchain: Toolchain) -> _Script:
    arm, full = toolchain.arch == "arm64", options.is_full(toolchain.arch)
    on_arm = "build.macos.armmacos.armv8.opencl/inference_lite_lib.armmacos.armv8.opencl"
    return _Script(
        "lite/tools/build_macos.sh",
        [*_switches(options), *["--tiny_publish=OFF"] * (arm and full), "arm64" if arm else "x86"],
        on_arm if arm else "build.lite.x86.opencl/inference_lite_lib",
        _libraries(full, "dylib"),
    )


def _windows(options: PaddleLiteOptions, toolchain: Toolchain) -> _Script:
    words = ["with_opencl", "without_python"]
    words += [name for name in _SWITCHES if name != "with_log" and getattr(options, name)]
    words += [] if options.with_log else ["without_log"]
    words += [] if options.visual_studio == 2015 else [f"use_vs{options.visual_studio}"]
    return _Script(
        _BATCH_FILE,
        words,
        "build.lite.x86.opencl/inference_lite_lib",
        [f"libpaddle_api_{api}_bundled.lib" for api in ("light", "full")],
    )
