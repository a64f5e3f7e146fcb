"""Check each part between a board's hardware and its engines."""

from edgeprov.ansible_api.action import FirstAction, Result
from edgeprov.steps.doctor import DoctorParams, doctor
from edgeprov.steps.session import BoardSession


class ActionModule(FirstAction):
    def step(self, session: BoardSession) -> Result:
        doctor(
            session,
            self.params(DoctorParams),
            dry_run=self._task.check_mode,
            log_in_again=self.connection.log_in_again,
        )
        return {"changed": session.report.changed}
