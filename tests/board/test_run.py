"""Users' own programs, and having a board or a cache to oneself."""

import contextlib
import getpass
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import psutil
import pytest

from edgeprov.transport.lease import leased
from edgeprov.util.errors import EdgeprovError
from support import direct, systems
from support.faults import kill
from support.lab import SCRIPTS
from support.models import light

pytestmark = pytest.mark.direct

AWKWARD = "it's $(touch ran) {{ 6 * 7 }} 板"


def script(lab, text, name="job.sh"):
    (lab.folder / name).write_text(f"#!/bin/sh\n{text}\n")
    return name


def eventually(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    raise AssertionError("it never happened")


@pytest.mark.parametrize("system", ["bash", "busybox"])
@pytest.mark.ansible
def test_a_program_runs_in_the_environment_and_its_output_comes_back(live_lab, system):
    lab = live_lab
    if system == "busybox":
        lab.write(**systems.busybox(lab.virtual()))
    (lab.folder / "the data").mkdir()
    (lab.folder / "the data/in").write_bytes(content := bytes(range(256)) * 999)
    text = 'printf "%s\\n" "$EDGEPROV_ROOT" "$@"; echo warned >&2; cp "the data/in" "out/$2"'
    text += '; ln "out/$2" out/twin'
    flags = ["--args", f'--first "{AWKWARD}"', "--send", "the data", "--output", "got"]
    run = lab.edgeprov("run", script(lab, text, AWKWARD), *flags, "--json")
    assert run.status == 0, run.stdout
    assert run.board["run"] == {
        "status": 0,
        "stdout": f"/opt/edgeprov/current\n--first\n{AWKWARD}\n",
        "stderr": "warned\n",
        "files": [f"out/{AWKWARD}", "out/twin"],
        "folder": "got/board",
    }
    assert (lab.folder / "got/board/out" / AWKWARD).read_bytes() == content
    assert not list((lab.root / "tmp").iterdir())
    assert lab.edgeprov("run", AWKWARD, *flags).status == 2  # It would overwrite them.


def test_a_program_that_fails_hangs_or_does_not_fit(live_lab):
    lab = live_lab
    failing = lab.edgeprov("run", script(lab, "echo so far; exit 3"))
    assert failing.status == 1
    assert "board (virtual board)\n  so far\n" in failing.stdout
    assert "The program ended with status 3" in failing.stdout
    hanging = lab.edgeprov("run", script(lab, "echo so far; sleep 999"), "--timeout=1", "--json")
    assert hanging.failed("stopped after 1 seconds")["run"]["stdout"] == "so far\n"

    foreign = bytearray((SCRIPTS / "ruff").read_bytes())
    foreign[18] = 40
    (lab.folder / "foreign").write_bytes(foreign)
    lab.edgeprov("run", "foreign", "--json").failed("The file is for armhf")
    (lab.folder / "cut").write_bytes(foreign[:200])
    for bad in (["absent"], ["cut"], ["job.sh", "--send", "absent"], ["job.sh", "--", "lost"]):
        assert lab.edgeprov("run", *bad).status == 2


def test_runs_of_the_same_second_get_separate_folders(live_lab):
    lab, now = live_lab, datetime.now()
    for second in range(600):
        date = f"{now + timedelta(seconds=second):%Y-%m-%d_%H.%M.%S}"
        for earlier in (date, f"{date}_2"):
            (lab.folder / "results" / earlier / "board").mkdir(parents=True)
    run = lab.edgeprov("run", script(lab, "true"), "--json")
    assert run.status == 0, run.stdout
    assert run.board["run"]["folder"].endswith("_3/board")


@pytest.mark.parametrize("flags", [[], ["--output", "got"]])
def test_runs_at_the_same_time_never_share_a_folder(live_lab, flags):
    lab, job = live_lab, script(live_lab, 'echo "$1" >out/result')
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda word: lab.edgeprov("run", job, "--args", word, *flags), "AB"))
    assert sorted(run.status for run in runs) == [0, 2 if flags else 0]
    succeeded = [word for word, run in zip("AB", runs, strict=True) if run.status == 0]
    assert sorted(file.read_text().strip() for file in lab.folder.rglob("result")) == succeeded


