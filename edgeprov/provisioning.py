"""The steps that provision one board, in their order. Each is an action of a role."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel

from edgeprov import prerequisites
from edgeprov.board import facts, governors, hooks, identity, opencl
from edgeprov.board.generation import Generation
from edgeprov.board.records import Proof, Proofs
from edgeprov.board.shell import Reply, Shell
from edgeprov.build.cache import Cache, locked
from edgeprov.config.lab import Board
from edgeprov.errors import EdgeprovError
from edgeprov.plan import Change, Plan
from edgeprov.proof.verdict import Expectation, Trial, judge
from edgeprov.report import BoardReport, Outcome, describe
from edgeprov.sources.base import PinnedFile
from edgeprov.sources.choice import first_available

_SPARE_BYTES = 16 << 20
"""For the generation itself, and the driver's cache of compiled kernels."""


class State(BaseModel):
    """What one step leaves for the next. Each runs in a process of its own."""

    facts: facts.Facts
    outcome: Outcome
    engines: list[str]
    proofs: dict[str, Proof] = {}
    failures: dict[str, str] = {}
    """Each engine that cannot go live, with why."""


def probe(board: Board, shell: Shell) -> facts.Facts:
    settings = board.settings
    return facts.parse(
        shell.run("probe", settings.prefix, settings.opencl_library or "", *hooks.PROBED)
    )


