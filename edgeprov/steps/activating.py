"""The commit point, and the check after it."""

from edgeprov.board import hooks
from edgeprov.board.records import Proofs
from edgeprov.errors import EdgeprovError
from edgeprov.steps.run import Run, probe
from edgeprov.steps.trial import send


def switch(run: Run) -> bool:
    """Make live what was proved, and lead logins, services and boots to it."""
    state, prefix = run.state, run.board.settings.prefix
    if unproved := [name for name in run.sound_engines if name not in state.proofs]:
        raise EdgeprovError(f"{unproved[0]} has not been proved; run the trial role first")
    generation = run.plan.generation(state.failures)
    earlier = state.facts.proofs.engines
    proofs = Proofs(engines={name: earlier[name] for name in state.failures if name in earlier})
    proofs.engines |= {name: state.proofs[name] for name in run.sound_engines}

    changed = send(run, generation)
    if state.facts.live != generation.id or proofs != state.facts.proofs:
        run.make_live(generation.id, proofs)
        changed = True
    state.outcome.board.generation = generation.id
    if pending := hooks.choose(generation.environment, state.facts).pending(state.facts):
        words = [word for hook in pending for word in (hook.kind, hook.path, hook.content)]
        run.as_root("hooks", prefix, *words)
    return changed or bool(pending)


def confirm(run: Run) -> None:
    """Read the board again, and report what it now has, not what it was told."""
    run.state.facts = probe(run.board, run.shell)
    run.report_what_is_there()
    live = f"Generation {run.state.facts.live} is live, with {', '.join(run.sound_engines)} proved."
    run.stop_if_any_failed(live)
    if left := [change.summary for change in run.plan.changes()]:
        raise EdgeprovError(
            f"something on the board undid this run's work. Still to do: {'; '.join(left)}"
        )
