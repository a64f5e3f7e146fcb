"""The build that packs a user's application, so that it travels like an engine."""

import shutil
from pathlib import Path

from elftools.common.exceptions import ELFError

from edgeprov.builds import sbom
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.platforms.abi import AbiRequirements
from edgeprov.util import stat_cache, user_files
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import file_sha256, fingerprint

_RESERVED = (".sha256", ".links", sbom.FILE)
"""The files that edgeprov adds to every build."""


def build(name: str, path: Path) -> Build:
    """Describe the build. Its key holds each file's name, content and execute permission."""
    variable = f"edgeprov_apps.{name}.files"
    try:
        files = _files(path)
    except ValueError as error:
        raise EdgeprovError(f"{variable}: {error}") from error
    # A single file is a program, even if a checkout has lost its permissions.
    programs = {each for each, file in files.items() if file == path or file.stat().st_mode & 0o100}
    hashes = {each: stat_cache.result_for(file, file_sha256) for each, file in files.items()}

    def make(ctx: BuildContext) -> None:
        for each, file in files.items():
            (copy := ctx.out / each).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
            copy.chmod(0o755 if each in programs else 0o644)
            if file_sha256(copy) != hashes[each]:
                raise EdgeprovError(f"{file} changed during this run. Run the command again.")
        try:
            AbiRequirements.of(ctx.out)
        except ELFError as error:
            raise EdgeprovError(
                f"A program in {path} is damaged ({error}). Build it again."
            ) from error

    inputs = {"revision": 1, "files": fingerprint([hashes, sorted(programs)])}
    return Build(f"app-{name}", f"the app {name}", inputs, make, is_local=True)


def _files(path: Path) -> dict[str, Path]:
    """Map each path in the app's folder to the file on the controller."""
    top = path if path.is_dir() else path.parent
    files = {str(file.relative_to(top)): file for file in user_files.files_at(path)}
    if not files:
        raise ValueError(f"{path} has no files. Build the app, or correct the path.")
    for name in files:
        if name.partition("/")[0] in _RESERVED:
            raise ValueError(f"edgeprov needs the name of {top / name} itself. Rename the file.")
    return files
