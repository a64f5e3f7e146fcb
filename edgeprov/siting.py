"""Where a board's builds are made, with which compiler, and why."""

from dataclasses import dataclass

from edgeprov.apt import RELEASES
from edgeprov.arch import SYSTEM_NAMES
from edgeprov.board.facts import Facts
from edgeprov.build.abi import older_than_the_controller
from edgeprov.build.ndk import Ndk
from edgeprov.build.toolchain import Machine, Toolchain
from edgeprov.config import builders
from edgeprov.config.board import Board


@dataclass(frozen=True)
class Site:
    toolchain: Toolchain
    reason: str

    def __str__(self) -> str:
        return f"{self.toolchain}, {self.reason}"


def choose(board: Board, facts: Facts) -> Site:
    settings = board.settings
    able = builders.able(board.builders, settings.system, facts.arch)
    if settings.system == "linux":
        return _for_linux(board, facts, able)
    reason = f"since the target is {SYSTEM_NAMES[settings.system]}"
    if settings.system == "android" and settings.android_ndk:
        return Site(Toolchain(facts.arch, ndk=Ndk.at(settings.android_ndk)), reason)
    return Site(Toolchain.on(able[0], facts.arch), reason)


def _for_linux(board: Board, facts: Facts, able: list[Machine]) -> Site:
    settings, arch = board.settings, facts.arch
    automatic = settings.build_release == "auto"
    codename = facts.release if automatic else settings.build_release
    alike = [builder for builder in able if builder.release == codename]
    itself = Machine(board.name, arch, "linux", facts.release, facts.compiler, settings.build_jobs)

    if settings.build_on in ("board", "builder"):
        host = itself if settings.build_on == "board" else (alike or able)[0]
        return Site(Toolchain.on(host, arch), "as edgeprov_build_on says")
    if settings.build_on == "auto" and alike:
        reason = f"since that builder runs {RELEASES[codename]}, which the board needs"
        return Site(Toolchain.on(alike[0], arch), reason)

    here = Toolchain.of_release(codename, arch, settings.apt_mirror)
    if not automatic:
        return Site(here, "as edgeprov_build_release says")
    if codename in RELEASES:
        return Site(here, f"since the board runs {RELEASES[codename]}")
    too_old = older_than_the_controller(facts.symbol_versions)
    if settings.build_on == "auto" and facts.compiler and too_old:
        reason = "since its release is not known, and its glibc is older than this machine's"
        return Site(Toolchain.on(itself, arch), reason)
    return Site(here, "since the board's release is not known")
