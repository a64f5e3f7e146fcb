"""From the OpenCL driver's file to a kernel that has run, and each engine's own way there."""

from collections.abc import Callable
from functools import wraps

from edgeprov.arch import TRIPLES
from edgeprov.board import opencl
from edgeprov.board.hooks import Hook
from edgeprov.doctor import mali
from edgeprov.doctor.exam import Exam
from edgeprov.doctor.findings import Remedy, Result
from edgeprov.instruments.examining import Device, Sight

_OUR_ICD = "/etc/OpenCL/vendors/edgeprov-mali.icd"


def _by_sight(check: Callable[[Exam, Sight], Result | None]) -> Callable[[Exam], Result | None]:
    """A check of what examine.c saw. `library` says so if that could not be run."""

    @wraps(check)
    def checked(exam: Exam) -> Result | None:
        return check(exam, sight) if (sight := exam.sights.get(exam.main)) else None

    return checked


def _get_the_driver(exam: Exam) -> str:
    if exam.board.settings.opencl_driver:
        return f"`edgeprov provision` installs {exam.board.settings.opencl_driver}"
    return f"Install {exam.board.profile.spec.opencl_driver_advice}, or name it in {opencl.SETTING}"


def driver(exam: Exam) -> Result:
    facts, fix = exam.facts, _get_the_driver(exam)
    drivers = [
        library
        for library in (*exam.in_use, *facts.libraries)
        if (library.has_opencl or library.role == "icd")
        and (facts.android or not library.is_loader)
    ]
    if drivers:
        return Result("ok", drivers[0].path)
    if (sight := exam.sights.get(exam.main)) and sight.device:  # A pinned one, or one elsewhere.
        return Result("ok", sight.library)
    if bare := next(filter(opencl.is_mali, facts.libraries), None):
        return Result("broken", f"{bare.path} was built without OpenCL", fix)
    for path, arch in facts.foreign_libraries.items():
        if "libOpenCL" not in path:
            kernel = exam.symptoms.text("machine")
            return Result(
                "broken",
                f"{path} is for {arch}, and the board's programs are {facts.arch} (its kernel is "
                f"{kernel}). A driver must fit the programs, whatever the kernel is",
                f"Install the {facts.arch} build of it",
            )
    return Result("broken", "the board has no OpenCL driver", fix)


def fit(exam: Exam) -> Result | None:
    if not (blob := mali.blob(exam)):
        return None
    if any(
        opencl.is_mali(each) and not each.has_opencl
        for each in exam.in_use
        if each.path == blob.path
    ):
        return Result("broken", f"{blob.path} was built without OpenCL", _get_the_driver(exam))
    said = sight.chatter if (sight := exam.sights.get(exam.main)) else ""
    for fault, fix in mali.misfits(exam, blob, said):
        return Result("broken", fault, fix)
    return Result("ok", f"nothing speaks against {blob.path} on this GPU and kernel")


def icd_file(exam: Exam) -> Result | None:
    if exam.facts.android:
        return None
    files, blob = exam.symptoms.pairs("icd"), mali.blob(exam)
    registered = [library for library in exam.facts.libraries if library.role == "icd"]
    main = exam.sights.get(exam.main)
    works = bool(main and main.device)
    for file, question in exam.icds.items():
        if (sight := exam.sights.get(question)) and (refusal := sight.first("refused")):
            return Result(
                "warning" if works else "broken",
                f"{file} names {files[file] or 'nothing'}, which does not load: {refusal}",
                "Install what is missing, or correct the file",
            )
    loader = any(library.is_loader for library in exam.facts.libraries)
    if blob and loader and not any(map(opencl.is_mali, registered)):
        remedy = Remedy(
            f"write {_OUR_ICD} with {blob.path}", (Hook("file", _OUR_ICD, f"{blob.path}\n"),)
        )
        return Result(
            "warning" if works and exam.installed else "broken",
            f"no file in /etc/OpenCL/vendors names {blob.path}, so the loader and clinfo lack it",
            "Write its full path into an .icd file there",
            remedy,
        )
    return Result("ok", ", ".join(files)) if files else None


def library(exam: Exam) -> Result:
    if not (sight := exam.sights.get(exam.main)):
        return Result("unchecked", f"OpenCL was not tried: {exam.blindness}")
    if sight.library:
        return Result("ok", sight.library)
    if not exam.in_use and not exam.board.settings.opencl_library:
        fault = "the board has an OpenCL driver, and no loader for it"
        return Result("broken", fault, "Install the package ocl-icd-libopencl1")
    lack = sight.first("lacks") and f"it has no {sight.first('lacks')}"
    fault = sight.first("refused") or lack or sight.ending
    return Result("broken", f"it does not load: {fault}", "Install what is missing, and provision")


def _quoting(sight: Sight) -> str:
    return "".join(f" ({words[-300:]})" for words in (sight.ending, sight.chatter) if words)


