"""Leaving a board as it was before edgeprov."""

from edgeprov.steps.run import Run


def remove(run: Run, dry: bool) -> None:
    with run.alone("remove", dry):
        _remove(run, dry)


def _remove(run: Run, dry: bool) -> None:
    facts, report, prefix = run.probe(), run.report, run.board.settings.prefix
    if facts.changes is None:
        return
    changes = facts.changes[::-1]
    clocks = {clock.device: clock for clock in facts.clocks}
    governors = [c for c in changes if c.kind == "governor" and c.subject in clocks]
    paths = [c for c in changes if c.kind not in ("governor", "package", "member")]
    report.changes = [
        *(f"set {clocks[c.subject]} back to {c.before}" for c in governors),
        *(f"take edgeprov's lines out of {c.subject}" for c in paths if c.kind.endswith("_lines")),
        *(f"delete {c.subject}" for c in paths if c.kind in ("file", "program", "link")),
        f"delete edgeprov's files in {prefix}",
    ]
    if packages := sorted(c.subject for c in changes if c.kind == "package"):
        report.notes = [f"these packages, which edgeprov installed, stay: {' '.join(packages)}"]
    report.notes += [f"this membership stays: {c.subject}" for c in changes if c.kind == "member"]
    report.changed = True
    if not dry:
        run.set_governors(word for c in governors for word in (c.before, c.subject))
        run.as_root("remove", prefix, *(w for c in paths for w in (c.kind, c.subject, c.before)))
        report.generation = None