@dataclass
class Provisioning:
    """A step that returns a bool says whether it changed anything."""

    board: Board
    shell: Shell
    cache: Cache
    say: Callable[[str], None]
    state: State

    @classmethod
    def start(
        cls, board: Board, shell: Shell, cache: Cache, say: Callable[[str], None]
    ) -> "Provisioning":
        found = probe(board, shell)
        outcome = Outcome(board=BoardReport.of(board))
        return cls(
            board, shell, cache, say, State(facts=found, outcome=outcome, engines=[*board.engines])
        )

    @property
    def plan(self) -> Plan:
        return Plan.probed(self.board, self.state.facts)

    @property
    def _sound_engines(self) -> list[str]:
        return [name for name in self.board.engines if name not in self.state.failures]

    def _as_root(self, script: str, *arguments: str, data: bytes = b"") -> Reply:
        reply = self.shell.run(script, *arguments, root=not self.state.facts.privileged, data=data)
        self.state.outcome.board.changed = True
        return reply

    def survey(self) -> list[Change]:
        """Compare the board with what it should be."""
        self.state.outcome.board.generation = self.state.facts.live
        identity.check(self.board, self.state.facts)
        plan = self.plan
        self.state.outcome = Outcome.planned(plan, self.cache)
        report = self.state.outcome.board
        changes = list(plan.changes())
        report.changes = [change.summary for change in changes]
        report.notes = plan.notes
        self.state.proofs = {
            name: proof for name in plan.kits if (proof := plan.standing_proof(name))
        }
        self._report_what_is_there()
        return changes

    def install_driver(self) -> bool:
        package, prefix = self.plan.driver.package, self.board.settings.prefix
        if package is None:
            return False
        self.say(f"installing the OpenCL driver {package}")
        if isinstance(package, PinnedFile):
            downloads = self.cache.downloads
            deb = first_available([package], lambda f: f.fetch(downloads), opencl.SETTING, self.say)
            self._as_root("install_package", prefix, data=deb.read_bytes())
        else:
            self._as_root("install_package", prefix, package.package)
        self.state.facts = probe(self.board, self.shell)
        if self.plan.driver.package:
            raise EdgeprovError(
                f"{package} is installed, and the board still has no OpenCL driver. "
                f"{opencl.SETTING} must be {self.board.profile.spec.opencl_driver_advice}"
            )
        return True

    def build(self, engine: str) -> bool:
        """A failure here holds back this engine alone."""
        # Only the probe could tell which release's compiler the board needs.
        with locked(self.cache.root / "locks/packages"):
            prerequisites.install(prerequisites.missing(self.plan.prerequisites), self.say)
        plan, made = self.plan, set()
        for build in plan.builds([engine]):

            def say(message: str, title: str = build.title) -> None:
                self.say(f"{title}: {message}")

            try:
                if self.cache.ensure(build, say, self.board.settings.build_jobs):
                    made.add(build.key)
                if misfit := plan.misfit(build, self.cache.get(build).receipt.needs):
                    raise EdgeprovError(misfit)
            except EdgeprovError as error:
                self.state.failures[engine] = f"{build.title}: {error}"
                say("failed")
                break
        for report in self.state.outcome.builds:
            report.cached &= report.key not in made
        return bool(made)

    def stage(self) -> bool:
        """Put the new generation beside the live one."""
        self._stop_if_all_failed()
        plan, prefix = self.plan, self.board.settings.prefix
        parts = [(part, self.cache.get(part)) for part in plan.missing_parts(self._sound_engines)]
        needed = sum(artifact.receipt.unpacked_bytes for _, artifact in parts) + _SPARE_BYTES
        if parts and (free := plan.facts.free_bytes) is not None and free < needed:
            raise EdgeprovError(
                f"{prefix} needs {needed >> 20} MiB and has {free >> 20} MiB free. "
                "Free some space, or set edgeprov_prefix to a folder on a larger file system"
            )
        self._void_proofs_of_damaged_engines()
        for part, artifact in parts:
            self.say(f"sending {part.title}")
            self._as_root(
                "unpack", f"{prefix}/store/{part.key}", data=artifact.archive.read_bytes()
            )
        return self._send(plan.generation(self.state.failures)) or bool(parts)

    def _void_proofs_of_damaged_engines(self) -> None:
        """Or a repair whose proof then fails would pass the next run, on the old proof."""
        plan, found = self.plan, self.state.facts
        damaged = [e for e in plan.kits if plan.recorded_proof(e) and not plan.standing_proof(e)]
        for engine in damaged:
            del found.proofs.engines[engine]
        if damaged and found.live:
            self._make_live(found.live, found.proofs)

    def _make_live(self, generation: str, proofs: Proofs) -> None:
        prefix = self.board.settings.prefix
        self._as_root("switch", prefix, generation, proofs.model_dump_json(indent=2))

    def _send(self, generation: Generation) -> bool:
        if generation.folder in self.state.facts.intact:
            return False
        folder = f"{self.board.settings.prefix}/{generation.folder}"
        self._as_root("unpack", folder, data=generation.archive())
        self.state.facts.intact.append(generation.folder)
        return True

    def set_governors(self) -> bool:
        """All of them, so that the record of what the board had before is whole."""
        managed = self.plan.governors
        if all(governor.in_force for governor in managed):
            return False
        self.state.outcome.board.changed = True  # Even if only some are set.
        self._as_root("governors", self.board.settings.prefix, *governors.arguments(managed))
        return True

    def prove(self) -> bool:
        """Run each engine's smoke inference as the login user, who must be able to use the GPU."""
        plan, settings = self.plan, self.board.settings
        staged = f"{settings.prefix}/{plan.generation(self.state.failures).folder}"
        stale = " ".join(plan.facts.manifest.variables)
        for name in (name for name in self._sound_engines if name not in self.state.proofs):
            self.say(f"running the smoke inference of {name}; a first run compiles its kernels")
            command = plan.kits[name].smoke_command
            reply = self.shell.run("smoke", staged, str(settings.smoke_timeout), stale, *command)
            status = int(reply.text("status")) if reply.lines("status") else None
            trial = Trial(status, *map(reply.lines, ("stdout", "stderr", "witness")))
            expected = Expectation(self.board.model.reference(self.cache), *plan.expected_device)
            smoke = judge(name, self.board.engines[name], trial, expected)
            self.state.proofs[name] = Proof(conditions=plan.conditions(name), smoke=smoke)
            accepted = smoke.verdict == "unproven" and settings.accept_unproven
            if smoke.verdict != "passed" and not accepted:
                self.state.failures[name] = describe(smoke)
        self._report_what_is_there()
        self._stop_if_all_failed()
        return False

    def switch(self) -> bool:
        """Make live what was proved, and lead logins, services and boots to it."""
        state, prefix = self.state, self.board.settings.prefix
        if unproved := [name for name in self._sound_engines if name not in state.proofs]:
            raise EdgeprovError(f"{unproved[0]} has not been proved; run the trial role first")
        generation = self.plan.generation(state.failures)
        earlier = state.facts.proofs.engines
        proofs = Proofs(engines={name: earlier[name] for name in state.failures if name in earlier})
        proofs.engines |= {name: state.proofs[name] for name in self._sound_engines}

        changed = self._send(generation)
        if state.facts.live != generation.id or proofs != state.facts.proofs:
            self._make_live(generation.id, proofs)
            changed = True
        state.outcome.board.generation = generation.id
        if pending := hooks.choose(generation.environment, state.facts).pending(state.facts):
            words = [word for hook in pending for word in (hook.kind, hook.path, hook.content)]
            self._as_root("hooks", prefix, *words)
        return changed or bool(pending)

    def abandon(self, cause: str) -> str:
        """After a failed trial: drop what was staged, and put the governors back. Says both."""
        prefix, live = self.board.settings.prefix, self.state.facts.live
        before = [governors.Governor(g.clock, g.clock.governor) for g in self.plan.governors]
        if self.state.outcome.board.changed:
            try:
                self._as_root("discard", prefix)
                self._as_root("governors", prefix, *governors.arguments(before))
            except EdgeprovError as error:
                cause += f"\nUndoing the trial failed too: {error}"
        return f"{cause}\n" + (f"Generation {live} stays live." if live else "Nothing went live.")

    def confirm(self) -> None:
        """Read the board again, and report what it now has, not what it was told."""
        self.state.facts = probe(self.board, self.shell)
        self._report_what_is_there()
        if self.state.failures:
            raise EdgeprovError("\n".join(self.state.failures.values()))
        if left := [change.summary for change in self.plan.changes()]:
            raise EdgeprovError(
                f"something on the board undid this run's work. Still to do: {'; '.join(left)}"
            )

    def _stop_if_all_failed(self) -> None:
        if not self._sound_engines:
            raise EdgeprovError("\n".join(self.state.failures.values()))

    def _report_what_is_there(self) -> None:
        report = self.state.outcome.board
        report.generation = self.state.facts.live
        report.governors = [governor.clock for governor in self.plan.governors]
        report.smoke = [proof.smoke for proof in self.state.proofs.values()]
