"""The base classes of the collection's action plugins. Each action runs one step."""

import gc
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from pydantic import BaseModel

from edgeprov.ansible_api import machines, protocol, relay
from edgeprov.ansible_api.connection import TaskConnection
from edgeprov.ansible_api.variables import read_boards
from edgeprov.board import templating
from edgeprov.builds.cache import Cache
from edgeprov.config import profiles
from edgeprov.config.board import Board
from edgeprov.models import declaration
from edgeprov.plan.changes import PlannedChange
from edgeprov.results.summary import change_lines, describe_apps, describe_smokes
from edgeprov.steps.session import BoardSession
from edgeprov.steps.state import State
from edgeprov.util import bugs, file_locks, log, masking, run_log, watchdog
from edgeprov.util.errors import EdgeprovError, UnreachableError

Result = dict[str, Any]
M = TypeVar("M", bound=BaseModel)

# Ansible imports this module once, and then forks for each host and task. The forks reuse what is
# loaded here, and freezing it keeps the garbage collector from copying it into each of them.
profiles.built_in()
declaration.built_in()
templating.preload()
gc.freeze()
watchdog.die_with_parent()
if protocol.CONTROLLER_VERSION in os.environ:
    watchdog.die_with_controller()


def show_progress(message: str) -> None:
    lines = [protocol.PROGRESS + line for line in masking.mask(message).splitlines()]
    Display().display(relay.for_display("\n".join(lines)))


def _join_the_run_log(label: str) -> None:
    """Write this task's transcript to the command line's log, if the command line runs the play."""
    if name := os.environ.get(protocol.LOG_FILE):
        file = Path(os.environ["AWX_ISOLATED_DATA_DIR"], name)
        log.keep_with(lambda text: run_log.append(file, f"{label}: {text}"), is_relayed=True)
    log.details.verbose = protocol.VERBOSE in os.environ


class BoardAction(ActionBase):
    """One step for one board, which continues from the state that earlier tasks have left."""

    _supports_check_mode = False

    def step(self, session: BoardSession) -> Result:
        raise NotImplementedError

    def initial_state(self, board: Board) -> State:
        return State.model_validate(self.facts[protocol.STATE_FACT])

    def facts_for_later_tasks(self, session: BoardSession) -> Result:
        return {protocol.STATE_FACT: session.state.model_dump(mode="json")}

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        assert task_vars is not None
        session = None
        try:
            session = self._open_session(task_vars)
            label = session.board.label
            _join_the_run_log(label)
            with (
                log.sent_to(lambda message: show_progress(f"{label}: {message}")),
                file_locks.using_cache(session.cache.root, self._task.name),
            ):
                result |= self.step(session)
            result["ansible_facts"] = self.facts_for_later_tasks(session)
        except AnsibleError:
            raise
        except Exception as error:
            status = "unreachable" if isinstance(error, UnreachableError) else "failed"
            changed = session is not None and session.report.changed
            result |= {status: True, "changed": changed, "msg": bugs.message_for(error)}
        if watchdog.orphaned():
            os._exit(1)  # Nobody would read the result, and sending it could block for ever.
        if session:
            result |= _public_fields(session)
        result = dict(masking.mask_fields(result))
        if session and relay.has_command_line():
            outcome = masking.mask_fields(session.state.outcome.model_dump())
            diffs = result.pop("diff", [])
            message = result.get("msg")
            result[relay.KEY] = relay.pack({"outcome": outcome, "diffs": diffs, "msg": message})
        return result

    def _open_session(self, task_vars: dict[str, Any]) -> BoardSession:
        _require_same_version()
        self.facts = task_vars["ansible_facts"]
        [board] = read_boards([task_vars], task_vars, self._loader)
        relay.adopt_ansibles_secrets()
        state = self.initial_state(board)
        inventory = str(task_vars["ansible_inventory_sources"][0])
        self.connection = TaskConnection(
            self, board, inventory, lambda: state.last_probe.classic_sudo
        )
        return BoardSession(board, self.connection.shell, Cache.default(), state)

    def show_summary(self, session: BoardSession, *lines: str) -> None:
        """Print a board's result, for users who run the playbook or a role themselves."""
        report = session.report
        for line in [
            *lines,
            *describe_smokes(report.smoke),
            *describe_apps(report.apps),
            *report.notes,
        ]:
            Display().display(masking.mask(f"{report.label}: {line}"))

    def diffs(self, session: BoardSession, changes: list[PlannedChange]) -> list[Result]:
        """Return the changes as Ansible's --diff shows them, with secrets masked."""
        diffs = []
        for change in changes:
            if change.path and self._task.diff:
                header = f"{session.board.label}: {change.path}"
                secret = session.board.secret_env
                before, after = masking.mask_diff(change.before, change.after, secret)
                headers = {"before_header": header, "after_header": header}
                diffs.append(headers | {"before": before, "after": after})
        return diffs


class FirstAction(BoardAction):
    """The first step of a role or a play, or its only one. Each of these supports --check."""

    _supports_check_mode = True

    def initial_state(self, board: Board) -> State:
        machines.require_own(board.name)
        return State.of(board)

    def facts_for_later_tasks(self, session: BoardSession) -> Result:
        # An earlier role, or a fact cache, may have left another rollout.
        return super().facts_for_later_tasks(session) | {protocol.ROLLOUT_FACT: {}}

    def params(self, kind: type[M]) -> M:
        """Read the parameters that the command line has attached to the job."""
        return kind.model_validate_json((self.job_folder / protocol.PARAMS_FILE).read_bytes())

    @property
    def has_job(self) -> bool:
        """Whether the command line runs the playbook. A user who runs it gives no parameters."""
        return bool(self._task.args.get("job"))

    @property
    def job_folder(self) -> Path:
        """The folder of the files that the command line has attached."""
        return Path(self._task.args["job"])

    @property
    def results_folder(self) -> Path:
        """The folder whose files go back to the command line, as the job's artifacts."""
        return Path(os.environ["AWX_ISOLATED_DATA_DIR"], protocol.RESULTS_FOLDER)

    def finish(self, session: BoardSession) -> Result:
        """Print what was changed, or what would be, and return the task's result."""
        self.show_summary(session, *change_lines(session.report.changes, self._task.check_mode))
        return {"changed": session.report.changed}


def _public_fields(session: BoardSession) -> Result:
    """Return the fields of `edgeprov_result`. They are public: see docs/roles.md."""
    fields = {"virtual", "changes", "generation", "smoke", "apps", "notes"}
    return session.report.model_dump(include=fields) | {
        "generation_changed": session.state.generation_changed,
        "failed_engines": list(session.state.failures),
    }


def _require_same_version() -> None:
    sender = os.environ.get(protocol.CONTROLLER_VERSION)
    if sender and sender != (own := version("edgeprov")):
        raise EdgeprovError(
            f"The worker has edgeprov {own}, and the controller has {sender}. Install {sender} on "
            "the worker."
        )
