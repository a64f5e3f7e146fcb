"""Provisioning a fleet with Compute Library and ResNet-18."""

import contextlib
import functools
import json
import os
import shlex
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks import large_model, tools
from benchmarks.fleet import Fleet, fleet_of
from benchmarks.timing import against_goal, in_turns, require, timed

_OLD_GENERATIONS = 30
_ROOT = "/opt/edgeprov/current"
_STATE = f"""set -e
for part in acl acl-smoke acl-model adapter; do
    cd {_ROOT}/$part; sha256sum --quiet -c .sha256; sha256sum .sha256
done
readlink -e {_ROOT}/opencl/libedgeprov-driver.so
printenv LD_LIBRARY_PATH PKG_CONFIG_PATH
env -i sh -lc 'printenv LD_LIBRARY_PATH PKG_CONFIG_PATH'
cd /sys/class/devfreq/*.gpu
cat governor; echo powersave >governor; sh /etc/init.d/rcS; cat governor
"""
"""Files, the environment of commands and of logins, and the governor now and after a boot."""


def _image(fleet: Fleet, tool: tools.Tool) -> Path:
    """The disk of a board that this tool has provisioned."""
    (one := fleet.first(1)).flash()
    tool(one)
    return one.keep_image(f"after-{tool.__name__}")


def _times_of_files(fleet: Fleet) -> dict[Path, int]:
    tops = (board.root / top for board in fleet.boards.values() for top in ("opt", "etc"))
    return {path: path.lstat().st_mtime_ns for top in tops for path in top.rglob("*")}


def _idle(fleet: Fleet, tool: tools.Tool, image: Path) -> float:
    fleet.flash(image)
    if tool is tools.edgeprov:  # Flashing gives new inodes. A lab's boards have been seen before.
        tool(fleet)
        fleet.network.hang_up()
    before = _times_of_files(fleet)
    seconds = timed(tool, fleet)
    require(_times_of_files(fleet) == before, f"{tool.__name__} changed a board that was done")
    return seconds


def _require_alike(states: set[str]) -> None:
    require(len(states) == 1, "the boards differ:\n" + "\n".join(states))


def nothing_to_do(folder: Path) -> Iterator[str]:
    """20 boards that are as they should be."""
    with fleet_of(folder, 20) as fleet:
        tools.install(folder)
        images, states = {}, set()
        for tool in (tools.edgeprov, tools.playbook, tools.mitogen, tools.pyinfra):
            images[tool] = _image(fleet, tool)
            states.update(fleet.first(1).on_each(_STATE))
        _require_alike(states)
        for part in (tools.verify, tools.validation, tools.logins):
            images[part] = images[tools.edgeprov]
        runs = {t.__name__: functools.partial(_idle, fleet, t, i) for t, i in images.items()}
        for fleet.network.delay in (0, 0.05):
            yield f"with {fleet.network.delay * 1000:.0f} ms of delay:"
            times = in_turns(3, runs)
            yield from (f"  {name}: {seconds}" for name, seconds in times.items())
            for peer, most in (("playbook", 0.25), ("mitogen", 1), ("pyinfra", 1)):
                ratio = times["edgeprov"].median / times[peer].median
                yield "  " + against_goal(f"edgeprov / {peer}", ratio, most)
        yield against_goal("ssh commands a board", _commands(fleet, images[tools.edgeprov]), 2)


def history(folder: Path) -> Iterator[str]:
    """20 boards with nothing to do, with and without 30 old generations and a model of 470 MB."""
    models = {"large": large_model.declare(folder / "large.onnx")}
    with (
        fleet_of(folder / "new", 20) as new,
        fleet_of(folder / "old", 20, models=models, acl_model="large") as old,
    ):
        (one := old.first(1)).flash()
        for number in range(_OLD_GENERATIONS):
            variables = {"edgeprov_acl_model": "resnet18", "edgeprov_env": {"NUMBER": number}}
            one.lab.command("edgeprov", "provision", "--extra-vars", json.dumps(variables))
        tools.edgeprov(one)
        image = one.keep_image("with-history")
        count = len([*image.glob("opt/edgeprov/generations/*")]) - 1
        require(count == _OLD_GENERATIONS, f"the board has {count} old generations")
        runs = {
            "without": functools.partial(_idle, new, tools.edgeprov, _image(new, tools.edgeprov)),
            "with": functools.partial(_idle, old, tools.edgeprov, image),
        }
        times = in_turns(5, runs)
    yield from (f"{name}: {seconds}" for name, seconds in times.items())
    yield against_goal("with / without", times["with"].median / times["without"].median, 1.2)


