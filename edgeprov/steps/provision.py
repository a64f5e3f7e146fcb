"""`provision`: the transaction that takes a board from one generation to the next."""

import contextlib
import logging
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from edgeprov.board import (
    clock_settings,
    fixed_clocks,
    opencl,
    opencl_files,
    opencl_libraries,
    ownership,
    system_files,
)
from edgeprov.board.records import Proofs
from edgeprov.builds.recipe import Build
from edgeprov.plan import apps, drift
from edgeprov.plan.changes import PlannedChange, changes_for
from edgeprov.plan.plan import Plan
from edgeprov.steps.common import (
    app_checks,
    app_files,
    checks,
    commands,
    device_limits,
    going_back,
    open_secrets,
    probing,
    proving,
    reporting,
    services,
    stage,
)
from edgeprov.steps.common.reboot import reboot_and_check
from edgeprov.steps.common.session import BoardSession
from edgeprov.transport.shell import FOR_APT
from edgeprov.util import dates
from edgeprov.util.errors import EdgeprovError, UnreachableError

logger = logging.getLogger(__name__)


def deploy(session: BoardSession) -> list[PlannedChange]:
    """Stage a new generation, test it and switch to it. Returns the changes that were planned."""
    state = session.state
    has_changed = state.generation_changed
    if state.deferred:  # An app may need any engine.
        session.board = session.board.with_live_apps().with_settings(reboot=False)
    try:
        return _deploy(session)
    except UnreachableError:
        raise
    except EdgeprovError:
        if state.deferred and state.all_failed:  # The deferred engines may still pass.
            return []
        raise
    finally:
        state.generation_changed |= has_changed


def _deploy(session: BoardSession) -> list[PlannedChange]:
    with session.exclusive("provision"):
        # Probe again: the builds may have taken hours, and other runs may have used the board.
        probing.probe(session, quick=True)
        checks.require_no_conflict(session, session.make_plan().generation().environment)
        _install_driver(session)
        plan = session.make_plan()
        _require_same_apps(session, plan)
        changes = changes_for(plan)
        reporting.use_valid_proofs(session, plan)
        # A service must load repaired files again, although its generation stays the same.
        is_repair = plan.facts.live == plan.generation(session.state.left_out).id
        restarts = is_repair and bool(apps.service_changes(plan, session.state.left_out))
        with _undone_on_failure(session, plan):
            fixed_clocks.require_cool(plan.clocks, plan.facts)
            _stage(session, plan)
            _set_clocks(session, plan)
            proving.prove(session, after_hang=lambda: _set_clocks(session, session.make_plan()))
            session.state.raise_if_all_failed()
            _check_apps(session, plan)
            open_secrets.close(session, plan)
            proofs = _switch(session, plan)
        if restarts or apps.service_changes(plan, session.state.left_out):
            _restart_services(session, plan, proofs)
        _write_system_files(session, plan)
        live = plan.generation(session.state.left_out).manifest
        app_files.note_left_behind(session, before=plan.facts.manifest, after=live)
        _confirm(session)
        if session.board.settings.reboot:
            reboot_and_check(session)
    session.state.went_live = True
    return changes


def require_success(session: BoardSession) -> None:
    """Fail the board if any engine has failed, even though the other engines are live."""
    state = session.state
    if state.went_live:
        ending = [state.what_is_live]
    else:
        ending = [state.what_stays_live] if state.probed else []
    state.raise_if_any_failed(*ending, *reporting.how_to_leave_out(session))


def _install_driver(session: BoardSession) -> None:
    driver = session.make_plan().driver
    # The driver's file has been fetched by now, so its content can be checked too.
    if conflict := opencl.declared_conflict(session.board, session.facts, session.cache):
        raise EdgeprovError(conflict)
    if not driver.package:
        return
    logger.info("installing the OpenCL driver %s", driver.package)
    if driver.deb:
        key, deb = driver.deb.key, session.cache.read(driver.deb, opencl_files.DEB)
        commands.change(session, "install_package", session.prefix, key, data=deb, extra=FOR_APT)
    else:
        commands.install_package(session, driver.package)
    facts = probing.probe(session, quick=True)
    if session.make_plan().driver.package:
        cause = opencl_libraries.why_none(session.board, facts).cause
        raise EdgeprovError(
            f"{driver.package} is installed, but it gives no usable driver. {cause}. Name another "
            f"driver in {opencl_libraries.SETTING}."
        )


