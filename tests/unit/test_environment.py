"""Which programs get which variables of a generation. The scripts run in this machine's sh."""

import io
import subprocess
import sys
import tarfile

import pytest

from edgeprov.board import system_files
from edgeprov.board.facts import Facts
from edgeprov.board.generation import Generation
from edgeprov.board.records import InstalledApp, InstalledEngine
from edgeprov.doctor.login_sessions import Logins
from edgeprov.transport.shell import Shell
from edgeprov.util import streams
from edgeprov.virtual.hardware import write_tree

SECRET = "it's a secret"
BINDING = InstalledEngine(parts={}, search_paths={"PYTHONPATH": ["tflite-python"]})
IMPORT = f"{sys.executable} -c 'import numpy; print(numpy.__file__)'"


def install(prefix, **variables):
    app = InstalledApp(key="app-a-0", check=f'{IMPORT} # "{SECRET}"', stay_up=1)
    generation = Generation(
        prefix=str(prefix),
        engines={"tflite": BINDING},
        shared_links={},
        variables=variables,
        clocks=[],
        secret_env=[name for name, value in variables.items() if SECRET in value],
        apps={"a": app},
    )
    files = generation.files | {"tflite-python/numpy/__init__.py": "", "apps/a/main": ""}
    write_tree(prefix / "current", files, {})
    return generation


def sh(prefix, command):
    done = subprocess.run(
        ["sh", "-c", command], cwd=prefix / "current", env={"PATH": "/usr/bin"}, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def everything_outside_the_prefix(generation):
    paths = dict.fromkeys(["/etc/profile.d", "/run/systemd/system"], "")
    facts = Facts(arch="arm64", pam=True, shell="/bin/bash", paths=paths)
    return "".join(f.content for f in system_files.choose(generation.environment, facts).wanted)


def test_only_apps_and_with_env_get_the_python_binding(tmp_path):
    generation = install(tmp_path)
    ours = f"{tmp_path}/current/tflite-python/numpy/__init__.py"
    assert sh(tmp_path, f". ./env.sh; {IMPORT}").startswith(sys.prefix)
    assert "PYTHONPATH" not in everything_outside_the_prefix(generation)
    assert sh(tmp_path, f"sh with-env {IMPORT}") == ours
    assert sh(tmp_path, ". ./env.sh; sh private/checks/a") == ours


def test_a_login_inside_with_env_keeps_the_binding_before_the_users_own_path(tmp_path):
    install(tmp_path, PYTHONPATH="/own")
    found = sh(tmp_path, "sh with-env sh -c '. ./env.sh; echo $PYTHONPATH'")
    assert found == f"{tmp_path}/current/tflite-python:/own"


def test_secrets_are_only_in_private_files(tmp_path):
    generation = install(tmp_path, TOKEN=SECRET, LD_LIBRARY_PATH=f"/{SECRET}", SITE="lab")
    assert "s a secret" not in everything_outside_the_prefix(generation)
    with tarfile.open(fileobj=io.BytesIO(generation.archive())) as archive:
        files = [member for member in archive if member.isfile()]
        holders = [each for each in files if b"s a secret" in archive.extractfile(each).read()]
    assert {each.name: each.mode for each in holders} == dict.fromkeys(
        ["private/checks/a", "private/env.sh", "private/manifest.json"], 0o600
    )
    show = '. ./env.sh; . ./env.sh; echo "$SITE ${TOKEN-none} $LD_LIBRARY_PATH"'
    assert sh(tmp_path, show) == f"lab {SECRET} {tmp_path}/current/opencl:/{SECRET}"
    (tmp_path / "current/private/env.sh").unlink()  # As it is for another user.
    assert sh(tmp_path, show) == f"lab none {tmp_path}/current/opencl"


@pytest.mark.parametrize(
    ("line", "packages", "is_lost"),
    [
        ("PYTHONPATH=~/robot:$PYTHONPATH", ["robot/numpy"], False),
        ("PYTHONPATH=$PYTHONPATH:~/robot", [], False),
        ("PYTHONPATH=~/other:$PYTHONPATH", [], False),
        ("PYTHONPATH=~/other", [], True),
    ],
)
def test_doctor_sees_packages_that_hide_the_binding(tmp_path, line, packages, is_lost):
    environment = install(tmp_path).environment
    files = {"robot/numpy/__init__.py": "", "other/cv2/__init__.py": ""}
    write_tree(tmp_path, files | {".bashrc": f"export {line}\n"}, {})

    def execute(command, data, root, extra):
        login = ["env", "-i", f"HOME={tmp_path}", "SHELL=/bin/bash", "PATH=/usr/bin"]
        done = streams.run([*login, "sh", "-c", command], data)
        return done.returncode, done.stdout, done.stderr

    logins = Logins.read(Shell(execute), environment.root, environment, is_local=True)
    terminal = logins.sessions[-1]
    assert terminal.other_packages == [f"{tmp_path}/{package}" for package in packages]
    assert terminal.loses_packages == is_lost
    assert f"{tmp_path}/.bashrc:1" in logins.places_that_set("PYTHONPATH")