def _commands(fleet: Fleet, image: Path) -> float:
    counter, tally = fleet.lab.folder / "counting-ssh", fleet.lab.folder / "tally"
    counter.write_text(f'#!/bin/sh\necho >>{shlex.quote(str(tally))}\nexec ssh "$@"\n')
    counter.chmod(0o755)
    fleet.flash(image)
    tools.edgeprov(fleet, ANSIBLE_SSH_EXECUTABLE=str(counter))
    return tally.stat().st_size / len(fleet.boards)


def deploy(folder: Path) -> Iterator[str]:
    """A cached build, to 20 new boards. The smoke runs' own time is taken off edgeprov's."""
    states, answers = set[str](), set[str]()
    with fleet_of(folder, 20) as fleet:
        smoke = f"cd {_ROOT} && {fleet.plan.setups['acl'].smoke} 2>&1 | grep 'smoke: data'"

        def run(tool: tools.Tool) -> float:
            fleet.flash()
            seconds = timed(tool, fleet)
            states.update(fleet.on_each(_STATE))
            answers.update(fleet.first(1).on_each(smoke))
            return seconds

        _image(fleet, tools.edgeprov)  # It fills the driver's cache of kernels.
        peers = (tools.playbook, tools.playbook_uncompressed)
        runs = {
            "edgeprov": lambda: run(tools.edgeprov),
            "smoke": lambda: timed(fleet.on_each, smoke) - timed(fleet.on_each, "true"),
        }
        times = in_turns(2, runs | {peer.__name__: functools.partial(run, peer) for peer in peers})
    _require_alike(states)
    _require_alike(answers)
    yield from (f"{name}: {seconds}" for name, seconds in times.items())
    apart = times["edgeprov"].median - times["smoke"].median
    for name in (peer.__name__ for peer in peers):
        yield against_goal(f"edgeprov, smoke apart / {name}", apart / times[name].median, 0.5)


def scale(folder: Path) -> Iterator[str]:
    """200 boards against 20, with nothing to do."""
    with fleet_of(folder, 200) as fleet:
        image = _image(fleet, tools.edgeprov)
        run = functools.partial(_idle, tool=tools.edgeprov, image=image)
        times = in_turns(
            3, {f"{n} boards": functools.partial(run, fleet.first(n)) for n in (20, 200)}
        )
        yield from (f"{name}: {seconds}" for name, seconds in times.items())
        yield against_goal("200 / 20", times["200 boards"].median / times["20 boards"].median, 11)
        fleet.flash(image)
        yield against_goal("the controller's peak memory in GiB", _peak_memory(fleet) / 2**30, 2)


def _peak_memory(fleet: Fleet) -> int:
    """The sum of proportional set sizes, with ssh's kept connections. Sampling slows the run."""
    mark, samples = {"BENCHMARKED": str(os.getpid())}, []
    masters = str(fleet.lab.folder / "cp")  # They overwrite their environment with their title.

    def size(process: psutil.Process) -> int:
        with contextlib.suppress(psutil.Error):
            if masters in "".join(process.cmdline()) or mark.items() <= process.environ().items():
                return int(process.memory_full_info().pss)
        return 0

    with ThreadPoolExecutor() as pool:
        running = pool.submit(tools.edgeprov, fleet, **mark)
        while not running.done():
            samples.append(sum(map(size, psutil.process_iter())))
            time.sleep(0.5)
        running.result()
    return max(samples)
