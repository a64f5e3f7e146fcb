"""A build of someone else's source tree, as data: what it relies on, edits, runs and keeps."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

from edgeprov.builds import cmake, patches, private_libraries
from edgeprov.builds.command import Command
from edgeprov.builds.context import BuildContext, CommandError
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.builds.toolchain import Toolchain
from edgeprov.sources.base import Source, SourceError
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import fingerprint

_LICENSES = ("LICENSE*", "COPYING*", "readme.txt", "share/doc/*/copyright")


@dataclass(frozen=True)
class Edit:
    """A patch that replaces one text in one file."""

    file: str
    old: str
    new: str
    required: bool = True
    """If false, a source that lacks the old text does not need the edit."""

    @property
    def pin(self) -> str:
        return f"{self.file} {fingerprint(astuple(self))}"

    def apply(self, tree: Path) -> None:
        path = tree / self.file
        if not self.required and not path.is_file():
            return
        require(tree, self.file, [self.old] if self.required else [])
        path.write_bytes(path.read_bytes().replace(self.old.encode(), self.new.encode()))


def require(tree: Path, name: str, texts: Sequence[str]) -> None:
    """Refuse a source that is not what a recipe was written for."""
    if not (tree / name).is_file():
        raise SourceError(f"The source has no {name}.")
    content = (tree / name).read_bytes()
    if absent := [text for text in texts if text.encode() not in content]:
        raise SourceError(f"The source's {name} lacks {', '.join(map(repr, absent))}.")


@dataclass(frozen=True)
class Upstream:
    sources: Sequence[Source]
    setting: str
    """The variable that names other sources."""
    relies_on: Mapping[str, Sequence[str]]
    """Files of the source, each with texts that it must contain."""
    edits: Sequence[Edit]
    commands: Sequence[Command]
    products: Mapping[str, str]
    """Maps file patterns in the work folder to the folders of the result that they go to."""
    files: Mapping[str, str] = field(default_factory=dict)
    runtime: Sequence[str] = ()
    """Libraries of the toolchain that a board may lack. The result gets its own copies."""
    check: Callable[[Path], object] = lambda tree: None
    dependencies: Sequence[Material] = ()
    """Other source trees. Each is unpacked beside the source, under its name."""
    finish: Callable[[BuildContext], None] = lambda ctx: None
    """A last step, which may add files to the result."""
    patch_files: Sequence[Path] = ()
    """The user's patches. They are applied before the edits."""
    cmake_flags: Sequence[str] = ()
    """The user's definitions among the commands. It is an error if CMake does not use one."""
    license: str = field(kw_only=True)

    def build(
        self, name: str, title: str, toolchain: Toolchain, needs: tuple[Build, ...] = ()
    ) -> Build:
        commands = (
            *self.commands,
            *(private_libraries.copy(lib, toolchain) for lib in self.runtime),
        )

        def fetch_sources(ctx: BuildContext) -> None:
            if " " in str(ctx.folder):
                raise EdgeprovError(
                    f"The engine's build scripts fail in a path with a space, and {ctx.folder} has "
                    "one. Set EDGEPROV_CACHE to another folder."
                )
            ctx.checkout(self.sources, self.setting, self._prepare)
            for each in self.dependencies:
                setting = f"{self.setting.removesuffix('sources')}dependencies.{each.name}"
                ctx.checkout(each.sources, setting, into=each.name)

        def make(ctx: BuildContext) -> None:
            if toolchain.ndk:
                toolchain.ndk.link_into(ctx.folder)
            outputs = []
            for command in commands:
                outputs.append(ctx.run(command, cmake.progress()))
                cmake.require_used(self.cmake_flags, outputs[-1], ctx)
            ctx.executor.download([*self.products, f"out/{private_libraries.FOLDER}"])
            self._collect(ctx, "".join(outputs))
            self.finish(ctx)
            if toolchain.system == "linux":
                private_libraries.set_rpaths(ctx.out, toolchain.arch)

        pins = [*patches.pins(self.patch_files), *(edit.pin for edit in self.edits)]
        own = Material(title, self.license, "", self.sources, pins)
        tools = (private_libraries.PATCHELF, *patches.tools(self.patch_files))
        runtime = (
            Material(library, private_libraries.LICENSES[library]) for library in self.runtime
        )
        inputs: dict[str, object] = {"revision": 1, "keep": self.products}
        if page_size := private_libraries.page_size(toolchain.arch):
            inputs["page_size"] = page_size
        return Build(
            name=name,
            title=f"{title} for {toolchain.target}",
            inputs=inputs,
            make=make,
            commands=commands,
            needs=needs,
            toolchain=toolchain,
            tools=(*tools, *(t for s in self.sources for t in s.prerequisites)),
            files=self.files,
            fetch_sources=fetch_sources,
            materials=(own, *self.dependencies, *runtime),
        )

    def _prepare(self, tree: Path) -> None:
        patches.apply(self.patch_files, tree)
        for name, texts in self.relies_on.items():
            require(tree, name, texts)
        self.check(tree)
        for edit in self.edits:
            edit.apply(tree)
        # The history is large, and build scripts would consult it.
        for history in tree.glob("**/.git"):
            if history.is_file():
                history.unlink()
        shutil.rmtree(tree / ".git", ignore_errors=True)

    def _collect(self, ctx: BuildContext, output: str) -> None:
        """Copy the products into the result. Some build scripts exit 0 even if they made none."""
        for pattern, folder in self.products.items():
            if not (found := sorted(ctx.folder.glob(pattern))):
                raise CommandError(output, ctx.log, 0, heading=f"The build made no {pattern}")
            _copy(found, ctx.out / folder)
        _copy(sorted(ctx.source.glob("LICENSE*")), ctx.out / "licenses")
        for name in (each.name for each in self.dependencies):
            terms = [p for pattern in _LICENSES for p in (ctx.folder / name).glob(pattern)]
            _copy(sorted(terms), ctx.out / "licenses" / name)


def _copy(paths: Sequence[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if path.is_dir():
            shutil.copytree(path, folder / path.name, dirs_exist_ok=True)
        else:
            shutil.copy(path, folder, follow_symlinks=False)
