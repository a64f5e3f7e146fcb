"""Whether a libmali fits the GPU and the kernel's driver."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from edgeprov.doctor import kernel
from edgeprov.doctor.exam import Exam

_NAME = re.compile(r"-(?P<gpu>[tg]\d+x?)-(?P<release>[rg]\d+p\d+)(-(?P<revision>r\dp\d)\b)?")
_RELEASE = re.compile(r"([rg]\d+p\d)-\d\d(rel|eac)")
_REFUSAL = "The DDK is not compatible"
_BUILT_FOR, _DETECTED = (re.compile(rf"{w} (0x\w+) (r\dp\d)") for w in ("built for", "detected as"))


@dataclass(frozen=True)
class Blob:
    path: str
    gpu: str
    """As in its name, where an x stands for any digit."""
    release: str
    revision: str


def blob(exam: Exam) -> Blob | None:
    """The libmali that engines end up in, if they do."""
    real, texts = exam.symptoms.pairs("real"), exam.symptoms.pairs("mali")
    used = [path for library in exam.in_use if (path := real.get(library.path, "")) in texts]
    if not used:
        return None
    # An ICD file may name a wrapper, which loads libmali.so.1.
    behind = [real[path] for path in real if PurePosixPath(path).name == "libmali.so.1"]
    path = next((p for p in (*used, *behind) if _NAME.search(p) or texts.get(p)), used[0])
    named, inside = _NAME.search(PurePosixPath(path).name), _RELEASE.search(texts.get(path, ""))
    parts = named.groupdict("") if named else {}
    release = inside[1] if inside else parts.get("release", "")
    return Blob(path, parts.get("gpu", ""), release, parts.get("revision", ""))


def misfits(exam: Exam, found: Blob, said: str) -> Iterator[tuple[str, str]]:
    """Each with its fix. `said` is what it printed when it was loaded."""
    name, gpu, info = found.path, kernel.gpu(exam), exam.symptoms.text("gpuinfo")
    if gpu and gpu.driver in kernel.OPEN_DRIVERS:
        yield (
            f"{gpu.name} is bound to {gpu.driver}, and {name} works only with the vendor's kernel "
            "driver. Reinstalling it cannot help",
            "Select the vendor's Mali driver, with the image's overlay or its kernel, and reboot. "
            "Or remove libmali and use Mesa's Rusticl, which Compute Library cannot run on",
        )
    model = re.search(r"Mali-([TG]\d+)", f"{info} {exam.board.profile.spec.gpu}")
    if model and found.gpu and not re.fullmatch(found.gpu.replace("x", "."), _family(model[1])):
        advice = exam.board.profile.spec.opencl_driver_advice
        yield f"{name} is for the {found.gpu}, and the GPU is a {model[0]}", f"Install {advice}"
    built, detected = _BUILT_FOR.search(said), _DETECTED.search(said)
    wanted = built[2] if built else found.revision
    actual = detected[2] if detected else "".join(re.findall(r"\br\dp\d\b", info)[:1])
    if (
        wanted
        and actual
        and wanted != actual
        and not (built and detected and built[1] != detected[1])
    ):
        yield (
            f"{name} is for the GPU's revision {wanted}, and this one is {actual}",
            f"Install the {actual} build of the same libmali",
        )
    # Only a Midgard needs both halves of one release.
    kbase = re.match(r"r\d+p\d", exam.symptoms.text("kbase"))
    if model and model[1][0] == "T" and kbase and found.release not in ("", kbase[0]):
        yield (
            f"{name} is of release {found.release}, and the kernel's driver of {kbase[0]}. On a "
            "Midgard GPU they must be the same",
            f"Install the {kbase[0]} libmali, or a kernel with {found.release}",
        )
    if _REFUSAL in said:
        advice = exam.board.profile.spec.opencl_driver_advice
        yield f"{name} refuses this GPU or its kernel driver: {said}", f"Install {advice}"


def _family(model: str) -> str:
    """The T880 takes the T860's."""
    return model.lower().replace("t88", "t86")
