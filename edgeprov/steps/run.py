"""`run`: running a user's own program in the provisioned environment."""

import io
import urllib.parse
from pathlib import Path

from pydantic import BaseModel

from edgeprov.builds.archive import extract_files
from edgeprov.platforms.abi import AbiRequirements
from edgeprov.results.report import ProgramReport
from edgeprov.steps.access import checks, probing, recovery
from edgeprov.steps.session import BoardSession
from edgeprov.transport.shell import ExtraLimits, printable
from edgeprov.util import limits, masking
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.masking import PrivateArgument
from edgeprov.util.streams import Stream

ARCHIVE = "program.tar.gz"
_SHOWN_BYTES = 32 << 10


class RunParams(BaseModel):
    command: list[str]
    timeout_s: int
    needs: AbiRequirements


def folder_name(board: str) -> str:
    """Return a safe folder name for a board's results."""
    name = urllib.parse.quote(board, safe="")
    return f"%2E{name[1:]}" if name.startswith(".") else name


def run(
    session: BoardSession, params: RunParams, archive: Path, results: Path, dry_run: bool
) -> None:
    report = session.report
    program, *arguments = params.command
    with session.exclusive(f"run {program}", dry_run) as session:
        facts = probing.probe(session, quick=True)
        checks.require_live(facts)
        if unmet := params.needs.unmet(facts.arch, facts.symbol_versions):
            raise EdgeprovError(
                f"{program}: {' '.join(unmet)} Build it for this board, with `edgeprov sdk`."
            )
        report.changes = [f"run {program}"]
        report.notes += [f"The service {name} keeps running meanwhile." for name in facts.services]
        if dry_run:
            return
        limit = limits.RESULTS_BYTES
        named = {"prefix": session.prefix, "seconds": str(params.timeout_s), "limit": str(limit)}
        with recovery.after_hang_in(session, f"the run of {program}"):
            reply = session.shell.run(
                "run",
                program,
                *map(PrivateArgument, arguments),
                named=named,
                data=Stream.of_file(archive),
                extra=ExtraLimits(params.timeout_s, limit),
            )
    if not reply.payload:
        raise EdgeprovError(
            f"The program's compressed output is larger than {limits.size(limits.RESULTS_BYTES)}. "
            "Make it write less."
        )
    folder = results / folder_name(session.board.name)
    files = extract_files(io.BytesIO(reply.payload), folder)
    report.run = ProgramReport(
        status=reply.status,
        stdout=_end_of(folder / "stdout"),
        stderr=_end_of(folder / "stderr"),
        files=[name for name in files if name.startswith("out/")],
    )
    for engine in session.board.engines.values():
        report.notes += engine.warnings(f"{report.run.stdout}\n{report.run.stderr}\n")
    if reply.status is None:
        raise EdgeprovError(
            f"The program was stopped after {params.timeout_s} seconds. Raise --timeout to give "
            "it longer."
        )
    if reply.status:
        raise EdgeprovError(f"The program ended with status {reply.status}.")


def _end_of(stream: Path) -> str:
    with stream.open("rb") as file:
        file.seek(max(0, stream.stat().st_size - _SHOWN_BYTES))
        return masking.mask_end_of_output(printable(file.read().decode(errors="replace")))