def _require_same_apps(session: BoardSession, plan: Plan) -> None:
    """Refuse an app that has changed since the plan. The canaries would have tested other files."""
    planned = {build.key for build in session.state.outcome.builds}
    for name, build in plan.app_builds.items():
        if build.key not in planned:
            raise EdgeprovError(
                f"The files of the app {name} changed during this run. Run the command again. "
                f"{session.state.what_stays_live}"
            )


def _stage(session: BoardSession, plan: Plan) -> None:
    """Put the new generation beside the live one. Engines that cannot work are not sent."""
    state = session.state
    new_apps = plan.missing_apps
    stage.require_space(session, [*plan.missing_parts(state.ok_engines), *new_apps])
    _delete_proofs_of_damaged_builds(session, plan)
    for name in proving.untested_engines(session):
        engine = session.board.engines[name]
        for setup in plan.model_setups[name].values():
            if cause := engine.incompatibility(setup, session.facts, session.cache):
                state.fail_engine(name, f"{name}: {cause}")
    state.raise_if_all_failed()
    _send(session, plan.missing_parts([]))
    device_limits.check(session, plan)
    state.raise_if_all_failed()
    _send(session, [*plan.missing_parts(state.ok_engines), *new_apps])
    session.report.changed |= stage.send_generation(session, plan.generation(state.left_out))
    if names := apps.without_data_folder(plan):
        commands.change(session, "data_folders", session.prefix, session.facts.user, *names)


def _set_clocks(session: BoardSession, plan: Plan) -> None:
    """Send the unchanged settings too, so that the record gets each one's original value."""
    if plan.clock_changes:
        released = [each for each in plan.clock_changes if each not in plan.clocks]
        commands.set_clocks(session, plan.clocks + released)


def _send(session: BoardSession, builds: Iterable[Build]) -> None:
    for build in builds:
        stage.send_build(session, build)
        session.report.changed = True


def _delete_proofs_of_damaged_builds(session: BoardSession, plan: Plan) -> None:
    """Delete the stored results of damaged builds, so that a failed repair cannot reuse them."""
    facts = session.facts
    damaged = [e for e in plan.setups if plan.recorded_proof(e) and not plan.valid_proof(e)]
    for engine in damaged:
        del facts.proofs.engines[engine]
    live_apps = {app.key for app in facts.manifest.apps.values()}
    if damaged_apps := [build for build in plan.missing_apps if build.key in live_apps]:
        facts.proofs.apps = {}
    if (damaged or damaged_apps) and facts.live:
        commands.switch(session, facts.live, facts.proofs)


def _check_apps(session: BoardSession, plan: Plan) -> None:
    state = session.state
    state.app_checks = apps.valid_checks(plan, state.left_out)
    if failures := app_checks.check(session, plan, apps.unchecked(plan, state.left_out)):
        raise EdgeprovError("\n".join([*state.failures.values(), *failures]))


def _switch(session: BoardSession, plan: Plan) -> Proofs:
    """Make the tested generation live. A failed or kept engine keeps its earlier proof."""
    state, facts = session.state, session.facts
    generation, earlier = plan.generation(state.left_out), facts.proofs.engines
    unchanged = [*state.failures, *plan.kept_engines]
    is_new = facts.live != generation.id
    proofs = Proofs(
        # A generation whose services were never confirmed is not one to go back to.
        previous=facts.live if is_new and not facts.proofs.unconfirmed else facts.proofs.previous,
        engines={name: earlier[name] for name in unchanged if name in earlier}
        | {name: state.proofs[name] for name in state.ok_engines},
        apps=state.app_checks,
        date=dates.now() if is_new else facts.proofs.date,
        edgeprov=version("edgeprov") if is_new else facts.proofs.edgeprov,
        unconfirmed=bool(generation.manifest.services) if is_new else facts.proofs.unconfirmed,
    )
    session.report.changed |= stage.send_generation(session, generation)
    if is_new or proofs != facts.proofs:
        commands.switch(session, generation.id, proofs)
    state.generation_changed = is_new
    return proofs


