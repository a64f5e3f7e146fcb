"""The build that packs a user's application, so that it travels like an engine."""

import shutil
import stat
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from elftools.common.exceptions import ELFError

from edgeprov.builds import archive, sbom
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.platforms.abi import AbiRequirements
from edgeprov.util import stat_cache, user_files
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import file_sha256, fingerprint

_RESERVED = (*archive.LISTINGS, sbom.FILE, "-")
"""The files that edgeprov adds to every build, and sha256sum's name for its standard input."""


def build(name: str, path: Path) -> Build:
    """Describe the build. Its key holds each file's name, content and permissions."""
    try:
        entries = _entries(path)
    except ValueError as error:
        raise EdgeprovError(f"edgeprov_apps.{name}.files: {error}") from error
    modes = {each: entry.stat().st_mode for each, entry in entries.items()}
    files = {each: entries[each] for each, mode in modes.items() if stat.S_ISREG(mode)}
    folders = modes.keys() - files.keys()
    # A single file is a program, even if a checkout has lost its permissions.
    programs = {each for each, file in files.items() if file == path or modes[each] & stat.S_IXUSR}
    is_all_private = not path.stat().st_mode & stat.S_IROTH
    access = archive.Access(
        private=sorted(each for each in modes if is_all_private or not modes[each] & stat.S_IROTH),
        writable=sorted(folders - {each.rpartition("/")[0] for each in entries}),
    )
    hashes = {each: stat_cache.result_for(file, file_sha256) for each, file in files.items()}

    def make(ctx: BuildContext) -> None:
        ctx.out.chmod(0o700)  # The copies of private files lie here for a while.
        for folder in sorted(folders):
            (ctx.out / folder).mkdir()
        for each, file in files.items():
            copy = ctx.out / each
            shutil.copyfile(file, copy)
            copy.chmod(0o755 if each in programs else 0o644)
            if file_sha256(copy) != hashes[each]:
                raise EdgeprovError(f"{file} changed during this run. Run the command again.")
            _require_whole_program(file)

    content = [hashes, sorted(programs), access.private, access.writable]
    inputs = {"revision": 2, "files": fingerprint(content)}
    return replace(unread(name), inputs=inputs, make=make, access=access)


def unread(name: str) -> Build:
    """Describe the build without its files, for a plan that only names it."""
    return Build(f"app-{name}", f"the app {name}", {}, make=lambda ctx: None, is_local=True)


def _entries(path: Path) -> Mapping[str, Path]:
    """Map each path in the app's folder to the file or the folder on the controller."""
    top = path if path.is_dir() else path.parent
    found = [entry for entry in user_files.entries_at(path) if entry != top]
    if not any(entry.is_file() for entry in found):
        raise ValueError(f"{path} has no files. Build the app, or correct the path.")
    entries = {str(entry.relative_to(top)): entry for entry in found}
    for name in _RESERVED:
        if name in entries:
            raise ValueError(f"edgeprov needs the name of {top / name} itself. Rename the file.")
    return entries


def _require_whole_program(file: Path) -> None:
    try:
        AbiRequirements.of_files([file])
    except ELFError as error:
        raise EdgeprovError(f"The program {file} is damaged ({error}). Build it again.") from error
