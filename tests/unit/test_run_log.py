"""Which messages reach the display and the run's log, and in which form."""

import logging
import re
import stat

import pytest

from edgeprov.util import log, masking, run_log

logger = logging.getLogger("edgeprov.test")


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives a function that starts a command's log, as the command line does."""
    monkeypatch.setenv("EDGEPROV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(log, "details", log.Details())
    monkeypatch.setattr(run_log, "current", None)
    return lambda **flags: run_log.start("plan", {"inventory": tmp_path / "inventory"} | flags)


def say_everything():
    shown = []
    with log.sent_to(shown.append), log.prefixed("one"):
        logger.debug("a script")
        logger.info("getting https://example.invalid/file?token")
        logger.warning(masking.quote("It failed:", ["the user's text"]))
        logger.info("a diff", extra=log.ONLY_SHOWN)
    return shown


@pytest.mark.parametrize("verbose", [False, True])
def test_the_log_is_private_and_masked_and_has_the_transcript(start, verbose):
    start(verbose=verbose, extra_vars=["password=typed"])
    shown = say_everything()
    assert shown == [
        *(["one: a script"] if verbose else []),
        f"one: getting https://example.invalid/file?{masking.MASK}",
        "one: warning: It failed:\n  > the user's text",
        "one: a diff",
    ]
    file = run_log.current.file
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    heading, *lines = re.sub(r"(?m)^\d\d:\d\d:\d\d ", "TIME ", file.read_text()).splitlines()
    assert re.fullmatch(r"edgeprov \S+: plan inventory=.* extra_vars=\.\.\.", heading)
    assert lines == [
        "format: 2",
        "identities: {}",
        "TIME one: a script",
        f"TIME one: getting https://example.invalid/file?{masking.MASK}",
        "TIME one: warning: It failed:",
        "  (The quoted lines are left out.)",
    ]


@pytest.mark.parametrize(("verbose", "expected"), [(False, ["one: a script"]), (True, [])])
def test_a_task_keeps_only_what_the_command_line_does_not_see(start, verbose, expected):
    kept = []
    log.details.verbose = verbose
    log.keep_with(kept.append, is_relayed=True)
    say_everything()
    assert kept == expected


def test_a_cache_that_cannot_be_written_does_not_fail_the_run(start, tmp_path):
    (tmp_path / "cache").touch()
    start()
    assert len(say_everything()) == 3
    assert run_log.end("The exit status is 0.", only_if_open=False) is None
