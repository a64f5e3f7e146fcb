"""Running the smoke test of each engine, and keeping the results as proofs."""

import logging

from edgeprov.board.records import Proof
from edgeprov.plan import differences
from edgeprov.proof.verdict import Smoke
from edgeprov.results.summary import describe_smoke
from edgeprov.steps.common import diagnosis, recovery
from edgeprov.steps.common.reporting import report_board_state
from edgeprov.steps.common.session import BoardSession
from edgeprov.steps.common.smoke_run import SmokeTest, is_accepted

logger = logging.getLogger(__name__)


def untested_engines(session: BoardSession) -> list[str]:
    return [name for name in session.state.ok_engines if name not in session.state.proofs]


def prove(session: BoardSession) -> None:
    """Test each engine that has no valid proof. The planned generation must be on the board."""
    plan, state = session.make_plan(), session.state
    generation, doctors_finding = plan.generation(state.failures), ""
    for name in untested_engines(session):
        engine, smokes = session.board.engines[name], []
        for model in session.board.models(name):
            setup = plan.model_setups[name][model.name]
            smokes.append(_test(SmokeTest(session, name, engine, model, setup, generation.folder)))
        state.proofs[name] = Proof(
            conditions=plan.conditions(name),
            smoke=smokes[0],
            more_smokes=smokes[1:],
            kernel=plan.facts.kernel,
            driver=list(plan.driver.stamps),
            settings=differences.engine_settings(plan, name),
        )
        if failed := [smoke for smoke in smokes if not is_accepted(session, smoke)]:
            with recovery.after_hang_in(session, f"doctor's checks, after {name} had failed"):
                doctors_finding = doctors_finding or diagnosis.explain_failure(session, generation)
            causes = [describe_smoke(smoke, smokes) for smoke in failed]
            state.failures[name] = "\n".join([*causes, doctors_finding])
    report_board_state(session, plan)


def prove_again(session: BoardSession) -> list[str]:
    """Test every working engine again, and return the failures.

    The facts' proofs are updated. A failed engine loses its proof, so that `status` shows it.
    """
    state, stored, engines = session.state, session.facts.proofs.engines, session.state.ok_engines
    state.proofs = {name: proof for name, proof in state.proofs.items() if name not in engines}
    prove(session)
    for name in engines:
        if name in state.failures:
            stored.pop(name, None)
        else:
            stored[name] = state.proofs[name]
    return [state.failures[name] for name in engines if name in state.failures]


def _test(test: SmokeTest) -> Smoke:
    setup, remark = test.setup, ""
    if len(test.engine.model) > 1:
        remark = f" with {test.model.name}"
    if test.engine.accelerator == "opencl" and not setup.kernels:
        remark += " (the first run compiles its kernels)"
    logger.info("running the smoke test of %s%s", test.name, remark)
    return test.verdict(test.run(setup.smoke), test.run(setup.on_cpu) if setup.on_cpu else None)
