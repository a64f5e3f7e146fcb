"""Taking one case through edgeprov's own builds of a model, and judging the engine's answer."""

import contextlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgeprov.builds.context import BuildContext, CommandError
from edgeprov.engines.armnn import model as armnn_model
from edgeprov.engines.tflite import model as tflite_model
from edgeprov.models.check import ModelCheck
from support.lab import board_of, local_file

_RELATIVE_ERROR = 2e-4
_STEPS = 2
"""The error that a quantised case may have."""


@contextlib.contextmanager
def converter(cache):
    """Start onnx2tf once, for many models."""
    build = tflite_model.build(board_of().model("resnet18"))
    programs = cache.unpacked(build.python) / "bin"
    [command] = build.commands
    with subprocess.Popen(
        [programs / "python", Path(__file__).with_name("converter_server.py")],
        env={"PATH": f"{programs}:{os.defpath}", **command.env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield server


@dataclass(frozen=True)
class _Context(BuildContext):
    server: subprocess.Popen

    def run(self, command, watch=None):
        print(self.folder, file=self.server.stdin, flush=True)
        if status := int(self.server.stdout.readline()):
            raise CommandError(self.log.read_text(), self.log, status)
        return ""


class Trial:
    def __init__(self, case, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"case.{case.format}"
        inputs, self.right, self.step = case.write(file)
        given = {}
        for name, values in inputs.items():
            np.save(folder / f"{name}.npy", values)
            given[name] = {"tensor": local_file(folder / f"{name}.npy")}
        declared = {"format": case.format, "graph": local_file(file)}
        declared |= {"input": given.pop(next(iter(given))), "inputs": given}
        self.model = board_of(edgeprov_models={"case": declared}).model("case")

    def make(self, engine, server):
        """Return the folder that a board would get. A refusal raises EdgeprovError."""
        builder = {"tflite": tflite_model, "armnn": armnn_model}[engine]
        return self._make(builder.build(self.model), server)

    def _make(self, build, server):
        work = self.folder / build.name
        if not (work / "made").exists():
            shutil.rmtree(work, ignore_errors=True)
            (work / "out").mkdir(parents=True)
            for need in build.needs:
                shutil.copytree(self._make(need, server), work / need.name)
            for script in build.scripts:
                shutil.copy(script, work)
            downloads = self.folder / "downloads"
            build.make(_Context(work, work / "log", downloads, None, work, None, server))
            (work / "out").rename(work / "made")
        return work / "made"

    def fault(self, made, printed):
        """Say how the answer that a smoke program printed is wrong. None if it is right."""
        data = bytes.fromhex("".join(re.findall(r"^smoke: data (\w+)", printed, re.MULTILINE)))
        types = re.findall(r"^smoke: output (\w+)", printed, re.MULTILINE)
        orders = ModelCheck.model_validate_json((made / "findings.json").read_text()).output_axes
        if "smoke: other_data" in printed:
            return "The answer changes from run to run."
        for index, (right, dtype) in enumerate(zip(self.right, types, strict=True)):
            found = np.frombuffer(data, dtype, right.size)
            data = data[found.nbytes :]
            wanted = (right.transpose(orders[index]) if orders else right).ravel().astype(float)
            scale = np.abs(wanted) + np.abs(wanted).mean()
            wrong = ~(np.abs(found - wanted) <= _RELATIVE_ERROR * scale + _STEPS * self.step)
            if wrong.any():
                return (
                    f"In output {index}, {wrong.sum()} of {wrong.size} values are wrong. "
                    f"The first is {found[wrong][0]:.5g}, not {wanted[wrong][0]:.5g}."
                )
        return None
