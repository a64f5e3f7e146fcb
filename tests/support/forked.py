"""Running the real `edgeprov` command in a fork of a process that has its modules loaded.

A new Python process spends two seconds on imports, and the tests run a thousand commands.
"""

import gc
import multiprocessing
import os
import pkgutil
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import edgeprov.cli
import edgeprov.steps

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *(module.name for module in pkgutil.iter_modules(edgeprov.cli.__path__, "edgeprov.cli.")),
        *(each.name for each in pkgutil.iter_modules(edgeprov.steps.__path__, "edgeprov.steps.")),
        *("onnx", "onnxruntime", "pytest"),
    ]
)
_READ_AT_START = ("ANSIBLE_", "PYTHON", "LC_", "LANG", "LD_")


def is_possible(folder, env):
    """Python and Ansible read some settings only at their start, which a fork has behind it."""
    changed = {name for name, _ in env.items() ^ os.environ.items()} - {"ANSIBLE_HOME"}
    if any(name.startswith(_READ_AT_START) for name in changed):
        return False
    return not (folder / "ansible.cfg").exists()


def run(arguments, folder, env, prepare=None):
    """Return the command's status, stdout and stderr. The fork first calls `prepare`."""
    with TemporaryDirectory() as scratch:
        outputs = [Path(scratch, "stdout"), Path(scratch, "stderr")]
        process = _CONTEXT.Process(target=_main, args=(arguments, folder, env, outputs, prepare))
        process.start()
        process.join()
        return process.exitcode, *(file.read_text() for file in outputs)


def set_caps(more_bytes, cpu_seconds):
    """Limit this process's CPU time, and the memory that it may take on top of what it has."""
    most_bytes = psutil.Process().memory_info().vms + more_bytes
    resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))


def _main(arguments, folder, env, outputs, prepare):
    from edgeprov.cli import main as program

    gc.freeze()  # A collection would copy every page of the parent.
    for descriptor, file in enumerate(outputs, start=1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["edgeprov", *map(str, arguments)]
    if prepare:
        prepare()
    program.main()