def test_results_that_do_not_fit_on_the_disk_are_kept_whole_elsewhere(live_lab, tmp_path):
    lab, job = live_lab, script(live_lab, "head -c 300000 /dev/zero >out/result")
    lab.env["TMPDIR"] = str(tmp_path)
    command = f"edgeprov run {job} --output disk/got --json; ls -A disk >left"
    run = lab.with_disk("disk", command, size=65536)
    assert "cannot be written to disk/got/board: No space left on device." in run.board["error"]
    assert Path(run.board["run"]["folder"], "out/result").stat().st_size == 300000
    assert (lab.folder / "left").read_text() == ""


def test_a_bare_board_runs_nothing(cold_lab):
    run = cold_lab.edgeprov("run", script(cold_lab, "true"), "--json")
    run.failed("The board has not been provisioned")


@contextlib.contextmanager
def benchmark(lab):
    """A colleague's, which runs until the file `stop` appears."""
    text = "touch /opt/began; until [ -e /opt/stop ]; do touch /opt/alive; sleep 0.1; done"
    run = psutil.Popen(
        [SCRIPTS / "edgeprov", "run", script(lab, text, "bench.sh")],
        cwd=lab.folder,
        env=lab.env | {"TMPDIR": str(lab.folder)},
        stdout=subprocess.DEVNULL,
    )
    try:
        eventually((lab.root / "opt/began").exists)
        yield run
    finally:
        (lab.root / "opt/stop").touch()
        run.wait()


def test_nobody_changes_a_board_or_cleans_the_cache_under_a_benchmark(live_lab):
    lab, live = live_lab, live_lab.live
    lab.write(**light(lab.folder, 1), edgeprov_busy_timeout=0)
    with benchmark(lab) as run:
        holder = f"in use by {getpass.getuser()}@"
        lab.provision().failed(holder, "(run ./bench.sh, process ")
        lab.edgeprov("remove", "--limit", "all", "--json").failed(holder)
        cleaning = lab.edgeprov("gc", "--offline", "--check")
        assert (cleaning.status, holder in cleaning.stdout) == (1, True)
        assert lab.edgeprov("status", "--json").board["status"] == "ok"
        assert (lab.live, run.poll()) == (live, None)
    assert run.returncode == 0
    assert lab.provision().status == 0


@pytest.mark.parametrize("end", [kill, lambda run: run.send_signal(signal.SIGTERM)])
def test_a_dead_run_stops_its_program_and_frees_the_board(live_lab, end):
    lab = live_lab
    lab.write(**light(lab.folder, 1), edgeprov_busy_timeout=30)
    with benchmark(lab) as run:
        end(run)
        run.wait()
        assert lab.provision().status == 0
        (lab.root / "opt/alive").unlink()
        assert lab.edgeprov("gc", "--offline", "--check").status == 0
        assert not (lab.root / "opt/alive").exists()
    assert not list((lab.root / "tmp").iterdir())


def test_the_lease_of_another_machines_dead_run_lapses(live_lab):
    lab, lease = live_lab, live_lab.root / "tmp/edgeprov-lease.elsewhere-1"
    lab.write(edgeprov_busy_timeout=0)
    lease.write_text("ana@laptop\n")
    os.utime(lease, (soon := time.time() + 30, soon))
    lab.edgeprov("remove", "--limit", "all", "--json").failed("in use by ana@laptop")
    os.utime(lease, (lapsed := time.time() - 62, lapsed))
    assert lab.edgeprov("remove", "--limit", "all").status == 0


def test_a_run_that_slept_while_another_had_the_board_does_not_go_on(cold_lab):
    lab = cold_lab
    unlocked = direct.shell_over(direct.ssh_login(lab.virtual().ssh_args))
    with leased(unlocked, "sleeping", 0) as shell:
        shell.run("generations", "/opt")
        [lease] = (lab.root / "tmp").iterdir()
        os.utime(lease, (lapsed := time.time() - 62, lapsed))
        assert lab.edgeprov("remove", "--limit", "all").status == 0
        with pytest.raises(EdgeprovError, match="another run has used the board"):
            shell.run("generations", "/opt")
    assert not list((lab.root / "tmp").iterdir())