@_by_sight
def platform(exam: Exam, sight: Sight) -> Result:
    if platforms := sight.each("platform"):
        return Result("ok", ", ".join(platforms))
    fault = f"{sight.library} offers no platform{_quoting(sight)}"
    return Result("broken", fault, _get_the_driver(exam))


def _is_right(exam: Exam, found: Device) -> bool:
    kind, name = exam.board.expected_device
    return found.type == kind and name.lower() in found.name.lower()


@_by_sight
def device(exam: Exam, sight: Sight) -> Result:
    if not (found := sight.device):
        first = sight.first("platform")
        fault = f"the first platform, {first}, has no device{_quoting(sight)}"
        if "rusticl" in first:
            return Result("broken", fault, "Add RUSTICL_ENABLE: panfrost to edgeprov_env")
        others = "Name the right driver in edgeprov_opencl_library"
        return Result("broken", fault, others if sight.each("offer") else _get_the_driver(exam))
    if _is_right(exam, found):
        return Result("ok", f"{found.name}, {found.version}, driver {found.driver}")
    kind, name = exam.board.expected_device
    return Result(
        "broken",
        f"engines get {found.name!r}, of the type {found.type.upper()}, where a "
        f"{f'{name} {kind.upper()}'.strip()} is expected. The board offers: "
        f"{', '.join(dict.fromkeys(sight.each('offer') + exam.sights[exam.clinfo].each('offer')))}",
        "Name the right driver in edgeprov_opencl_library, or make its ICD file the only one",
    )


@_by_sight
def kernel(exam: Exam, sight: Sight) -> Result:
    if sight.first("fp32") == "ok":
        return Result("ok", "one was compiled and run, and its result is right")
    fault = sight.first("fp32") or "a test kernel did not run"
    return Result(
        "broken", fault + _quoting(sight), f"See the kernel's log. {_get_the_driver(exam)}"
    )


@_by_sight
def fp16(exam: Exam, sight: Sight) -> Result:
    if sight.device and "cl_khr_fp16" not in sight.device.extensions:
        return Result("note", "the device has none, so engines must compute in FP32")
    if sight.first("fp16") == "ok":
        return Result("ok", "a kernel in half precision gave the right result")
    fault = f"the device claims it, and {sight.first('fp16') or 'a kernel fails'}{_quoting(sight)}"
    return Result("warning", fault, "Keep the engines in FP32")


@_by_sight
def engines(exam: Exam, main: Sight) -> Result:
    results = [_engine(exam, name, main) for name in exam.opencl_engines]
    return max(results, key=lambda result: ("ok", "note", "warning", "broken").index(result.state))


def _engine(exam: Exam, name: str, main: Sight) -> Result:
    sight = exam.sights[exam.way_of(name)]
    if not sight.library:
        return _finds_nothing(exam, name, main)
    found, usual = sight.device, exam.sights[exam.clinfo].device or main.device
    needy = exam.board.engines[name].loading(exam.board.settings.system).non_uniform
    uniform = bool(found and needy and not found.non_uniform)
    if found and _is_right(exam, found) and not uniform:
        return Result("ok", f"{', '.join(exam.opencl_engines)}: the same device")
    fault = f"{name} loads {sight.library}, and gets {repr(found.name) if found else 'no device'}"
    fault += ", which lacks the non-uniform work-groups that Compute Library needs" * uniform
    if usual and usual != found:
        fix = f"Make the name that it opens lead to {main.library}, as `edgeprov provision` does"
        return Result("broken", f"{fault}. clinfo would show {usual.name!r}", fix)
    return Result(
        "broken", fault, f"Use another engine, or another driver. {_get_the_driver(exam)}"
    )


def _finds_nothing(exam: Exam, name: str, main: Sight) -> Result:
    names = exam.way_of(name).libraries
    path = f"/usr/lib/{TRIPLES[exam.facts.arch]}/libOpenCL.so"
    if name in exam.installed:
        return Result("broken", f"{name} cannot load {names[0]}", "Run `edgeprov provision`")
    if path in names:
        target = exam.main.libraries[0] if exam.main.libraries[0].startswith("/") else main.library
        return Result(
            "warning",
            f"upstream's {name} opens {path} and ignores LD_LIBRARY_PATH. That is missing, so it "
            "would run on the CPU although clinfo works",
            "edgeprov's build has no such need. For another, make that link",
            Remedy(f"link {path} to {target}", (Hook("link", path, target),)),
        )
    return Result(
        "note" if exam.sights[exam.clinfo].library else "warning",
        f"OpenCL is in {main.library}, and {name} looks for {names[0]}, which is not there",
        f"`edgeprov provision` makes that link in {exam.board.settings.prefix}, and puts it on "
        "LD_LIBRARY_PATH",
    )
