"""Proving the live generation again."""

from edgeprov.errors import EdgeprovError
from edgeprov.steps import building, trial
from edgeprov.steps.run import Run


def smoke(run: Run, dry: bool) -> None:
    """It writes to the board, and so may need sudo, only to record a verdict that has changed."""
    with run.alone("smoke", dry):
        facts = run.probe()
        run.require_live()
        run.require_as_declared(run.board.engines)
        if dry:
            run.report.changes = [f"prove {name} again" for name in run.board.engines]
            return
        recorded = {name for name in run.board.engines if run.plan.recorded_proof(name)}
        building.make_here(run, [b for name in run.board.engines for b in run.plan.judged_by(name)])
        failed = prove_again(run)
        if recorded != set(run.state.sound_engines):
            try:
                run.make_live(facts.live or "", facts.proofs)
            except EdgeprovError as error:
                run.report.notes.append(f"the new verdict could not be recorded there: {error}")
    if failed:
        raise EdgeprovError("\n".join(failed))


def prove_again(run: Run) -> list[str]:
    """Returns what failed. That leaves the facts' proofs, so that `status` can come to show it."""
    state, proofs, engines = run.state, run.state.facts.proofs.engines, run.state.sound_engines
    state.proofs = {name: proof for name, proof in state.proofs.items() if name not in engines}
    trial.prove(run)
    for name in engines:
        proofs[name] = state.proofs[name]
        if name in state.failures:
            del proofs[name]
    return [state.failures[name] for name in engines if name in state.failures]
