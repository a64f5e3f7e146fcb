"""Checking that a variant of an engine gives the original's answers, over a set of inputs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from edgeprov.builds.archive import extract_files
from edgeprov.builds.command import Command
from edgeprov.models.answers import Answer, compare
from edgeprov.proof import verdict
from edgeprov.steps.controller import build_on_controller
from edgeprov.steps.measuring.variants import Variant
from edgeprov.steps.proving.smoke_run import InputFile
from edgeprov.util.errors import EdgeprovError


class InexactError(EdgeprovError):
    """An answer is out of tolerance."""


@dataclass(frozen=True)
class AccuracyCheck:
    references: dict[str, tuple[InputFile, Answer]]
    """Each input and its right answer, by the input's name."""

    @classmethod
    def of(cls, original: Variant, user_inputs: list[Path], scratch: Path) -> Self:
        """Collect the answers of the original's reference run on the CPU, or else its own."""
        from edgeprov.models import inputs  # Imported late, because NumPy loads slowly.

        setup = original.setup
        model = original.model
        build_on_controller(original.session, [model.build])
        with original.session.cache.open(model.build) as archive:
            extract_files(archive, scratch / "model")
        folders = inputs.write_samples(
            model.declared.input, scratch / "model", user_inputs, scratch
        )
        command = setup.reference_run or setup.smoke
        references = {}
        for name, folder in folders.items():
            if found := original.engine.input_file(model, folder):
                file = f"{setup.model.name}/{found[0]}", found[1]
                references[name] = file, _answer(original, command, name, file)
        return cls(references)

    def largest_error(self, variant: Variant) -> float:
        """Run a variant on each input. Raises InexactError if an answer is out of tolerance."""
        expect = variant.model.declared.expect
        errors = []
        for name, (file, reference) in self.references.items():
            try:
                answer = _answer(variant, variant.setup.smoke, name, file)
                deviations = compare(answer, reference, expect, variant.precision)
            except (verdict.SmokeTestError, ValueError) as failure:
                raise InexactError(str(failure)) from failure
            if worst := next((each for each in deviations if each.is_too_large), None):
                raise InexactError(
                    f"On {name}, the scores are off by {worst.difference.error:.3g}, and "
                    f"{worst.difference.allowed:.3g} is allowed."
                )
            errors += [each.error for each in deviations]
        return max(errors, default=0)


def _answer(variant: Variant, command: Command, name: str, file: InputFile) -> Answer:
    output = variant.run(command, input_file=file)
    return verdict.read(variant.engine, output, f"On {name}, the smoke program").answer
