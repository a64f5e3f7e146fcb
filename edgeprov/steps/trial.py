"""Trying a new generation beside the live one."""

from collections.abc import Sequence
from functools import partial

from edgeprov.board import governors
from edgeprov.board.generation import Generation
from edgeprov.board.records import Proof
from edgeprov.board.shell import Allowance
from edgeprov.build.recipe import Build, Command
from edgeprov.engines.base import Trial
from edgeprov.errors import EdgeprovError, UnreachableError
from edgeprov.models.check import Findings
from edgeprov.plan import Plan
from edgeprov.proof import interrupts
from edgeprov.proof.verdict import Expectation, Smoke, judge
from edgeprov.report import describe
from edgeprov.steps.run import Run

_SPARE_BYTES = 16 << 20
"""For the generation itself, and the driver's cache of compiled kernels."""


def attempt(run: Run) -> None:
    """If no engine passes, what was staged is dropped and the governors are put back."""
    try:
        _stage(run)
        _set_governors(run)
        prove(run)
        run.stop_if_all_failed()
    except UnreachableError:
        raise
    except (EdgeprovError, OSError) as error:
        raise EdgeprovError("\n".join([str(error), *_abandon(run), run.what_stays])) from error


def _abandon(run: Run) -> list[str]:
    """Returns what went wrong with that."""
    faults = []
    before = [governors.Governor(g.clock, g.clock.governor) for g in run.plan.governors]
    for undo in (
        partial(run.set_governors, governors.arguments(before)),
        partial(run.as_root, "discard", run.board.settings.prefix),
    ):
        try:
            if run.report.changed:
                undo()
        except EdgeprovError as error:
            faults.append(f"Undoing the trial failed too: {error}")
    return faults


def _stage(run: Run) -> None:
    """Put the new generation beside the live one."""
    plan = run.plan
    wanted, common = plan.missing_parts(run.state.sound_engines), plan.missing_parts([])
    _check_space(run, wanted)
    _void_proofs_of_damaged_engines(run, plan)
    _send_parts(run, common)
    _check_fit(run, plan)
    _check_images(run, plan)
    run.stop_if_all_failed()
    _send_parts(run, [p for p in plan.missing_parts(run.state.sound_engines) if p not in common])
    send(run, plan.generation(run.state.failures))


def _check_space(run: Run, parts: Sequence[Build]) -> None:
    needed = sum(run.cache.get(part).receipt.unpacked_bytes for part in parts) + _SPARE_BYTES
    if parts and (free := run.state.facts.free_bytes) is not None and free < needed:
        raise EdgeprovError(
            f"{run.board.settings.prefix} needs {needed >> 20} MiB and has {free >> 20} MiB free. "
            "Free some space, or set edgeprov_prefix to a folder on a larger file system"
        )


def _void_proofs_of_damaged_engines(run: Run, plan: Plan) -> None:
    """Or a repair whose proof then fails would pass the next run, on the old proof."""
    found = run.state.facts
    damaged = [e for e in plan.kits if plan.recorded_proof(e) and not plan.standing_proof(e)]
    for engine in damaged:
        del found.proofs.engines[engine]
    if damaged and found.live:
        run.make_live(found.live, found.proofs)


def _send_parts(run: Run, parts: Sequence[Build]) -> None:
    for part in parts:
        run.say(f"sending {part.title}")
        archive = run.board.supply(run.cache, run.say).get(part).archive.read_bytes()
        run.as_root("unpack", run.board.settings.prefix, f"store/{part.key}", data=archive)


def _check_fit(run: Run, plan: Plan) -> None:
    for name in _unproved(run):
        if misfit := run.board.engines[name].misfit(plan.kits[name], plan.facts.npus, run.cache):
            run.hold_back(name, f"{name}: {misfit}")


def _check_images(run: Run, plan: Plan) -> None:
    """Only the device knows how large an image may be. A model that it cannot hold is not sent."""
    store = f"{run.board.settings.prefix}/store"
    driver = f"{store}/{part.key}/libOpenCL.so" if (part := plan.driver.part) else None
    for name in _unproved(run):
        model = plan.kits[name].model
        if not (findings := Findings.read(run.cache, model)).images:
            continue
        reply = run.shell.run(
            "limits", f"{store}/{plan.witness_key}", driver or plan.driver.library
        )
        # A driver that does not answer is left to the smoke run, which says more of it.
        for width, height in reply.rows("image2d", 2):
            if misfit := findings.misfit(int(width), int(height)):
                run.hold_back(name, f"{model.title}: {misfit}")


def send(run: Run, generation: Generation) -> None:
    if generation.folder not in (intact := run.state.facts.intact):
        archive = generation.archive()
        run.as_root("unpack", run.board.settings.prefix, generation.folder, data=archive)
        intact.append(generation.folder)


def _set_governors(run: Run) -> None:
    """All of them, so that the record of what the board had before is whole."""
    managed = run.plan.governors
    if not all(governor.in_force for governor in managed):
        run.set_governors(governors.arguments(managed))


def _unproved(run: Run) -> list[str]:
    return [name for name in run.state.sound_engines if name not in run.state.proofs]


def prove(run: Run) -> None:
    """Run each engine's smoke inference as the login user, who must have the accelerator."""
    plan = run.plan
    staged = plan.generation(run.state.failures)
    for name in _unproved(run):
        compiles = "; a first run compiles its kernels" * (
            run.board.engines[name].accelerator == "opencl"
        )
        run.say(f"running the smoke inference of {name}{compiles}")
        smoke = _smoke(run, plan, staged, name)
        run.state.proofs[name] = Proof(
            conditions=plan.conditions(name),
            smoke=smoke,
            kernel=plan.facts.kernel,
            driver=list(plan.driver.stamps),
        )
        excused = smoke.cpu_only or run.board.settings.accept_unproven
        if smoke.verdict == "failed" or (smoke.verdict == "unproven" and not excused):
            run.state.failures[name] = describe(smoke)
    run.report_what_is_there(plan)


def _smoke(run: Run, plan: Plan, staged: Generation, name: str) -> Smoke:
    settings, kit, model = run.board.settings, plan.kits[name], run.board.model(name)

    def try_out(command: Command) -> Trial:
        reply = run.shell.run(
            *("smoke", f"{settings.prefix}/{staged.folder}", str(settings.smoke_timeout)),
            *(" ".join(plan.facts.manifest.variables), command.stdin or "/dev/null"),
            *(f"{variable}={value}" for variable, value in command.env.items()),
            *command.argv,
            extra=Allowance(settings.smoke_timeout),
        )
        stdout, stderr, testimony = map(reply.lines, ("stdout", "stderr", "witness"))
        raised = interrupts.raised(*map(reply.lines, ("interrupts_before", "interrupts_after")))
        return Trial(reply.status, stdout, stderr, testimony, raised)

    trial, findings = try_out(kit.smoke), Findings.read(run.cache, kit.model)
    on_cpu = try_out(kit.on_cpu) if kit.on_cpu else None
    expected = Expectation(
        on_cpu if on_cpu and kit.cpu_is_reference else model.reference(run.cache),
        model.declared.expect,
        kit.reduced_precision or findings.quantised,
        *plan.expected_device,
        on_cpu,
    )
    smoke = judge(name, run.board.engines[name], trial, expected)
    smoke.on_cpu = smoke.on_cpu or findings.on_cpu
    return smoke
