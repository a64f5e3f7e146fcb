"""Which OpenCL driver a board's engines get, and what must be installed for that."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from edgeprov.board import layout
from edgeprov.board.facts import Facts, Library
from edgeprov.board.opencl_libraries import (
    MESA_PACKAGE,
    SETTING,
    how_to_get_a_driver,
    in_use,
    libmali_conflict,
    why_none,
)
from edgeprov.builds.cache import Cache
from edgeprov.builds.context import BuildContext
from edgeprov.builds.recipe import Build
from edgeprov.builds.sbom import Material
from edgeprov.config.board import Board
from edgeprov.config.profiles import Libmali
from edgeprov.config.settings import DriverPackage, ProfileLibmali
from edgeprov.platforms.arch import TRIPLES, Arch
from edgeprov.sources import base
from edgeprov.sources.files import UrlAtCommit
from edgeprov.util import file_types
from edgeprov.util.errors import EdgeprovError
from edgeprov.util.hashing import fingerprint

RUSTICL_ENABLE = "RUSTICL_ENABLE"
"""The only environment variable that edgeprov sets for a driver."""
LIBRARY = "libOpenCL.so"
DEB = "driver.deb"
LIBMALI_MARK = "is-libmali"
"""A file of each result, which holds "true" if the driver is Arm's libmali."""

_NAME = "opencl-driver"
_TITLE = "the OpenCL driver"
_ARM_LICENSE = "LicenseRef-Arm-LES-PRE-20769"


@dataclass(frozen=True)
class Driver:
    library: str = ""
    """Where a generation's opencl/libOpenCL.so points. Unknown until a package is installed."""
    stamps: tuple[str, ...] = ()
    """These change when the board's driver does."""
    part: Build | None = None
    """A declared library, which is kept inside the prefix."""
    package: str | None = None
    """A package to install first: its name in the board's repositories, or its .deb's source."""
    deb: Build | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    """The environment that the driver needs."""
    absent: bool = False
    """No engine on the board uses OpenCL."""


def choose(board: Board, facts: Facts) -> Driver:
    """Choose the driver of a board that has been probed. A declared driver always wins."""
    if not board.uses("opencl"):
        return Driver(absent=True)
    if conflict := declared_conflict(board, facts):
        raise EdgeprovError(conflict)
    if needs_declared(board, facts):
        return declared(board, facts.arch)
    if files := in_use(board, facts):
        stamps = tuple(f"{each.path} {each.stamp} {each.sha256[:16]}" for each in files)
        return Driver(files[0].path, stamps, variables=variables(board, facts, files))
    users = [engine for engine in board.engines.values() if engine.accelerator == "opencl"]
    if board.settings.opencl_library or not all(engine.may_use_cpu for engine in users):
        raise EdgeprovError(str(why_none(board, facts)))
    return Driver(absent=True)


def declared(board: Board, arch: Arch) -> Driver:
    """Return the driver that the inventory declares, as a bare board would get it."""
    return _declared(board, arch) if board.uses("opencl") else Driver(absent=True)


def _declared(board: Board, arch: Arch) -> Driver:
    wanted = board.settings.opencl_driver
    if wanted is None:
        return Driver()
    if isinstance(wanted, DriverPackage):
        return Driver(package=wanted.package)
    if isinstance(wanted, ProfileLibmali):
        assert board.profile.spec.libmali, "validation requires it"
        part = of_profile(board.profile.spec.libmali, arch)
    elif ".deb" in PurePosixPath(str(wanted)).suffix:
        return Driver(package=str(wanted), deb=pinned(wanted, DEB))
    else:
        part = pinned(wanted, LIBRARY)
    folder = layout.link_to_store("opencl/libOpenCL.so", part.key)
    return Driver(f"{folder}/{LIBRARY}", part=part)


def needs_declared(board: Board, facts: Facts) -> bool:
    """Whether a driver is declared, and the board's own libraries are not that driver."""
    if not board.settings.opencl_driver:
        return False
    if not in_use(board, facts):
        return True
    wanted = _declared(board, facts.arch)
    if wanted.part:
        return not board.settings.opencl_library  # That setting names the library itself.
    return (wanted.deb.key if wanted.deb else wanted.package) not in facts.driver_packages


