"""Source trees that are not archives: a git revision, and a folder on the controller."""

import functools
import re
import shutil
from pathlib import Path
from typing import Annotated, Self

from pydantic import model_validator

from edgeprov.platforms.prerequisites import GIT, Prerequisite
from edgeprov.sources.base import Source, SourceError, run
from edgeprov.util import http, retries
from edgeprov.util.fields import Commit, LocalPath, NoLogin, Text, matching
from edgeprov.util.hashing import file_sha256, fingerprint
from edgeprov.util.http import ServerTimeoutError, timeout_seconds

_TEMPORARY = re.compile(
    rf"(returned error:|HTTP) ({'|'.join(map(str, retries.TEMPORARY_STATUSES))})|early EOF"
    "|unexpected disconnect|transfer closed|Empty reply|reset by peer|non-properly terminated"
)
"""git's and curl's words for a busy server and for a broken connection."""


def _git(*command: str | Path) -> str:
    """Run git, and run it again after a temporary fault. It cannot resume a transfer."""

    def once() -> str:
        try:
            return run(*command, env=_unattended())
        except SourceError as error:
            if _TEMPORARY.search(str(error)):
                raise retries.TemporaryError(str(error)) from error
            raise

    return retries.call(once)


def _unattended() -> dict[str, str]:
    """Return an environment in which git never prompts, and gives up on a silent server."""
    return http.proxy_environment() | {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": str(timeout_seconds() + 1),
    }


class GitSource(Source):
    """A git tag or commit. With both, the tag must point at the commit."""

    git: Annotated[Text, NoLogin, matching(r"[^-].*", "a repository's URL or absolute path")]
    tag: Annotated[Text, matching(r"[^\s:*]+", "a tag's name")] | None = None
    commit: Commit | None = None
    submodules: bool = False
    """Also get the submodules, at the revisions that the commit names."""

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if not (self.tag or self.commit):
            raise ValueError("A git source needs a tag, a commit or both.")
        return self

    def __str__(self) -> str:
        return f"{self.git} at {self.tag or self.commit}"

    @property
    def pin(self) -> str:
        return f"commit:{self.commit}" if self.commit else f"tag:{self.tag}@{self.git}"

    @property
    def prerequisites(self) -> list[Prerequisite]:
        return [GIT]

    @property
    def may_move(self) -> bool:
        return not self.commit

    def resolve(self) -> str:
        if self.commit:
            return self.pin
        tag = f"refs/tags/{self.tag}"
        found = self._ls_remote(tag, tag + "^{}")  # The second is an annotated tag's commit.
        if commit := found.get(tag + "^{}") or found.get(tag):
            return f"commit:{commit}"
        raise SourceError(f"The repository has no tag {self.tag}.")

    def _ls_remote(self, *names: str) -> dict[str, str]:
        # git has no connection timeout. `timeout` also ends git's helper programs.
        command = ["timeout", str(timeout_seconds()), "git", "ls-remote", self.git, *names]
        try:
            lines = _git(*command).splitlines()
        except SourceError as error:
            if str(error):
                raise
            raise ServerTimeoutError from error
        return {name: commit for commit, name in map(str.split, lines)}

    def checkout(self, folder: Path, downloads: Path) -> str:
        self._ls_remote("HEAD")  # This fails quickly if the server does not answer.
        folder.mkdir()
        git = functools.partial(_git, "git", "-C", folder)
        git("init")
        revision = f"refs/tags/{self.tag}" if self.tag else str(self.commit)
        git("fetch", "--depth=1", self.git, revision)
        git("checkout", "--detach", "FETCH_HEAD")
        found = git("rev-parse", "HEAD")
        if self.commit and found != self.commit:
            raise SourceError(f"The tag points at commit {found}, not the declared {self.commit}.")
        if self.submodules:
            git("remote", "add", "origin", self.git)  # Submodule URLs may be relative to it.
            git("submodule", "update", "--init", "--recursive", "--depth=1")
        return f"commit:{found}"


class FolderSource(Source):
    """A folder on the controller, identified by its content. The build works in a copy."""

    folder: LocalPath

    def __str__(self) -> str:
        return str(self.folder)

    def _files(self) -> list[Path]:
        """List all files, except git's history and the output of a manual build."""
        tops = [top for top in self.folder.glob("*") if top.name not in (".git", "build")]
        return [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]

    @functools.cached_property
    def pin(self) -> str:
        hashes = {str(path.relative_to(self.folder)): file_sha256(path) for path in self._files()}
        return f"folder:{fingerprint(hashes)}"

    def checkout(self, folder: Path, downloads: Path) -> str:
        folder.mkdir()
        for path in self._files():
            copy = folder / path.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        return self.pin
