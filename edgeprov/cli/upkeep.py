"""The tasks that look after provisioned boards: status, rollback, remove and gc."""

from edgeprov.build.cache import Cache
from edgeprov.build.cleaning import clean
from edgeprov.cli import display, playbook
from edgeprov.config.inventory import Lab
from edgeprov.errors import EdgeprovError
from edgeprov.plan import Plan
from edgeprov.report import CacheReport
from edgeprov.virtual.system import System


def status(lab: Lab, as_json: bool) -> int:
    report = playbook.report(lab, playbook.Options(check=True))
    failed = display.conclude(report, as_json, display.show_status)
    return failed or int(any(board.drift for board in report.boards))


def undo(name: str, lab: Lab, options: playbook.Options, as_json: bool) -> int:
    return display.conclude(playbook.report(lab, options, name), as_json, display.show_upkeep)


def gc(lab: Lab, options: playbook.Options, offline: bool, days: int | None, as_json: bool) -> int:
    """Without `days`, the cache is left alone."""
    asked = lab.having(lambda board: not offline and board.deployable)
    report = playbook.report(asked, options, "gc")
    probed, report.builds = {build.key for build in report.builds}, []
    if days is not None:
        builds = [b for board in lab.every for b in Plan.assumed(board).builds(board.engines)]
        locked = {key for board in lab.every if board.lock for key in board.lock.builds}
        systems = [System.of(board).root for board in lab.every if board.sandboxed]
        keys = probed | locked | {root.key for root in systems if root}
        try:
            gone = clean(Cache.default(), builds, keys, days, options.check)
            report.cache = CacheReport(removed=[*map(str, gone)], freed_bytes=sum(gone.values()))
        except EdgeprovError as error:
            report.cache = CacheReport(error=str(error))
    failed = display.conclude(report, as_json, display.show_upkeep)
    return failed or int(bool(report.cache and report.cache.error))
