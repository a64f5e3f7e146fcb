"""Whether the user's own logins get the environment that the smoke test had."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from edgeprov.board import layout
from edgeprov.doctor.context import CheckContext
from edgeprov.doctor.findings import Result
from edgeprov.doctor.login_sessions import OPENCL_VARIABLES, Session

_PATH = "LD_LIBRARY_PATH"


def environment(ctx: CheckContext) -> Result | None:
    """Find a login that gets another library, device or variable than the smoke test got."""
    # A session that has no EDGEPROV_ROOT reads none of edgeprov's files. `provision` says so.
    if not (sessions := [s for s in ctx.logins.sessions if "EDGEPROV_ROOT" in s.variables]):
        return None
    for session in sessions:
        if problems := dict(_problems(ctx, session)):
            with_env = f"{layout.current(ctx.board.settings.prefix)}/with-env"
            fixes = [*dict.fromkeys(problems.values()), f"Or start programs with {with_env}"]
            return Result("warning", f"In {session.title}, {'; '.join(problems)}", ". ".join(fixes))
    return Result("ok", "Logins get the libraries and the variables that were tested")


def loader_override(ctx: CheckContext) -> str | None:
    """Return the fix if the user's start-up files tell the ICD loader where to find drivers."""
    for name in ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"):
        is_set = any(name in session.variables for session in ctx.logins.sessions)
        if is_set and name not in ctx.variables:
            return f"The login sets {name}, which chooses the drivers. Check it{_where(ctx, name)}"
    return None


def _problems(ctx: CheckContext, session: Session) -> Iterator[tuple[str, str]]:
    """Yield each problem of a session, with its fix."""
    for copy in session.other_copies:
        yield (
            f"{_PATH} finds {copy} before the copy that was tested",
            _remove_folder(ctx, copy),
        )
    if session.unreachable:
        yield (
            f"{_PATH} has lost edgeprov's folders, so {session.unreachable[0]} is not found",
            f"Add to {_PATH} instead of replacing it{_where(ctx, _PATH)}",
        )
    else:
        yield from _opencl_problems(ctx, session)
    for package in session.other_packages:
        yield (
            f"PYTHONPATH finds {package} before the copy that edgeprov installed",
            f"Take {PurePosixPath(package).parent} off PYTHONPATH{_where(ctx, 'PYTHONPATH')}",
        )
    if session.loses_packages:
        yield (
            "PYTHONPATH is replaced, so `edgeprov shell` loses the Python binding",
            f"Add to PYTHONPATH instead of replacing it{_where(ctx, 'PYTHONPATH')}",
        )
    for name, value in ctx.facts.manifest.variables.items():
        is_search_path = name.endswith(("_PATH", "PYTHONPATH"))
        if not is_search_path and session.variables.get(name, value) != value:
            yield (
                f"{name} has another value than the one that was tested",
                f"Remove the line that sets {name}{_where(ctx, name)}",
            )


def _opencl_problems(ctx: CheckContext, session: Session) -> Iterator[tuple[str, str]]:
    """Check which device a session gets. Another libOpenCL.so is harmless if that is the same."""
    info, proved = ctx.opencl_infos.get(ctx.session_query(session)), ctx.working_device
    if not (info and proved) or info.device == proved or info.hang:
        return
    if not info.device:
        outcome = "no device"
    elif info.device.name == proved.name:
        outcome = "the device without edgeprov's work-group adapter"
    else:
        outcome = repr(info.device.name)
    if file := session.other_opencl:
        yield (
            f"{_PATH} finds {file} before edgeprov's, and programs get {outcome}",
            _remove_folder(ctx, file),
        )
        return
    names = [name for name in OPENCL_VARIABLES if name != _PATH and name in session.variables]
    fixes = [f"Check {name}{_where(ctx, name)}" for name in names]
    yield f"OpenCL programs get {outcome}", ". ".join(fixes) or "Check the start-up files"


def _remove_folder(ctx: CheckContext, file: str) -> str:
    return f"Take {PurePosixPath(file).parent} off {_PATH}{_where(ctx, _PATH)}"


def _where(ctx: CheckContext, variable: str) -> str:
    """Name the user's own lines that set a variable. Their text may be secret, so it is hidden."""
    ours = (ctx.board.settings.prefix, f"{variable}='{ctx.variables.get(variable)}'")
    places = [
        place
        for place, text in ctx.logins.places_that_set(variable).items()
        if not any(part in text for part in ours)
    ]
    return f" (see {', '.join(places)})" if places else ""