def _restart_services(session: BoardSession, plan: Plan, proofs: Proofs) -> None:
    """Restart the services. If those of a new generation fail, go back to the previous one."""
    generation = plan.generation(session.state.left_out)
    pending = plan.system_files(session.state.left_out).pending(session.facts)
    commands.write_files(session, [file for file in pending if file.path == system_files.APP_UNIT])
    try:
        services.restart(session, generation.manifest)
    except services.ServiceError as error:
        if proofs.unconfirmed:
            ending = going_back.after_failed_service(session)
            session.state.generation_changed = False
        else:
            ending = f"Generation {generation.id} stays live, because its services have run before."
        raise EdgeprovError(f"{error}\n{ending}") from error
    if proofs.unconfirmed:
        commands.switch(session, generation.id, proofs.model_copy(update={"unconfirmed": False}))


@contextlib.contextmanager
def _undone_on_failure(session: BoardSession, plan: Plan) -> Iterator[None]:
    """If the block fails before the switch, delete the new generation and restore the clocks."""
    try:
        yield
    except UnreachableError as error:
        if not (advice := reporting.how_to_leave_out(session)):
            raise
        engines = [f"{name} is live." for name in session.facts.manifest.engines]
        summary = " ".join([session.state.what_stays_live, *engines])
        raise UnreachableError("\n".join([str(error), summary, *advice])) from error
    except (EdgeprovError, OSError) as error:
        if live := _newly_live(session):
            session.report.generation, session.state.generation_changed = live, True
            ending = [f"Generation {live} is live. Run `edgeprov provision` again to finish."]
        else:
            ending = [*_undo(session, plan), session.state.what_stays_live]
        raise EdgeprovError("\n".join([str(error), *ending])) from error


def _newly_live(session: BoardSession) -> str | None:
    """Ask the board whether the switch happened. The script can fail after its commit point."""
    if session.state.all_failed or proving.untested_engines(session):
        return None
    try:
        live = probing.read_facts(session).live
    except EdgeprovError:
        return None
    return live if live != session.facts.live else None


def _undo(session: BoardSession, plan: Plan) -> list[str]:
    """Restore the clocks, and delete the staged generation. Returns any errors in that."""
    if not session.report.changed:
        return []
    errors = []
    for undo in (
        lambda: commands.set_clocks(
            session, clock_settings.undoing(plan.clock_changes, plan.facts)
        ),
        lambda: commands.run_as_root(session, "discard", session.prefix),
    ):
        try:
            undo()
        except EdgeprovError as error:
            errors.append(f"Undoing the changes failed too: {error}")
    return errors


def _write_system_files(session: BoardSession, plan: Plan) -> None:
    """Point logins and the boot at the prefix.

    The old files may be all that names an earlier prefix, so that prefix is recorded first.
    """
    recorded = [change.subject for change in session.facts.changes or []]
    for earlier in ownership.earlier_prefixes(session.facts, session.prefix):
        if earlier not in recorded:
            commands.change(session, "record_change", session.prefix, "prefix", earlier)
            note = f"The earlier prefix {earlier} stays until you run `edgeprov remove`."
            session.report.notes.append(note)
            if plan.generation().apps:
                note = f"The apps' data is still in {earlier}/data. Copy what they need of it."
                session.report.notes.append(note)
    commands.write_files(session, plan.system_files(session.state.left_out).pending(session.facts))


def _confirm(session: BoardSession) -> None:
    """Probe the board again, so that the report says what the board really has."""
    probing.probe(session, quick=True)
    plan = session.make_plan()
    reporting.report_board_state(session, plan)
    left = [change.summary for change in changes_for(plan, session.state.left_out)]
    if not left:
        return
    lines = [f"Something on the board undid this run's work. Still to do: {'; '.join(left)}."]
    lines += [*drift.of_files(plan), *apps.service_problems(plan.facts)]
    if plan.missing_apps:
        lines.append(f"An app must not change the files that it came with. {app_files.ADVICE}")
    raise EdgeprovError("\n".join(lines))
