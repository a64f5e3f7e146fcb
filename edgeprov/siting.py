"""Where a board's builds are made, with which compiler, and why."""

from dataclasses import dataclass

from edgeprov.apt import RELEASES
from edgeprov.arch import SYSTEM_NAMES
from edgeprov.board.facts import Facts
from edgeprov.build.abi import glibc_is_older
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
    settings, controller = board.settings, board.controller
    able = builders.able(board.builders, settings.system, facts.arch)
    if settings.system == "linux":
        return _for_linux(board, facts, able)
    reason = f"since the target is {SYSTEM_NAMES[settings.system]}"
    if settings.system == "android" and settings.android_ndk:
        ndk = Ndk.at(settings.android_ndk)
        return Site(Toolchain(facts.arch, ndk=ndk, controller=controller), reason)
    return Site(Toolchain.on(able[0], facts.arch, controller), reason)


def _for_linux(board: Board, facts: Facts, able: list[Machine]) -> Site:
    settings, arch, controller = board.settings, facts.arch, board.controller
    automatic = settings.build_release == "auto"
    codename = facts.release if automatic else settings.build_release
    alike = [builder for builder in able if builder.release == codename]
    itself = Machine(board.name, arch, "linux", facts.release, facts.compiler, settings.build_jobs)

    if settings.build_on in ("board", "builder"):
        host = itself if settings.build_on == "board" else (alike or able)[0]
        return Site(Toolchain.on(host, arch, controller), "as edgeprov_build_on says")
    if settings.build_on == "auto" and alike:
        reason = f"since that builder runs {RELEASES[codename]}, which the board needs"
        return Site(Toolchain.on(alike[0], arch, controller), reason)

    if not automatic:  # A root even of the controller's own release, so that all agree on keys.
        named = Toolchain(arch, RELEASES.get(codename), settings.apt_mirror, controller=controller)
        return Site(named, "as edgeprov_build_release says")
    here = Toolchain.of_release(codename, arch, settings.apt_mirror, controller)
    if codename in RELEASES:
        return Site(here, f"since the board runs {RELEASES[codename]}")
    too_old = glibc_is_older(facts.symbol_versions, controller.glibc)
    if settings.build_on == "auto" and facts.compiler and too_old:
        reason = "since its release is not known, and its glibc is older than this machine's"
        return Site(Toolchain.on(itself, arch, controller), reason)
    return Site(here, "since the board's release is not known")
