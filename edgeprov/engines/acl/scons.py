"""Running scons, with a precompiled header and the object files of earlier builds."""

import dataclasses
import logging
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from edgeprov.builds.cache import LAST_USE
from edgeprov.builds.command import Command
from edgeprov.builds.context import SOURCE, BuildContext
from edgeprov.builds.toolchain import Toolchain
from edgeprov.util.hashing import file_sha256, fingerprint

logger = logging.getLogger(__name__)

PRECOMPILED = "edgeprov-common.h"
"""Most of the library's files include the same headers, so parsing them once saves much time."""

_COMMON_HEADER = Path(__file__).with_name("common.h")
_SITE_INIT = Path(__file__).with_name("site_init.py")
_AS_FIRST_RELEASED = {
    _COMMON_HEADER: "f2ced9dffc6e213037f4f28a0cd645937f578be9bcab6188bc28b0153573293a",
    _SITE_INIT: "76dd7edef2b3899f3ad8e11c072003b373ecd25e7b1b21a61fce33affc23c585",
}
"""Release 0.1.0 left these contents out of its keys. They stay out, so its caches stay valid."""
_COMPILATION = re.compile(r"^(\S*g\+\+ .*?)-o \S+ -c (.*) \S+$", re.MULTILINE)
_PROGRESS_STEPS = 20


def changed_files() -> dict[str, str]:
    """Return the part of the build's key for the files that are copied into the source tree."""
    hashes = {file: file_sha256(file) for file in _AS_FIRST_RELEASED}
    return {file.name: it for file, it in hashes.items() if it != _AS_FIRST_RELEASED[file]}


def prepare(tree: Path) -> None:
    shutil.copyfile(_COMMON_HEADER, tree / PRECOMPILED)


def run(ctx: BuildContext, scons: Command, toolchain: Toolchain) -> None:
    (ctx.folder / "objects").unlink(missing_ok=True)
    dry_run = dataclasses.replace(scons, argv=(*scons.argv, "--dry-run"))
    pending = _COMPILATION.findall(ctx.run(dry_run))
    header: tuple[str, ...] = ()
    if pending and PRECOMPILED in pending[0][1]:
        # The compiler accepts a precompiled header only if it was made with the same flags.
        same_flags = shlex.split("".join(pending[0]).replace(f"-include {PRECOMPILED}", ""))
        header = (*same_flags, "-x", "c++-header", PRECOMPILED)
        ctx.run(Command(header, cwd=SOURCE))
    if not toolchain.host:
        _share_objects(ctx, toolchain, header)
    ctx.run(scons, _progress(len(pending)))


def _share_objects(ctx: BuildContext, toolchain: Toolchain, header: tuple[str, ...]) -> None:
    """Use SCons's object cache, in a folder named after the inputs that SCons cannot see."""
    hidden_inputs = [toolchain.identity, ctx.executor.compiler()]
    if header:
        ctx.run(Command((*header, "-E", "-P", "-dD", "-o", "../common.ii"), cwd=SOURCE))
        hidden_inputs.append(file_sha256(ctx.folder / "common.ii"))
    objects = ctx.objects / f"acl-{fingerprint(hidden_inputs)}"
    objects.mkdir(parents=True, exist_ok=True)
    (objects / LAST_USE).touch()
    (ctx.folder / "objects").symlink_to(objects)
    site = ctx.source / "site_scons"
    site.mkdir(exist_ok=True)
    shutil.copy(_SITE_INIT, site)


def _progress(total: int) -> Callable[[str], None]:
    step_shown = -1

    def watch(output: str) -> None:
        nonlocal step_shown
        started = min(output.count(" -c ") + output.count(" from cache\n"), total)
        if started and (step := started * _PROGRESS_STEPS // total) > step_shown:
            step_shown = step
            logger.info("compiling file %d of %d", started, total)

    return watch
