"""The library itself: built from source by its own scons, or taken from a prebuilt archive."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from edgeprov.builds import patches, private_libraries
from edgeprov.builds.command import Command
from edgeprov.builds.context import SOURCE, BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.builds.toolchain import Toolchain
from edgeprov.builds.upstream import Edit
from edgeprov.engines.acl import layout, scons
from edgeprov.engines.acl.options import AclOptions
from edgeprov.engines.acl.releases import TESTED_VERSION, AclRelease
from edgeprov.platforms.prerequisites import Prerequisite
from edgeprov.sources.base import Source, SourceError
from edgeprov.util.errors import EdgeprovError

_SCONS = Prerequisite("scons", "scons")
_LICENSE = "MIT AND Apache-2.0"  # The second is that of Khronos's headers.


class _PrivateOptions(AclOptions):
    """The options of an engine's private copy. Neither Tengine links the graph API."""

    @property
    def release(self) -> AclRelease:
        return AclRelease(self.version, with_graph=False)


def build(options: AclOptions, toolchain: Toolchain, setting: str) -> Build:
    release = options.release
    title = f"Compute Library {release.version}"

    def material(sources: Sequence[Source], edits: Sequence[Edit] = ()) -> Material:
        pins = [*patches.pins(options.patches), *(edit.pin for edit in edits)]
        return Material("Arm Compute Library", _LICENSE, release.version, sources, pins)

    if archives := options.prebuilt:
        check = functools.partial(layout.prebuilt_libraries, release, toolchain.arch)
        return Build(
            name="acl",
            title=f"{title} for {toolchain.arch}, prebuilt",
            inputs={"revision": 2, "prebuilt": toolchain.arch},
            make=lambda ctx: layout.install(release, ctx.source, check(ctx.source), ctx.out),
            fetch_sources=lambda ctx: ctx.checkout(archives, "edgeprov_acl_prebuilt", check),
            materials=(material(archives),),
        )

    sources = options.sources or release.sources
    command = scons_command(options, toolchain)
    edits = release.edits(toolchain.arch)
    prepare = functools.partial(_prepare, options, command, edits)

    def make(ctx: BuildContext) -> None:
        scons.run(ctx, command, toolchain)
        ctx.executor.download([f"{SOURCE}/build/lib*.so*"])
        layout.install(release, ctx.source, ctx.source / "build", ctx.out)

    return Build(
        name="acl",
        title=f"{title} for {toolchain.target}",
        inputs={"revision": 1, **scons.changed_files()},
        make=make,
        commands=(command,),
        # The controller's scons is a dependency of this package.
        toolchain=toolchain.with_packages(_SCONS) if toolchain.host else toolchain,
        tools=(*patches.tools(options.patches), *(t for s in sources for t in s.prerequisites)),
        fetch_sources=lambda ctx: ctx.checkout(sources, setting, prepare),
        materials=(material(sources, edits),),
    )


def private_copy(
    release: AclRelease, sources: Sequence[Source] | None, toolchain: Toolchain, setting: str
) -> Build:
    """Describe the library's build for another engine that links it."""
    options = _PrivateOptions(version=release.version).model_copy(update={"sources": sources})
    return build(options, toolchain, setting)


def private_products(library: Build) -> dict[str, str]:
    """Return the library's files that such an engine takes to a board."""
    return {
        f"{library.name}/lib/libarm_compute.so": private_libraries.FOLDER,
        f"{library.name}/lib/libarm_compute_core.so": private_libraries.FOLDER,
    }


def scons_command(options: AclOptions, toolchain: Toolchain) -> Command:
    release = options.release
    flags = release.forced_includes
    # A precompiled header forgets the pragmas that silence warnings, so it cannot go with Werror.
    if release.version == TESTED_VERSION and not (options.werror or options.neon):
        flags = ["-w", "-include", scons.PRECOMPILED]
    variables = {
        "Werror": int(options.werror),
        "debug": int(options.debug),
        "asserts": int(options.asserts),
        "neon": int(options.neon),
        "opencl": 1,
        "embed_kernels": 1,
        "os": "linux",
        "arch": options.arch or release.scons_arches(toolchain.arch)[0],
        "build": "native" if toolchain.native else "cross_compile",
        "examples": 0,
        "toolchain_prefix": toolchain.prefix,
        "extra_cxx_flags": " ".join(flags),
    }
    for name, value in (flag.split("=", 1) for flag in options.build_flags):
        variables[name] = (
            f"{variables[name]} {value}".strip() if name == "extra_cxx_flags" else value
        )
    settings = [f"{name}={value}" for name, value in variables.items() if value != ""]
    # Without targets, scons compiles each file again for the static libraries, and tests too.
    targets = [f"build/lib{name}.so" for name in release.libraries]
    # With CXX exactly "g++", upstream adds -C, which spoils a precompiled header.
    return Command(("scons", "-j$JOBS", *settings, *targets), {"CXX": "g++ -pipe"}, SOURCE)


def _prepare(options: AclOptions, command: Command, edits: list[Edit], tree: Path) -> None:
    """Check that a source fits the command, before a long build starts, and patch it."""
    patches.apply(options.patches, tree)
    release = options.release
    construct, script = ((tree / name).read_text() for name in ("SConstruct", "SConscript"))
    found = re.search(r'^VERSION = "v(.*)"', script, re.MULTILINE)
    if not found or found[1] != release.version:
        raise SourceError(
            f"The source's SConscript says {f'release {found[1]}' if found else 'no release'}, "
            f"but edgeprov_acl_version is {release.version}."
        )
    names = [word.partition("=")[0] for word in command.argv if "=" in word]
    if unknown := [name for name in names if f'"{name}"' not in construct]:
        cause = f"The source's SConstruct has no option {', '.join(unknown)}."
        if any(flag.partition("=")[0] in unknown for flag in options.build_flags):
            raise EdgeprovError(f"{cause} Correct edgeprov_acl_build_flags.")
        raise SourceError(cause)
    for edit in edits:
        edit.apply(tree)
    scons.prepare(tree)