def declared_conflict(board: Board, facts: Facts, cache: Cache | None = None) -> str | None:
    """Explain why the declared driver cannot work with the kernel's driver.

    The check goes by the driver's name, and also by its content if the cache has its file.
    """
    if not (board.settings.opencl_driver and board.uses("opencl")):
        return None
    name = str(board.settings.opencl_driver)
    if facts.gpu_driver == "mali" and name == MESA_PACKAGE:
        return (
            f"{SETTING}: The GPU is bound to the vendor's kernel driver, and Mesa works only with "
            f"panfrost or panthor. {how_to_get_a_driver(board, facts)}"
        )
    if not facts.has_mainline_gpu:
        return None
    is_libmali = "mali" in PurePosixPath(name).name.lower()
    wanted = declared(board, facts.arch)
    if cache and (file := wanted.deb or wanted.part) and cache.has(file):
        is_libmali |= cache.read(file, LIBMALI_MARK) == b"true"
    if not is_libmali:
        return None
    return (
        f"{SETTING}: {libmali_conflict(facts, name)}. It was not installed, because it would also "
        f"break the desktop's OpenGL. {how_to_get_a_driver(board, facts)}"
    )


def variables(board: Board, facts: Facts, files: list[Library]) -> dict[str, str]:
    """Return the environment that the drivers among these files need."""
    if not any(library.is_rusticl for library in files):
        return {}
    # Rusticl lists no device until its Mesa driver is named. Panthor's is panfrost too.
    enabled = ["panfrost"] if facts.has_mainline_gpu else []
    if board.settings.virtual:
        enabled.append("llvmpipe")
    return {RUSTICL_ENABLE: ",".join(enabled)} if enabled else {}


def digest(board: Board, facts: Facts) -> str:
    """Hash the driver by content, since times differ between boards. Empty if there is none."""
    if needs_declared(board, facts):
        part = _declared(board, facts.arch).part
        return fingerprint(part.key) if part else ""
    if not (files := in_use(board, facts)):
        return ""
    # The loader compiles nothing, and a Mali's ICD file may name only a wrapper.
    drivers = [*(files[1:] or files), *(each for each in facts.libraries if each.is_mali)]
    hashes = sorted({f"{library.sha256}  -" for library in drivers})  # As tunings have stored it.
    return fingerprint([hashes, facts.kernel if facts.android else ""])


def pinned(file: base.PinnedFile, name: str) -> Build:
    """Describe the build of the user's own driver file. `name` is LIBRARY or DEB."""

    def fetch_sources(ctx: BuildContext) -> Path:
        fetched = ctx.fetch([file], SETTING)
        _check(fetched, name, origin=str(file))
        return fetched

    def make(ctx: BuildContext) -> None:
        _keep(fetch_sources(ctx), ctx.out / name)

    materials = (Material("OpenCL driver", None, sources=[file]),)
    inputs = {"revision": 2, "file": name}
    return Build(_NAME, _TITLE, inputs, make, fetch_sources=fetch_sources, materials=materials)


def of_profile(libmali: Libmali, arch: Arch) -> Build:
    """Describe the build of the libmali that a profile names. The result includes its licence."""
    library = UrlAtCommit(url=libmali.url.replace("{triple}", TRIPLES[arch]))
    terms = UrlAtCommit(url=libmali.license_url)

    def check(folder: Path) -> None:
        _check(folder / library.file_name, LIBRARY, origin=library.url)

    def fetch_sources(ctx: BuildContext) -> None:
        ctx.checkout([library], SETTING, check)
        ctx.checkout([terms], SETTING, into="licenses")

    def make(ctx: BuildContext) -> None:
        _keep(ctx.source / library.file_name, ctx.out / LIBRARY)
        shutil.copytree(ctx.folder / "licenses", ctx.out / "licenses")

    materials = (
        Material("libmali", _ARM_LICENSE, sources=[library]),
        Material("libmali's licence", None, sources=[terms]),
    )
    return Build(
        _NAME, _TITLE, {"revision": 1}, make, fetch_sources=fetch_sources, materials=materials
    )


def _check(file: Path, name: str, origin: str) -> None:
    expected = file_types.DEBIAN_PACKAGE if name == DEB else file_types.LIBRARY
    if file_types.of(file) != expected:
        found = file_types.explain(file, fix="Name the driver's own .so or .deb file.")
        raise EdgeprovError(f"{SETTING}: {origin} is not {expected}. {found}")
    if name == LIBRARY and b"clCreateContext" not in file.read_bytes():
        raise EdgeprovError(f"{SETTING}: {origin} was built without OpenCL. Name another build.")


def _keep(file: Path, destination: Path) -> None:
    shutil.copyfile(file, destination)
    if destination.name == DEB:
        listing = base.run("dpkg-deb", "--contents", file)
        is_libmali = bool(re.search(r"/lib[mM]ali[^/]*\.so", listing))
    else:
        is_libmali = b"/dev/mali" in file.read_bytes()  # The vendor's kernel driver has that node.
    destination.with_name(LIBMALI_MARK).write_text("true" if is_libmali else "false")
