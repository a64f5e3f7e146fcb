"""An application for tests: a script that writes what happens to it into ~/events."""

import time

_SCRIPT = """\
#!/bin/sh
version={version}
if [ "$1" = check ]; then echo "checking $version"; exit {check_status}; fi
echo "$version started" >>"$HOME/events"
{on_start}
trap 'sleep 1; echo "$version stopped" >>"$HOME/events"; exit' TERM
while true; do sleep 1; done
"""
CRASH = "echo 'no camera' >&2; exit 7"


def write(lab, version=1, on_start="", check_status=0, **keys):
    """Write the app `sorter`, and return the variables that declare it."""
    (folder := lab.folder / "build").mkdir(exist_ok=True)
    text = _SCRIPT.format(version=version, on_start=on_start, check_status=check_status)
    (folder / "sorter").write_text(text)
    app = {"files": "../build/sorter", "check": "./sorter check", "service": "./sorter run"}
    return {"edgeprov_apps": {"sorter": app | {"stay_up": 1} | keys}}


def events(root):
    file = root / "home/edgeprov/events"
    return file.read_text().splitlines() if file.exists() else []


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
