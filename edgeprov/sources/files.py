"""Single files: at a URL, on the controller, or on the Hugging Face Hub."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from edgeprov.sources.base import DownloadedFile, Source
from edgeprov.util import http, limits, stat_cache
from edgeprov.util.fields import Commit, LocalPath, NoLogin, Sha256, Text, matching, web_address
from edgeprov.util.hashing import file_sha256

_Url = Annotated[Text, NoLogin, AfterValidator(web_address)]
CommitUrl = Annotated[
    _Url, matching(r".*/[0-9a-f]{40}/(.*/)?\w[\w.+-]*", "the address of a file at a full commit id")
]


def download(
    url: str,
    destination: Path,
    headers: Mapping[str, str] | None = None,
    limit: int = limits.DOWNLOAD_BYTES,
) -> None:
    with destination.open("ab") as file:
        http.download(url, file, limit=limit, headers=headers)


class UrlFile(DownloadedFile):
    """A file or an archive on a web server."""

    url: _Url

    def __str__(self) -> str:
        return self.url

    def download(self, destination: Path) -> None:
        download(self.url, destination, limit=self.most_bytes)


class UrlAtCommit(Source):
    """A file of a git repository, served at an address that names the commit.

    Its hash is not known in advance. Like a tag's commit, it is recorded in the lock file.
    """

    url: CommitUrl

    def __str__(self) -> str:
        return self.url

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def pin(self) -> str:
        return f"url:{self.url}"

    @property
    def may_move(self) -> bool:
        return True

    def resolve(self) -> str:
        with TemporaryDirectory() as scratch:
            return self.checkout(Path(scratch, "file"), downloads=Path(scratch))

    def checkout(self, folder: Path, downloads: Path) -> str:
        folder.mkdir()
        download(self.url, folder / self.file_name)
        return f"sha256:{file_sha256(folder / self.file_name)}"


class LocalFile(DownloadedFile):
    """A file or an archive on the controller."""

    file: LocalPath
    sha256: Sha256 = ""
    """By default, the hash that the file has today."""

    @model_validator(mode="after")
    def _hash_if_undeclared(self) -> Self:
        if self.file.is_dir():
            raise ValueError(f"{self.file} is a folder. Name a file.")
        if cause := self.why_refused(self.file):
            raise ValueError(cause)
        if not self.sha256:
            try:
                found = stat_cache.result_for(self.file, file_sha256)
            except OSError as error:
                raise ValueError(f"{self.file} cannot be read: {error.strerror}.") from error
            object.__setattr__(self, "sha256", found)  # The model is frozen.
        return self

    @classmethod
    def why_refused(cls, file: Path) -> str | None:
        """Explain why a file is not to be read: it is too large, or it may have no end."""
        if not os.path.exists(file):  # noqa: PTH110  # Path.exists raises for a closed folder.
            return None
        if not file.is_file():
            return f"{file} is not a regular file. Name a file."
        if (size := file.stat().st_size) > cls.most_bytes:
            return (
                f"{file} has {size:,} bytes, and the limit is {limits.size(cls.most_bytes)}. "
                "Name a smaller file."
            )
        return None

    def __str__(self) -> str:
        return str(self.file)

    def download(self, destination: Path) -> None:
        shutil.copyfile(self.file, destination)


class HubFile(DownloadedFile):
    """One file of a model on the Hugging Face Hub. HF_ENDPOINT and HF_TOKEN are honoured."""

    hub: Annotated[Text, matching(r"(\w[\w.-]*/)?\w[\w.-]*", "a model's name, such as OWNER/NAME")]
    revision: Commit
    name: Text

    def __str__(self) -> str:
        return f"{self.name} of {self.hub} on the Hugging Face Hub"

    def download(self, destination: Path) -> None:
        """Download the file directly. The Hub's own client would retry for minutes."""
        from huggingface_hub import get_token, hf_hub_url

        url = hf_hub_url(self.hub, self.name, revision=self.revision)
        token = get_token()
        headers = {"Authorization": f"Bearer {token}"} if token else None
        download(url, destination, headers, limit=self.most_bytes)
