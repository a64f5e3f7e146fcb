"""Classic Tengine's build, by upstream's scripts. This project has never run it."""

import shlex
from typing import Annotated

from pydantic import Field

from edgeprov.builds.command import Command
from edgeprov.builds.context import SOURCE
from edgeprov.builds.recipe import Build
from edgeprov.builds.toolchain import Toolchain
from edgeprov.builds.upstream import Edit, Upstream
from edgeprov.engines.acl import recipe
from edgeprov.engines.acl.releases import AclRelease
from edgeprov.engines.base import PLAIN_VALUE, Patchable, ShellWords
from edgeprov.platforms.arch import TRIPLES
from edgeprov.platforms.prerequisites import CMAKE, MAKE, PROTOBUF, PROTOC, Prerequisite
from edgeprov.sources.alternatives import TreeSources
from edgeprov.sources.trees import GitSource
from edgeprov.util.fields import Text, matching

# Earlier commits keep the GPU driver in a submodule, and later ones lack linux_build.sh or MSSD.
_SOURCES = [
    GitSource(
        git="https://github.com/OAID/Tengine.git",
        commit="628cf9e03bbe0f7d317c8c9e9a904a7c863e8372",
    )
]
_ACL = AclRelease("19.02")
_EXAMPLE = ("examples/mobilenet_ssd/mssd.cpp", "examples/common/common.cpp")
# Its script does not tell CMake of a cross build, so one older than 3.18 looks for plain as and ar.
_TOOLS = (CMAKE, MAKE, PROTOC, Prerequisite("binutils", "ar"))
_MODULE = "tengine-module"
_DRIVER = f"{_MODULE}/plugin/driver/acl_opencl"
_ACTIVATION = "dynamic_cast<Convolution*>(node->GetOp())->GetParam()->activation"
# Tengine's optimiser records a fused ReLU in the convolution's `activation`: 0, or 6 for ReLU6.
# The GPU driver looks for attributes that nothing sets any more, so it leaves out each ReLU of a
# .tmfile model. It also gives ReLU6 no upper bound, which Compute Library takes as 0.
_FUSED_ACTIVATIONS = {
    'node->ExistAttr("Fused.ReLu")': f"{_ACTIVATION} == 0",
    'node->ExistAttr("Fused.ReLu6")': f"{_ACTIVATION} == 6",
    "ActivationFunction::BOUNDED_RELU);": "ActivationFunction::BOUNDED_RELU, 6);",
}
_EDITS = [
    *(
        Edit(f"{_DRIVER}/acl_graph.hpp", old, new, required=False)
        for old, new in _FUSED_ACTIVATIONS.items()
    ),
    # protobuf 3.18 dropped this form, and no version's own limit is below 64 MB.
    Edit(
        f"{_MODULE}/plugin/serializer/caffe/caffe_serializer.cpp",
        "coded_input.SetTotalBytesLimit(1024 << 20, 512 << 20);",
        "",
        required=False,
    ),
    # Only Caffe's reader is wanted, and others make the same call.
    *(
        Edit(f"{_MODULE}/CMakeLists.txt", f"{switch} ON )", f"{switch} OFF )", required=False)
        for reader in ("ONNX", "MXNET", "TF", "TFLITE", "DARKNET", "SRC_TM")
        for switch in [f"set( CONFIG_{reader}_SERIALIZER"]
    ),
]
_BuildFlag = Annotated[
    Text, matching(rf"\w+={PLAIN_VALUE}( {PLAIN_VALUE})*", "a setting such as BUILD_TOOLS=n")
]


class BuildOptions(Patchable):
    sources: TreeSources | None = None
    """Where to get the source. The default is upstream's git, at a commit of release 1.12."""
    acl_sources: TreeSources | None = None
    """Where to get the source of Compute Library 19.02, which Tengine links."""
    build_flags: Annotated[list[_BuildFlag], ShellWords] = Field(default=[])
    """More settings for the configuration of `linux_build.sh`, such as `CONFIG_OPT_CFLAGS=-O3`."""


def build(options: BuildOptions, toolchain: Toolchain) -> Build:
    acl = recipe.private_copy(_ACL, options.acl_sources, toolchain, "edgeprov_tengine_acl_sources")
    settings = {"ARCH_TYPE": "Arm64" if toolchain.arch == "arm64" else "Arm32"}
    if not toolchain.native:
        settings["CROSS_COMPILE"] = toolchain.prefix
    settings |= {
        "CONFIG_OPT_CFLAGS": shlex.quote("-O2 -g0"),
        "BUILD_ACL": "y",
        "ACL_ROOT": f"$WORK/{acl.name}/include",
        "BUILD_SERIALIZER": "y",  # MSSD reads a Caffe model.
        "PROTOBUF_LIB_PATH": f"/usr/lib/{TRIPLES[toolchain.arch]}",
        "PROTOBUF_INCLUDE_PATH": "/usr/include",
    }
    kind = "native" if toolchain.native else "cross"
    config = f"default_config/{settings['ARCH_TYPE'].lower()}_linux_{kind}.config"
    for name, value in (flag.split("=", 1) for flag in options.build_flags):
        settings[name] = shlex.quote(value)
    # Warnings stay on: a function without its `return` can crash when GCC 8 or newer optimises it.
    cxx_flags = [*_ACL.forced_includes, "-include", "functional", "-fpermissive"]
    compile_example = [toolchain.cxx, "-std=c++11", "-O2", *cxx_flags]
    compile_example += ["-Iinstall/include", "-Iexamples/common", *_EXAMPLE]
    compile_example += ["-Linstall/lib", "-Wl,-rpath-link,install/lib", "-ltengine", "-lhclcpu"]
    compile_example += ["-pthread", "-o", "MSSD"]
    own_libraries = ("tengine", "hclcpu", "caffe-serializer", "acl_opencl")
    return Upstream(
        sources=options.sources or _SOURCES,
        setting="edgeprov_tengine_sources",
        relies_on={
            "linux_build.sh": list(settings),
            f"{_DRIVER}/CMakeLists.txt": ["ACL_ROOT"],
            _EXAMPLE[0]: [
                "REPEAT_COUNT",
                "detect result num",
                "avg time per run",
                "tengine_operations.h",  # The versions without it need OpenCV.
            ],
            _EXAMPLE[1]: [],
        },
        edits=_EDITS,
        files={f"{SOURCE}/{config}": "".join(f"{k}={v}\n" for k, v in settings.items())},
        commands=[
            # ACL_ROOT has the shape of Compute Library's source tree.
            Command(("ln", "-sfn", "../lib", f"{acl.name}/include/build")),
            Command(("ln", "-sfn", ".", f"{acl.name}/include/include")),
            Command(
                ("bash", "./linux_build.sh", config, "$JOBS"),
                {"CXXFLAGS": " ".join(cxx_flags)},  # CONFIG_OPT_CFLAGS would reach the C files too.
                SOURCE,
            ),
            Command(tuple(compile_example), cwd=SOURCE),
        ],
        products={
            **{f"{SOURCE}/install/lib/lib{name}.so*": "lib" for name in own_libraries},
            f"{SOURCE}/install/include/*": "include",
            f"{SOURCE}/MSSD": "bin",
            **recipe.private_products(acl),
        },
        runtime=["libprotobuf.so"],
        patch_files=options.patches,
        license="Apache-2.0",
    ).build("tengine", "Tengine", toolchain.with_packages(*_TOOLS, libraries=(PROTOBUF,)), (acl,))
