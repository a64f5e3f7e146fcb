"""The commands that connect to nothing."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import yaml

from benchmarks.lab import Lab
from benchmarks.timing import against_goal, in_turns, require, timed

_HOSTS, _PEER = 1000, "ansible-inventory --list"


def start(folder: Path) -> Iterator[str]:
    """`--help`, and `validate` on 1,000 hosts of four profiles, each with an address of its own."""
    profiles = ("rk3399", "rk3288", "rk3568", "rk3588")
    hosts = {
        f"board-{n}": {"ansible_host": f"board-{n}.lab.example", "edgeprov_board": profiles[n % 4]}
        for n in range(_HOSTS)
    }
    group = {
        "hosts": hosts,
        "vars": {"ansible_user": "rock", "edgeprov_cpu_governor": "performance"},
    }
    (folder / "hosts.yml").write_text(yaml.safe_dump({"boards": group}))
    commands = {
        "--help": ("edgeprov", "--help"),
        "validate": ("edgeprov", "validate", "--inventory", "hosts.yml"),
        _PEER: ("ansible-inventory", "--inventory", "hosts.yml", "--list"),
    }
    lab = Lab(folder)
    listed = json.loads(lab.command(*commands[_PEER]))["boards"]["hosts"]
    validated = re.findall(r"board-\d+", lab.command(*commands["validate"]))
    require(sorted(validated) == sorted(listed) == sorted(hosts), "they list different hosts")
    times = in_turns(9, {name: partial(timed, lab.command, *c) for name, c in commands.items()})
    yield from (f"{name}: {seconds}" for name, seconds in times.items())
    for name, most in (("--help", 1), ("validate", 1.5)):
        yield against_goal(f"{name} / {_PEER}", times[name].median / times[_PEER].median, most)
